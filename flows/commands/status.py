"""The command that says how a project stands."""

import json
from typing import Annotated

import typer

from hydro_tasks.records.errors import UserError

from .common import project_of, say


def status(
    ctx: typer.Context,
    as_json: Annotated[
        bool, typer.Option("--json", help="For a probe: exits with 1 if anything needs attention.")
    ] = False,
) -> None:
    """Show campaigns, held samples, open alerts, models, unsent mail, and last and next run."""
    from hydro_tasks.pipeline.status import Status, status_of

    try:
        seen = status_of(project_of(ctx))
    except (UserError, OSError) as error:
        if not as_json:
            raise
        seen = Status(problems=[str(error)])
    if as_json:
        say(json.dumps(seen.as_json(), indent=2, default=str), err=False)
    else:
        say("\n".join(line.replace("\n", " ") for line in seen.lines), err=False)
    if seen.problems if as_json else not seen.is_whole:
        raise typer.Exit(1)
