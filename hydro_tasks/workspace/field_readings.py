"""Screens files of field readings against a project's history. Nothing is stored."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from hydro_tasks.alerts.standards import Standards
from hydro_tasks.catalog.parameters import CORE_PARAMETERS
from hydro_tasks.models.screening.drift import input_drift
from hydro_tasks.models.screening.visits import Visits
from hydro_tasks.pipeline.judging.alerts import standards_of
from hydro_tasks.pipeline.modelling.limit_history import sparing_before
from hydro_tasks.pipeline.modelling.recipe_contest import screener_before
from hydro_tasks.pipeline.stages import WITH_WARNINGS
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.screening import INDEX_INPUTS, Drift, Row
from hydro_tasks.records.terms import SampleKind
from hydro_tasks.settings.project import Project
from hydro_tasks.store import estimates as stored
from hydro_tasks.workspace.access import reading
from hydro_tasks.workspace.preview import Preview

_FIRST_COLUMNS = [
    "site",
    "estimate",
    "lower",
    "upper",
    "in_domain",
    "send_to_lab",
    "lab_rank",
    "p_health",
]


@dataclass(frozen=True)
class Screening:
    """`table` has a row for each sample, in the order of the shortlist."""

    table: pd.DataFrame
    campaigns_used: list[str]
    new_wells: int
    drift: list[Drift]


def _samples(seen: Preview) -> pd.DataFrame:
    """Readings with no date at all are taken as today's."""
    results = seen.qualified[seen.qualified["parameter"].isin(INDEX_INPUTS)]
    samples = (
        seen.samples[seen.samples["kind"] == SampleKind.ROUTINE]
        .merge(seen.sites[["site", "x_m", "y_m"]], how="left")
        .merge(seen.order, how="left")
    )
    return samples.assign(
        campaign_order=0,
        ordered_on=samples["ordered_on"].fillna(pd.Timestamp(date.today())),
        over_range=samples["sample_id"].isin(results["sample_id"][results["qualifier"] == ">"]),
    )


def _health_unknown(
    samples: pd.DataFrame, seen: Preview, standards: Standards
) -> "pd.Series[bool]":
    """Where health limits apply, unless the row is a full analysis with a result for one."""
    limited = {r.parameter for r in standards.rules if any(b.is_for_health for b in r.bands)}
    codes = sorted(limited & CORE_PARAMETERS.keys())
    values = samples.reindex(columns=[CORE_PARAMETERS[code].column for code in codes])
    # A non-detect with no limit is a result too, though it has no value.
    censored = seen.qualified["sample_id"][seen.qualified["parameter"].isin(codes)]
    tested = values.notna().any(axis=1) | samples["sample_id"].isin(censored)
    analysed = tested & samples["iwqi_hazard"].notna()
    return ~analysed & standards.protect_drinkers(samples["site"])


def _earlier(campaigns: list[Row], seen: Preview) -> list[str]:
    """The stored campaigns before the files' own, so that no sample is estimated from itself."""
    names, first_day = set(seen.order["campaign"]), seen.order["ordered_on"].min()
    earlier = []
    for row in campaigns:
        if row["campaign"] in names or pd.Timestamp(row["ordered_on"]) >= first_day:
            break
        earlier.append(row["campaign"])
    return earlier


def screen_readings(seen: Preview, project: Project, budget: int | None = None) -> Screening:
    """Estimate each routine sample. With a `budget`, that many are sent to the lab."""
    samples = _samples(seen)
    if samples.empty:
        raise UserError("There is no sample to screen. Give each well's name and its EC, at least.")
    with reading(project, WITH_WARNINGS) as store:
        earlier = _earlier(stored.campaigns(store), seen)
        screener = screener_before(store, project, order := len(earlier) + 1)
        standards = standards_of(store, project, seen.sites)
        samples["health_unknown"] = is_open = _health_unknown(samples, seen, standards)
        sparing = None
        if is_open.any():
            sparing = sparing_before(store, project, order, samples, seen.sites)
    health = None
    if sparing and seen.field_tests is not None:
        health = sparing.judge(samples[["sample_id"]][is_open].join(seen.field_tests, "sample_id"))
    table = screener.screen(samples, budget, health).join(
        samples[["site", "sample_id", "campaign"]]
    )
    visits = Visits.of(samples)
    return Screening(
        table[[*_FIRST_COLUMNS, *table.columns.drop(_FIRST_COLUMNS)]].sort_values("lab_rank"),
        campaigns_used=earlier,
        new_wells=len(set(visits.well) - set(screener.history.well)),
        drift=input_drift(screener.history, visits),
    )
