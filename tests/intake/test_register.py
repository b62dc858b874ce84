"""Tables of sites, and the wells that they retire."""

import pandas as pd
import pytest

from tests.waters import notes, read, rows, with_column, workbook


def retired(reading):
    return [None if pd.isna(said) else said for said in reading.records["retired"]]


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("Status", "Decommissioned", True),
        ("Well status", "Plugged and abandoned in 2019", True),
        ("Status", "out of service", True),
        ("État", "Rebouché", True),
        ("État", "Fermé", True),
        ("Estado", "Clausurado", True),
        ("Active", "closed", True),
        ("Decommissioned", "yes", True),
        ("Use", "Irrigation (abandoned)", True),
        ("Type", "Abandoned well", True),
        ("Status", "Active", False),
        ("Estado", "en uso", False),
        ("Active", "Yes", False),
        ("Active", "No", None),
        *(("Status", cell, None) for cell in ("Inactive", "standby", "dry", "not in use")),
        *(("Status", cell, None) for cell in ("to be sealed", "temporarily closed", "closed?")),
        ("Type", "Closed well", None),
        ("Type", "Puits de ferme", None),
        ("Use", "Ferme", None),
    ],
)
def test_only_a_plain_word_retires_a_well(header, cell, expected):
    reading = read([["Well", "Group", header], ["A1", "East", cell]])
    assert retired(reading) == [expected]
    assert "columns_unknown" not in notes(reading)


@pytest.mark.parametrize(("status", "expected"), [("sealed", True), ("inactive", None)])
def test_a_site_and_its_status_are_a_sites_table(status, expected):
    reading = read([["Well", "Status"], ["A1", status]])
    assert (reading.records["in_register"].tolist(), retired(reading)) == ([True], [expected])


def test_a_table_of_results_is_no_register_even_in_its_empty_rows():
    lab = with_column(rows(), "Well status", "abandoned", "active", "")
    lab.append(["D4", "2024-05-14", *[""] * 9, "destroyed"])
    reading = read(workbook({"Sites": [["Well", "Use"], ["A1", "retired"]], "Lab": lab}))
    assert reading.records["in_register"].tolist() == [True, *[False] * 4]
    assert retired(reading) == [True, *[None] * 4]
    assert notes(reading)["columns_unknown"] == {"headers": "Well status"}
