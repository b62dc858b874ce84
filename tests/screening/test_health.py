"""Screening for health and sampling plans, on a synthetic network whose chances are known."""

import io
import json
import shutil
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hydro_tasks.cli.main import cli
from scipy.stats import binom
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from hydro_tasks.models.screening.concentration import Concentration, Places
from hydro_tasks.models.screening.outlook import Outlook, replays
from hydro_tasks.models.screening.plan import Planner, auc, contest, trial
from hydro_tasks.models.screening.sparing import Sparing, proven_chance
from hydro_tasks.pipeline.stages import JUDGING, refresh
from hydro_tasks.records.delivery import Options
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.limit_history import LimitHistory
from hydro_tasks.reporting.field_sheet import field_sheet
from hydro_tasks.reporting.language import Language
from hydro_tasks.settings.project import Project
from hydro_tasks.settings.screening import ScreeningSettings
from hydro_tasks.store.database import open_store
from hydro_tasks.workspace.field_readings import screen_readings
from hydro_tasks.workspace.planning import make_plan
from hydro_tasks.workspace.preview import preview
from tests.projects import deliver, make_project, table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
NOTHING_OPEN = pd.DataFrame(
    columns=["site", "parameter", "is_health", "is_acknowledged", "reason"], dtype="str"
)
NO_TRENDS = NOTHING_OPEN[["site", "parameter"]]


def nitrate(wells, campaigns, seed=0, noise=0.35):
    """Synthetic: each well keeps its own level, and strays from it at random."""
    rng = np.random.default_rng(seed)
    return 20 * np.exp(rng.normal(0, 0.8, wells) + rng.normal(0, noise, (campaigns, wells)))


def history_of(values, **places):
    """From a row of nitrate for each campaign, under a limit of 50."""
    order, well = np.nonzero(np.isfinite(values))
    visits = pd.DataFrame({"well": well, "campaign_order": order + 1})
    found = values[order, well]
    results = visits.assign(
        visit=visits.index, subject=0, value=found, detected=True, over=found > 50, by_lab=True
    )
    wells = pd.DataFrame({"site": [f"W{n}" for n in range(values.shape[1])]}).assign(
        site_group="", profile=0, for_health=True, is_indexed=False, **places
    )
    subjects = pd.DataFrame([{"parameter": "no3", "cause": "n", "sign": 1, "is_germ": False}])
    return LimitHistory(wells, visits, results, subjects, np.array([[50.0]]))


def judged(values, **settings):
    history, none = history_of(values), np.zeros(values.shape[1], bool)
    sparing = Sparing(history, len(values) + 1, ScreeningSettings(**settings), *[none] * 4)
    no_tests = {"strip_over_range": False, "has_unjudged": False, "no3_as_n_mg_l": np.nan}
    return sparing.judge(history.wells.assign(**no_tests))


def planner(values, pending=NOTHING_OPEN, trends=NO_TRENDS, places=None, **settings):
    outlook = Outlook(history_of(values, **places or {}), len(values) + 1)
    return Planner(outlook, pending, trends, ScreeningSettings(**settings))


def planned(values, budget, by_model=True, **more):
    plan = planner(values, **more).plan(np.arange(values.shape[1]), budget, by_model)
    return plan.set_index("site")


def left_open(reason, wells):
    rows = pd.DataFrame({"site": [f"W{n}" for n in wells]})
    return rows.assign(parameter="f", is_health=True, is_acknowledged=False, reason=reason)


def test_chances_are_calibrated_and_the_wells_spared_keep_within_the_risk():
    values = nitrate(3000, 4)
    found, over = judged(values[:3]), pd.Series(values[3] > 50)
    tenth = pd.qcut(found["p_health"], 10, duplicates="drop")
    assert (found["p_health"] - over).groupby(tenth).mean().abs().max() < 0.06
    assert found["is_spared"].sum() > 1500 and over[found["is_spared"]].mean() < 0.05
    assert set(found["health_reason"][values[2] > 50]) == {"open_alert"}


def test_nobody_is_spared_where_past_campaigns_belie_the_chances():
    values = np.random.default_rng(0).uniform(5, 10, (3, 200))
    assert judged(values)["is_spared"].all()
    assert set(judged(values[:1])["health_reason"]) == {"unproven"}
    assert set(judged(values[:, :6])["health_reason"]) == {"unproven"}
    values[2, :30] = 51
    found = judged(values)[30:]
    assert not judged(values[1:])["is_spared"].any() and (found["p_health"] < 0.1).any()


