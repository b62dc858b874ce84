"""Copies of the store for readers, since DuckDB lets nobody read a file that is being written.

A snapshot's name has the size and time of the file that it was copied from. It never changes, and
a newer one gets another name, so a reader can go on with the one that it has open.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hydro_tasks.store import database as db

# Another reader holds the lock for a moment when it looks whether anybody writes.
_PROBE_S = 0.03


def stamp(database: Path) -> str:
    state = database.stat()
    return f"{state.st_size}-{state.st_mtime_ns}{'-crashed' * db.log_of(database).exists()}"


def _folder(database: Path) -> Path:
    return database.with_name(".snapshots")


def newest(database: Path) -> Path | None:
    return max(_folder(database).glob("*.duckdb"), default=None)


def is_fresh(snapshot: Path, database: Path) -> bool:
    """Whether the store has not changed since."""
    return snapshot.stem.partition("_")[2] == stamp(database)


def publish(database: Path) -> None:
    """Let readers see the store as it now is. On a full disk they copy it for themselves."""
    with suppress(OSError), db.turn_at(database):
        last, folder = newest(database), _folder(database)
        if db.log_of(database).exists() or (last and is_fresh(last, database)):
            return
        folder.mkdir(exist_ok=True)
        # A count, since clocks can go back.
        number = int(last.stem.partition("_")[0]) + 1 if last else 1
        snapshot = folder / f"{number:010d}_{stamp(database)}.duckdb"
        try:
            shutil.copy(database, folder / "partial")  # It keeps the store's permissions.
            (folder / "partial").replace(snapshot)
        finally:
            for other in set(folder.iterdir()) - {newest(database)}:
                with suppress(OSError):  # Windows keeps a file that a reader has open.
                    other.unlink()


def is_being_written(database: Path) -> bool:
    try:
        with FileLock(database.with_suffix(".lock")).acquire(_PROBE_S, poll_interval=0.005):
            return False
    except Timeout:
        return True


def _copy_whole(source: Path, database: Path, copy: Path) -> None:
    """If a writer has begun meanwhile, take what it published. Wait only if there is nothing."""
    with suppress(FileNotFoundError):
        before = stamp(source)
        db.copy(source, copy)
        if source != database or (stamp(source) == before and not is_being_written(database)):
            return
    with suppress(FileNotFoundError):
        if last := newest(database):
            db.copy(last, copy)
            return
    with db.turn_at(database):
        db.copy(database, copy)


@contextmanager
def private_copy(source: Path, database: Path) -> Iterator[db.Store]:
    """The store or a snapshot of it, in this version's form, for one reader to change and drop."""
    with tempfile.TemporaryDirectory(prefix="wellwatch-") as folder:
        copy = Path(folder) / database.name
        _copy_whole(source, database, copy)
        try:
            with db.migrated(copy, None) as store:
                yield store
        except db.StoreUnusable as error:
            raise db.StoreUnusable(str(error).replace(str(copy), str(database))) from None
