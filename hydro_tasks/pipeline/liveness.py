"""The last run, and the heartbeat of `serve`.

They are small files in `.service/`, as they matter most when the store cannot be opened. Whether
a process lives is told by its lock, which the system releases however the process ends.
"""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from threading import Lock
from typing import TypeVar

from filelock import FileLock, Timeout

from hydro_tasks.reporting.saving import save
from hydro_tasks.settings.project import Project

HEARTBEAT_LOST_S = 120
# Or two threads that look at a lock would each take the other for its holder.
_LOOKING = Lock()


@dataclass(frozen=True)
class LastRun:
    """Times are in seconds since 1970."""

    outcome: str  # running, done, failed, stopped or crashed
    started_at: float
    ended_at: float | None = None
    faults: list[str] = field(default_factory=list)
    attempts: int = 0  # runs begun since the last one that was done
    report: str | None = None
    step: str | None = None  # the one under way


@dataclass(frozen=True)
class Heartbeat:
    state: str  # starting, running, stopped, stalled or dead
    at: float
    url: str | None = None
    next_run_at: float | None = None
    # What keeps a living `serve` from its schedule, as the codes of notices.
    hindrances: list[str] = field(default_factory=list)
    desk_url: str | None = None

    @property
    def is_alive(self) -> bool:
        return self.state in ("starting", "running")


Vital = TypeVar("Vital", LastRun, Heartbeat)
_FILES = {LastRun: "last-run.json", Heartbeat: "heartbeat.json"}


def private_folder(root: Path, name: str = ".service") -> Path:
    """A folder of the project that only its owner can enter."""
    (root / name).mkdir(mode=0o700, exist_ok=True)
    return root / name


def _read(project: Project, kind: type[Vital]) -> Vital | None:
    try:
        with lock(project, "vitals"):
            return kind(**json.loads((private_folder(project.root) / _FILES[kind]).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def write(project: Project, vital: LastRun | Heartbeat) -> None:
    # Windows cannot replace a file while another process reads it.
    with lock(project, "vitals"):
        save(private_folder(project.root) / _FILES[type(vital)], json.dumps(asdict(vital)))


def lock(project: Project, name: str) -> FileLock:
    """A lock such as "run" or "serve". A thread that holds it can take it again."""
    return FileLock(private_folder(project.root) / f"{name}.lock", is_singleton=True)


def _is_held(project: Project, name: str) -> bool:
    """Whether another process holds this lock."""
    try:
        with _LOOKING, lock(project, name).acquire(blocking=False):
            return False
    except Timeout:
        return True


def is_running(project: Project) -> bool:
    """Whether another process has the turn to run."""
    return (project.root / ".service").is_dir() and _is_held(project, "run")


@contextmanager
def turn_to_run(project: Project) -> Iterator[None]:
    """Runs, backups and restores of one project take turns."""
    if _is_held(project, "run"):
        from hydro_tasks.progress import console

        console().print("Waiting for another run of this project to end.")
    with lock(project, "run"):
        yield


def last_run(project: Project) -> LastRun | None:
    run = _read(project, LastRun)
    if run and run.outcome == "running" and not _is_held(project, "run"):
        # Read again, in case it has only just ended.
        run = _read(project, LastRun)
        return replace(run, outcome="crashed") if run and run.outcome == "running" else run
    return run


def begin_run(project: Project) -> None:
    before = _read(project, LastRun)
    write(project, LastRun("running", time.time(), attempts=(before.attempts if before else 0) + 1))


def note_step(project: Project, step: str) -> None:
    if run := _read(project, LastRun):
        write(project, replace(run, step=step))


def end_run(
    project: Project, outcome: str, faults: Sequence[str] = (), report: str | None = None
) -> None:
    run, now = _read(project, LastRun) or LastRun(outcome, time.time()), time.time()
    started_at = run.started_at if run.outcome == "running" else now
    attempts = 0 if outcome == "done" else run.attempts
    write(project, LastRun(outcome, started_at, now, list(faults), attempts, report))


def heartbeat(project: Project) -> Heartbeat | None:
    """None where the project is not run by `serve`."""
    beat = _read(project, Heartbeat)
    if beat is None or beat.state == "stopped":
        return beat
    if not _is_held(project, "serve"):
        return Heartbeat("dead", beat.at)
    return replace(beat, state="stalled") if time.time() - beat.at > HEARTBEAT_LOST_S else beat


def forget_stopped_serve(project: Project) -> None:
    """Drop a stopped `serve`'s heartbeat, so that running the project by hand raises no alarm."""
    if (beat := heartbeat(project)) and beat.state == "stopped":
        (private_folder(project.root) / _FILES[Heartbeat]).unlink()
