"""The few things that a reader must see first: the verdict, the headline wells and the counts."""

from collections import defaultdict
from dataclasses import dataclass

import pandas as pd

from hydro_tasks.catalog.limits import UNREGULATED
from hydro_tasks.records import frames
from hydro_tasks.records.report import Report
from hydro_tasks.records.terms import Level, State
from hydro_tasks.reporting import wording
from hydro_tasks.reporting.actions import (
    actions_for,
    advice_on_germs,
    wants_resampling,
)
from hydro_tasks.reporting.drawing import one_line
from hydro_tasks.reporting.language import Language

CAUSES_IN_A_GROUP = 3
_MOST_FACTS = 4
_MOST_ALSO = 8
_CAUSES_IN_A_ROW = 4


@dataclass(frozen=True)
class Entry:
    """One well with all its alerts, as a headline."""

    site: str
    label: str
    group: str
    level: str
    state: str
    facts: list[tuple[str, str]]  # state and sentence
    also: str  # the further causes
    actions: list[str]


def entries(
    t: Language, report: Report, alerts: frames.RankedAlerts, sites: frames.Standings, facts: int
) -> list[Entry]:
    """An entry for each of `sites`, which has their standings, from their ranked `alerts`."""
    labels = wording.site_labels(report.wells.loc[sites.index])
    mine = alerts[alerts["site"].isin(sites.index)]
    mine = mine[mine["tier"] == mine.groupby("site")["tier"].transform("min")]
    # The alert that gave the well its state is told first, even beside graver ones that go on,
    # but it never hides a health limit. The sum of nitrate and nitrite is told only where neither
    # is over by itself.
    mine = mine.assign(
        follows=mine["state"] != mine["site"].map(sites["state"]),
        is_sum=mine["parameter"] == "no3_no2",
        is_health=mine["concern"] == "health",
    )
    cause = ["site", "cause"]
    best = mine.assign(weight=mine.groupby(cause)["score"].transform("max")).sort_values(
        ["is_sum", "weight", "is_health"], ascending=[True, False, False], kind="stable"
    )
    leading = best.sort_values("follows", kind="stable").drop_duplicates("site")
    told = pd.concat([leading, best.drop_duplicates(cause)])
    adds_health = told["is_health"] & ~told.duplicated([*cause, "is_health"])
    told = told[~told.duplicated(cause) | adds_health]
    by_site = defaultdict(list)
    for alert in wording.rows_of(told):
        by_site[alert.site].append(alert)
    found, on_germs = [], advice_on_germs(t.catalog, report)
    # Every alert has its say in the advice, named or not, so that no warning is lost.
    advice: dict[str, list[str]] = defaultdict(list)
    for alert in wording.rows_of(pd.concat([told, best]).sort_values("concern", kind="stable")):
        advice[alert.site] += actions_for(t, alert, on_germs[alert.site])
    for site, level, state in sites[["level", "state"]].itertuples():
        causes = by_site[site]
        shown = causes[: 1 if state == State.NOT_RESAMPLED else facts]
        shown += [a for a in causes[len(shown) :] if a.cause == shown[0].cause]
        # Each kind of hazard to health has its worst result told.
        hazards: dict[tuple[str, ...], wording.Row] = {}
        for alert in (a for a in causes if a.concern == "health"):
            hazards.setdefault(tuple(actions_for(t, alert, on_germs[site])), alert)
        for alert in hazards.values():
            if alert.cause not in {s.cause for s in shown} and len(shown) < _MOST_FACTS:
                shown.append(alert)
        actions = list(dict.fromkeys(advice[site]))
        actions.sort(key=lambda line: line != t("action.health.any"))
        if any(map(wants_resampling, shown)):
            actions.insert(0, t("action.resample"))
        untold = dict.fromkeys(a.cause for a in causes if a.cause not in {s.cause for s in shown})
        group = report.wells.at[site, "site_group"]
        found.append(
            Entry(
                site=site,
                label=labels[site],
                group=one_line(group, 60) if isinstance(group, str) else "",
                level=level,
                state=state,
                facts=[(a.state, wording.alert_fact(t, a)) for a in shown],
                also=t.some([wording.cause_name(t, name) for name in untold], _MOST_ALSO),
                actions=actions,
            )
        )
    return found


def unregulated_lines(
    t: Language, report: Report, alerts: frames.RankedAlerts
) -> list[tuple[str, str]]:
    """For each substance that no standard of its sites limits, the site with the most of it."""
    found = alerts[
        alerts["concern"].eq(UNREGULATED)
        & alerts["state"].ne(State.CLEARED)
        & alerts["acknowledged"].isna()
        & ~alerts["retired"]
    ]
    sites = found.groupby("parameter")["site"].nunique()
    highest = found.sort_values("value", ascending=False).drop_duplicates("parameter")
    # What has no limit anywhere comes after what is over one, and before what is within one.
    share = (highest["value"] / highest["limit"]).fillna(1)
    labels, lines = wording.site_labels(report.wells), []
    for alert in wording.rows_of(highest.iloc[(-share).argsort(kind="stable")]):
        text, others = wording.alert_fact(t, alert), sites[alert.parameter] - 1
        text += f" {t('unregulated.elsewhere', n=others)}" if others else ""
        lines.append((labels[alert.site], text))
    return lines


