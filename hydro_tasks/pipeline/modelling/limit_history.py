"""Gathers the history that the chance of an exceedance is learned from."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from hydro_tasks.alerts.margins import Watch
from hydro_tasks.alerts.verdicts import Verdicts
from hydro_tasks.catalog.parameters import CORE_PARAMETERS
from hydro_tasks.models.screening.sparing import Sparing
from hydro_tasks.pipeline.judging.alerts import standards_of
from hydro_tasks.records.arrays import among
from hydro_tasks.records.evidence import Evidence
from hydro_tasks.records.limit_history import STRIPS, TELLING_IONS, LimitHistory
from hydro_tasks.records.screening import READINGS
from hydro_tasks.records.terms import Status
from hydro_tasks.settings.project import Project
from hydro_tasks.store import alerts, plans
from hydro_tasks.store.database import Store

_TRAITS = [CORE_PARAMETERS[code].column for code in (*READINGS, *TELLING_IONS)]
# A large network gives enough to learn from with fewer visits to each site.
_VISITS_IN_ALL, _FEWEST_VISITS, _MOST_VISITS = 80_000, 4, 10
_ALERTS = ("open_alert", "unconfirmed_alert")


def _is_field_sheet(evidence: Evidence) -> np.ndarray:
    """The samples with nothing but readings and strips, at sites that have had fuller analyses."""
    portable = [*(code for code, one in CORE_PARAMETERS.items() if one.in_field), *STRIPS]
    codes, results = evidence.series["parameter"], evidence.results
    needs_lab = (codes.notna() & ~codes.isin(portable)).to_numpy()[results["series"]]
    is_fuller = pd.Series(np.bincount(results["sample"], needs_lab, len(evidence.samples)) > 0)
    return np.asarray(~is_fuller & is_fuller.groupby(evidence.samples["site"]).transform("any"))


def limit_history(
    store: Store,
    project: Project,
    before_order: int,
    day: date,
    seen: pd.DataFrame | None = None,
    other_limits: bool = False,
) -> LimitHistory:
    """The results before a campaign, against the health limits that are in force on a day.

    `seen` has sites of a file that is not stored. With `other_limits`, a site that has no health
    limit to watch is watched for its other limits for action.
    """
    wells = plans.wells(store)
    if seen is not None:
        wells = pd.concat([wells, seen.reindex(columns=wells.columns)])
        wells = wells.groupby("site", as_index=False).last()
    standards, sites = standards_of(store, project, wells), pd.Index(wells["site"])
    profile = standards.profile_numbers(sites)
    for_health = np.zeros(len(standards.profiles), dtype=bool)
    for_health[profile] = standards.protect_drinkers(wells["site"])
    watch = Watch.of(standards, day, for_health, others=False)

    most = np.clip(_VISITS_IN_ALL // max(len(wells), 1), _FEWEST_VISITS, _MOST_VISITS)
    samples = plans.latest_samples(store, before_order, int(most))
    evidence = alerts.evidence_of(store, samples, alerts.all_series(store))

    def margins(watch: Watch) -> pd.DataFrame:
        if samples.empty or watch.subjects.empty:
            kinds = {"sample": int, "subject": int, "value": float}
            kinds |= dict.fromkeys(("detected", "over", "in_field"), bool)
            return pd.DataFrame(columns=list(kinds)).astype(kinds)
        settings = project.settings
        return watch.margins(Verdicts(evidence, watch.standards, settings.index, settings.checks))

    found = margins(watch)
    if other_limits and (found.empty or not for_health[profile].all()):
        for_health &= not found.empty
        found = margins(watch := Watch.of(standards, day, for_health, others=True))

    samples["well"] = sites.get_indexer(pd.Index(samples["site"]))
    by_visit = samples.groupby(["campaign_order", "well"])
    sound = samples[_TRAITS].where(samples["stands_for_site"] & (samples["status"] != Status.HELD))
    visits = sound.groupby([samples["campaign_order"], samples["well"]]).first().reset_index()
    at, sign = found["sample"].to_numpy(), watch.subjects["sign"].to_numpy(np.float64)
    results = (
        found.assign(
            visit=by_visit.ngroup().to_numpy()[at],
            value=found["value"] * sign[found["subject"]],
            by_lab=~found["in_field"] & ~_is_field_sheet(evidence)[at] & found["value"].notna(),
        )
        .groupby(["visit", "subject"], as_index=False)[["value", "detected", "over", "by_lab"]]
        .max()
        .join(visits[["well", "campaign_order"]], on="visit")
    )
    results["value"] *= sign[results["subject"]]
    rules = (rule for rule in standards.rules if rule.parameter == "iwqi_hazard")
    is_indexed = np.any([np.zeros(len(wells)), *(standards.applies(r, profile) for r in rules)], 0)
    wells = wells.assign(profile=profile, for_health=for_health[profile], is_indexed=is_indexed)
    return LimitHistory(wells, visits, results, watch.subjects, watch.limits)


def _open_since(store: Store, order: int, latest: int, samples: pd.DataFrame) -> pd.DataFrame:
    """What was opened at the samples' sites in their own campaign or later, and before their visit.

    At a visit that is under way, that is all. An earlier one must not learn from what came after.
    """
    found = pd.concat(plans.left_open(store, n) for n in sorted({min(order, latest), latest}))
    found = found.merge(samples, on="site", suffixes=("", "_of_visit"))
    visited_on = found["sampled_on"].fillna(found["ordered_on"])
    # The well can be in another time zone, and so in another day.
    is_under_way = visited_on >= pd.Timestamp(date.today() - timedelta(days=1))
    is_own_doubt = found["sample_id"].eq(found["sample_id_of_visit"]) & ~found["reason"].isin(
        _ALERTS
    )
    return found[(found["taken_on"] < visited_on) | (is_under_way & ~is_own_doubt)]


def sparing_before(
    store: Store,
    project: Project,
    order: int,
    samples: pd.DataFrame,
    seen: pd.DataFrame | None = None,
) -> Sparing:
    """What decides whether these samples' sites may be spared the lab in campaign `order`."""
    samples = samples[["site", "sample_id", "sampled_on", "ordered_on"]]
    history = limit_history(store, project, order, samples["ordered_on"].max().date(), seen)
    sites, latest = history.wells["site"], len(alerts.campaign_names(store))
    pending = plans.follow_ups(store, order - 1)
    since = _open_since(store, order, latest, samples) if order <= latest else pending[:0]
    outdated = among(sites, since["site"][since["is_health"]])
    outdated &= ~among(sites, pending["site"][pending["is_health"]])
    pending = pd.concat([pending, since], ignore_index=True)
    is_alert = pending["reason"].isin(_ALERTS)
    alerted, doubted = (among(sites, pending["site"][chosen]) for chosen in (is_alert, ~is_alert))
    # Early warnings are of the latest campaign, and an earlier one must not learn from them.
    trends = plans.worsening(store)
    counts = trends["parameter"].isin(history.subjects["parameter"]) & (order >= latest)
    warned = among(sites, trends["site"][counts])
    return Sparing(history, order, project.settings.screening, alerted, doubted, warned, outdated)