def test_the_replay_asks_for_a_margin_under_the_risk():
    for exceeded in (0, 3):
        # The fewest wells among which a rate of 10 % would show so few only one time in five.
        enough = next(n for n in range(1, 99) if binom.cdf(exceeded, n, 0.1) <= 0.2)
        for wells, proven in ((enough, 0.1), (enough - 1, 0)):
            chances, over = np.linspace(0.01, 0.05, wells), np.arange(wells) < exceeded
            assert proven_chance(chances, over, 0.1) == proven


def test_a_well_is_not_spared_for_more_campaigns_running_than_is_set():
    values = np.random.default_rng(0).uniform(5, 10, (5, 60))
    values[4:, 0] = values[3:, 1] = values[:, 2] = np.nan
    assert list(judged(values)["health_reason"][:4]) == ["", "due", "no_history", ""]
    assert list(judged(values, most_campaigns_spared=1)["health_reason"][:2]) == ["due", "due"]
    assert not judged(values, most_campaigns_spared=0)["is_spared"].any()


def test_a_well_that_rises_towards_its_limit_is_neither_spared_nor_called_unlikely():
    values = np.random.default_rng(0).uniform(5, 10, (5, 200))
    values[:, :3] = np.array([[5, 9, 24, 35, 47], [9, 9, 12, 27, 43], [5, 6, 7, 8, 9]]).T
    found = judged(values)
    assert set(found["health_reason"][:2]) == {"rising"} and found["p_health"][0] >= 0.5
    assert found["is_spared"][2] and planned(values, 1).index[0] == "W0"


def test_neighbours_and_the_days_conductivity_move_the_forecast():
    rng, wells = np.random.default_rng(0), np.arange(200)
    east_km, ec = np.linspace(0, 200, 200), rng.normal(size=(400, 1))
    value = 20 * np.exp(np.tile(east_km > 100, 2) + 0.5 * ec[:, 0] + rng.normal(0, 0.1, 400))
    places = Places(np.c_[np.r_[east_km, 20, 180], np.zeros((202, 2))], np.zeros(202, int))
    model = Concentration(
        places, np.tile(wells, 2), np.repeat([1, 2], 200), value, ec, np.array([50.0]), [0]
    )
    forecast = model.forecast(np.array([200, 201, 201]), np.array([[0], [0], [1.5]]))
    west, east, salty = model.chance_over(forecast, np.full(3, 50), np.full(3, np.nan))
    assert west < 0.1 < 0.3 < east < 0.8 < salty and forecast.raised_by[1].argmax() == 1


def test_a_replay_never_sees_the_campaign_that_it_replays():
    values = nitrate(60, 3)
    spoilt = values * np.array([[1], [1], [3]])
    one, other = (next(replays(history_of(own))) for own in (values, spoilt))
    pd.testing.assert_frame_equal(*(r.outlook.chances(r.wells) for r in (one, other)))
    assert other.exceeded.sum() > one.exceeded.sum()


def test_the_replay_counts_what_each_choice_would_have_found():
    values = nitrate(400, 5, noise=0.6)
    past = list(replays(history_of(values)))
    model, nearness = contest(past)
    assert model > nearness
    scores, over = values[3].round(-1), values[4] > 50
    assert auc(scores, over) == pytest.approx(roc_auc_score(over, scores))
    is_new = (values[3] <= 50) & over
    pending = left_open("open_alert", np.flatnonzero(values[3] > 50))
    found = trial(planner(values[:4], pending, random_share_pct=0), past[0], 60)
    nearest = np.argsort(-np.where(values[3] > 50, 0, values[3]))[:30]
    assert (found.follow_ups, found.exceedances) == (30, is_new.sum())
    assert found.by_nearness == is_new[nearest].sum()
    assert found.by_chance == pytest.approx(is_new.sum() * 30 / 370)


def test_follow_ups_come_first_and_those_over_the_budget_stay_in_sight():
    values = nitrate(100, 2).clip(max=45)
    calm = planned(values / 10, 10, pending=left_open("open_alert", range(12)))
    assert calm.query("sample")["open_alert"].sum() == 9
    pending = pd.concat([left_open("open_alert", range(12)), left_open("unconfirmed_alert", [50])])
    assert planned(values, 13, pending=pending).query("sample")["open_alert"].all()
    plan = planned(values, 10, pending=pending)
    assert plan.index[0] == "W50" and plan["parameters"].iloc[0].split()[0] == "f"
    assert list(plan["open_alert"][:10]) == [True] * 5 + [False] * 5
    assert (plan["reason"][10:] == "open_alert").sum() == 8
    assert plan["sample"].sum() == 10 and not (plan["adds_least"] & plan["open_alert"]).any()


