"""The command that runs the main job once."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hydro_tasks.records.delivery import Options

from .common import Campaign, Crs, DateOrder, DecimalMark, Maps, project_of, reading_options, say

if TYPE_CHECKING:
    from hydro_tasks.settings.project import Project


def run_main_job(
    project: "Project", files: Sequence[Path] = (), options: Options | None = None
) -> None:
    from ..runtime import prefect_session

    with prefect_session(project):
        from ..monitor import monitor

        summary = monitor(str(project.root), [str(path.absolute()) for path in files], options)
    for line in summary.lines:
        say(line)
    if summary.report:
        say(str(summary.report), err=False)
    if summary.failed:
        raise typer.Exit(1)


def run(
    ctx: typer.Context,
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...")] = None,
    campaign: Campaign = None,
    maps: Maps = None,
    date_order: DateOrder = None,
    decimal_mark: DecimalMark = None,
    crs: Crs = None,
) -> None:
    """Load these files, or else the inbox; check, score, retrain, report and send the news."""
    options = reading_options(campaign, maps, date_order, decimal_mark, crs)
    run_main_job(project_of(ctx), files or (), options)
