"""Filters, the compliance table and the regulator's sheets, against figures worked out by hand."""

import io

import openpyxl
import pandas as pd
import pytest

from hydro_tasks.pipeline.judging import compliance
from hydro_tasks.pipeline.telling import reports
from hydro_tasks.records.errors import UserError
from hydro_tasks.reporting.workbook import workbook
from hydro_tasks.store.database import open_store
from tests.network import Network

pytestmark = pytest.mark.draws

SETTINGS = """
[alerts]
default_use = "drinking"
standards_by_group = {West = ["us_primary"]}
"""
LAB = """\
Well,Group,Date,Sample type,NO3-N (mg/L),Hg (µg/L),Mn (mg/L),\
E. coli (CFU/100 mL),PFOS (ng/L),Zorbex (µg/L)
A,East,2023-03-01,,12,1.04,0.05,<1,,
A,East,2023-11-01,,5,7.5,0.5,4,,2.5
A,East,2023-12-01,,13,<10,<0.05,<1,,
A,East,2024-01-15,,<20,,,Present,,
A,East,2024-02-15,,14,,,Absent,,
A,East,2024-02-15,duplicate,15,,,,,
A,East,2024-06-15,,2,,,,,
B,West,2024-02-15,,10.5,1.04,0.5,TNTC,5,
B,West,2024-06-15,,<1,,,<1,<2,
=C,West,2024-06-15,,3,,,<1,<20,
Field blank,,2024-06-15,blank,50,,,,,
"""


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    network = Network(tmp_path_factory.mktemp("tables"), SETTINGS)
    network.load(LAB)
    return network


def exported(network, line):
    return pd.read_csv(io.StringIO(network.do(f"export {line}")), keep_default_na=False, dtype=str)


def rows(table, columns):
    return [",".join(row) for row in table[columns.split()].to_numpy()]


@pytest.mark.slow
def test_compliance_has_the_figures_of_each_site_limit_and_year(network):
    table = exported(network, "compliance")
    figures = "site year limit unit results detects maximum mean exceedances in_a_row verdict"
    nitrate = table[table["parameter"] == "no3"]
    assert rows(nitrate[nitrate["site"] == "B"], figures) == [
        "B,2024,10,mg/L as N,2,1,10.5,5.5,1,1,exceeds"
    ]
    # December starts a run. Neither January's <20 nor February's second bottle changes it.
    counts = "year results exceedances in_a_row cannot_tell"
    assert rows(nitrate[nitrate["site"] == "A"], counts) == ["2023,3,2,1,0", "2024,4,2,2,1"]
    assert rows(table[table["parameter"] == "hg"], figures) == [
        "A,2023,6,µg/L,3,2,7.5,4.51333333333,1,1,exceeds",
        "B,2024,0.002,mg/L,1,1,0.00104,0.00104,0,0,meets",
    ]
    germs = table[table["parameter"] == "e_coli"]
    assert rows(germs, "site year detects maximum mean exceedances verdict") == [
        "'=C,2024,0,,0,0,meets",
        "A,2023,1,4,1.33333333333,1,exceeds",
        "A,2024,1,,,1,exceeds",
        "B,2024,1,,,1,exceeds",
    ]
    assert rows(table[table["parameter"] == "mn"], "level exceedances cannot_tell") == [
        "note,2,1",
        "act,1,0",
    ]
    # B's yearly mean is between 2.5 and 3.5 ng/L, and so under 4.
    assert rows(table[table["parameter"] == "pfos"], "site exceedances verdict") == [
        "'=C,0,cannot tell",
        "B,1,meets",
    ]


@pytest.mark.slow
def test_filters_take_any_name_and_any_span(network):
    twice = exported(network, "compliance --parameter NITRATES --in-a-row 2 --from 2024-02")
    assert rows(twice, "site year results in_a_row") == ["A,2024,3,2"]
    mercury = exported(network, "results --parameter 7439-97-6 --group east --to 2023-11")
    assert rows(mercury, "value cas kind") == [
        "0.00104,7439-97-6,concentration",
        "0.0075,7439-97-6,concentration",
    ]
    germs = exported(network, "results --parameter 'Escherichia coli' --site a --from 2023-12")
    assert rows(germs, "kind") == ["count", "presence", "presence"]
    assert rows(exported(network, "samples --parameter zorbex"), "sampled_on") == ["2023-11-01"]
    assert rows(exported(network, "sites --site a --site b"), "site") == ["A", "B"]
    unjudged = exported(network, "unjudged --to 2023")
    assert rows(unjudged, "site parameter") == ["A,Zorbex (µg/L)", "A,hg", "A,mn"]
    limits = exported(network, "limits --parameter nitrate")
    assert "us_primary,10,mg/L as N" in rows(limits, "limit_set limit unit")
    assert rows(exported(network, "parameters --parameter mercury"), "cas") == ["7439-97-6"]
    assert "No row passes" in network.do("export compliance --parameter zorbex --from 2030")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("compliance --parameter nitrat3", 'Did you mean "Nitrate"'),
        ("samples --group Eats", 'Did you mean "East"'),
        ("samples --site Z9", 'no site "Z9"'),
        ("samples --site A --group West", "None of those sites"),
        ("scores --site A", "has no sites"),
        ("samples --in-a-row 2", "Leave out --in-a-row"),
        ("samples --to 2023-02-30", "is no date"),
        ("regulator", "-o FILE.xlsx"),
    ],
)
def test_a_filter_that_cannot_work_says_why(network, line, said):
    with pytest.raises(UserError, match=said):
        network.do(f"export {line}")


