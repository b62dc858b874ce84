"""The loop of `serve`: it starts the runs that are due, one at a time, and watches over them.

Prefect's own runner would leave a run in the UI for every look in an empty inbox, and would tell
nobody of a run that is killed.
"""

import os
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from uuid import UUID

import httpx
import psutil
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.responses import FlowRunResponse
from prefect.exceptions import ObjectNotFound

from hydro_tasks.pipeline import liveness
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.failures import in_words
from hydro_tasks.records.phrases import phrase
from hydro_tasks.settings.project import Project
from hydro_tasks.workspace import runs

from . import deployments, run_history
from .run_history import is_look
from .runtime import Process, own_module, password_file
from .scheduled import Exit, kill_all

_LOOK_S, _CHORES_S, _MAIL_RETRY_S, _STOP_WAIT_S, _QUIET_S = 1, 10, 120, 5, 600
# A run is taken to hang when it is this far past the deadline of its training.
_HANGING_S = 3 * 3600
_NOTICES_S = 3600
# The server schedules the next look within seconds of the last.
_UNSCHEDULED_S = 120
_LOOK = "Look in the inbox"


@dataclass
class _Child:
    process: Process
    run: FlowRunResponse | None  # None where it only sends mail
    started: float = field(default_factory=time.monotonic)
    # Noted while it lives: once it is killed, nothing says that they were its own.
    workers: set[psutil.Process] = field(default_factory=set)

    def note_workers(self) -> None:
        with suppress(psutil.Error):
            self.workers.update(psutil.Process(self.process.pid).children(recursive=True))

    def stop(self) -> None:
        if self.process.poll() is None:
            self.note_workers()
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(_STOP_WAIT_S)
            self.process.kill()
            self.process.wait()
        kill_all(list(self.workers))


