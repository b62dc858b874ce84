"""Brings alerts and early warnings up to date. With nothing stale, it imports nothing heavy."""

from typing import TYPE_CHECKING

from hydro_tasks.settings.alerts import AlertSettings
from hydro_tasks.settings.project import Project
from hydro_tasks.store import alerts as stored
from hydro_tasks.store.clerk import Clerk
from hydro_tasks.store.database import Store
from hydro_tasks.store.derived import replace_campaigns, stale_campaigns

if TYPE_CHECKING:
    import pandas as pd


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


def _rebuild(store: Store, settings: AlertSettings, inputs: str, stale: list[str]) -> None:
    import pandas as pd

    from hydro_tasks.alerts.rules import rules_in_force
    from hydro_tasks.alerts.states import advance
    from hydro_tasks.alerts.verdicts import Verdict, Verdicts
    from hydro_tasks.progress import progress

    names, rules = stored.campaign_names(store), rules_in_force(settings)
    emptied = dict.fromkeys(("alerts", "undecided"), pd.DataFrame())
    replace_campaigns(store, "alerts", inputs, stale, emptied)
    kept = names[: len(names) - len(stale)]
    alerts = stored.alerts_of(store, kept[-1] if kept else None)

    def fetch(campaign: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        samples = stored.routine_samples(store, campaign, settings.default_use)
        return samples, stored.qualified_values(store, [campaign])

    with Clerk() as clerk:
        for campaign, found in progress(clerk.fetched(stale, fetch), "Raising alerts", len(stale)):
            verdicts = Verdicts(*found, rules)
            undecided = verdicts.where(Verdict.CANNOT_TELL)[["sample_id", "site", "parameter"]]
            alerts = advance(alerts, verdicts, campaign, settings.worsened_by_pct)
            clerk.write(store.append, "derived.undecided", undecided.assign(campaign=campaign))
            clerk.write(store.append, "derived.alerts", alerts)
    warnings = warnings_as_of(store, names[-1], settings) if names else pd.DataFrame()
    stored.replace_early_warnings(store, warnings)


def refresh_alerts(store: Store, project: Project) -> None:
    """Build again the alerts of each stale campaign, in order, each from those before it."""
    settings = project.settings.alerts
    inputs = settings.model_dump_json() + stored.site_uses(store)
    stale = stale_campaigns(store, "alerts", inputs)
    if stale or stored.has_withdrawn_campaign(store):
        with store.transaction():
            _rebuild(store, settings, inputs, stale)
