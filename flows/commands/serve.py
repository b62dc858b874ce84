"""The command that runs a project unattended."""

import os
import signal
import threading
import time
from contextlib import suppress

import typer

from hydro_tasks.records.errors import UserError

from .common import project_of, say
from .run import show_story

# Another command holds the lock for a moment when it looks whether `serve` lives.
_LOCK_WAIT_S = 2


def serve(ctx: typer.Context) -> None:
    """Run the Prefect server, its UI and the schedule, until stopped."""
    from filelock import Timeout

    from hydro_tasks.pipeline import runs, vitals
    from hydro_tasks.store.database import open_store

    from ..runtime import configure, own_server

    project = runs.load_unattended(project_of(ctx).root)
    try:
        only_one = vitals.lock(project, "serve").acquire(_LOCK_WAIT_S)
    except Timeout:
        raise UserError("wellwatch serve is running for this project already.") from None
    show_story()
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with only_one, runs.failures_reported(project):
        with open_store(project.database):  # A store that is not ours is best refused at once.
            vitals.write(project, vitals.Heartbeat("starting", time.time()))
        configure(project)
        port = project.settings.service.port
        with own_server(project, port, ["hydro_tasks.flows.service"]) as server:
            from ..service import keep_serving

            keep_serving(project, server, os.environ["PREFECT_API_URL"].removesuffix("/api"), stop)
            with suppress(OSError):
                vitals.write(project, vitals.Heartbeat("stopped", time.time()))
    say("Stopped.")
