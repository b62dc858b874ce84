"""Commands that save a project, and bring it back."""

from pathlib import Path
from typing import Annotated

import typer

from .common import project_of, say


def backup(
    ctx: typer.Context,
    target: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="A .zip or a folder; by default, backups/."),
    ] = None,
) -> None:
    """Save the store, the archive and the settings in one file. It works while serving."""
    from hydro_tasks.pipeline.backups import back_up

    say(str(back_up(project_of(ctx), target)), err=False)


def restore(ctx: typer.Context, file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Bring a backup back, into this project or a new folder. No old mail is sent again."""
    from hydro_tasks.pipeline import backups

    for line in backups.restore(ctx.obj or Path(), file):
        say(line)
