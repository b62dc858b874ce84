"""Brings alerts and early warnings up to date with the samples."""

import pandas as pd

from hydro_tasks.alerts.early_warnings import HISTORY_CAMPAIGNS, early_warnings
from hydro_tasks.alerts.rules import rules_in_force
from hydro_tasks.alerts.states import advance
from hydro_tasks.alerts.verdicts import Verdict, Verdicts
from hydro_tasks.progress import progress
from hydro_tasks.settings.alerts import AlertSettings
from hydro_tasks.settings.project import Project
from hydro_tasks.store import alerts as stored
from hydro_tasks.store.database import Store
from hydro_tasks.store.derived import replace_campaigns, stale_campaigns


def warnings_as_of(store: Store, campaign: str, settings: AlertSettings) -> pd.DataFrame:
    """The early warnings that the campaigns up to this one give."""
    order = stored.campaign_names(store).index(campaign) + 1
    parameters = ["iwqi_hazard", *settings.trend_parameters]
    first = order - HISTORY_CAMPAIGNS + 1
    history = stored.sound_history(store, first, order, parameters, settings.default_use)
    found = early_warnings(history, order, settings, rules_in_force(settings))
    return found.assign(campaign=campaign)


def refresh_alerts(store: Store, project: Project) -> None:
    """Build again the alerts of each stale campaign, in order, each from those before it."""
    settings = project.settings.alerts
    inputs = settings.model_dump_json() + stored.site_uses(store)
    names, stale = stored.campaign_names(store), stale_campaigns(store, "alerts", inputs)
    rules = rules_in_force(settings)
    with store.transaction():
        # With the last campaign withdrawn nothing is stale, yet its rows must go.
        nothing = pd.DataFrame()
        replace_campaigns(store, "alerts", inputs, stale, {"alerts": nothing, "undecided": nothing})
        for campaign in progress(stale, "Raising alerts"):
            position = names.index(campaign)
            before = stored.alerts_of(store, names[position - 1] if position else None)
            samples = stored.routine_samples(store, campaign, settings.default_use)
            verdicts = Verdicts(samples, stored.qualified_values(store, [campaign]), rules)
            undecided = verdicts.where(Verdict.CANNOT_TELL)[["sample_id", "site", "parameter"]]
            store.append("derived.undecided", undecided.assign(campaign=campaign))
            alerts = advance(before, verdicts, campaign, settings.worsened_by_pct)
            store.append("derived.alerts", alerts)
        if not names:
            stored.replace_early_warnings(store, None)
        elif stale or stored.early_warnings_of(store, names[-1]).empty:
            stored.replace_early_warnings(store, warnings_as_of(store, names[-1], settings))
