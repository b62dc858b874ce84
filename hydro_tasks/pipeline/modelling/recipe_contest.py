"""Screening's step in a run: the contest among recipes, drift, and estimates of field-only samples.

The store is closed while anything is fitted, and a run with nothing new imports no model.
"""

from dataclasses import asdict
from typing import TYPE_CHECKING

from hydro_tasks.pipeline.judging.alerts import standards_inputs, standards_of
from hydro_tasks.pipeline.staleness import Fingerprints, SlowStage, Writer, by_campaign
from hydro_tasks.records.screening import FIELD_COLUMNS, READING_SETS, InUse, Row
from hydro_tasks.settings.project import Project
from hydro_tasks.store import derived
from hydro_tasks.store import estimates as stored
from hydro_tasks.store.alerts import campaign_names
from hydro_tasks.store.database import Store, open_store

if TYPE_CHECKING:
    import pandas as pd

    from hydro_tasks.models.screening.estimates import Screener

# No bottle of an older campaign is still waiting to be sent to a lab.
_CAMPAIGNS_SCREENED = 6


def screener_before(store: Store, project: Project, campaign_order: int) -> "Screener":
    """The recipes in use, with the lab's samples of earlier campaigns to learn from."""
    from hydro_tasks.models.screening.estimates import Screener
    from hydro_tasks.models.screening.reading_errors import ReadingErrors
    from hydro_tasks.models.screening.visits import Visits

    settings = project.settings
    history = Visits.of(stored.lab_history(store, campaign_order))
    recipes = {name: in_use.recipe for name, in_use in stored.recipes_in_use(store).items()}
    answered = stored.answered_readings(store, campaign_order)
    errors = ReadingErrors.of(settings.screening.reading_errors, answered)
    as_read = history.as_read_in_the_field(errors.known)
    misses = stored.field_misses(store, campaign_order)
    return Screener(as_read, recipes, settings.screening, settings.index, misses, errors)


def _promotion(scores: "pd.DataFrame", in_use: InUse) -> Row | None:
    """The best challenger that won, unless the user has pinned a recipe."""
    if in_use.pinned or not scores["wins"].any():
        return None
    winner = scores[scores["wins"]].iloc[0]
    return {
        **{
            name: winner[name]
            for name in ("campaign", "reading_set", "recipe", "rmse", "win_share")
        },
        "replaced": in_use.recipe,
        "replaced_rmse": scores["rmse"][scores["recipe"] == in_use.recipe].item(),
    }


def _hold_contest(project: Project, stale: list[str]) -> Writer:
    """Score every recipe up to the latest campaign, promote winners, and look for drift."""
    with open_store(project.database) as store:
        campaign, order = stale[-1], len(campaign_names(store))
        screener = screener_before(store, project, order + 1)
        latest = stored.campaign_samples(store, campaign).query("status != 'held'")
        in_use = stored.recipes_in_use(store)
    import pandas as pd

    from hydro_tasks.models.screening.drift import error_drift, input_drift
    from hydro_tasks.models.screening.promotion import contest
    from hydro_tasks.models.screening.visits import Visits

    history = screener.history
    drift = input_drift(history[history.campaign < order], Visits.of(latest))
    tables, promotions = [], []
    for name in READING_SETS:
        recipe, pinned = in_use[name]
        if not (backtests := screener.backtests(name)):
            continue
        scores = contest(backtests, recipe).assign(campaign=campaign, reading_set=name)
        drift += error_drift(name, backtests[recipe], order)
        if promotion := _promotion(scores, in_use[name]):
            promotions.append(promotion)
            recipe = promotion["recipe"]
        chosen = scores["recipe"] == recipe
        tables.append(scores.drop(columns="wins").assign(in_use=chosen, pinned=chosen & pinned))
    built = {
        "recipe_scores": pd.concat(tables) if tables else pd.DataFrame(),
        "drift": pd.DataFrame([{"campaign": campaign, **asdict(found)} for found in drift]),
    }

    def write(store: Store) -> None:
        for promotion in promotions:
            stored.promote(store, promotion)
        derived.append(store, built)

    return write


def _estimates(project: Project, campaign: str) -> "pd.DataFrame | None":
    with open_store(project.database) as store:
        samples = stored.campaign_samples(store, campaign).query("field_only")
        if samples.empty:
            return None
        from hydro_tasks.pipeline.modelling.limit_history import sparing_before

        order = int(samples["campaign_order"].iloc[0])
        screener = screener_before(store, project, order)
        is_open = standards_of(store, project).protect_drinkers(samples["site"])
        # Where no analysis is ever a full one, what looks like a field sheet is the lab's answer.
        is_judged = is_open.any() and len(screener.history) > 0
        sparing = sparing_before(store, project, order, samples) if is_judged else None
        tests = samples[["sample_id"]][is_open].join(
            stored.field_tests(store, [campaign]), "sample_id"
        )
    samples = samples.assign(health_unknown=is_open)
    screened = screener.screen(samples, health=sparing.judge(tests) if sparing else None)
    estimates = samples[["sample_id", "site", "campaign"]].join(screened)
    return estimates.drop(columns="lab_rank").assign(
        decision_limit=screener.settings.decision_limit,
        **{column: samples[column.removeprefix("field_")] for column in FIELD_COLUMNS.values()},
    )


def _issue_estimates(project: Project, stale: list[str]) -> None:
    """Issue estimates campaign by campaign, since each learns from how the last turned out."""
    for campaign in stale:
        with open_store(project.database) as store:
            before = _estimate_inputs(store, project)
        if (issued := _estimates(project, campaign)) is not None:
            with open_store(project.database) as store:
                if _estimate_inputs(store, project) == before:
                    stored.issue_estimates(store, issued)


def _contest_inputs(store: Store, project: Project) -> Fingerprints:
    pins = derived.fact_counts(store, "pins")
    return by_campaign(store, project.settings.screening.model_dump_json(), pins, latest=1)


def _estimate_inputs(store: Store, project: Project) -> Fingerprints:
    settings, recipes = project.settings.screening.model_dump_json(), stored.recipes_in_use(store)
    standards = standards_inputs(store, project)
    return by_campaign(store, settings, recipes, standards, latest=_CAMPAIGNS_SCREENED)


RECIPES = SlowStage("recipes", _contest_inputs, ("recipe_scores", "drift"), _hold_contest)
ESTIMATES = SlowStage("estimates", _estimate_inputs, (), _issue_estimates)
