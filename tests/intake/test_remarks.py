"""A unit or basis that stands in a heading, a title or a footnote is followed, or asked about."""

import io
import re

import openpyxl
import pytest

from hydro_tasks.records.errors import Refusal
from tests.waters import notes, read, rows, values, with_column, workbook

NITRATE_PER_N, AMMONIUM_PER_N = 62.004 / 14.007, 18.038 / 14.007
NUTRIENTS = with_column(with_column(rows(), "NH4 (mg/L)", 0.5, 0.1, 0.2), "NO3 (mg/L)", 3, 1, 2)
METALS = with_column(with_column(rows(), "As", 2, 4, 6), "Pb", 3, 5, 7)
OVER_L = [""] * 11


def merged(table, cells):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in table:
        book.active.append(row)
    book.active.merge_cells(cells)
    book.save(stream)
    return stream.getvalue()


def first(content, *codes, **options):
    found = values(read(content, **options))["A1"]
    return pytest.approx([found[code] for code in codes], rel=1e-3)


def test_a_merged_heading_or_unit_holds_for_each_of_its_columns_and_no_other():
    heading = [[*OVER_L, "Nutrients (as N)"], *NUTRIENTS]
    assert first(merged(heading, "L1:M1"), "nh4", "no3") == [AMMONIUM_PER_N / 2, 3 * NITRATE_PER_N]
    wider = with_column(METALS, "F", 0.4, 0.5, 0.6)
    for table, cells in (
        ([[*OVER_L, "Trace metals (µg/L)"], *wider], "L1:M1"),
        ([wider[0], [*OVER_L, "µg/L"], *wider[1:]], "L2:M2"),
    ):
        assert first(merged(table, cells), "as", "pb", "f", "ca") == [0.002, 0.003, 0.4, 142.43]


@pytest.mark.parametrize(
    "remark",
    [
        "Note: NO3 expressed as N",
        "* Nitrate and nitrite are reported as N.",
        "PO4 as P, NO3 as N",
        "Hardness as CaCO3; nitrate in mg N/L",
        "Nitrate is reported as NO₃-N",
        "Nitrate as nitrogen",
        "Nitrates exprimés en N-NO3",
        "Nitrates exprimés en N",
        "Los nitratos se expresan como N",
    ],
)
def test_a_plain_remark_on_a_parameter_is_followed_wherever_it_stands(remark):
    certificate = [list(line) for line in zip(*NUTRIENTS, strict=True)]
    long = [["Well", "Date", "Parameter", "Result", "Unit"]]
    long += [["A1", "2024-05-14", name, v, "mg/L"] for name, v in (("NO3", 3), ("NH4", 0.5))]
    for content in (
        [*NUTRIENTS, [], [remark]],
        [[remark], *NUTRIENTS],
        [*certificate, [remark]],
        [*long, [remark]],
        workbook({"Results": NUTRIENTS, "Notes": [["Notes"], [remark]]}),
    ):
        assert first(content, "no3", "nh4") == [3 * NITRATE_PER_N, 0.5]
    assert notes(read(content))["unit_remarked"]["remark"] == remark


@pytest.mark.parametrize(
    "remark",
    [
        "Ammonia as N",
        "NO3 as NO3",
        "All results in mg/L; EC in µS/cm",
        "Hardness and alkalinity as CaCO3",
        "NO3 under its limit is reported as N.D.",
        "Missing NO3 is shown as N/A",
        "Laboratoire de N'Djamena",
        "Trace metals in µg/L",
        "Bottles kept at 4 °C",
    ],
)
def test_other_remarks_change_nothing(remark):
    table = [[name.split(" (")[0] for name in NUTRIENTS[0]], *NUTRIENTS[1:], [remark]]
    assert first(table, "no3", "ca", "hco3") == [3, 142.43, 310.06]


def test_a_header_outranks_a_remark():
    table = [*with_column(rows(), "NO3 (mg/L as NO3)", 3, 1, 2), ["NO3 as N"]]
    assert first(table, "no3") == [3]


@pytest.mark.parametrize(
    ("table", "cell", "code", "if_so"),
    [
        ([[*OVER_L, "Nutrients (as N)", ""], *NUTRIENTS], "L1", "no3", NITRATE_PER_N),
        ([*NUTRIENTS, ["Nutrients as N"]], "A5", "no3", NITRATE_PER_N),
        ([*NUTRIENTS, ["NO3 is not given as N"]], "A5", "no3", NITRATE_PER_N),
        ([*NUTRIENTS, ["For nitrate, 11.3 mg/L as N is safe"]], "A5", "no3", NITRATE_PER_N),
        (with_column(NUTRIENTS, "Comments", "", "NO3 as N", ""), "N3", "no3", NITRATE_PER_N),
        ([["All in mg/L except trace metals (µg/L)"], *METALS], "A1", "pb", 0.001),
        ([METALS[0], [*OVER_L, "µg/L", ""], *METALS[1:]], "L2", "pb", 0.001),
    ],
)
def test_a_doubtful_remark_stops_the_file_and_either_answer_loads_it(table, cell, code, if_so):
    with pytest.raises(Refusal, match=f"cell {cell}: .* may give the unit") as refused:
        read(table)
    for answer, factor in (("if so, add", if_so), ("if not,", 1)):
        maps = tuple(re.findall(f'{answer} --map "(.*?)"', str(refused.value)))
        assert first(table, code, maps=maps) == [3 * factor]


def test_the_chemistry_answers_for_the_major_ions():
    bare = [[name.split(" (")[0] for name in rows()[0]], *rows()[1:]]
    assert first([["For SAR, ions were converted to meq/L"], *bare], "ca") == [142.43]
    with pytest.raises(Refusal, match="may give the unit"):
        read([["Results in meq/L"], ["Well", "Date", "EC", "Cl"], ["A1", "2024-05-14", 900, 3]])


@pytest.mark.parametrize("name", ["Network average", "Mean (n=3)", "Moyenne du réseau"])
def test_an_undated_summary_is_no_well_whatever_else_its_name_says(name):
    table = [*rows(), [name, "", *rows()[1][2:]], ["Max Farm", *rows()[1][1:]]]
    assert list(values(read(table))) == ["A1", "B2", "C3", "Max Farm"]
