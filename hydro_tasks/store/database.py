"""Opens a project's database: the lock, the migrations and transactions."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib.resources import files
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
from filelock import FileLock, Timeout

from hydro_tasks.records.errors import UserError
from hydro_tasks.records.failures import is_out_of_memory

if TYPE_CHECKING:
    import pandas as pd

LOCK_WAIT_S = 600
_ROWS_AT_ONCE = 100_000

_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    # Left alone, each DuckDB release would write its own newest format.
    "storage_compatibility_version": "v1.4.0",
    # Left alone, it holds on to a gigabyte of rows that it has written, and of room that is free.
    "write_buffer_row_group_count": 1,
    "allocator_bulk_deallocation_flush_threshold": "32MB",
    "allocator_flush_threshold": "32MB",
}
# The last engine that wrote, by its process and database. It has no file open.
_idle_engine: dict[tuple[int, Path | str], duckdb.DuckDBPyConnection] = {}
_NEWER = "This project was saved by a newer Wellwatch, and is left untouched. Upgrade to open it."


class StoreUnusable(UserError):
    """The database cannot be opened or written now, so no step that needs it can work."""


class StoreInUse(StoreUnusable):
    """Another program has the database open."""


def sql_scripts(folder: str) -> list[tuple[str, str]]:
    """The name and text of each script in a folder of `sql/`, in order."""
    scripts = (files("hydro_tasks.sql") / folder).iterdir()
    return sorted((s.name, s.read_text("utf-8")) for s in scripts if s.name.endswith(".sql"))


def _as_frame(table: Any) -> "pd.DataFrame":
    frame: pd.DataFrame = table.to_pandas(date_as_object=False, self_destruct=True)
    return frame


@dataclass
class _Loan:
    """An Arrow table that can be taken back. DuckDB keeps what it is given until it commits."""

    tables: list[Any]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.tables[0].__arrow_c_stream__(requested_schema)


class Store:
    """An open database. Only modules of this package pass it SQL; values go in as `$name`."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection
        self._in_transaction = False

    def execute(self, sql: str, **values: object) -> duckdb.DuckDBPyConnection:
        return self.connection.execute(sql, values or None)

    def rows(self, sql: str, **values: object) -> list[tuple[Any, ...]]:
        return self.execute(sql, **values).fetchall()

    def records(self, sql: str, **values: object) -> list[dict[str, Any]]:
        """A query's rows by column name."""
        result = self.execute(sql, **values)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def frame(self, sql: str, **values: object) -> "pd.DataFrame":
        """A query's result. Dates come as datetime64, and text as pandas strings."""
        return _as_frame(self.connection.sql(sql, params=values or None).to_arrow_table())

    def frames(self, sql: str, **values: object) -> Iterator["pd.DataFrame"]:
        """A `frame` in parts, at least one. Ask nothing else until the last has come."""
        import pyarrow

        reader = self.connection.sql(sql, params=values or None).to_arrow_reader(_ROWS_AT_ONCE)
        # Unless they are copied, a part's texts keep all of DuckDB's columns in memory.
        parts = (part.copy_to(pyarrow.default_cpu_memory_manager()) for part in reader)
        first = next(parts, None) or reader.schema.empty_table()
        return map(_as_frame, chain([first], parts))

    @contextmanager
    def viewing(self, name: str, frame: "pd.DataFrame") -> Iterator[None]:
        """Let SQL read a DataFrame under `name`. NaN reads as NULL."""
        import pyarrow

        loan = _Loan([pyarrow.Table.from_pandas(frame, preserve_index=False)])
        self.connection.register(name, loan)
        try:
            yield
        finally:
            loan.tables.clear()
            self.connection.unregister(name)

    def append(self, table: str, frame: "pd.DataFrame") -> None:
        """Add a DataFrame's rows to a table, matching columns by name."""
        if len(frame):
            with self.viewing("incoming", frame):
                self.execute(f"INSERT INTO {table} BY NAME SELECT * FROM incoming")

    def cursors(self) -> Callable[[], AbstractContextManager["Store"]]:
        """Gives what opens this database once more, for another thread."""
        [(name,)] = self.rows("SELECT current_database()")

        @contextmanager
        def opened() -> Iterator[Store]:
            with self.connection.cursor() as cursor:
                yield Store(cursor.execute(f'USE "{name}"; SET enable_progress_bar = false'))

        return opened

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. A transaction inside another is part of the outer one."""
        if self._in_transaction:
            yield
            return
        self.connection.begin()
        self._in_transaction = True
        try:
            yield
        except BaseException:
            with suppress(duckdb.Error):  # The first error is the one that says why.
                self.connection.rollback()
            raise
        else:
            self.connection.commit()
        finally:
            self._in_transaction = False


def _pending_migrations(store: Store) -> list[tuple[str, str]]:
    applied = {name for (name,) in store.rows("SELECT name FROM migrations")}
    scripts = sql_scripts("migrations")
    if applied - dict(scripts).keys():
        raise StoreUnusable(_NEWER)
    return [(name, script) for name, script in scripts if name not in applied]


def _migrate(store: Store) -> None:
    """All or nothing, so that after a failure the earlier version can still open the store."""
    with store.transaction():
        store.execute("CREATE TABLE IF NOT EXISTS migrations (name VARCHAR PRIMARY KEY)")
        for name, script in _pending_migrations(store):
            store.execute(script)
            store.execute("INSERT INTO migrations VALUES ($name)", name=name)


def _not_opened(database: Path | str, error: duckdb.Error) -> StoreUnusable:
    said = str(error).partition("\n")[0]
    if "set lock" in said or "is already open in" in str(error):  # The latter on Windows.
        return StoreInUse(
            f"{database} is open in another program. Close it there, and try again; the "
            f"schedule does so by itself. ({said.partition('. ')[0]})"
        )
    if "newer version" in str(error):
        return StoreUnusable(_NEWER)
    return StoreUnusable(
        f"{database} cannot be opened. Check the disk and your rights; if it is damaged, "
        f"restore a backup. ({said})"
    )


@contextmanager
def _attached(database: Path | str) -> Iterator[duckdb.DuckDBPyConnection]:
    """A run opens the store dozens of times, and starting DuckDB takes five times as long."""
    own = os.getpid(), database
    config = _CONFIG | {"temp_directory": f"{database}.tmp"}
    engine = _idle_engine.pop(own, None) or duckdb.connect(config=config)
    with ExitStack() as on_error:
        on_error.enter_context(engine)
        engine.execute("ATTACH ? AS store", [str(database)])
        with engine.cursor() as connection:
            yield connection.execute("USE store")
        # A checkpoint that fails loses nothing, since the log has it all.
        with suppress(duckdb.Error):
            engine.execute("DETACH store")
            on_error.pop_all()
            _idle_engine.clear()
            _idle_engine[own] = engine


@contextmanager
def connected(
    database: Path | str, read_only: bool = False, is_opened_often: bool = False
) -> Iterator[Store]:
    """A database as it is, with no turn taken and no migration."""
    opened = ExitStack()
    try:
        connection = opened.enter_context(
            _attached(database) if is_opened_often else duckdb.connect(database, read_only, _CONFIG)
        )
    except duckdb.Error as error:
        if is_out_of_memory(error):
            raise
        raise _not_opened(database, error) from None
    try:
        with opened:
            connection.execute("SET enable_progress_bar = false")
            yield Store(connection)
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        if is_out_of_memory(error):
            raise
        raise StoreUnusable(
            f"{database} cannot be written. If the disk is full, make room: nothing stored is "
            f"lost, and the next run finishes the work. ({error})"
        ) from None


def log_of(database: Path) -> Path:
    """DuckDB's write-ahead log. It outlasts a crash, and is then part of the database."""
    return database.with_name(f"{database.name}.wal")


