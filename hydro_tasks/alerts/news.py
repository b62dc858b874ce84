"""News is the difference between the alerts and what a reader was told."""

import numpy as np
import pandas as pd

from hydro_tasks.alerts.ranking import ranked, standings
from hydro_tasks.records.mail import News, Told
from hydro_tasks.records.report import NEWS_STATES, Report

_ALERT = ["site", "rule"]


def campaign_sizes(report: Report) -> dict[str, list[int]]:
    """How many sites were sampled and rated in each campaign: more of either is news."""
    return {str(c): n.tolist() for c, n in report.campaigns[["sampled", "rated"]].iterrows()}


def warning_keys(report: Report) -> "pd.Series[str]":
    """What tells one early warning from another. A fall is an event, while a trend goes on."""
    found = report.warnings[report.warnings["kind"].isin(["fall", "trend"])]
    when = found["campaign"].where(found["kind"] == "fall", "")
    return found["kind"] + "|" + found["parameter"] + "|" + when + "|" + found["site"]


def as_the_report_tells(report: Report) -> News:
    """The news for a reader who has had no mail."""
    return News(
        first=True,
        campaigns=[report.campaign],
        alerts=report.alerts,
        standings=standings(report.alerts),
        corrections=pd.DataFrame(),
        confirmed=pd.DataFrame(),
        warnings=report.warnings.loc[warning_keys(report).index],
        has_alert_news=bool(
            report.alerts["state"].ne("cleared").any() or len(warning_keys(report))
        ),
    )


def _states(report: Report, told: Told, worsened_by_pct: float) -> pd.DataFrame:
    """The alerts, each in its state since the last mail, however many campaigns ago that was."""
    cleared = told.cleared[told.cleared["site"].isin(report.wells.index)]
    now = pd.concat([report.alerts, cleared]).drop_duplicates(_ALERT, ignore_index=True)
    then = now[_ALERT].merge(told.alerts, on=_ALERT, how="left")
    order = pd.Series(range(len(report.campaigns)), report.campaigns.index)
    is_open, known = now["state"] != "cleared", then["measured_in"].notna()
    raised_since = now["raised_in"].map(order) > then["measured_in"].map(order)
    reopened = now["opened_in"].map(order) > then["measured_in"].map(order)
    # A second sample or a correction can raise an alert within the campaign that was told.
    overtaken = (
        now["measured_in"].eq(then["measured_in"])
        & (
            (now["band"] > then["band"])
            | (now["times"] >= then["mark_times"] * (1 + worsened_by_pct / 100))
        )
        & now["value"].ne(then["value"])
    )
    state = np.select(
        [~is_open, ~known | reopened, raised_since | overtaken, now["state"] == "not resampled"],
        ["cleared", "new", "worsened", "not resampled"],
        "ongoing",
    )
    confirmed_since = (
        (state == "ongoing")
        & now["confirmed"]
        & then["confirmed"].eq(False)
        & now["sample_id"].ne(then["sample_id"])
    )
    return now.assign(state=state, confirmed_since=confirmed_since)[is_open | known]


def news_for(report: Report, told: Told | None, worsened_by_pct: float) -> News:
    """What `report` holds that a reader was not `told`."""
    if told is None:
        return as_the_report_tells(report)
    alerts = ranked(_states(report, told, worsened_by_pct))
    # A site that has left the reader's groups takes its new values with it.
    corrections = told.corrections[
        told.corrections["site"].isin(report.wells.index) | told.corrections["value"].isna()
    ]
    keys = warning_keys(report)
    warnings = report.warnings.loc[keys.index[~keys.isin(told.warnings)]]
    changed = alerts["state"].isin([*NEWS_STATES, "cleared"]) | alerts["confirmed_since"]
    return News(
        first=False,
        campaigns=[
            name
            for name, size in campaign_sizes(report).items()
            if np.greater(size, told.campaigns.get(name, [0, 0])).any()
        ],
        alerts=alerts,
        standings=standings(alerts),
        corrections=corrections,
        confirmed=alerts[alerts["confirmed_since"]],
        warnings=warnings,
        has_alert_news=bool(changed.any() or len(corrections) or len(warnings)),
    )
