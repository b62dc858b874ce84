"""Brings alerts and early warnings up to date. With nothing stale, it imports nothing heavy."""

from typing import TYPE_CHECKING

from hydro_tasks.records.evidence import Evidence
from hydro_tasks.settings.alerts import AlertSettings
from hydro_tasks.settings.project import Project
from hydro_tasks.store import alerts as stored
from hydro_tasks.store.clerk import Clerk
from hydro_tasks.store.database import Store
from hydro_tasks.store.derived import replace_campaigns, stale_campaigns

if TYPE_CHECKING:
    import pandas as pd

_TABLES = ("alerts", "other_exceedances", "unjudged")


def warnings_as_of(store: Store, campaign: str, settings: AlertSettings) -> "pd.DataFrame":
    """The early warnings that the campaigns up to this one give."""
    from hydro_tasks.alerts.early_warnings import HISTORY_CAMPAIGNS, early_warnings
    from hydro_tasks.alerts.rules import rules_in_force

    order = stored.campaign_names(store).index(campaign) + 1
    parameters = ["iwqi_hazard", *settings.trend_parameters]
    first = order - HISTORY_CAMPAIGNS + 1
    history = stored.sound_history(store, first, order, parameters, settings.default_use)
    found = early_warnings(history, order, settings, rules_in_force(settings))
    return found.assign(campaign=campaign)


def _rebuild(store: Store, project: Project, inputs: str, stale: list[str]) -> None:
    import pandas as pd

    from hydro_tasks.alerts.rules import rules_in_force
    from hydro_tasks.alerts.states import advance
    from hydro_tasks.alerts.unjudged import still_unjudged
    from hydro_tasks.alerts.verdicts import Verdicts
    from hydro_tasks.progress import progress

    settings = project.settings.alerts
    names, rules = stored.campaign_names(store), rules_in_force(settings)
    replace_campaigns(store, "alerts", inputs, stale, dict.fromkeys(_TABLES, pd.DataFrame()))
    kept = names[: len(names) - len(stale)]
    alerts, unjudged = (
        stored.rows_of_campaign(store, table, kept[-1] if kept else None)
        for table in ("alerts", "unjudged")
    )
    series = stored.all_series(store)

    def fetch(campaign: str) -> Evidence:
        samples = stored.samples_to_judge(store, campaign, settings.default_use)
        return stored.evidence_of(store, samples, series)

    def write(*frames: pd.DataFrame) -> None:
        for table, frame in zip(_TABLES, frames, strict=True):
            store.append(f"derived.{table}", frame)

    with Clerk() as clerk:
        for campaign, found in progress(clerk.fetched(stale, fetch), "Raising alerts", len(stale)):
            verdicts = Verdicts(found, rules, project.settings.index)
            alerts, others = advance(alerts, verdicts, campaign, settings.worsened_by_pct)
            unjudged = still_unjudged(unjudged, verdicts, campaign)
            clerk.write(write, alerts, others, unjudged)
    warnings = warnings_as_of(store, names[-1], settings) if names else pd.DataFrame()
    stored.replace_early_warnings(store, warnings)


def refresh_alerts(store: Store, project: Project) -> None:
    """Build again the alerts of each stale campaign, in order, each from those before it."""
    inputs = project.settings.alerts.model_dump_json() + stored.site_uses(store)
    inputs += stored.interleaving(store)
    stale = stale_campaigns(store, "alerts", inputs)
    if stale or stored.has_withdrawn_campaign(store):
        with store.transaction():
            _rebuild(store, project, inputs, stale)
