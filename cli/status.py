"""The command that says how a project stands."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hydro_tasks.records.errors import UserError

from .common import project_of, say

if TYPE_CHECKING:
    from hydro_tasks.settings.project import Project
    from hydro_tasks.workspace.status import Status, Stored

_LISTED = 10


def _iso(seconds: float | None) -> str | None:
    return datetime.fromtimestamp(round(seconds), UTC).isoformat() if seconds else None


def _listed(heading: str, items: list[str]) -> list[str]:
    return [f"{heading}: {len(items):,}", *(f"  {item}" for item in items[:_LISTED])]


def _model_lines(stored: "Stored") -> list[str]:
    from hydro_tasks.reporting.terminal import recipe_line, study_line

    return [*map(study_line, stored.studies), *map(recipe_line, stored.recipes)]


def _as_json(seen: "Status") -> Iterator[tuple[str, Any]]:
    if stored := seen.stored:
        yield "campaigns", stored.overview.campaigns
        yield "held_samples", len(stored.held_samples)
        yield "open_alerts", stored.overview.open_alerts
        yield "questions", stored.overview.questions
        yield "unjudged", stored.overview.unjudged
        yield "models", _model_lines(stored)
        yield "unsent_mail", list(map(asdict, stored.unsent_mail))
    yield from (("inbox", seen.inbox), ("refused", seen.refused))
    run, beat = seen.last_run, seen.serve
    times = run and {"started_at": _iso(run.started_at), "ended_at": _iso(run.ended_at)}
    yield "last_run", run and times and {"outcome": run.outcome, **times}
    yield "next_run_at", beat and _iso(beat.next_run_at)
    yield "serve", beat and {"state": beat.state, "heartbeat_at": _iso(beat.at), "url": beat.url}


def _lines(seen: "Status", project: "Project") -> Iterator[str]:
    from hydro_tasks.catalog.messages import word
    from hydro_tasks.reporting.terminal import overview_lines

    yield project.settings.network.name
    if stored := seen.stored:
        yield from overview_lines(stored.overview)
        yield from _listed("Held samples", stored.held_samples)
        questions = [
            f"{q.question} {q.site}, {q.file} {q.cell}: "
            + word(q.check, json.loads(q.arguments), stored.catalog)
            for q in stored.questions
        ]
        yield from _listed("Questions", questions)
        if models := _model_lines(stored):
            yield from ("Models in use:", *(f"  {line}" for line in models))
        unsent = [f"to {mail.address or 'outbox/'}: {mail.subject}" for mail in stored.unsent_mail]
        yield from _listed("Unsent mail", unsent)
    yield from _listed("Files in the inbox", seen.inbox)
    yield from _listed("Refused files", seen.refused)
    run, beat, local = seen.last_run, seen.serve, project.settings.service.local_time
    yield f"Last run: {f'{local(run.started_at)}, {run.outcome}' if run else 'none'}"
    if beat and beat.is_alive:
        yield f"Next run: {local(beat.next_run_at) if beat.next_run_at else 'none is scheduled'}"
        yield f"Serve: {beat.state} {beat.url or ''}"
        yield from [f"Desk: {beat.desk_url}"] * bool(beat.desk_url)
    else:
        yield "Next run: none" + ("" if beat else "; `wellwatch serve` runs the schedule")
    yield from (f"Needs attention: {problem}" for problem in seen.problems)


def status(
    ctx: typer.Context,
    as_json: Annotated[
        bool, typer.Option("--json", help="For a probe: exits with 1 if anything needs attention.")
    ] = False,
) -> None:
    """Show campaigns, held samples, open alerts, models, unsent mail, and last and next run."""
    from hydro_tasks.workspace.status import status_of

    if not as_json:
        seen = status_of(project := project_of(ctx))
        say("\n".join(line.replace("\n", " ") for line in _lines(seen, project)), err=False)
        raise typer.Exit(0 if seen.stored else 1)
    try:
        seen = status_of(project := project_of(ctx))
        problems, data = (
            seen.problems,
            {"network": project.settings.network.name, **dict(_as_json(seen))},
        )
    except (UserError, OSError) as error:
        problems, data = [str(error)], {}
    said = {"ok": not problems, "problems": problems, **data}
    say(json.dumps(said, indent=2, default=str), err=False)
    raise typer.Exit(1 if problems else 0)