def test_trends_long_absence_and_a_twin_next_door_change_a_wells_place():
    values = np.tile(np.linspace(5, 25, 40), (4, 1))
    values[1:, 1] = values[:, 2] = np.nan
    trends = pd.DataFrame({"site": ["W0"], "parameter": ["cl"]})
    places = {"x_m": np.r_[np.arange(39) * 5000, 38 * 5000 + 100], "y_m": 0}
    plan = planned(values, 3, trends=trends, places=places, random_share_pct=0)
    assert plan.query("sample")["reason"].to_dict() == {
        "W0": "trend",
        "W1": "due",
        "W2": "never_sampled",
    }
    assert list(plan.query("reason == 'like_neighbour'")["like"]) in (["W38"], ["W39"])
    assert plan["adds_least"].sum() == 4
    unlimited = planned(values, None, trends=trends, random_share_pct=0)
    assert set(unlimited.query("sample").index) == {"W0", "W1", "W2"}


def test_the_random_share_is_repeatable_and_follows_its_seed():
    first, again, other = (
        set(
            planned(nitrate(200, 2), 60, random_seed=seed)
            .query("reason == 'random' & sample")
            .index
        )
        for seed in (0, 0, 1)
    )
    assert len(first) == 6 and first == again != other


NAMES = [f"W{n:02}" for n in range(39)] + ["=W39"]


def lab_sheet(year):
    """Synthetic: W00 is over WHO's nitrate limit, and W01 to W06 each have another trouble."""
    rng = np.random.default_rng(year)
    sheet = pd.DataFrame({"Well": NAMES, "Date": f"{year}-05-13", "Group": "North"}).assign(
        Latitude=17 + np.arange(40) / 10,
        Longitude=78.5,
        **{"EC (µS/cm)": rng.integers(480, 520, 40), "pH": rng.uniform(7, 7.4, 40).round(1)},
        **{"NO3 (mg/L)": rng.uniform(8, 12, 40).round(1).astype(str), "F (mg/L)": "<0.1"},
        **{"Pb (mg/L)": "<0.001", "E. coli (CFU/100 mL)": "", "As (mg/L)": ""},
    )
    sheet.loc[[0, 4, 5], "NO3 (mg/L)"] = ["80", "49", "48.5"]
    sheet.loc[1, "E. coli (CFU/100 mL)"] = "0"
    sheet.loc[2, "Pb (mg/L)"] = "<0.05"
    sheet.loc[3, "As (mg/L)"] = "0.008"
    sheet.loc[6, "NO3 (mg/L)"] = "47"
    sheet.loc[16, "Pb (mg/L)"] = "ND"
    return sheet


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    files = {
        "lab.csv": pd.concat(map(lab_sheet, (2021, 2022, 2023))).to_csv(index=False),
        "sites.csv": "Well,Use\nW07,irrigation\n",
    }
    settings = '[alerts.standards_by_site]\nW06 = ["india_acceptable"]\n'
    project = make_project(tmp_path_factory.mktemp("health"), files, settings)
    with open_store(project.database) as store:
        refresh(store, project)
    return project


@pytest.mark.slow
def test_screen_spares_a_drinking_well_only_when_nothing_speaks_against_it(network, tmp_path):
    field = lab_sheet(2024)[["Well", "Date", "EC (µS/cm)", "pH"]].set_index("Well")
    field.loc["New"] = field.loc["W08"]
    field.loc["W08", "EC (µS/cm)"] = 2500
    strips = {"W09": "100", "W10": ">25", "W04": "10", "W11": "<10", "W14": "10", "W15": "pink"}
    field["Nitrate strip (mg/L)"] = pd.Series(strips | {"W17": "20"})
    field["Atrazine (µg/L)"], field["Mn (mg/L)"] = pd.Series({"W12": 1}), pd.Series({"W13": 0.5})
    field.loc["W14", ["EC (µS/cm)", "pH"]] = np.nan
    field.to_csv(path := tmp_path / "field.csv")
    seen = preview([path], Options(), network)
    found = screen_readings(seen, network).table.set_index("site")
    assert found.query("send_to_lab")["health_reason"].to_dict() == {
        **dict.fromkeys(["W00", "W06"], "open_alert"),  # India's limit is 45.
        "W01": "germs",
        **dict.fromkeys(["W02", "W03", "W16"], "cannot_estimate"),
        **dict.fromkeys(["W12", "W15"], "field_find"),
        "W17": "strip_unit",  # As N, 20 mg/L is 89 of nitrate.
        **dict.fromkeys(["W04", "W05"], "likely"),
        "W07": "",
        "W08": "unusual",
        **dict.fromkeys(["W09", "W10", "W13"], "strip_over"),
        "New": "no_history",
    }
    assert found["p_health"]["W09"] > 0.9 and found["p_health"]["W04"] < found["p_health"]["W05"]
    assert set(found.index[found["p_health"].isna()]) == {"W07", "W12", "W15", "W17"}
    ranked = found.query("reason == 'health_limits'")
    assert set(ranked.index[:5]) == {"W09", "W10", "W12", "W13", "W15"}
    assert ranked["p_decision"][5:].is_monotonic_decreasing
    assert screen_readings(seen, network, 30).table["send_to_lab"].sum() == 30


