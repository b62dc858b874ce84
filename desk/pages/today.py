"""The verdict, what waits for this person, and the run that is under way."""

from dataclasses import replace
from datetime import UTC
from typing import Any

from starlette.responses import Response

from hydro_tasks.pipeline import liveness
from hydro_tasks.pipeline.loading import inbox
from hydro_tasks.records.people import Role
from hydro_tasks.workspace import review, uploads

from ..routing import get, post
from ..visit import Done, Visit

STEPS = ("read", "judge", "train", "screen", "report", "send", "renew")
_REFRESH_S = 5


def run_values(visit: Visit) -> dict[str, Any]:
    """What went wrong in a run can name any file or site, so only some may read it."""
    project = visit.view.project
    last = visit.desk.last_run()
    run = last if last and last.outcome == "running" else None
    has_failed = last is not None and last.outcome in ("failed", "crashed")
    faults = last.faults if last and has_failed and visit.may_edit and not visit.groups else []
    return {
        # The tables are for Prefect's UI, and mean nothing here.
        "run": replace(run, step="send") if run and run.step == "tables" else run,
        "last_run": last,
        "has_failed": has_failed,
        "run_faults": [fault.replace(f"{project.root}/", "") for fault in faults],
        "steps": STEPS,
    }


def _is_mail_behind(visit: Visit, last: liveness.LastRun | None) -> bool:
    """Whether something was decided or set after the last run began."""
    changed_at = [
        decision.lines[0].decided_at.replace(tzinfo=UTC).timestamp()
        for decision in review.log(visit.view, visit.groups)[:1]
    ]
    changed_at += [] if visit.groups else [visit.view.settings_changed_at]
    return last is not None and max(changed_at, default=0) > last.started_at


@get("/", Role.READER)
def today(visit: Visit) -> Response:
    view, groups, board = visit.view, visit.groups, visit.board
    is_in_charge = visit.may_edit and not groups
    counts = review.counts(view, groups)
    waiting = {
        "news": len(board.lists["news"]),
        "refused": len(view.refused) * is_in_charge,
        "uploads": len(uploads.uploads_of(view.project, visit.person.name))
        if visit.may_edit
        else 0,
        "held": counts["held"],
        "questions": counts["questions"],
        "columns": len(review.column_findings(view, groups)),
    }
    runs, is_stale = run_values(visit), board.view_number < view.number
    beat = None if runs["run"] else liveness.heartbeat(view.project)
    return visit.page(
        "today",
        refresh_s=_REFRESH_S if is_stale or runs["run"] else 0,
        board=board,
        is_stale=is_stale,
        waiting={name: count for name, count in waiting.items() if count},
        in_inbox=len(inbox.entries(view.project)) if is_in_charge else 0,
        is_mail_behind=_is_mail_behind(visit, runs["last_run"]),
        next_run_at=beat.next_run_at if beat and beat.is_alive else None,
        **runs,
        **(board.headline or {}),
    )


@get("/run", Role.READER)
def progress(visit: Visit) -> Response:
    values = run_values(visit)
    return visit.page("run", refresh_s=2 if values["run"] else 0, **values)


@post("/run", Role.EDITOR)
def run_now(visit: Visit) -> Done:
    visit.desk.runner.request()
    return Done("/run")
