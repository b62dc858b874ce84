"""Starts the flows for a command. Prefect is imported only once its settings are made."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import Timeout

from hydro_tasks.pipeline import liveness
from hydro_tasks.records.delivery import Options
from hydro_tasks.records.errors import UserError
from hydro_tasks.reporting.terminal import overview_lines
from hydro_tasks.settings.project import Project
from hydro_tasks.workspace import runs
from hydro_tasks.workspace.access import writing

if TYPE_CHECKING:
    from hydro_tasks.models.engine import RunFolds
    from hydro_tasks.workspace.studies import Finished

# What a run is sure to need. It is imported while Prefect's server starts.
_HEAVY_MODULES = (
    "hydro_tasks.flows.monitor",
    "hydro_tasks.intake.reader",
    "great_expectations",
    "hydro_tasks.pipeline.telling.report_mail",
)
# Another command holds the lock for a moment when it looks whether `serve` lives.
_LOCK_WAIT_S = 2


def show_story(say: Callable[[str], None]) -> None:
    """Have each line of a run said as it comes."""

    class Saying(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            with suppress(OSError):  # The work goes on, though nobody is reading.
                say(record.getMessage())

    runs.story.handlers = [Saying()]


def run_once(project: Project, files: Sequence[Path], options: Options) -> tuple[Path | None, bool]:
    """The main job. Gives the report, and whether all went well."""
    with runs.watched(project):
        liveness.forget_stopped_serve(project)
        # With nothing to do, Prefect need not start.
        if idle := runs.nothing_new(project, files, options):
            dispatch = runs.rest(project)
            lines = [*map(str, idle.receipts), *idle.left_in_inbox, *overview_lines(idle.overview)]
            runs.story.info("%s", "\n".join([*lines, "Nothing new.", *dispatch.lines()]))
            return idle.report, not dispatch.has_failures
        from .runtime import prefect_session

        with prefect_session(project, _HEAVY_MODULES):
            from .monitor import monitor

            paths = [str(path.absolute()) for path in files]
            state = monitor(str(project.root), paths, options, return_state=True)
        run = liveness.last_run(project)
        return runs.report_of(project, run) if run else None, state.is_completed()


def run_study(name: str, project: Project, work: "Callable[[RunFolds], Finished]") -> "Finished":
    from .runtime import prefect_session

    with prefect_session(project):
        from .study import as_a_flow

        return as_a_flow(name, project, work)


def serve(root: Path, desk: Callable[[Project], AbstractContextManager[str]]) -> None:
    """Run the Prefect server, its UI and the schedule, until a signal stops them.

    `desk` is kept open beside them, and gives its address.
    """
    from hydro_tasks.pipeline.telling.sending import end_back_off

    from .runtime import configure, own_server

    project = runs.load_unattended(root)
    try:
        only_one = liveness.lock(project, "serve").acquire(_LOCK_WAIT_S)
    except Timeout:
        raise UserError("wellwatch serve is running for this project already.") from None
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with only_one, runs.failures_reported(project), ExitStack() as beside:
        with writing(project, ()):  # A store that is not ours is best refused at once.
            liveness.write(project, liveness.Heartbeat("starting", time.time()))
        desk_url = beside.enter_context(desk(project))
        end_back_off(project)  # A restart may have brought a new password.
        configure(project)
        port = project.settings.service.port
        while not stop.is_set():
            with own_server(project, port, ["hydro_tasks.flows.service"]) as server:
                from .service import keep_serving

                url = os.environ["PREFECT_API_URL"].removesuffix("/api")
                keep_serving(project, server, url, desk_url, stop)
                state = "stopped" if stop.is_set() else "starting"
                with suppress(OSError):
                    liveness.write(project, liveness.Heartbeat(state, time.time()))
            with suppress(UserError):  # Each run says so, to the operator too.
                project = Project.load(root)
