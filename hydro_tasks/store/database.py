"""Opens a project's database: the lock, the migrations and transactions."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
from filelock import FileLock, Timeout

from hydro_tasks.records.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

LOCK_WAIT_S = 600

_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    # Left alone, each DuckDB release would write its own newest format.
    "storage_compatibility_version": "v1.4.0",
}


def sql_scripts(folder: str) -> list[tuple[str, str]]:
    """The name and text of each script in a folder of `sql/`, in order."""
    scripts = (files("hydro_tasks.sql") / folder).iterdir()
    return sorted((s.name, s.read_text("utf-8")) for s in scripts if s.name.endswith(".sql"))


class Store:
    """An open database. Only modules of this package pass it SQL; values go in as `$name`."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection
        self._in_transaction = False

    def execute(self, sql: str, **values: object) -> duckdb.DuckDBPyConnection:
        return self.connection.execute(sql, values or None)

    def rows(self, sql: str, **values: object) -> list[tuple[Any, ...]]:
        return self.execute(sql, **values).fetchall()

    def frame(self, sql: str, **values: object) -> "pd.DataFrame":
        """A query's result. Dates come as datetime64, and text as pandas strings."""
        table = self.connection.sql(sql, params=values or None).to_arrow_table()
        frame: pd.DataFrame = table.to_pandas(date_as_object=False, self_destruct=True)
        return frame

    @contextmanager
    def viewing(self, name: str, frame: "pd.DataFrame") -> Iterator[None]:
        """Let SQL read a DataFrame under `name`. NaN reads as NULL."""
        import pyarrow

        self.connection.register(name, pyarrow.Table.from_pandas(frame, preserve_index=False))
        try:
            yield
        finally:
            self.connection.unregister(name)

    def append(self, table: str, frame: "pd.DataFrame") -> None:
        """Add a DataFrame's rows to a table, matching columns by name."""
        if len(frame):
            with self.viewing("incoming", frame):
                self.execute(f"INSERT INTO {table} BY NAME SELECT * FROM incoming")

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
            self.connection.rollback()
            raise
        else:
            self.connection.commit()
        finally:
            self._in_transaction = False


def _migrate(store: Store) -> None:
    store.execute("CREATE TABLE IF NOT EXISTS migrations (name VARCHAR PRIMARY KEY)")
    applied = {name for (name,) in store.rows("SELECT name FROM migrations")}
    scripts = dict(sql_scripts("migrations"))
    if applied - scripts.keys():
        raise UserError("This project was saved by a newer Wellwatch. Upgrade to open it.")
    for name in sorted(scripts.keys() - applied):
        with store.transaction():
            store.execute(scripts[name])
            store.execute("INSERT INTO migrations VALUES ($name)", name=name)


@contextmanager
def _connected(database: str) -> Iterator[Store]:
    try:
        connection = duckdb.connect(database, config=_CONFIG)
    except duckdb.Error as error:
        raise UserError(
            f"{database} cannot be opened. If another program has it open, close that "
            f"and try again. ({error})"
        ) from None
    with connection:
        connection.execute("SET enable_progress_bar = false")
        store = Store(connection)
        _migrate(store)
        yield store


@contextmanager
def open_store(database: Path | None) -> Iterator[Store]:
    """Open a project's database, or with None an empty one in memory.

    Processes take turns, so keep it open briefly, and never while training or sending mail.
    """
    if database is None:
        with _connected(":memory:") as store:
            yield store
        return
    try:
        turn = FileLock(database.with_suffix(".lock")).acquire(timeout=LOCK_WAIT_S)
    except Timeout:
        raise UserError(f"Another Wellwatch command is using {database}. Try later.") from None
    with turn, _connected(str(database)) as store:
        yield store