class _Service:
    def __init__(
        self, project: Project, client: SyncPrefectClient, url: str, desk_url: str
    ) -> None:
        self.project, self.client, self.url, self.desk_url = project, client, url, desk_url
        if (schedule := deployments.schedule_of(project)) is None:
            raise UserError(phrase("serve.cron"))
        self.schedule, self.deployment_ids = schedule, deployments.register(project, schedule)
        run_history.cancel_paused_runs(client)
        self.child: _Child | None = None
        self.hindrances: list[str] = []
        self.chores_at = self.mail_at = self.quiet_until = self.scheduled_at = time.monotonic()

    def _scheduled(self, within: timedelta) -> list[FlowRunResponse]:
        """Earliest first."""
        return self.client.get_scheduled_flow_runs_for_deployments(
            list(self.deployment_ids.values()), datetime.now(UTC) + within
        )

    def _start(self, run: FlowRunResponse | None) -> None:
        what = ["mail"] if run is None else ["look" if is_look(run) else "run", run.id]
        process = own_module(
            "scheduled", self.project.root, os.getpid(), *what, stdin=subprocess.DEVNULL
        )
        self.child = _Child(process, run)

    @property
    def _own_run_id(self) -> UUID | None:
        return self.child.run.id if self.child and self.child.run else None

    def _start_what_is_due(self) -> None:
        due = [run for run in self._scheduled(timedelta(0)) if run.id != self._own_run_id]
        # Looks in the inbox that fell due during a long run, or a stop, are one look.
        looks = list(filter(is_look, due))
        for run in looks[:-1]:
            self.client.delete_flow_run(run.id)
        if self.child is None:
            looks = [] if looks and self._is_held else looks[-1:]
            if due := [run for run in due if not is_look(run)] + looks:
                self._start(due[0])
            elif time.monotonic() >= self.mail_at:
                self._start(None)

    def end_child(self, cancelled: str | None = None, fault: str | None = None) -> None:
        """Stop the child if it still runs, and leave the history true."""
        if (child := self.child) is None:
            return
        child.stop()
        self.child, status = None, child.process.returncode
        # Even while no look is due, the operator has to hear of what is overdue or paused.
        self.mail_at = time.monotonic() + (_MAIL_RETRY_S if status != Exit.DONE else _NOTICES_S)
        if not cancelled and not fault and status not in list(Exit):
            fault = phrase("run.crashed", status=status)
        if fault:
            self.report(fault)
        if child.run:
            run_history.settle(self.client, child.run, cancelled, fault)

    def _watch(self, child: _Child) -> None:
        child.note_workers()
        limit_s = 60 * self.project.settings.models.deadline_minutes + _HANGING_S
        if child.process.poll() is not None:
            self.end_child()
        elif time.monotonic() - child.started > limit_s:
            self.end_child(fault=phrase("run.hung", hours=round(limit_s / 3600)))
        elif child.run and run_history.is_cancelled(self.client, child.run.id):
            self.end_child(cancelled="Cancelled in the UI.")

    def _follow_settings(self) -> Iterator[str]:
        """Keep the deployments as the settings have them. Gives what stands in the way."""
        with suppress(UserError):  # Each run says so, to the operator too.
            self.project = Project.load(self.project.root)
        if (wanted := deployments.schedule_of(self.project)) is None:
            yield "serve.cron"  # The last sound schedule goes on.
        elif wanted != self.schedule:
            self.deployment_ids = deployments.register(self.project, wanted)
            self.schedule = wanted
        try:
            if not deployments.is_following(
                self.client, self.deployment_ids["inbox"], self.schedule
            ):
                yield "serve.schedule_paused"
        except ObjectNotFound:
            self.deployment_ids = deployments.register(self.project, self.schedule)

    def _next_run_at(self) -> float | None:
        """It also names the looks to come, to which Prefect gives random names."""
        coming = self._scheduled(timedelta(days=400))
        for run in filter(is_look, coming):
            if run.name != _LOOK and run.id != self._own_run_id:
                with suppress(httpx.HTTPStatusError):  # A changed schedule has just deleted it.
                    self.client.set_flow_run_name(run.id, _LOOK)
        times = [run.next_scheduled_start_time for run in coming]
        return min((at.timestamp() for at in times if at), default=None)

    @property
    def _is_held(self) -> bool:
        """Whether a paused run holds up the looks, each of which would do its work."""
        paused = run_history.paused_runs(self.client)
        return any(run.deployment_id == self.deployment_ids["inbox"] for run in paused)

    def _do_chores(self) -> None:
        now = time.monotonic()
        self.chores_at = now + _CHORES_S
        run_history.mark_killed_runs(self.client, but=self._own_run_id)
        hindrances, next_at = list(self._follow_settings()), self._next_run_at()
        if self._is_held:
            hindrances, next_at = [*hindrances, "serve.run_paused"], None
        if next_at or hindrances:
            self.scheduled_at = now
        if now - self.scheduled_at > _UNSCHEDULED_S:
            hindrances.append("serve.unscheduled")
        beat = liveness.Heartbeat(
            "running", time.time(), self.url, next_at, hindrances, self.desk_url
        )
        liveness.write(self.project, beat)
        for code in set(hindrances) - set(self.hindrances):
            runs.story.warning("Needs attention: %s", phrase(code))
            self.mail_at = now
        if self.hindrances and not hindrances:
            runs.story.info("The schedule is running again.")
        self.hindrances = hindrances

    def can_replace(self, server: Process) -> bool:
        """Whether it has outgrown its memory, while nothing is under way or paused."""
        with suppress(psutil.Error, httpx.HTTPError):
            size_mb = psutil.Process(server.pid).memory_info().rss / 1e6
            return (
                size_mb > self.project.settings.service.server_memory_mb
                and not (self.child or self.hindrances or liveness.is_running(self.project))
                and not run_history.runs_under_way(self.client)
            )
        return False

    def report(self, fault: str) -> None:
        runs.story.error("Error: %s", fault)
        runs.end_badly(self.project, [fault])

    def look(self) -> None:
        try:
            if self.child:
                self._watch(self.child)
            if time.monotonic() >= self.chores_at:
                self._do_chores()
            self._start_what_is_due()
        except Exception as error:  # A full disk passes, and the service must be there then.
            if time.monotonic() >= self.quiet_until:
                self.quiet_until = time.monotonic() + _QUIET_S
                self.report(phrase("serve.fault", fault=in_words(error)))


def keep_serving(
    project: Project, server: Process, url: str, desk_url: str, stop: threading.Event
) -> None:
    """Until `stop` is set, or the server ends or is due to be replaced."""
    with get_client(sync_client=True) as client:
        service = _Service(project, client, url, desk_url)
        try:
            service.look()
            _announce(project, url)
            while not stop.wait(_LOOK_S):
                if server.poll() is not None and not stop.is_set():
                    raise UserError("Prefect's server has ended, and so must wellwatch serve.")
                if service.can_replace(server):
                    runs.story.info("Prefect's server has grown large, and is started afresh.")
                    return
                service.look()
        finally:
            with suppress(Exception):
                service.end_child(cancelled="wellwatch serve was stopped.")


def _announce(project: Project, url: str) -> None:
    settings, say = project.settings.service, partial(runs.story.info, "%s")
    say(f'Watching {project.folder("inbox")} at "{settings.cron}" ({settings.timezone}).')
    say(f"Prefect's UI is at {url}. Its password is in {password_file(project)}.")
    say("Ctrl-C stops it all.")
