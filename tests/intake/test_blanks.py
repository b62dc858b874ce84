"""A name alone never takes a polluted well out of the alerts."""

import pytest

from tests.waters import notes, read

HEADER = ["Well", "Date", "Sample type", "EC (µS/cm)", "Cl (mg/L)", "As (µg/L)"]


@pytest.mark.parametrize(
    ("name", "sample_type", "cells", "kind"),
    [
        ("QC1", "Field blank", (1300, 90, 50), "blank"),
        ("Blanco 2", "Blank", (1300, 90, 50), "blank"),
        ("Field blank", "", (100, 20, 50), "blank"),
        ("Blanc de terrain", "Water", (2, "<50", 1), "blank"),
        ("Trip blank", "", (101, 1, 1), "routine"),
        ("Blanco de campo", "", ("", 21, 1), "routine"),
        ("Blanco 2", "", (1300, "", ""), "routine"),
        # WHO's limit for arsenic is 10 µg/L.
        ("Blanc", "", ("", "", 11), "routine"),
        ("Blank", "", (2, 1, 10), "named blank"),
        ("Blank", "", (2, 1, "<50"), "named blank"),
        ("Blanco 2", "Sample", (2, 1, 1), "routine"),
        ("Field blank", "Sample-Routine", (2, 1, 1), "routine"),
        ("Blanco 2", "Duplicate", (2, 1, 1), "duplicate"),
    ],
)
def test_the_type_and_the_results_outrank_the_name(name, sample_type, cells, kind):
    reading = read([HEADER, [name, "2024-05-14", sample_type, *cells]])
    assert reading.records["kind"].tolist() == [kind]
    noted = None if "blank" in kind else {"names": name}
    assert notes(reading).get("blank_name_is_well") == noted


def test_in_a_long_table_one_result_speaks_for_its_bottle():
    table = [["Well", "Date", "Analyte", "Result"], ["Blanco 2", "2024-05-14", "pH", 7]]
    table += [["Blanco 2", "2024-05-14", "NO3", 150], ["Blank", "2024-05-14", "NO3", 0.1]]
    assert read(table).records["kind"].tolist() == ["routine", "named blank"]


def test_a_registered_site_is_a_well():
    assert read([["Well", "Group"], ["Blanco 2", "East"]]).records["kind"].tolist() == ["routine"]
