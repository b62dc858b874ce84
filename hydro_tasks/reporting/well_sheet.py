"""Words each site's sheet: the one page for its owner, which also heads its page in a report.

A sheet is handed on, so it names no other site.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hydro_tasks.records.report import Report
from hydro_tasks.records.terms import Level, State, Status
from hydro_tasks.reporting import wording
from hydro_tasks.reporting.actions import actions_for, advice_on_germs, wants_resampling
from hydro_tasks.reporting.doubts import REASONS
from hydro_tasks.reporting.language import Language
from hydro_tasks.reporting.origins import corrections_by_site
from hydro_tasks.reporting.sheet_answers import Answer, Evidence, answers, not_tested

# Past this many alerts in a report, each site's least urgent ones are only named.
_MOST_ALERTS_WORDED, _FEWEST_WORDED_AT_A_SITE = 40_000, 10
_NAMES_LISTED, _NAMES_BEFORE_AN_ACTION = 20, 3


class Line(NamedTuple):
    """All that a site's alerts say of one parameter."""

    level: str
    state: str
    name: str
    facts: list[str]  # none where the parameter is only named


class Sheet(NamedTuple):
    sampled: str
    answers: list[Answer]
    notices: list[str]
    lines: list[Line]  # the gravest first
    actions: list[str]
    advice: list[str]  # on irrigation, after a heading
    untested: list[str]


def by_site(table: pd.DataFrame) -> dict[str, list[wording.Row]]:
    rows = defaultdict(list)
    # Texts come out of plain arrays several times faster.
    for row in wording.rows_of(table.astype(object)):
        rows[row.site].append(row)
    return rows


def _gravest_first(report: Report) -> pd.DataFrame:
    """The alerts, and the exceedances that `came_and_went`, each with the `line` that it is on.

    Water is no safer for its alert being acknowledged, so that does not count here.
    """
    passed = report.passed.assign(was=np.nan, came_and_went=True)
    alerts = pd.concat([report.alerts.assign(came_and_went=False), passed], ignore_index=True)
    alerts = alerts.assign(
        is_closed=alerts["came_and_went"] | alerts["state"].eq(State.CLEARED),
        is_other=alerts["concern"] != "health",
        is_sum=alerts["parameter"] == "no3_no2",
        line=alerts["parameter"].replace("no3_no2", "no3"),
    )
    return alerts.sort_values(["is_closed", "level", "is_other", "is_sum"], kind="stable")


