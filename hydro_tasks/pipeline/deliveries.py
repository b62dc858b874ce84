"""Records files as deliveries. A file that is refused changes nothing, and stops no other."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from hydro_tasks.catalog.messages import word
from hydro_tasks.pipeline import inbox
from hydro_tasks.pipeline.assessment import lay_out_network, prepare
from hydro_tasks.progress import progress
from hydro_tasks.records.delivery import Layouts, Options, Reading, Receipt
from hydro_tasks.records.errors import Refusal, UserError
from hydro_tasks.settings.project import Project
from hydro_tasks.store import deliveries
from hydro_tasks.store.database import Store, open_store


def refusal_receipt(file: str, refusal: Refusal) -> Receipt:
    return Receipt(file, "refused", refusal.faults, refused=True)


def _loaded_receipt(file: str, reading: Reading) -> Receipt:
    results = len(reading.results)
    described = f"details of {reading.records['site'].nunique():,} sites"
    outcome = (
        f"read {results:,} results" if reading.records["has_results"].any() else f"read {described}"
    )
    return Receipt(file, outcome, [word(note.code, note.arguments) for note in reading.notes])


def record(
    store: Store,
    project: Project,
    files: Mapping[str, bytes],
    options: Options,
    layouts: Layouts | None = None,
    keep: bool = True,
) -> Receipt:
    """Read and append one delivery. Unless it is to `keep`, it needs no campaign and no archive."""
    file, sha256 = next(iter(files)), inbox.digest(files)
    earlier = deliveries.earlier_delivery(store, sha256)
    if earlier and earlier.withdrawn:
        return Receipt(
            file, f"was withdrawn; to use it again: wellwatch withdraw --undo {earlier.file_id}"
        )
    if earlier and options in (Options(), earlier.options):
        return Receipt(
            file, "already loaded" + ("" if earlier.file == file else f" as {earlier.file}")
        )
    from hydro_tasks.intake.reader import read_delivery

    known = (layouts or {}) | deliveries.known_layouts(store)
    reading = read_delivery(files, options, project.settings.reading, known, needs_campaign=keep)
    with store.transaction():
        folder = earlier.archived_as if earlier else sha256[:16]
        deliveries.append_delivery(
            store, reading, sha256, folder, options, earlier and earlier.file_id
        )
        if keep:
            _require_order(store, project, reading, file)
            if not earlier:
                inbox.archive(project, folder, files)
    return _loaded_receipt(file, reading)


def _require_order(store: Store, project: Project, reading: Reading, file: str) -> None:
    """A campaign that has a name but no dates must get its place in time from somewhere."""
    if (reading.records.groupby("campaign")["sampled_on"].count() == 0).any():
        try:
            lay_out_network(store, project)
        except UserError as error:
            raise Refusal(f"{file}: {error}") from None


def record_files(project: Project, paths: Sequence[Path], options: Options) -> list[Receipt]:
    """Record the named files, which stay where they are; with none, empty the inbox."""
    receipts = []
    for group in progress(inbox.deliveries_among(paths or inbox.waiting(project)), "Reading files"):
        try:
            files = inbox.read_files(group)
            with open_store(project.database) as store:
                prepare(store)
                receipts.append(record(store, project, files, options))
            if not paths:
                inbox.clear(group, files)
        except Refusal as refusal:
            receipts.append(refusal_receipt(inbox.shown_name(group[0]), refusal))
            if not paths:
                inbox.set_aside(project, group, str(refusal))
    return receipts
