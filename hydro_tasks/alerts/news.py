"""News is the difference between the alerts and what a reader was told."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hydro_tasks.alerts.ranking import ranked, standings
from hydro_tasks.alerts.states import ALERT
from hydro_tasks.records import frames
from hydro_tasks.records.comparisons import (
    has_worsened,
    is_same_value,
)
from hydro_tasks.records.correspondence import News, Told
from hydro_tasks.records.report import GROUP_WARNING_KINDS, HEADLINE_WELLS, NEWS_STATES, Report
from hydro_tasks.records.terms import Level, State

# A first mail on a long history names no more of its past exceedances than this.
MOST_NAMED_AT_FIRST = 2_000


def campaign_sizes(report: Report) -> dict[str, list[int]]:
    """How many sites each campaign has sampled and rated. It is news when either grows.

    Readings that come well by well do not count, or a day in the field would be dozens of mails.
    """
    counts = report.campaigns.assign(sampled=lambda own: own["sampled"] - own["spot_read"])
    return {str(c): n.tolist() for c, n in counts[["sampled", "rated"]].iterrows()}


def warning_keys(report: Report) -> "pd.Series[str]":
    """A key for each early warning. Each fall is new, while a trend keeps its key."""
    found = report.warnings[report.warnings["kind"].isin(["fall", "trend"])]
    when = found["campaign"].where(found["kind"] == "fall", "")
    site_ids = found["site"].map(report.wells["site_id"]).astype("str")
    return found["kind"] + "|" + found["parameter"] + "|" + when + "|" + site_ids


def group_warning_keys(report: Report) -> "pd.Series[str]":
    """A key for each warning of a group. A change that proves a trend is not told again."""
    found = report.group_trends[report.group_trends["kind"].isin(GROUP_WARNING_KINDS)]
    parameter, group = (found[name].astype("str") for name in ("parameter", "site_group"))
    return "group|" + parameter + "||" + group.str.lower()


def all_warning_keys(report: Report) -> list[str]:
    return [*warning_keys(report), *group_warning_keys(report)]


def doubt_keys(report: Report) -> set[str]:
    """The doubts that are news by themselves: questions, and detections that nothing judges."""
    unknown = report.doubts.unjudged.query("reason in ('unknown', 'no standard')")
    return {
        *report.doubts.questions["question"],
        *(unknown["subject"] + "|" + unknown["site_id"]),
        *(f"unmatched|{name}" for name in report.doubts.unmatched),
    }


def is_open(alerts: frames.NotedAlerts) -> "pd.Series[bool]":
    return (alerts["state"] != State.CLEARED) & ~alerts["retired"]


def as_the_report_tells(report: Report) -> News:
    """The news for a reader of whom nothing is known."""
    return News(
        first=True,
        campaigns=[report.campaign],
        added=[],
        grown=[],
        alerts=report.alerts,
        standings=standings(report.alerts),
        corrections=pd.DataFrame(),
        revisions=report.revisions,
        confirmed=pd.DataFrame(),
        passed=report.passed,
        counted=report.passed.iloc[:0],
        warnings=report.warnings.loc[warning_keys(report).index],
        group_warnings=report.group_trends.loc[group_warning_keys(report).index],
        has_alert_news=bool(
            is_open(report.alerts).any() or all_warning_keys(report) or doubt_keys(report)
        ),
    )


def _states(report: Report, told: Told, worsened_by_pct: float) -> frames.NotedAlerts:
    """The alerts, each in its state since the last mail, however many campaigns ago that was."""
    cleared = told.cleared[told.cleared["site"].isin(report.wells.index) & ~told.cleared["retired"]]
    now = pd.concat([report.alerts[is_open(report.alerts)], cleared])
    now = now.drop_duplicates(ALERT, ignore_index=True)
    then = now[[*ALERT, "episode"]].merge(told.episodes, how="left")
    raised_since = (now["raised_at"] > then["earliest"]) & (now["sample_id"] != then["sample_id"])
    # Another sample or a correction can raise an alert without a new campaign.
    overtaken = has_worsened(now, then["mark_times"], then["band"], worsened_by_pct)
    overtaken &= ~is_same_value(now["value"], then["value"])
    state = np.select(
        [
            now["state"] == State.CLEARED,
            then["sample_id"].isna(),
            raised_since | overtaken,
            now["state"] == State.NOT_RESAMPLED,
        ],
        [State.CLEARED, State.NEW, State.WORSENED, State.NOT_RESAMPLED],
        State.ONGOING,
    )
    confirmed_since = (
        (state == State.ONGOING)
        & now["confirmed"]
        & then["confirmed"].eq(False)
        & now["sample_id"].ne(then["sample_id"])
    )
    return now.assign(state=state, confirmed_since=confirmed_since)


def _first_news(report: Report, told: Told, untold: frames.Passed) -> News:
    """A short history is told whole. Of a longer one, only what bears on health is named."""
    is_recent = untold["campaign"] == report.campaign
    is_named = untold["is_over"] | is_recent
    if is_named.sum() > HEADLINE_WELLS:
        is_named &= is_recent | (
            untold["concern"].isin(["health", "own"]) & (untold["level"] == Level.ACT)
        )
    if is_named.sum() > MOST_NAMED_AT_FIRST:
        is_named = is_recent
    news = as_the_report_tells(report)
    has_news = news.has_alert_news or not untold.empty
    return replace(
        news,
        revisions=told.revisions,
        passed=untold[is_named],
        counted=untold[~is_named],
        has_alert_news=has_news,
    )


def news_for(report: Report, told: Told, worsened_by_pct: float) -> News:
    """What `report` holds that a reader was not `told`."""
    untold = told.untold[told.untold["site"].isin(report.sites)]
    if told.is_first:
        return _first_news(report, told, untold)
    alerts = ranked(_states(report, told, worsened_by_pct))
    corrections = told.corrections_at(report.sites)
    keys = warning_keys(report)
    warnings = report.warnings.loc[keys.index[~keys.isin(told.warnings)]]
    keys = group_warning_keys(report)
    group_warnings = report.group_trends.loc[keys.index[~keys.isin(told.warnings)]]
    changed = alerts["state"].isin([*NEWS_STATES, State.CLEARED]) | alerts["confirmed_since"]
    doubts = doubt_keys(report).difference(told.doubts)
    sizes = campaign_sizes(report)
    growth = {name: np.greater(n, told.campaigns.get(name, [0, 0])) for name, n in sizes.items()}
    larger = [name for name, is_more in growth.items() if is_more.any()]
    added = [name for name in larger if told.delivered.get(name) and name not in told.campaigns]
    revised = set(told.revisions["campaign"])
    return News(
        first=False,
        campaigns=larger,
        added=added,
        # A reissue that mends a sample has it rated, which is no new result.
        grown=[
            name
            for name in larger
            if name in told.delivered
            and name not in added
            and (growth[name][0] or name not in revised)
        ],
        alerts=alerts,
        standings=standings(alerts),
        corrections=corrections,
        revisions=told.revisions,
        confirmed=alerts[alerts["confirmed_since"]],
        passed=untold,
        counted=untold.iloc[:0],
        warnings=warnings,
        group_warnings=group_warnings,
        has_alert_news=bool(
            changed.any()
            or doubts
            or told.revisions["level"].notna().any()
            or sum(map(len, (corrections, untold, warnings, group_warnings)))
        ),
    )