def raised_warnings(warnings: frames.Warnings) -> frames.Warnings:
    """Trends and falls: those nearest to a limit first, and then the deepest."""
    raised = warnings[warnings["kind"].isin(["fall", "trend"])]
    raised = raised.sort_values(["years_to_limit", "change", "site", "parameter"])
    # A well's salts rise together, and must not crowd the other wells out of a short list.
    return raised.iloc[raised.groupby("site").cumcount().argsort(kind="stable")]


def change_counts(standings: frames.Standings) -> dict[str, int]:
    """How many wells need action in each state, and how many no longer do."""
    states = standings.loc[standings["needs_action"], "state"]
    counts = {s: int(states.eq(s).sum()) for s in State}
    return counts | {State.CLEARED: int(standings["relieved"].sum())}


def verdict(t: Language, report: Report, passed: frames.Passed | None = None) -> str:
    """Such as "13 of 25 wells need action". A plain all-clear needs nothing to be amiss."""
    count, total = int(report.wells["needs_action"].sum()), int((~report.wells["retired"]).sum())
    if count:
        return t("verdict.some", n=count, total=total)
    alerts = report.alerts[~report.alerts["retired"]]
    if (alerts["level"].eq(Level.ACT) & alerts["state"].ne(State.CLEARED)).any():
        return t("verdict.acknowledged_unjudged" if report.doubts else "verdict.acknowledged")
    passed = report.passed if passed is None else passed
    if count := passed.loc[passed["level"] == Level.ACT, "site"].nunique():
        return t("verdict.passed", n=count)
    if len(report.wells) and not report.wells["last_campaign"].eq(report.campaign).any():
        return t("verdict.unsampled")
    decided = report.limits.loc[report.limits["level"] == Level.ACT, ["meets", "exceeds"]]
    if not decided.to_numpy().any():
        return t("verdict.untested")
    return t("verdict.unjudged" if report.doubts else "verdict.none")


def unproven(t: Language, report: Report) -> str:
    """A warning that some sites which need no action could not be judged; else empty."""
    count = int(report.wells["standing"].eq("unjudged").sum())
    return t("headline.unjudged", n=count) if count else ""


def _acts(report: Report) -> frames.ShownAlerts:
    alerts = report.alerts[~report.alerts["retired"] & report.alerts["acknowledged"].isna()]
    wanted = alerts["level"].eq(Level.ACT) & alerts["state"].ne(State.CLEARED)
    return alerts[wanted].drop_duplicates(["site", "cause"])


def cause_counts(t: Language, report: Report) -> list[tuple[str, int]]:
    """The wells that need action for each cause, the commonest first."""
    counts = _acts(report)["cause"].value_counts()
    return [(wording.cause_name(t, str(cause)), count) for cause, count in counts.items()]


def causes_by_site(t: Language, report: Report) -> dict[str, str]:
    """For each site, the causes of its gravest open alerts."""
    alerts = report.alerts[report.alerts["state"] != State.CLEARED]
    alerts = alerts[alerts["tier"] == alerts.groupby("site")["tier"].transform("min")]
    names = {cause: wording.cause_name(t, cause) for cause in alerts["cause"].unique()}
    causes = defaultdict(list)
    for site, cause in alerts[["site", "cause"]].drop_duplicates().to_numpy():
        causes[site].append(names[cause])
    return {site: t.some(found, _CAUSES_IN_A_ROW) for site, found in causes.items()}


def group_table(t: Language, report: Report) -> pd.DataFrame:
    """A row for each group of sites, that with the most wells in need of action first."""
    wells = report.wells[~report.wells["retired"]]
    wells = wells.assign(
        group=wells["site_group"].fillna(""),
        raised=wells["needs_action"] & wells["is_news"],
        unjudged=wells["standing"] == "unjudged",
    )
    table = wells.groupby("group").agg(
        wells=("group", "size"),
        needs_action=("needs_action", "sum"),
        raised=("raised", "sum"),
        relieved=("relieved", "sum"),
        unjudged=("unjudged", "sum"),
        median_index=("iwqi_hazard", "median"),
    )
    acts = _acts(report)
    counts = acts.groupby([acts["site"].map(wells["group"]), "cause"]).size()
    commonest = counts.sort_values(ascending=False, kind="stable").groupby(level=0)
    causes = defaultdict(list)
    for group, cause, count in commonest.head(CAUSES_IN_A_GROUP).reset_index().to_numpy():
        causes[group].append(f"{wording.cause_name(t, cause)}\u00a0{t.number(count)}")
    table = table.assign(
        causes=[t.listed(causes[group]) for group in table.index], ccme=report.ccme_by_group
    )
    return table.sort_values("needs_action", ascending=False, kind="stable").reset_index()
