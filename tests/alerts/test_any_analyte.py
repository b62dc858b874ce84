"""Germs, sums, dates of force and chosen standards, from a lab's file to its alerts."""

import pytest

from tests.network import Network

pytestmark = pytest.mark.slow

HEADER = "Site,Date,Parameter,Result,Unit\n"


def listed(day, **sites):
    """Each site's results are "parameter|result|unit" lines."""
    cells = ((site, *line.split("|")) for site, lines in sites.items() for line in lines)
    return HEADER + "".join(
        f'{s},{day},"{name}",{value},{unit}\n' for s, name, value, unit in cells
    )


def unjudged(network, site):
    own = network.table("unjudged").query("site == @site")
    return set(zip(own["parameter"], own["reason"], strict=True))


def raised(network, site, **equal):
    own = network.table("alerts").query("site == @site and state != 'cleared'")
    return set(own["parameter"][own[list(equal)].eq(list(equal.values())).all(axis=1)])


COUNTS = {
    "2400": "over", ">2419.6": "over", "TNTC": "over", "Present": "over", "1": "over",
    "<1": "clean", "Absent": "clean", "0": "clean", "<1.1": "clean", "<10": "unproven",
}  # fmt: skip


def test_only_a_count_of_none_meets_a_limit_of_zero_and_clears_its_alert(tmp_path):
    network, sites = Network(tmp_path), {f"S{n}": count for n, count in enumerate(COUNTS)}
    network.load(
        listed("2024-01-15", **{site: ["E. coli|40|MPN/100 mL"] for site in sites}),
        listed("2024-07-15", **{site: [f"E. coli|{n}|MPN/100 mL"] for site, n in sites.items()}),
    )
    last = network.table("alerts").drop_duplicates("site", keep="last").set_index("site")
    outcome = last["state"].replace({"cleared": "clean", "not resampled": "unproven"})
    outcome = outcome.replace({"ongoing": "over", "worsened": "over"})
    assert outcome.rename(sites).to_dict() == COUNTS
    assert last["in_words"].dropna().rename(sites).to_dict() == {
        "TNTC": "too many", "Present": "present", "Absent": "absent",
    }  # fmt: skip
    assert unjudged(network, "S9") == {("e_coli", "cannot tell")}


THM = ("Chloroform", "Bromoform", "Bromodichloromethane", "Dibromochloromethane")
SIX = ("Atrazine", "Simazine", "Diuron", "Bentazone", "Glyphosate", "Isoproturon")


def each(names, *values, unit="µg/L"):
    return [f"{name}|{value}|{unit}" for name, value in zip(names, values, strict=False)]


def test_a_sum_is_a_range_and_is_cleared_only_by_its_own_members(tmp_path):
    # The EU allows 100 µg/L of trihalomethanes, 0.1 of each pesticide and 0.5 of all.
    network = Network(tmp_path, 'alerts.drinking_limits = ["eu"]')
    six = each(SIX, *[0.09] * 6)
    network.load(
        listed(
            "2024-01-15",
            Over=each(THM, 60, 0, 30) + each(THM[3:], 0.011, unit="mg/L"),
            Level=each(THM, 40, 20, 20, 20),
            Spans=each(THM, 60, "<20", "<20", "<20"),
            Lacks=each(THM, 10, 10),
            Again=six,
            Other=six,
        ),
        listed("2024-07-15", Again=each(SIX, *["<0.02"] * 6), Other=each(SIX, "<0.02")),
    )
    over = network.table("exceedances").set_index(["site", "parameter"])["value"]
    assert over.to_dict() == pytest.approx(
        {("Over", "thm"): 101, ("Again", "pesticides"): 0.54, ("Other", "pesticides"): 0.54}
    )
    assert network.open_alerts() == {("Over", "thm"), ("Other", "pesticides")}
    assert [unjudged(network, site) for site in ("Level", "Spans", "Lacks")] == [
        set(), {("thm", "cannot tell")}, {("thm", "part only")},
    ]  # fmt: skip


def test_what_the_standards_do_not_limit_is_noted_with_the_strictest_shipped_limit(tmp_path):
    network = Network(tmp_path)
    network.load(
        listed(
            "2024-01-15",
            Trace=["PFOS|2|ng/L"],
            High=["PFOS|590|ng/L"],
            Clean=["PFOS|<20|ng/L", "Thallium|0.1|µg/L"],
            Metal=["Thallium|50|µg/L"],
        )
    )
    notes = network.table("alerts")[["site", "level", "limit", "limit_set"]]
    assert notes.to_numpy().tolist() == [
        ["High", "note", 4, "us_primary"], ["Metal", "note", 2, "us_primary"],
        ["Trace", "note", 4, "us_primary"],
    ]  # fmt: skip
    doubts = network.table("unjudged")
    assert doubts[["site", "reason"]].to_numpy().tolist() == [
        ["High", "no standard"], ["Metal", "no standard"],
    ]  # fmt: skip
    assert network.table("exceedances").empty


def test_a_limit_for_taste_or_crops_earns_a_hazard_no_all_clear(tmp_path):
    network = Network(tmp_path, '[alerts]\ndrinking_limits = ["us_secondary"]')
    network.load(
        listed(
            "2024-01-15",
            Poisoned=["Arsenic|50|µg/L", "Fluoride|1.8|mg/L", "Beryllium|9|µg/L"],
            Clean=["Arsenic|9|µg/L", "Fluoride|0.9|mg/L", "Beryllium|1|µg/L"],
        )
    )
    assert unjudged(network, "Poisoned") == {(c, "no standard") for c in ("as", "f", "beryllium")}
    assert unjudged(network, "Clean") == set()


