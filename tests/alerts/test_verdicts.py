"""Expected values are from the WHO, EU and FAO tables, and from worked examples done by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hydro_tasks.alerts.ranking import ranked, standings
from hydro_tasks.alerts.rules import rules_in_force
from hydro_tasks.alerts.states import advance
from hydro_tasks.alerts.verdicts import Verdict, Verdicts
from hydro_tasks.settings.alerts import AlertSettings

QUALIFIED = ["sample_id", "parameter", "qualifier", "bound", "other_basis_value"]
REFERENCE_WATER = {
    "ca_mg_l": 142.43, "mg_mg_l": 28.33, "na_mg_l": 167.18, "k_mg_l": 13.78, "hco3_mg_l": 310.06,
    "cl_mg_l": 350.97, "so4_mg_l": 116.77, "ec_us_cm": 1570.1, "ph": 7.34, "sar": 3.347,
}  # fmt: skip


def judge(*samples, qualified=(), **chosen):
    defaults = {"site": "A", "status": "accepted", "site_use": "mixed", "sampled_on": "2024-05-01"}
    table = pd.DataFrame({"sample_id": f"s{n}", **defaults, **s} for n, s in enumerate(samples))
    table["sampled_on"] = pd.to_datetime(table["sampled_on"])
    marks = pd.DataFrame(list(qualified), columns=QUALIFIED)
    marks = marks.astype({"bound": float, "other_basis_value": float})
    return Verdicts(table, marks, rules_in_force(AlertSettings(**chosen)))


def exceeded(*samples, **options):
    found = judge(*samples, **options).where(Verdict.EXCEEDS)
    return set(zip(found["limit_set"], found["parameter"], found["level"], strict=True))


def verdict_on(verdicts, limit_set, parameter):
    keys = [(rule.limit_set, rule.parameter) for rule in verdicts.rules]
    return verdicts.verdict[0, keys.index((limit_set, parameter))]


def walk(*campaigns, qualified=()):
    """Each campaign's alerts under WHO's limits, from lists of samples."""
    memory = ["opened_in", "raised_in", "mark_times", "mark_band", "sound_times", "sound_band"]
    before = judge({}).where(Verdict.EXCEEDS).assign(state="", **dict.fromkeys(memory, np.nan))
    before = before.astype({"opened_in": "str", "raised_in": "str"})
    found = []
    for number, samples in enumerate(campaigns):
        marks = qualified if number == len(campaigns) - 1 else ()
        before = advance(
            before, judge(*samples, qualified=marks, irrigation_limits=[]), f"c{number}", 25
        )
        found.append(before)
    return found


def states(*values, column="no3_mg_l"):
    """One well's states. A value in a list is that of a held sample."""
    samples = [
        [{column: v[0], "status": "held"} if isinstance(v, list) else {column: v}] for v in values
    ]
    return ["".join(alerts["state"]) for alerts in walk(*samples)]


def test_the_reference_water_exceeds_what_the_tables_say():
    assert exceeded(REFERENCE_WATER, drinking_limits=["who", "eu", "algeria"]) == {
        ("who", "cl", "note"),
        ("eu", "cl", "note"),
        ("algeria", "k", "note"),
    }


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ({"no3_mg_l": 50}, set()),
        ({"no3_mg_l": 50 + 1e-12}, set()),
        ({"no3_mg_l": 50.1}, {("who", "no3", "act")}),
        ({"no3_mg_l": 140}, {("who", "no3", "act"), ("fao", "no3", "act")}),
        ({"no3_mg_l": 140, "site_use": "irrigation"}, {("fao", "no3", "act")}),
        ({"no3_mg_l": 140, "site_use": "drinking"}, {("who", "no3", "act")}),
        ({"no3_mg_l": 40, "no2_mg_l": 0.9}, {("who", "no3_no2", "act")}),
        ({"mn_mg_l": 0.05}, {("who", "mn", "note")}),
        ({"mn_mg_l": 0.1}, {("who", "mn", "act")}),
        ({"ph": 6.4}, {("who", "ph", "note"), ("fao", "ph", "note")}),
        ({"ec_us_cm": 2999, "sar": 8}, set()),
        ({"ec_us_cm": 199, "sar": 1}, {("fao", "infiltration", "act")}),
        ({"ec_us_cm": 499, "sar": 6}, {("fao", "infiltration", "act")}),
        ({"ec_us_cm": 499, "sar": 5.9}, set()),
        ({"ec_us_cm": 100}, set()),
        ({"rsc_meq_l": 2.6}, {("usda", "rsc", "act")}),
        ({"iwqi_hazard": 55}, set()),
        ({"iwqi_hazard": 54.9}, {("iwqi", "iwqi_hazard", "act")}),
    ],
)
def test_limits(sample, expected):
    assert exceeded(sample) == expected


def test_soft_acid_water_is_corrosive_and_weakly_buffered():
    rain_like = {"ph": 6.6, "alkalinity_mg_l_caco3": 8, "ca_mg_l": 2, "ec_us_cm": 40}
    assert exceeded(rain_like) == {
        ("stability", "langelier", "note"),
        ("stability", "buffering", "note"),
    }


