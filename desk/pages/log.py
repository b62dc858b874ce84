"""Who decided what, and taking it back."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from starlette.responses import Response

from hydro_tasks.records.people import Role
from hydro_tasks.records.review import Line, Site
from hydro_tasks.workspace import commands, review
from hydro_tasks.workspace.review import Decision

from .. import wording
from ..deciding import decide
from ..routing import get, post
from ..visit import Done, Visit, required

_LINES_SHOWN = 3


@dataclass(frozen=True)
class Entry:
    first: Line
    subjects: list[tuple[Line, Site | None, str]]  # each with what was made of it
    more: int
    may_undo: bool


def _change(visit: Visit, line: Line) -> str:
    t, details = visit.t, json.loads(line.details)
    if line.action == "correct" and line.parameter:
        now = wording.result(
            t, line.parameter, line.qualifier, line.number, details.get("unit", "")
        )
        return t(
            "desk.log.corrected",
            name=t.parameter(line.parameter),
            was=line.as_written or "",
            now=now,
        )
    if line.action == "acknowledge" and line.parameter:
        return t.parameter(line.parameter)
    named = ("name", "group", "use", "sampled_on", "campaign", "header", "other_header")
    parts = [str(details[key]) for key in named if details.get(key) not in (None, "", line.site)]
    if "was" in details:
        parts.append(t("desk.log.was", name=details["was"]))
    return t.listed(parts)


def _may_undo(visit: Visit, decision: Decision) -> bool:
    """Somebody else's decision may have brought a site or a sample from another group."""
    first = decision.lines[0]
    is_own = decision.is_whole and first.decided_by == visit.person.name and first.was_limited
    return visit.may_edit and first.in_force and (is_own or not visit.groups)


def entries(visit: Visit, decisions: Sequence[Decision]) -> list[Entry]:
    found, sites = [], visit.view.sites(visit.groups)
    for decision in decisions:
        lines = decision.lines
        is_rejection = "reject" in (lines[0].action, lines[0].undoes)
        # A sample that is rejected whole has a line for each of its results.
        sizes = Counter(line.sample_id for line in lines)
        lines = list(
            {(n.sample_id, n.site, is_rejection or n.parameter): n for n in lines}.values()
        )
        changes = [
            visit.t.parameter(line.parameter or "")
            if is_rejection and sizes[line.sample_id] == 1
            else _change(visit, line)
            for line in lines[:_LINES_SHOWN]
        ]
        subjects = [
            (n, sites.get(n.site or ""), change) for n, change in zip(lines, changes, strict=False)
        ]
        found.append(
            Entry(lines[0], subjects, len(lines) - len(subjects), _may_undo(visit, decision))
        )
    return found


@get("/log", Role.READER)
def log(visit: Visit) -> Response:
    shown, foot = visit.paged(review.log(visit.view, visit.groups))
    return visit.page(
        "log",
        tabs=review.counts(visit.view, visit.groups),
        decisions=entries(visit, shown),
        foot=foot,
    )


@post("/log/undo", Role.EDITOR)
def undo(visit: Visit) -> Done:
    number, known = visit.whole_number("decision"), review.log(visit.view, visit.groups)
    decision = required(next((one for one in known if one.lines[0].decision_id == number), None))
    if not _may_undo(visit, decision):
        raise visit.fault("cannot_undo")
    samples = {line.sample_id for line in decision.lines if line.sample_id}
    sites = {line.site for line in decision.lines if line.site and not line.sample_id}
    action = visit.t(f"desk.action.{decision.lines[0].action.replace(' ', '_')}")
    notice = decide(visit, [commands.Undo(number)], action, sorted(samples), sorted(sites))
    return Done(visit.back, notice)
