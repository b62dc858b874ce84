"""Whether a run has anything to do, and how it begins and ends. This imports nothing heavy."""

import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hydro_tasks.pipeline import catalogs, liveness
from hydro_tasks.pipeline.loading import deliveries, inbox
from hydro_tasks.pipeline.stages import STAGES, are_current, refresh
from hydro_tasks.pipeline.telling import operator_mail
from hydro_tasks.pipeline.telling.news import current_report
from hydro_tasks.records.correspondence import Dispatch
from hydro_tasks.records.delivery import Options, Receipt
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.failures import in_words
from hydro_tasks.records.phrases import phrase
from hydro_tasks.records.standing import Overview
from hydro_tasks.reporting.saving import save
from hydro_tasks.settings.project import SETTINGS_FILE, Project, Settings
from hydro_tasks.store.database import StoreUnusable, open_store
from hydro_tasks.store.derived import campaign_fingerprints
from hydro_tasks.store.mail_queue import queued_ids
from hydro_tasks.workspace.access import publishing
from hydro_tasks.workspace.overview import overview

# The lines that a run has for whoever is watching. A command decides where they go.
story = logging.getLogger("wellwatch")
story.setLevel(logging.INFO)
story.addHandler(logging.NullHandler())
story.propagate = False

_ATTEMPTS_BEFORE_A_PAUSE, _PAUSE_S = 3, 3600


def report_of(project: Project, run: liveness.LastRun) -> Path | None:
    return project.root / "reports" / run.report if run.report else None


def has_work(project: Project) -> bool:
    """Whether a run on the inbox would change anything. Mail that waits needs no run."""
    with open_store(project.database) as store:
        is_finished = are_current(STAGES, store, project)
    return not is_finished or bool(inbox.settled(project))


@dataclass(frozen=True)
class NothingNew:
    receipts: list[Receipt]
    left_in_inbox: list[str]  # why each entry stays there
    overview: Overview
    report: Path | None


def nothing_new(project: Project, files: Sequence[Path], options: Options) -> NothingNew | None:
    """None if a run on these files, or else on the inbox, has anything to do."""
    left = [] if files else inbox.entries(project)
    with open_store(project.database) as store:
        if any(entry.is_file for entry in left) or not are_current(STAGES, store, project):
            return None
        if (receipts := deliveries.repeats(store, files, options)) is None:
            return None
        reasons = [entry.why_left for entry in left]
        return NothingNew(receipts, reasons, overview(store), current_report(store, project))


def judge(
    project: Project, remarks: Sequence[str], on_refusal: Callable[[Receipt], None]
) -> tuple[Overview, str]:
    """Bring samples, alerts and warnings up to date. Gives how they stand, and the run's name."""

    def work() -> None:
        with open_store(project.database) as store:
            refresh(store, project)

    with publishing(project):
        with open_store(project.database) as store:
            refresh(store, project, ())
            before = campaign_fingerprints(store)
        for receipt in deliveries.set_aside_until_it_fits(project, work):
            on_refusal(receipt)
    with open_store(project.database) as store:
        return overview(store), _run_name(before, campaign_fingerprints(store), remarks)


def mail_waits(project: Project) -> bool:
    with open_store(project.database) as store:
        return bool(queued_ids(store))


def is_pausing(project: Project) -> bool:
    """After several failures, the schedule tries hourly, or when a file or a setting changes."""
    run = liveness.last_run(project)
    if not run or run.attempts < _ATTEMPTS_BEFORE_A_PAUSE:
        return False
    changes = [entry.changed_ns / 1e9 for entry in inbox.entries(project)]
    changes += [path.stat().st_mtime for path in project.root.glob(f"{catalogs.FOLDER}/*")]
    changed_at = max([(project.root / SETTINGS_FILE).stat().st_mtime, *changes])
    return changed_at < run.started_at > time.time() - _PAUSE_S