def column(sheet, heading):
    """The cells under a heading, each with the text that starts its row."""
    [top] = [cell for row in sheet.iter_rows() for cell in row if cell.value == heading]
    below = sheet.iter_rows(min_row=top.row + 1)
    return [(row[0].value, row[top.column - 1]) for row in below]


def printed(sheet, heading):
    signs = {"General": "", 'General" *"': " *", 'General" **"': " **", 'General" ?"': " ?"}
    return [
        f"{label}: {cell.value}{signs[cell.number_format]}"
        for label, cell in column(sheet, heading)
        if cell.value is not None
    ]


def report_book(network, groups=()):
    project, campaign = network.project, network.table("campaigns")["campaign"].iloc[-1]
    with open_store(project.database) as store:
        report = reports.load_report(store, project, campaign, groups)
    return openpyxl.load_workbook(io.BytesIO(workbook(reports.language_of(project), report)))


def test_the_regulators_sheet_marks_each_result_by_its_own_standards(network, tmp_path):
    network.do(f"export regulator -o {tmp_path}/table.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "table.xlsx")["Against limits"]
    assert printed(sheet, "Mercury (µg/L)")[1:] == [
        "WHO (maximum, act): 6", "A: 1.04", "A: 7.5 **", "A: <10 ?", "B: 1.04",
    ]  # fmt: skip
    assert printed(sheet, "Manganese (mg/L)")[-4:] == [
        "A: 0.05 *", "A: 0.5 **", "A: <0.05 ?", "B: 0.5",
    ]  # fmt: skip
    assert "A: present **" in printed(sheet, "E. coli (per 100 mL)")
    assert printed(sheet, "Zorbex (µg/L)") == ["A: 2.5"]
    shaded = [c.value for _, c in column(sheet, "Mercury (µg/L)") if c.font.b and c.fill.fill_type]
    assert shaded == [7.5]
    assert not [cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]


@pytest.mark.slow
def test_a_groups_workbook_has_natural_units_and_nothing_of_others(network):
    book = report_book(network, ["East"])
    values = {cell.value for sheet in book for row in sheet.iter_rows() for cell in row}
    assert values.isdisjoint({"B", "=C", "West", "Field blank", "Index", "Sodium ratio (SAR)"})
    assert printed(book["Results"], "Mercury (µg/L)") == ["A: 1.04", "A: 7.5", "A: <10"]
    assert ("Mercury (µg/L)", 7.5, 6) in [
        tuple(cell.value for _, cell in own)
        for own in zip(
            *(column(book["Alerts"], name) for name in ("Parameter", "Value", "Limit")), strict=True
        )
    ]


@pytest.mark.slow
def test_a_large_workbook_keeps_every_exceedance_and_says_what_it_lacks(network, monkeypatch):
    whole = exported(network, "compliance")
    monkeypatch.setattr(compliance, "MOST_RESULTS_IN_REPORT", 4)
    monkeypatch.setattr(compliance, "RESULTS_AT_ONCE", 5)
    assert exported(network, "compliance").equals(whole)
    book = report_book(network)
    sheet = book["Against limits"]
    assert "show only exceedances" in sheet["A1"].value
    cells = [cell for row in sheet.iter_rows(min_row=4) for cell in row]
    marked = [c for c in cells if f"{c.value}{c.number_format}".count("*")]
    assert len(marked) == len(network.table("exceedances"))
    assert "A: 1.04" not in printed(sheet, "Mercury (µg/L)")
    assert book["By site and year"].max_row - 2 == (whole["exceedances"] != "0").sum()

    monkeypatch.setattr(compliance, "MOST_EXCEEDANCES_IN_REPORT", 1)
    rows = list(report_book(network)["By site and year"].values)
    assert "This sheet starts on" in rows[1][0] and "In a row" in rows[2]
    monkeypatch.setattr(compliance, "MOST_RESULTS_FOR_RUNS", 1)
    without_runs = list(report_book(network)["By site and year"].values)
    place = rows[2].index("In a row")
    assert without_runs[2:] == [row[:place] + row[place + 1 :] for row in rows[2:]]


@pytest.mark.slow
def test_well_buffered_water_has_its_own_figure_in_compliance(tmp_path):
    network = Network(tmp_path)
    network.load(
        "Well,Date,pH,Temperature (°C),EC (µS/cm),Ca (mg/L),HCO3 (mg/L)\n"
        "A,2024-05-14,7.0,25,500,100,305\n"
    )
    [row] = exported(network, "compliance").query("parameter == 'buffering'").itertuples()
    # 2.303 x 5 meq/L x the 17 % of the carbon that is CO2 at pH 7.
    assert (float(row.maximum), row.verdict) == (pytest.approx(1.96, rel=0.1), "meets")