@pytest.mark.slow
def test_an_alert_of_the_readings_own_campaign_spares_no_well_that_is_visited_after_it(tmp_path):
    files = {
        "lab.csv": pd.concat(map(lab_sheet, (2021, 2022, 2023))).to_csv(index=False),
        "may.csv": "Well,Date,Pb (mg/L),E. coli (CFU/100 mL)\n"
        "W20,2024-05-02,0.5,\nW21,2024-05-02,,40\nW22,2024-05-28,0.5,\n",
    }
    project, path = make_project(tmp_path / "project", files), tmp_path / "field.csv"

    def screened(day):
        rows = (f"W{n},{day},500,7.2,2024-05\n" for n in range(20, 24))
        path.write_text("Well,Date,EC (uS/cm),pH,Campaign\n" + "".join(rows))
        found = screen_readings(preview([path], Options(), project), project).table
        return found.query("send_to_lab").set_index("site").sort_index()

    # W22's lead was not known yet on the day of the visit.
    found = screened("2024-05-13")
    assert found["health_reason"].to_dict() == {"W20": "open_alert", "W21": "open_alert"}
    assert found["p_health"].isna().all()
    assert list(screened(date.today()).index) == ["W20", "W21", "W22"]


@pytest.mark.slow
def test_a_plan_is_kept_and_written_and_excuses_only_the_wells_that_it_leaves_out(
    network, tmp_path
):
    project = Project.load(shutil.copytree(network.root, tmp_path / "project"))

    def plan(*options):
        done = CliRunner().invoke(cli, ["-C", str(project.root), "plan", *options])
        assert done.exit_code == 0, done.output
        return done

    assert "Left out, though an alert stays open (1): W0" in plan("--budget", "1").stdout
    rows = pd.read_csv(io.StringIO(plan("--budget", "10", "--csv").stdout))
    assert list(rows.columns[:5]) == ["site", "rank", "sample", "reason", "p_health"]
    chosen = rows.query("sample")["site"].str.removeprefix("'").tolist()
    assert set(chosen[:2]) == {"W00", "W06"} and {"W02", "W04", "W05"} < set(chosen)
    assert "Sample 40 of 40" in plan("--budget", "99", "--dry-run").stdout
    assert set(table(project, "plan")["plan_no"]) == {2}

    features = json.loads((project.root / "plans/plan-2.geojson").read_text())["features"]
    [first] = [one for one in features if one["properties"]["site"] == "W00"]
    assert first["geometry"]["coordinates"] == [78.5, 17] and first["properties"]["sample"]
    sheets = pd.read_excel(project.root / "plans/plan-2.xlsx", None, header=None, engine="calamine")
    assert list(sheets["To sample"][0][3:]) == chosen
    assert "=W39" in {*sheets["To sample"][0], *sheets["Left out"][0]}

    sampled = lab_sheet(2024).query("Well in @chosen[1:]")
    deliver(project, {"2024.csv": sampled.to_csv(index=False)})
    with open_store(project.database) as store:
        refresh(store, project, JUDGING)
    again = table(project, "resample").groupby("reason")["site"].agg(list)
    assert again["missing from campaign"] == again["alert not resampled"] == chosen[:1]


@pytest.mark.slow
def test_a_model_that_is_untested_gives_way_to_nearness_and_the_sheet_is_translated(network):
    plan = make_plan(network, 6)
    assert not plan.by_model and plan.trial.exceedances == 0
    assert plan.table.set_index("site")["reason"]["W04"] == "near_limit"
    assert plan.table.set_index("site")["reason"]["W16"] == "not_shown"
    book = io.BytesIO(field_sheet(Language("fr"), replace(plan, table=plan.table[:6]), True))
    words = " ".join(pd.read_excel(book, header=None, engine="calamine").stack().dropna().map(str))
    assert "Données synthétiques" in words and "98\u00a0% de la limite" in words


def test_a_project_with_no_campaign_has_no_plan(tmp_path):
    with pytest.raises(UserError, match="at least one campaign"):
        make_plan(make_project(tmp_path), 5)
