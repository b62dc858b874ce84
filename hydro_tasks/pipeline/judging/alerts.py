"""Brings alerts and early warnings up to date. With nothing stale, it imports nothing heavy."""

from typing import TYPE_CHECKING

from hydro_tasks.pipeline.catalogs import catalog_of
from hydro_tasks.pipeline.staleness import Fingerprints, Stage, as_a_whole, by_campaign
from hydro_tasks.records.evidence import Evidence
from hydro_tasks.settings.alerts import AlertSettings
from hydro_tasks.settings.project import Project
from hydro_tasks.store import alerts as stored
from hydro_tasks.store import derived, trends
from hydro_tasks.store.adoption import adopt_mail
from hydro_tasks.store.background import BackgroundStore
from hydro_tasks.store.database import Store

if TYPE_CHECKING:
    import pandas as pd

    from hydro_tasks.alerts.standards import Standards

_TABLES = ("alerts", "other_exceedances", "unjudged")


def standards_inputs(store: Store, project: Project) -> str:
    """Changes whenever a site's standards can have."""
    settings = project.settings.alerts
    by_name = bool(settings.standards_by_group or settings.standards_by_site)
    sites = stored.site_fingerprint(store, by_name)
    return settings.model_dump_json() + catalog_of(project).fingerprint + sites


def standards_of(
    store: Store, project: Project, sites: "pd.DataFrame | None" = None
) -> "Standards":
    """The standards for the store's parameters, at the given `sites` or else at its own."""
    from hydro_tasks.alerts.standards import Standards

    settings = project.settings.alerts
    names = stored.site_names(store) if settings.standards_by_site else []
    sites = stored.site_particulars(store) if sites is None else sites
    return Standards(settings, catalog_of(project), sites, names, stored.measured_parameters(store))


def warnings_as_of(
    store: Store, campaign: str, settings: AlertSettings, standards: "Standards"
) -> dict[str, "pd.DataFrame"]:
    """The tables of early warnings that the campaigns up to this one give."""
    from hydro_tasks.alerts.early_warnings import HISTORY_CAMPAIGNS, early_warnings
    from hydro_tasks.alerts.series import followed

    order = stored.campaign_names(store).index(campaign) + 1
    first, codes = order - HISTORY_CAMPAIGNS + 1, followed(settings.trend_parameters, standards)
    history = trends.sound_history(store, first, order, ["iwqi_hazard", *codes])
    values = trends.sound_values(store, first, order, codes)
    return early_warnings(history, values, order, campaign, settings, standards)


def _raise_alerts(store: Store, project: Project, stale: list[str]) -> None:
    from hydro_tasks.alerts.states import advance
    from hydro_tasks.alerts.unjudged import still_unjudged
    from hydro_tasks.alerts.verdicts import Verdicts
    from hydro_tasks.progress import progress

    settings = project.settings.alerts
    names, standards = stored.campaign_names(store), standards_of(store, project)
    sites = stored.changed_sites(store, stale, standards_inputs(store, project))
    derived.clear(store, _TABLES, stale, sites)
    kept = names[: len(names) - len(stale)]
    alerts, unjudged = (
        stored.rows_of_campaign(store, table, kept[-1] if kept else None, sites)
        for table in ("alerts", "unjudged")
    )
    series, by_lab = stored.all_series(store), stored.lab_campaigns(store)

    def fetch(campaign: str) -> Evidence:
        samples = stored.samples_to_judge(store, campaign, sites)
        return stored.evidence_of(store, samples, series)

    with BackgroundStore() as background:
        for campaign, found in progress(
            background.fetched(stale, fetch), "Raising alerts", len(stale)
        ):
            verdicts = Verdicts(found, standards, project.settings.index, project.settings.checks)
            alerts, others = advance(alerts, verdicts, campaign, settings.worsened_by_pct)
            unjudged = still_unjudged(unjudged, verdicts, campaign, campaign in by_lab)
            tables = dict(zip(_TABLES, (alerts, others, unjudged), strict=True))
            background.write(derived.append, store, tables)
    adopt_mail(store, settings.worsened_by_pct)


def _warn(store: Store, project: Project, _: list[str]) -> None:
    for latest in stored.campaign_names(store)[-1:]:
        found = warnings_as_of(store, latest, project.settings.alerts, standards_of(store, project))
        derived.append(store, found)


def _alert_inputs(store: Store, project: Project) -> Fingerprints:
    # A campaign that interleaves with earlier ones bears on their alerts too.
    names = stored.interleaving(store)
    campaigns = derived.campaign_fingerprints(store) if names else []
    bearing = [fingerprint for name, fingerprint in campaigns if name in names]
    return by_campaign(store, standards_inputs(store, project), bearing[-1:])


ALERTS = Stage(
    "alerts", _alert_inputs, (*_TABLES, "alert_grounds"), _raise_alerts, clears_itself=True
)
WARNINGS = Stage(
    "warnings",
    lambda store, _: as_a_whole(
        derived.built(store, ALERTS.name), stored.site_fingerprint(store, with_names=True)
    ),
    trends.TABLES,
    _warn,
)
