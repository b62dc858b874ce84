"""Calls the reader: on a new file, and on the stored ones after an upgrade that reads better."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial

from hydro_tasks.catalog.catalog import Catalog
from hydro_tasks.pipeline.catalogs import catalog_of
from hydro_tasks.pipeline.loading import archive, inbox
from hydro_tasks.pipeline.loading.rereading import is_improvement
from hydro_tasks.pipeline.loading.too_large import within_memory
from hydro_tasks.pipeline.staleness import Fingerprints, Stage, as_a_whole
from hydro_tasks.progress import progress
from hydro_tasks.records.delivery import Layouts, Options, Reading
from hydro_tasks.records.errors import Refusal, UserError
from hydro_tasks.records.failures import is_out_of_memory
from hydro_tasks.records.phrases import at, phrase
from hydro_tasks.settings.project import Project
from hydro_tasks.settings.reading import ReadingSettings
from hydro_tasks.store import deliveries
from hydro_tasks.store.database import Store, StoreUnusable
from hydro_tasks.store.deliveries import Earlier


class _NothingGained(Exception):
    """Takes back a new reading that is just like the old one."""


@contextmanager
def refusing_the_unreadable(file: str) -> Iterator[None]:
    """Or one odd file would block the inbox for ever."""
    try:
        yield
    except Exception as error:
        if isinstance(error, UserError) or is_out_of_memory(error):
            raise
        fault = phrase("file.unreadable", fault=f"{type(error).__name__}: {error}")
        raise Refusal(at(file, fault)) from error


def read(
    files: Mapping[str, bytes],
    options: Options,
    settings: ReadingSettings,
    known: Layouts,
    catalog: Catalog,
    needs_campaign: bool = True,
) -> Reading:
    from hydro_tasks.intake import reader

    with refusing_the_unreadable(next(iter(files))):
        return reader.read(reader.inspect(files, options, settings, known, catalog, needs_campaign))


def archived(project: Project, earlier: Earlier) -> Mapping[str, bytes]:
    path = project.root / "archive" / earlier.arrival.folder / earlier.file
    files = inbox.read_files(inbox.deliveries_among([path])[0])
    if inbox.digest(files) != earlier.arrival.sha256:
        raise Refusal(f"{path} has been changed.")
    return files


def replace_reading(
    store: Store, project: Project, earlier: Earlier, files: Mapping[str, bytes]
) -> None:
    """Read a stored file's bytes again, unless that would change what only settings can explain."""
    arrival, settings = earlier.arrival, project.settings.reading
    if earlier.settings is not None:
        settings = ReadingSettings.model_validate(earlier.settings)
    known = deliveries.known_layouts(store, arrival.file_id)
    reading = read(files, arrival.options, settings, known, catalog_of(project))
    with suppress(_NothingGained), store.transaction():
        new = deliveries.append_delivery(
            store, reading, arrival, settings.model_dump(), deliveries.now()
        )
        if deliveries.are_alike(store, new, earlier.delivery_id):
            raise _NothingGained
        # Today's settings may not be those that it was read with.
        if earlier.settings is None and not all(
            is_improvement(*change, reading.notes, settings)
            for change in deliveries.changed_results(store, new, earlier.delivery_id)
        ):
            raise Refusal(
                f"{earlier.file}: it now reads differently, so its old reading stays. "
                "Load it with the options that it needs."
            )


def _read_again(store: Store, project: Project, _: list[str]) -> None:
    """Read the stored files after a new reader or catalog. One that fails keeps its reading."""
    catalog = catalog_of(project).reading_fingerprint
    unchecked = deliveries.unchecked_readings(store, catalog)
    for earlier in progress(unchecked, "Reading stored files again") if unchecked else ():
        archive.note_arrival(project, earlier.arrival)
        agrees = True
        try:
            files = archived(project, earlier)
            within_memory(earlier.file, partial(replace_reading, store, project, earlier, files))
        except StoreUnusable:
            raise
        except UserError:
            agrees = False
        deliveries.note_checked(store, earlier.delivery_id, catalog, agrees)


def _inputs(store: Store, project: Project) -> Fingerprints:
    return as_a_whole(catalog_of(project).reading_fingerprint, deliveries.deliveries_as_made(store))


READINGS = Stage("readings", _inputs, (), _read_again)
