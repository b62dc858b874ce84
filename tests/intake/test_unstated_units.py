"""Where a header states no unit or basis, the file's chemistry decides, or the user is asked."""

import pytest

from hydro_tasks.demo import synthetic_network
from hydro_tasks.records.errors import Refusal
from tests.waters import notes, read, values

MEQ = {
    "Ca": 20.039,
    "Mg": 12.1525,
    "Na": 22.99,
    "K": 39.098,
    "HCO3": 61.017,
    "Cl": 35.453,
    "SO4": 48.03,
    "NO3": 62.004,
}


@pytest.fixture
def network():
    """Fresh water rich in bicarbonate, under headers with no units."""
    table = synthetic_network().head(25).rename(columns=lambda name: name.split(" (")[0])
    table["HCO3"] += 0.8 * table["Cl"] / MEQ["Cl"] * MEQ["HCO3"]
    table["Cl"] *= 0.2
    return table[["Well", "Date", "EC", "TH", *MEQ]].round({"HCO3": 2, "Cl": 2})


def first_well(table, **options):
    reading = read(table.to_csv(index=False, float_format="%.5f"), **options)
    return values(reading)["W01"], reading


@pytest.mark.parametrize(
    ("divisors", "note"),
    [
        ({}, "units_assumed"),
        ({"HCO3": 1.2193}, "unit_by_chemistry"),
        (MEQ, "unit_by_chemistry"),
        ({"EC": 1000}, "unit_by_ion_sum"),
        (MEQ | {"EC": 1000}, "unit_by_chemistry"),
        ({"TH": 10}, "unit_by_hardness"),
    ],
)
def test_the_reading_that_fits_is_used_and_named(network, divisors, note):
    sent = network.assign(**{name: network[name] / by for name, by in divisors.items()})
    found, reading = first_well(sent)
    expected = {name.lower(): network[name][0] for name in network.columns[2:]}
    assert found == pytest.approx(expected, rel=1e-3)
    assert note in notes(reading)


def test_a_reading_is_remembered_for_files_too_small_or_too_partial_to_show_it(network):
    as_caco3 = network.assign(HCO3=network["HCO3"] / 1.2193)
    layouts = first_well(as_caco3)[1].layouts
    for later in (as_caco3.head(1), as_caco3[["Well", "Date", "EC", "HCO3"]]):
        found, reading = first_well(later, layouts=layouts)
        assert found["hco3"] == pytest.approx(network["HCO3"][0], rel=1e-3)
        assert notes(reading)["unit_remembered"]["unit"] == "mg/L as CaCO3"
    assert first_well(network, layouts=layouts)[0]["hco3"] == network["HCO3"][0]


def test_a_missing_anion_is_not_mistaken_for_another_basis(network):
    share = synthetic_network()["NO3 (mg/L)"].head(25) / 60
    hidden = network.assign(HCO3=network["HCO3"] * (1 - 0.35 * share.clip(upper=1))).drop(
        columns="NO3"
    )
    assert first_well(hidden)[0]["hco3"] == pytest.approx(hidden["HCO3"][0])


def test_a_file_that_nothing_fits_is_refused_with_the_option_that_loads_it(network):
    broken = network.assign(Cl=network["Cl"] * 17)
    with pytest.raises(Refusal, match=r'median charge balance is -\d+ %.*--map "Cl=cl:mg/L"'):
        first_well(broken)
    maps = (*(f"{name}={name.lower()}:mg/L" for name in MEQ), "EC=ec:uS/cm")
    assert first_well(broken, maps=maps)[0]["cl"] == pytest.approx(broken["Cl"][0])


def test_a_stated_basis_is_never_overruled(network):
    as_caco3 = network.assign(HCO3=network["HCO3"] / 1.2193)
    assert first_well(as_caco3, maps=("HCO3=hco3:mg/L",))[0]["hco3"] == pytest.approx(
        as_caco3["HCO3"][0]
    )


def test_a_low_conductivity_with_nothing_to_test_it_against_is_asked_about(network):
    with pytest.raises(Refusal, match='--map "EC=ec:dS/m"'):
        first_well(network.assign(EC=network["EC"] / 1000)[["Well", "Date", "EC"]])


@pytest.mark.parametrize(
    ("header", "other"),
    [("Nitrate (mg/L)", 4.4266), ("As", 0.001), ("NO3 (mg/L)", None), ("Nitrates (mg/L)", None)],
)
def test_a_minor_basis_that_stays_open_keeps_its_other_reading(header, other):
    factor = read([["Well", "Date", header], ["A1", "2024-05-14", 12]]).series["other_basis_factor"]
    assert factor.dropna().tolist() == pytest.approx([other] if other else [], rel=1e-4)