def _run_name(
    before: Sequence[tuple[str, str]], after: Sequence[tuple[str, str]], remarks: Sequence[str]
) -> str:
    """The campaigns that a run added, or else the first that it changed, and a refused file."""
    known = dict(before)
    added = [name for name, _ in after if name not in known]
    changed = [name for name, fingerprint in after if known.get(name) != fingerprint]
    parts = [remark.removesuffix(".") for remark in remarks[:1]]
    if added:
        parts.insert(0, added[0] if len(added) == 1 else f"{added[0]} to {added[-1]}")
    elif changed or (after and not parts):
        parts.insert(0, f"{(changed or after[-1])[0]}, updated")
    return "; ".join(parts) or "No campaign yet"


def _follows_ctrl_c(error: BaseException | None) -> bool:
    """Prefect, as a task starts, and DuckDB, in a query, turn it into errors of their own."""
    if isinstance(error, KeyboardInterrupt) or str(error) == "Query interrupted":
        return True
    return error is not None and _follows_ctrl_c(error.__context__)


@contextmanager
def under_way(project: Project) -> Iterator[None]:
    """Record that a run has begun. Enter it with the turn to run."""
    before = liveness.last_run(project)
    operator_mail.direct_mail_marker(project)
    # One crash mends itself. A run that is killed every time would never get to its mail.
    if before and before.outcome == "crashed" and before.attempts > 1:
        operator_mail.report_failure(project, [phrase("run.killed")])
    liveness.begin_run(project)
    try:
        yield
    except BaseException as error:
        if isinstance(error, Exception) and not _follows_ctrl_c(error):
            raise
        liveness.end_run(project, "stopped")  # by Ctrl-C, or by a signal
        raise KeyboardInterrupt if isinstance(error, Exception) else error from None


def note_step(project: Project, step: str) -> None:
    with suppress(OSError):  # The step itself will say what is wrong with the disk.
        liveness.note_step(project, step)


def end(project: Project, faults: Sequence[str] = (), report: Path | None = None) -> None:
    """Record the end of a run that got through to its mail."""
    liveness.end_run(
        project, "failed" if faults else "done", faults, report.name if report else None
    )
    if not faults:
        os.utime(operator_mail.direct_mail_marker(project), (0, 0))


def end_badly(project: Project, faults: Sequence[str], store_works: bool = True) -> None:
    with suppress(OSError):
        liveness.end_run(project, "failed", faults)
    operator_mail.report_failure(project, faults, store_works)


def rest(project: Project, is_idle: bool = False) -> Dispatch:
    """All there is to do without work: send what waits, and clear a failure that has passed."""
    dispatch = operator_mail.send_mail(project, is_idle=is_idle)
    if (run := liveness.last_run(project)) and run.outcome != "done":
        end(project)
    return dispatch


@contextmanager
def failures_reported(project: Project) -> Iterator[None]:
    """An error in here is a failed run, of which the operator hears."""
    try:
        yield
    except BrokenPipeError:  # Only the reader of our output has gone.
        raise
    except Exception as error:
        end_badly(project, [in_words(error)], not isinstance(error, StoreUnusable))
        raise UserError(in_words(error)) from error


@contextmanager
def watched(project: Project) -> Iterator[None]:
    """Take the turn to run, and report any failure."""
    with failures_reported(project), liveness.turn_to_run(project), publishing(project):
        yield


def load_unattended(root: Path) -> Project:
    """Load a project. If its settings are broken, the last sound ones say whom to tell."""
    try:
        project = Project.load(root)
    except UserError as error:
        with suppress(OSError, ValueError):
            kept = (root / ".service" / "settings.json").read_bytes()
            end_badly(Project(root, Settings.model_validate_json(kept)), [str(error)])
        raise
    needed = project.settings.model_dump_json(include={"network", "mail", "report", "service"})
    path = liveness.private_folder(root) / "settings.json"
    with suppress(OSError):
        if not path.exists() or path.read_text("utf-8") != needed:
            save(path, needed)
    return project