def remove(database: Path) -> None:
    for path in (log_of(database), database):
        path.unlink(missing_ok=True)


def copy(database: Path, target: Path) -> None:
    """Copy a database that is closed, and stays so for as long as the caller has the turn."""
    remove(target)
    if log_of(database).exists():
        shutil.copyfile(log_of(database), log_of(target))
    shutil.copyfile(database, target)


def _create(database: Path) -> None:
    """Build it under another name, since DuckDB cannot open a file that was left half made."""
    partial = database.with_name(f".{database.name}.partial")
    remove(partial)
    with connected(partial) as store:
        _migrate(store)
        store.execute("CHECKPOINT")
    partial.replace(database)


def _checked_migrations(store: Store, database: Path) -> list[tuple[str, str]]:
    try:
        return _pending_migrations(store)
    except duckdb.CatalogException:
        raise StoreUnusable(f"{database} is not a Wellwatch store. Restore a backup.") from None


@contextmanager
def migrated(database: Path, backups: Path | None) -> Iterator[Store]:
    """A database in this version's form. Before any migration, it is copied into `backups`."""
    if log_of(database).exists():
        # Opening it to write would fold the log into a store that may not be ours to change.
        with connected(database, read_only=True) as store:
            _checked_migrations(store, database)
    with connected(database, is_opened_often=True) as store:
        pending = _checked_migrations(store, database)
        if not pending:
            yield store
            return
    if backups:
        backups.mkdir(exist_ok=True)
        copy(database, backups / f"before-{Path(pending[0][0]).stem}.duckdb")
    with connected(database) as store:
        _migrate(store)
        yield store


@contextmanager
def turn_at(database: Path) -> Iterator[None]:
    """Keep every other Wellwatch command away from a database."""
    try:
        turn = FileLock(database.with_suffix(".lock")).acquire(timeout=LOCK_WAIT_S)
    except Timeout:
        raise StoreUnusable(f"Another Wellwatch command is using {database}. Try later.") from None
    with turn:
        yield


@contextmanager
def open_store(database: Path | None) -> Iterator[Store]:
    """Open a project's database, or with None an empty one in memory.

    Processes take turns, so keep it open briefly, and never while training or sending mail.
    """
    if database is None:
        with connected(":memory:") as store:
            _migrate(store)
            yield store
        return
    with turn_at(database):
        if not database.exists():
            _create(database)
        with migrated(database, database.parent / "backups") as store:
            yield store


@contextmanager
def scratch_store() -> Iterator[Store]:
    """An empty store that is deleted afterwards. In a file, it takes a tenth of the room."""
    with (
        tempfile.TemporaryDirectory(prefix="wellwatch-") as folder,
        connected(Path(folder) / "scratch.duckdb") as store,
    ):
        store.execute("PRAGMA disable_checkpoint_on_shutdown")
        _migrate(store)
        yield store
