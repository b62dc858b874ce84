"""The commands that run the main job: once, or on a schedule."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hydro_tasks.records.delivery import Options

from .common import Campaign, Crs, DateOrder, DecimalMark, Maps, project_of, reading_options, say

if TYPE_CHECKING:
    from hydro_tasks.settings.project import Project


def run_main_job(project: "Project", files: Sequence[Path], options: Options) -> None:
    from .launching import launch

    launch.show_story(say)
    report, went_well = launch.run_once(project, files, options)
    if report:
        say(str(report), err=False)
    if not went_well:
        raise typer.Exit(1)


def serve(ctx: typer.Context) -> None:
    """Run the desk, the Prefect server, its UI and the schedule, until stopped."""
    from .desk_launching import launch as desk
    from .launching import launch

    launch.show_story(say)
    launch.serve((ctx.obj or Path()).resolve(), lambda project: desk.beside_serve(project, say))
    say("Stopped.")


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