def test_standards_are_chosen_by_project_group_site_and_use(tmp_path):
    settings = """[alerts]
    standards_by_group = { north = ["eu"] }
    standards_by_site = { "n-2" = ["us_primary"] }"""
    network = Network(tmp_path, settings)
    sites = {
        "N1": "North,",
        "N2": "North,",
        "N3": "North,irrigation",
        "S1": "South,",
        "S2": "South,livestock",
    }
    rows = "".join(f"{site},{about},2024-01-15,2.5,0.5\n" for site, about in sites.items())
    network.load("Site,Group,Use,Date,Atrazine (µg/L),Arsenic (mg/L)\n" + rows)

    def acting():
        return network.table("alerts").query("level == 'act'").groupby("site")["limit_set"].agg(set)

    expected = {"N1": {"eu"}, "N2": {"us_primary"}, "S1": {"who"}, "S2": {"fao_livestock"}}
    assert acting().to_dict() == expected
    assert raised(network, "N1", level="act") == {"atrazine", "pesticides", "as"}
    assert raised(network, "N2", level="act") == {"as"}
    network.decide("rename N2 School")
    assert acting()["School"] == {"us_primary"}


def test_a_limit_holds_between_its_dates_and_for_its_fraction(tmp_path):
    network = Network(tmp_path, 'alerts.drinking_limits = ["state"]')
    (network.project.folder("catalog") / "state.csv").write_text(
        "Parameter,Limit,Unit,From,Until,Fraction\n"
        "Lead,10,µg/L,,2023-12-31,\nLead,5,µg/L,2024-01-01,,\nCyanide,200,µg/L,,,free\n",
        encoding="utf-8",
    )
    total = "Cyanide, total|500|µg/L"
    network.load(
        listed("2023-12-31", Before=["Lead|7|µg/L"], Both=["Lead|12|µg/L"]),
        listed(
            "2024-01-01",
            After=["Lead|7|µg/L"],
            Both=["Lead|7|µg/L"],
            Bound=[total, "Cyanide, free|20|µg/L"],
            Unsplit=[total],
        ),
    )
    over = network.table("exceedances")[["site", "limit"]].to_numpy().tolist()
    assert sorted(over) == [["After", 0.005], ["Both", 0.005], ["Both", 0.01], ["Unsplit", 200]]
    assert network.table("unjudged").empty


def test_parts_add_up_and_nothing_hides_behind_a_name_or_a_small_sample(tmp_path):
    network = Network(tmp_path)
    network.load(
        "Site,Use\nTrough,livestock\n",
        listed(
            "2024-01-15",
            Trough=["Nitrate as N|300|mg/L", "Cyanide|5|mg/L"],
            Alone=["Atrazine|250|µg/L"],
            Together=each(["Atrazine", "Desethylatrazine"], 90, 90),
            Radium=each(["Radium-226", "Radium-228"], 0.9, 0.09, unit="Bq/L"),
            Xylenes=each(["o-Xylene", "m-Xylene", "p-Xylene"], 300, 150, 150),
            Species=each(["Arsenic (III)", "Arsenic (V)"], 7, 7),
            French=["Arsenic dissous|80|µg/L"],
            Mangled=["Lead|2|?g/L"],
            Plate=["E. coli|0|CFU/mL"],
        ),
        "Site,Date,Analyte,CAS,Result,Unit\nAcid,2024-01-15,TCA,76-03-9,900,ug/L\n",
    )
    assert network.open_alerts() == {
        ("Trough", "nox"), ("Trough", "cyanide"), ("Alone", "atrazine"),
        ("Together", "atrazine_and_metabolites"), ("Radium", "who_radionuclide_ratio"),
        ("Xylenes", "xylenes"), ("Species", "as"), ("French", "as"),
        ("Acid", "trichloroacetic_acid"),
    }  # fmt: skip
    assert unjudged(network, "Plate") == {("e_coli", "cannot tell")}
    assert unjudged(network, "Mangled") == {("Lead", "unknown")}


def test_the_labs_own_figure_is_judged_and_a_computed_one_only_where_they_disagree(tmp_path):
    # India permits 600 mg/L of hardness and of alkalinity. These ions give 600.2 and 656.
    network = Network(tmp_path, 'alerts.drinking_limits = ["india_permissible", "eu"]')
    ions = ["Calcium|158|mg/L", "Magnesium|49.94|mg/L"]
    network.load(
        listed(
            "2024-01-15",
            Rounded=[*ions, "Total hardness|599.8|mg/L as CaCO3"],
            Slipped=[*ions, "Total hardness|60|mg/L as CaCO3"],
            Both=[*ions, "Total hardness|610|mg/L as CaCO3"],
            Computed=ions,
            Titrated=["Bicarbonate|800|mg/L as HCO3", "Total alkalinity|300|mg/L as CaCO3"],
            Total=[*each(THM, 40.4, 20, 20, 20), "Total trihalomethanes|100|µg/L"],
            Misadded=[*each(THM, 45, 20, 20, 20), "Total trihalomethanes|100|µg/L"],
        )
    )
    over = network.table("exceedances").query("parameter in ('th', 'alkalinity', 'thm')")
    assert sorted(zip(over["site"], over["value"].round(), over["confirmed"], strict=True)) == [
        ("Both", 610, True),
        ("Computed", 600, True),
        ("Misadded", 105, True),
        ("Slipped", 600, False),
        ("Titrated", 656, False),
    ]