def test_own_limits_apply_to_their_use():
    own = [{"parameter": "DO", "min": 5, "level": "note", "use": "drinking"}]
    assert exceeded({"do_mg_l": 4}, own_limits=own) == {("own", "do", "note")}
    assert exceeded({"do_mg_l": 4, "site_use": "irrigation"}, own_limits=own) == set()


@pytest.mark.parametrize(
    ("qualifier", "bound", "expected"),
    [
        ("<", 0.005, Verdict.MEETS),
        ("<", 0.01, Verdict.MEETS),
        ("<", 0.015, Verdict.CANNOT_TELL),  # though half of it is under the limit
        ("<", 0.05, Verdict.CANNOT_TELL),  # though half of it is over
        ("<", np.nan, Verdict.UNDETECTED),
        (">", 0.005, Verdict.CANNOT_TELL),
        (">", 0.01, Verdict.EXCEEDS),
    ],
)
def test_censored_arsenic_against_the_limit_of_0_01(qualifier, bound, expected):
    stored = bound / 2 if qualifier == "<" else bound
    verdicts = judge({"as_mg_l": stored}, qualified=[("s0", "as", qualifier, bound, np.nan)])
    assert verdict_on(verdicts, "who", "as") == expected


def test_an_index_that_rests_on_an_open_ended_result_cannot_meet_its_limit():
    sample = {"ec_us_cm": 2000, "iwqi_hazard": 60}
    verdicts = judge(sample, qualified=[("s0", "ec", ">", 2000, np.nan)])
    assert verdict_on(verdicts, "iwqi", "iwqi_hazard") == Verdict.CANNOT_TELL


@pytest.mark.parametrize(("as_read", "confirmed"), [(5, []), (20, [False]), (60, [True])])
def test_nitrate_that_may_be_as_nitrogen(as_read, confirmed):
    qualified = [("s0", "no3", "", np.nan, as_read * 4.4266)]
    verdicts = judge({"no3_mg_l": as_read}, qualified=qualified, irrigation_limits=[])
    assert verdicts.where(Verdict.EXCEEDS)["confirmed"].tolist() == confirmed


def test_a_slow_creep_adds_up_to_a_worsening():
    assert states(60, 68, 74, 75, 80) == ["new", "ongoing", "ongoing", "worsened", "ongoing"]


def test_a_higher_band_is_a_worsening_whatever_the_margin():
    assert states(0.079, 0.081, column="mn_mg_l") == ["new", "worsened"]


def test_a_held_sample_warns_but_never_clears():
    raised, kept = walk([{"no3_mg_l": 90, "status": "held"}], [{"no3_mg_l": 9, "status": "held"}])
    assert raised[["state", "confirmed"]].to_numpy().tolist() == [["new", False]]
    assert kept[["state", "value"]].to_numpy().tolist() == [["not resampled", 90]]


def test_a_slipped_decimal_does_not_hide_a_true_worsening():
    assert states(60, [600], 100) == ["new", "worsened", "worsened"]
    assert states(60, [600], 62) == ["new", "worsened", "ongoing"]


@pytest.mark.parametrize("bound", [0.05, np.nan])
def test_an_undecidable_result_never_clears(bound):
    *_, last = walk(
        [{"as_mg_l": 0.02}], [{"as_mg_l": bound / 2}], qualified=[("s0", "as", "<", bound, np.nan)]
    )
    assert last["state"].tolist() == ["not resampled"]


def test_a_sound_resample_overrules_a_held_result_only():
    later = {"no3_mg_l": 9, "sampled_on": "2024-05-20"}
    assert walk([{"no3_mg_l": 90, "status": "held"}, later])[0].empty
    assert walk([{"no3_mg_l": 90}, later])[0]["value"].tolist() == [90]


@settings(max_examples=15)
@given(st.lists(st.sampled_from([np.nan, 10, 50, 51, 60, 90, 400]), min_size=1, max_size=4))
def test_an_alert_is_open_exactly_when_the_last_result_exceeded(values):
    last = np.nan
    for value, state in zip(values, states(*values), strict=True):
        was_open, last = last > 50, last if np.isnan(value) else value
        assert (state not in ("", "cleared")) == (last > 50)
        assert (state == "new") == (last > 50 and not was_open)
        assert (state == "cleared") == (was_open and last <= 50)


def test_health_outranks_irrigation_and_any_taste():
    samples = [
        {"site": "taste", "fe_mg_l": 4.9},
        {"site": "salt", "ec_us_cm": 3300},
        {"site": "health", "f_mg_l": 1.6},
    ]
    alerts = judge(*samples).where(Verdict.EXCEEDS).assign(state="new", acknowledged=None)
    sites = standings(ranked(alerts))
    assert sites["needs_action"].to_dict() == {"health": True, "salt": True, "taste": False}
    assert sites.index.tolist() == ["health", "salt", "taste"]
