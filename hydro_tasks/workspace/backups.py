"""Saves a project as one .zip, and brings it back."""

import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

from hydro_tasks.pipeline import liveness
from hydro_tasks.pipeline.telling.outbox import write_to_outbox
from hydro_tasks.records.errors import UserError
from hydro_tasks.settings.project import SETTINGS_FILE, Project, Settings
from hydro_tasks.store import database, restoring, snapshots
from hydro_tasks.workspace.accounts import ACCOUNTS_FILE, Accounts

_FOLDERS = (
    "archive", "arrivals", "refused", "reports", "plans", "outbox", "models", "expectations",
    "translations",
    "catalog",
)  # fmt: skip


def _new_name(folder: Path, stem: str, suffix: str) -> Path:
    folder.mkdir(exist_ok=True)
    stem = f"{stem}-{datetime.now():%Y-%m-%d-%H%M%S}"
    names = (f"{stem}-{n}{suffix}" if n > 1 else f"{stem}{suffix}" for n in count(1))
    return next(folder / name for name in names if not (folder / name).exists())


@contextmanager
def _scratch(project: Project) -> Iterator[Path]:
    """An empty folder on the project's own disk. The next use clears what a crash leaves."""
    folder = liveness.private_folder(project.root) / "scratch"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _kept_files(project: Project) -> list[Path]:
    """Not the inbox, whose files may be half copied, nor the cache of folds, nor the password."""
    root, settings = project.root, project.settings
    named = [
        SETTINGS_FILE,
        ACCOUNTS_FILE,
        settings.report.boundary or "",
        settings.mail.ca_file or "",
    ]
    paths = [Path(os.path.normpath(root / name)) for name in named]
    paths += [path for name in _FOLDERS for path in sorted((root / name).rglob("*"))]
    folds = root / "models" / "folds"
    kept = (p for p in paths if p.is_relative_to(root) and not p.is_relative_to(folds))
    return [path for path in dict.fromkeys(kept) if path.is_file()]


def back_up(project: Project, target: Path | None = None) -> Path:
    """Write a backup, between two runs. It has its name only once it is whole."""
    if target is None or target.is_dir():
        target = _new_name(target or project.root / "backups", "wellwatch", ".zip")
    if target.exists():
        raise UserError(f"{target} exists already. Choose another name, or name a folder.")
    partial = target.with_name(f".{target.name}.partial")
    with liveness.turn_to_run(project), _scratch(project) as scratch:
        with database.open_store(project.database):  # which makes it, or finds fault with it
            pass
        with database.turn_at(project.database):
            database.copy(project.database, scratch / project.database.name)
        try:
            with partial.open("wb") as stream:
                if (project.root / ACCOUNTS_FILE).exists():  # It holds the hashes of passwords.
                    partial.chmod(0o600)
                with zipfile.ZipFile(
                    stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
                ) as saved:
                    for path in scratch.iterdir():
                        saved.write(path, path.name)
                    for path in _kept_files(project):
                        saved.write(path, path.relative_to(project.root))
                stream.flush()
                os.fsync(stream.fileno())
            return partial.replace(target).resolve()
        finally:
            partial.unlink(missing_ok=True)


def _unpack(file: Path, project: Project, scratch: Path) -> None:
    staged = scratch / project.database.name
    if file.suffix == ".duckdb":  # as is kept before a migration or a restore
        if not (project.root / SETTINGS_FILE).exists():
            raise UserError(f"{file} is only a store. Restore it into a project, named with -C.")
        database.copy(file, staged)
        return
    not_a_backup = UserError(f"{file} is not a Wellwatch backup, or is damaged. Choose another.")
    try:
        with zipfile.ZipFile(file) as saved:
            if not {staged.name, SETTINGS_FILE} <= set(saved.namelist()):
                raise not_a_backup
            saved.extractall(scratch, [n for n in saved.namelist() if not n.startswith(".")])
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise not_a_backup from None


def _mail_history(current: Path) -> restoring.MailHistory | None:
    """None if the store is lost, damaged or too new, which is when a restore is needed most."""
    if not current.exists():
        return None
    try:
        with database.migrated(current, current.parent / "backups") as store:
            return restoring.mail_history(store)
    except database.StoreInUse:
        raise
    except database.StoreUnusable:
        return None


def _keep_replaced(project: Project) -> Path | None:
    """Copy the store and the settings that a restore is about to replace."""
    if not project.database.exists():
        return None
    kept = _new_name(project.root / "backups", "before-restore", ".duckdb")
    database.copy(project.database, kept)
    with suppress(FileNotFoundError):
        shutil.copyfile(project.root / SETTINGS_FILE, kept.with_suffix(".toml"))
    return kept


class Restored(NamedTuple):
    root: Path
    replaced_store: Path | None
    mail_in_doubt: int  # unsent at the time of the backup, and now in outbox/


def restore(root: Path, file: Path) -> Restored:
    """Put a backup in place. No file that came later is deleted."""
    if not file.is_file():
        raise UserError(f"There is no file {file}. Name one that `wellwatch backup` wrote.")
    root.mkdir(parents=True, exist_ok=True)
    # The settings that are there may be the very thing that is broken.
    project = Project(root.resolve(), Settings())
    with liveness.turn_to_run(project), _scratch(project) as scratch:
        _unpack(file, project, scratch)
        staged = scratch / project.database.name
        with database.turn_at(project.database):
            with database.migrated(staged, None) as store:
                in_doubt = restoring.take_over(store, _mail_history(project.database))
            kept = _keep_replaced(project)
            for mail_id, message in in_doubt:
                write_to_outbox(project, mail_id, "restored", message)
            Accounts(project.root).restore(scratch / ACCOUNTS_FILE)
            for path in sorted(scratch.rglob("*")):
                if path.is_file() and path not in (staged, scratch / ACCOUNTS_FILE):
                    target = project.root / path.relative_to(scratch)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(path, target)
            database.log_of(project.database).unlink(missing_ok=True)
            staged.replace(project.database)
        snapshots.publish(project.database)
        project.folder("inbox")
    return Restored(project.root, kept, len(in_doubt))