class Sheets:
    """Iterate over it for the sheets, in the order of the report's wells."""

    def __init__(self, t: Language, report: Report) -> None:
        self._t, self._report = t, report
        self.alerts = _gravest_first(report)
        self._alerts = by_site(self.alerts)
        self._most_lines = max(
            _MOST_ALERTS_WORDED // max(len(report.wells), 1), _FEWEST_WORDED_AT_A_SITE
        )
        self._on_germs = advice_on_germs(t.catalog, report)
        self._unfit = by_site(report.unfit_to_drink)
        history, doubts = report.history, report.doubts
        is_latest = history["campaign"] == history["site"].map(report.wells["last_campaign"])
        told = ["site", "campaign", "sampled_on", "status", "swapped_with"]
        self._latest = by_site(history.loc[is_latest, told])
        self._corrections = corrections_by_site(t, report)
        self._unjudged = by_site(
            doubts.unjudged.sort_values("reason", key=lambda r: r.map(REASONS.index), kind="stable")
        )
        self._questioned = set(doubts.questions["site"])
        self._lacks_files = any((doubts.refused_files, doubts.unread_sheets, doubts.flagged_files))
        self._tested_rows = report.tested.groupby("site").indices
        self._tested = report.tested[["met_for", "parameter"]].to_numpy(object)
        self._crop_choice = cache(lambda ec_ds_m: wording.crop_choice(t, ec_ds_m))

    def __iter__(self) -> Iterator[Sheet]:
        return map(self.sheet, wording.rows_of(self._report.wells))

    def swaps(self, site: str) -> dict[str, str]:
        """The campaigns whose bottle may be another site's, with that site if it may be named."""
        pairs = [(alert.measured_in, alert.swapped_with) for alert in self._alerts[site]]
        pairs += [(sample.campaign, sample.swapped_with) for sample in self._latest[site]]
        return {campaign: other for campaign, other in pairs if isinstance(other, str)}

    def _facts(self, alerts: list[wording.Row]) -> list[str]:
        t, facts, told, last = self._t, [], set(), None
        # One notice above the lines tells of a swap, in the place of a sentence on each.
        for alert in (alert._replace(swapped_with=None) for alert in alerts):
            result = (alert.sample_id, alert.parameter, alert.part, alert.value, alert.is_closed)
            if alert.came_and_went:
                facts += [] if result in told else [wording.passed_text(t, alert)]
            elif result == last:  # "Also over" would otherwise be read as of another result.
                facts += [] if alert.is_closed else [wording.further_fact(t, alert)]
            elif not (alert.is_sum and facts and alert.level == alerts[0].level):
                facts.append(wording.alert_fact(t, alert))
                last = result
            told.add(result)
        notes = dict.fromkeys(a.acknowledged for a in alerts if isinstance(a.acknowledged, str))
        return [*facts, *(t("well.acknowledged", note=note) for note in notes)]

    def _lines(self, site: str) -> list[Line]:
        by_line = defaultdict(list)
        for alert in self._alerts[site]:
            by_line[alert.line].append(alert)
        lines = []
        for place, alerts in enumerate(by_line.values()):
            lead, is_worded = alerts[0], place < self._most_lines
            state = State.CLEARED if lead.is_closed else lead.state.replace(" ", "_")
            facts = self._facts(alerts) if is_worded else []
            lines.append(Line(lead.level, state, self._t.parameter(lead.parameter), facts))
        return lines

    def _doubts(self, well: wording.Row) -> list[str]:
        latest = self._latest[well.Index]
        cases = {
            "held": any(sample.status == Status.HELD for sample in latest),
            "swapped": any(isinstance(sample.swapped_with, str) for sample in latest),
            "retired": well.retired,
            "questioned": well.Index in self._questioned,
            "files": self._lacks_files,
            "past": not self._report.is_latest,
        }
        return [self._t(f"sheet.doubt.{name}") for name, is_so in cases.items() if is_so]

    def _evidence(self, well: wording.Row) -> Evidence:
        by_use = defaultdict(set)
        for use, code in self._tested[self._tested_rows.get(well.Index, [])].tolist():
            by_use[use].add(code)
        site = Evidence(
            limited=self._report.limited[well.profile],
            tested=set().union(*by_use.values()),
            met=by_use,
            unjudged=[*dict.fromkeys(row.parameter for row in self._unjudged[well.Index])],
            doubts=self._doubts(well),
            has_crop_risk=bool(wording.risk_advice(self._t, well)) or well.yield_pct < 100,
        )
        if unfit := self._unfit[well.Index]:
            site.broken["drinking"] = [row.parameter for row in unfit]
        for alert in self._alerts[well.Index]:
            use = "drinking" if alert.concern == "health" else alert.rule.split(":")[3]
            if alert.level == Level.NOTE:
                site.has_crop_risk |= use == "irrigation" and not alert.is_closed
            elif alert.came_and_went or not alert.is_closed:
                codes = (site.was_broken if alert.is_closed else site.broken).setdefault(use, [])
                codes += [] if alert.is_sum and {"no3", "no2"} & {*codes} else [alert.parameter]
        return site

    def _notices(self, well: wording.Row, site: Evidence) -> list[str]:
        t = self._t
        notices = [t("sheet.swapped", campaign=campaign) for campaign in self.swaps(well.Index)]
        notices += self._corrections.get(well.Index, [])
        notices += [] if self._report.is_latest else [t("sheet.doubt.past")]
        if names := [t.parameter(code) for code in site.unjudged]:
            notices.append(t("sheet.unjudged", names=t.some(names, _NAMES_LISTED)))
        return notices

    def _actions(self, well: wording.Row, site: Evidence, found: list[Answer]) -> list[str]:
        t, named = self._t, defaultdict[str, dict[str, None]](dict)
        standing = [alert for alert in self._alerts[well.Index] if not alert.is_closed]
        for alert in standing:
            for action in actions_for(t, alert, self._on_germs[well.Index]):
                named[action].setdefault(
                    t.parameter(alert.line if alert.is_sum else alert.parameter)
                )
        for unfit in self._unfit[well.Index]:
            named[t("action.health.any")].setdefault(t.parameter(unfit.parameter))
        # Sentences that are about the same parameters share a line.
        lines = defaultdict(list)
        for action, names in named.items():
            lines[t.some([*names], _NAMES_BEFORE_AN_ACTION)].append(action)
        actions = [t("sheet.action", names=k, action=" ".join(said)) for k, said in lines.items()]
        if any(map(wants_resampling, standing)) or self._is_doubted(well) or site.unjudged:
            actions.append(t("sheet.resample"))
        if found[0].tone == "unknown":
            actions.append(t("sheet.test_first"))
        return actions or [t("sheet.carry_on")]

    def _is_doubted(self, well: wording.Row) -> bool:
        return well.last_status == Status.HELD or well.last_campaign in self.swaps(well.Index)

    def _advice(self, well: wording.Row) -> list[str]:
        if not wording.has_advice(well) or well.campaign in self.swaps(well.Index):
            return []
        # Crops' thresholds are in tenths of a dS/m, so all waters in one tenth share a text.
        t, tenth = self._t, np.ceil(np.round(well.ec_us_cm / 100, 6)) / 10
        return [
            t("well.advice", campaign=well.campaign),
            self._crop_choice(tenth),
            " ".join(wording.crop_advice(t, well)),
            *wording.risk_advice(t, well),
        ]

    def _sampled(self, well: wording.Row) -> str:
        days: list[Any] = [s.sampled_on for s in self._latest[well.Index] if pd.notna(s.sampled_on)]
        when = {"campaign": well.last_campaign, "day": self._t.date(max(days)) if days else ""}
        text = self._t("sheet.sampled_on" if days else "sheet.sampled_in", **when)
        if well.last_campaign != self._report.campaign:
            text += " " + self._t("sheet.missed", campaign=self._report.campaign)
        return text

    def sheet(self, well: wording.Row) -> Sheet:
        site = self._evidence(well)
        found = answers(self._t, site)
        return Sheet(
            sampled=self._sampled(well),
            answers=found,
            notices=self._notices(well, site),
            lines=self._lines(well.Index),
            actions=self._actions(well, site, found),
            advice=self._advice(well),
            untested=not_tested(self._t, site, well.last_campaign),
        )
