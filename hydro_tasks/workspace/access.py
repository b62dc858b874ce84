"""The two ways to the store: one writer at a time, and readers that neither wait nor write."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hydro_tasks.pipeline import liveness
from hydro_tasks.pipeline.stages import JUDGING, are_current, refresh
from hydro_tasks.pipeline.staleness import Stage
from hydro_tasks.settings.project import Project
from hydro_tasks.store import derived, snapshots
from hydro_tasks.store.database import Store, StoreUnusable, connected, open_store


@contextmanager
def publishing(project: Project) -> Iterator[None]:
    """Readers see the store as it was until this ends, and then as it is."""
    snapshots.publish(project.database)
    try:
        yield
    finally:
        with suppress(StoreUnusable):
            snapshots.publish(project.database)


@contextmanager
def writing(project: Project, stages: tuple[Stage, ...] = JUDGING) -> Iterator[Store]:
    """The store itself, with these stages up to date."""
    with publishing(project), open_store(project.database) as store:
        refresh(store, project, stages)
        yield store


def has_writer(project: Project) -> bool:
    return liveness.is_running(project) or snapshots.is_being_written(project.database)


def _latest(project: Project) -> Path:
    """The newest snapshot, unless the store has gone on without one, as after a crash."""
    snapshot = snapshots.newest(project.database)
    if snapshot and (snapshots.is_fresh(snapshot, project.database) or has_writer(project)):
        return snapshot
    return project.database


@contextmanager
def trying(project: Project) -> Iterator[Store]:
    """A judged copy of the store, to be changed and dropped."""
    with snapshots.private_copy(_latest(project), project.database) as store:
        refresh(store, project, JUDGING)
        yield store


@contextmanager
def reading(project: Project, stages: tuple[Stage, ...] = JUDGING) -> Iterator[Store]:
    """The store with these stages up to date or, while it is being written, as last published.

    After a change of the settings or the version, the reader builds them in a copy of its own.
    """
    database = project.database
    if not database.exists():
        with open_store(None) as store:
            derived.prepare(store)
            yield store
        return
    source = database
    with ExitStack() as opened:
        # A snapshot can be replaced just as it is opened, and a copy serves as well.
        with suppress(StoreUnusable):
            if (latest := _latest(project)) != database:
                store = opened.enter_context(connected(latest, read_only=True))
                source = latest
        is_usable = source != database and derived.built_by_this_code(store)
        if is_usable and (are_current(stages, store, project) or has_writer(project)):
            yield store
            return
    with snapshots.private_copy(source, database) as store:
        refresh(store, project, stages)
        yield store
