"""Words how a file is read, what is asked about it, and what it would come to."""

from collections import defaultdict
from collections.abc import Collection

from hydro_tasks.catalog.parameters import CORE_PARAMETERS
from hydro_tasks.records.delivery import Options
from hydro_tasks.records.proposal import Column, Question
from hydro_tasks.records.review import OF_OTHER_SITES, Finding
from hydro_tasks.reporting import wording as of_alerts
from hydro_tasks.reporting.language import Language
from hydro_tasks.reporting.quality_section import worder
from hydro_tasks.workspace.trials import Trial

from . import wording

_QUESTIONS_SHOWN, _ALERTS_SHOWN, _NAMES_LISTED = 20, 100, 5
_NO_CHOICE = ("unknown", "unknown_analyte")


def parameter_choices(t: Language) -> list[tuple[str, list[tuple[str, str]]]]:
    """Headings, each over codes and names."""
    named = sorted(
        ((code, t.parameter(code)) for code in t.catalog.parameters), key=lambda p: p[1].casefold()
    )
    return [
        (t("desk.choice.usual"), [pair for pair in named if pair[0] in CORE_PARAMETERS]),
        (t("desk.choice.other"), [pair for pair in named if pair[0] not in CORE_PARAMETERS]),
    ]


def meanings(t: Language) -> list[tuple[str, list[tuple[str, str]]]]:
    """All that a column can be said to hold."""
    roles = [
        (code, t(f"desk.holds.{code}"))
        for code in t.section("desk.holds")
        if code not in _NO_CHOICE
    ]
    return [(t("desk.choice.fields"), roles), *parameter_choices(t)]


class Shown:
    def __init__(self, t: Language, trial: Trial, known_sites: Collection[str]) -> None:
        self._t, proposal, found = t, trial.proposal, trial.consequences
        asked = proposal.questions if proposal else ()
        self.questions, self.more_questions = (
            asked[:_QUESTIONS_SHOWN],
            len(asked[_QUESTIONS_SHOWN:]),
        )
        self.asked_cells = {(q.place.sheet, q.place.cell) for q in asked}
        self.tables = proposal.tables if proposal else ()
        columns = (c for table in self.tables for c in (*table.columns, *table.analytes))
        self.headers = list(dict.fromkeys(column.header for column in columns if column.header))
        self.notes = [worder(t)(n.code, n.arguments) for n in proposal.notes] if proposal else []
        self.findings: dict[str | None, list[Finding]] = defaultdict(list)
        self.alerts: list[tuple[of_alerts.Row, str]] = []
        self.more_alerts = 0
        self.unjudged: list[str] = []
        self.new_sites: list[str] = []
        self.ended: list[str] = []
        if found is None:
            return
        for finding in (f for f in found.findings if f.check not in OF_OTHER_SITES):
            self.findings[finding.sample_id].append(finding)
        # The sum of nitrate and nitrite is told only where neither is over by itself.
        alerts = found.alerts.sort_values("parameter", key=lambda p: p == "no3_no2", kind="stable")
        is_repeat = alerts.duplicated(["sample_id", "cause", "level", "state"])
        alerts = alerts[~(is_repeat & alerts["parameter"].eq("no3_no2"))].sort_index()
        rows = of_alerts.rows_of(alerts.head(_ALERTS_SHOWN))
        self.alerts = [(alert, of_alerts.alert_fact(t, alert)) for alert in rows]
        self.more_alerts = len(alerts) - len(self.alerts)
        self.ended = [f"{t.isolated(site)} ({t.parameter(code)})" for site, code in found.ended]
        self.unjudged = self._doubts(found.unjudged)
        self.new_sites = sorted(found.sampled.difference(known_sites))

    def _doubts(self, unjudged: list[tuple[str, str, str]]) -> list[str]:
        t, lines = self._t, []
        for reason in dict.fromkeys(reason for reason, *_ in unjudged):
            own = [(t.parameter(code), site) for why, code, site in unjudged if why == reason]
            names, sites = (
                t.some([*dict.fromkeys(part)], _NAMES_LISTED) for part in zip(*own, strict=True)
            )
            lines.append(t(f"doubt.{reason.replace(' ', '_')}", names=names, sites=sites))
        return lines

    def _meaning(self, role: str, unit: str = "") -> str:
        t = self._t
        name = t.sentences.get(f"desk.holds.{role.replace(' ', '_')}") or t.parameter(role)
        return t("desk.answer.in_unit", name=name, unit=t.unit(unit)) if unit else name

    def role(self, column: Column) -> str:
        return self._meaning(column.role)

    def question(self, question: Question) -> tuple[str, str, str]:
        """Its place, what is asked, and what could be changed in the file instead."""
        t = self._t
        given = {
            name: wording.said(t, value) if isinstance(value, str) else str(value)
            for name, value in question.arguments.items()
        }
        ask, remedy = (t(f"question.{question.code}.{p}", **given) for p in ("ask", "in_file"))
        return wording.said(t, question.place.in_words), ask[:1].upper() + ask[1:], remedy

    def answer(self, given: Options) -> str:
        t, parts = self._t, []
        for mapping in given.maps:
            header, _, target = mapping.rpartition("=")
            role, _, unit = target.partition(":")
            code = "ignore" if role == "ignore" else "map"
            parts.append(t(f"desk.answer.{code}", header=header, meaning=self._meaning(role, unit)))
        if given.date_order:
            parts.append(t(f"desk.answer.{given.date_order.replace('-', '_')}"))
        if given.decimal_mark:
            parts.append(t(f"desk.answer.{'comma' if given.decimal_mark == ',' else 'point'}"))
        parts += [
            t(f"desk.answer.{n}", name=v) for n in ("campaign", "crs") if (v := getattr(given, n))
        ]
        return t("list.semicolon").join(parts)
