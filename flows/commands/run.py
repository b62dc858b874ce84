"""The command that runs the main job once."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hydro_tasks.records.delivery import Options

from .common import Campaign, Crs, DateOrder, DecimalMark, Maps, project_of, reading_options, say

if TYPE_CHECKING:
    from hydro_tasks.settings.project import Project


# What a run is sure to need. It is imported while Prefect's server starts.
_HEAVY_MODULES = (
    "hydro_tasks.flows.monitor",
    "hydro_tasks.intake.reader",
    "great_expectations",
    "hydro_tasks.pipeline.letters",
)


def show_story() -> None:
    """Print what a run has to say, as it goes."""
    import logging

    from hydro_tasks.pipeline.runs import story

    class Saying(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            with suppress(OSError):  # The work goes on, though nobody is reading.
                say(record.getMessage())

    story.addHandler(Saying())


def _without_work(
    project: "Project", files: Sequence[Path], options: Options
) -> tuple[Path | None, bool] | None:
    """With nothing to do, Prefect need not start. Gives the report, and whether all is well."""
    from hydro_tasks.pipeline import deliveries, inbox, refresh, runs
    from hydro_tasks.store.database import open_store

    left = [] if files else inbox.entries(project)
    with open_store(project.database) as store:
        finished = runs.still_finished(store, project)
        if not finished or any(entry.is_file for entry in left):
            return None
        if (receipts := deliveries.repeats(store, files, options)) is None:
            return None
        lines = [*map(str, receipts), *(e.why_left for e in left), *refresh.overview(store)]
    dispatch = runs.rest(project)
    for line in [*lines, "Nothing new.", *dispatch.lines()]:
        say(line)
    return runs.report_of(project, finished), not dispatch.waiting


def _with_work(
    project: "Project", files: Sequence[Path], options: Options
) -> tuple[Path | None, bool]:
    from hydro_tasks.pipeline import runs, vitals

    from ..runtime import prefect_session

    show_story()
    with prefect_session(project, _HEAVY_MODULES):
        from ..monitor import monitor

        paths = [str(path.absolute()) for path in files]
        state = monitor(str(project.root), paths, options, return_state=True)
    run = vitals.last_run(project)
    return runs.report_of(project, run) if run else None, state.is_completed()


def run_main_job(project: "Project", files: Sequence[Path], options: Options) -> None:
    from hydro_tasks.pipeline import runs, vitals

    with runs.watched(project):
        vitals.forget_stopped_serve(project)
        report, went_well = _without_work(project, files, options) or _with_work(
            project, files, options
        )
    if report:
        say(str(report), err=False)
    if not went_well:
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
