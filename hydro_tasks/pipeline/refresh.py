"""Brings samples and alerts up to date. Neither depends on a model."""

from hydro_tasks.pipeline.alerts import refresh_alerts
from hydro_tasks.pipeline.assessment import assess
from hydro_tasks.reporting.terminal import alert_line, campaign_lines, doubt_lines, near_match_lines
from hydro_tasks.settings.project import Project
from hydro_tasks.store.adoption import adopt_mail
from hydro_tasks.store.alerts import open_alert_counts, unjudged_counts
from hydro_tasks.store.database import Store
from hydro_tasks.store.exports import campaign_counts, near_matches, open_questions


def refresh(store: Store, project: Project) -> None:
    assess(store, project)
    refresh_alerts(store, project)
    adopt_mail(store, project.settings.alerts.worsened_by_pct)


def overview(store: Store) -> list[str]:
    """The campaigns, the sites that may be misspelt and the open alerts, in a few lines."""
    return [
        *campaign_lines(campaign_counts(store)),
        *near_match_lines(near_matches(store)),
        alert_line(open_alert_counts(store)),
        *doubt_lines(unjudged_counts(store), len(open_questions(store))),
    ]
