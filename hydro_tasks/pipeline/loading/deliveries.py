"""Records files as deliveries. A file that is refused changes nothing, and stops no other."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from hydro_tasks.catalog.catalog import Catalog
from hydro_tasks.catalog.messages import word
from hydro_tasks.catalog.questions import for_the_inbox
from hydro_tasks.pipeline.catalogs import catalog_of
from hydro_tasks.pipeline.judging.assessment import require_order
from hydro_tasks.pipeline.loading import archive, inbox, refused
from hydro_tasks.pipeline.loading.reading import archived, read, replace_reading
from hydro_tasks.pipeline.loading.too_large import TooLarge, counting_kills, within_memory
from hydro_tasks.pipeline.telling import operator_mail
from hydro_tasks.progress import progress
from hydro_tasks.records.delivery import Arrival, Layouts, Options, Reading, Receipt
from hydro_tasks.records.errors import Refusal, UserError
from hydro_tasks.records.failures import in_words
from hydro_tasks.records.phrases import at
from hydro_tasks.settings.project import Project
from hydro_tasks.store import deliveries
from hydro_tasks.store.database import Store, open_store
from hydro_tasks.store.deliveries import Earlier
from hydro_tasks.store.derived import prepare, reset

_SMALLER_TIMES = 10


def refusal_receipt(file: str, refusal: Refusal) -> Receipt:
    return Receipt(file, "refused", refusal.faults, refused=True, proposal=refusal.proposal)


def _loaded_receipt(file: str, reading: Reading, catalog: Catalog) -> Receipt:
    results = len(reading.results)
    described = f"details of {reading.records['site'].nunique():,} sites"
    outcome = (
        f"read {results:,} results" if reading.records["has_results"].any() else f"read {described}"
    )
    details = [word(note.code, note.arguments, catalog) for note in reading.notes]
    return Receipt(file, outcome, details, proposal=reading.proposal)


def _repeat_receipt(file: str, earlier: Earlier | None, options: Options) -> Receipt | None:
    """The receipt of bytes that need no new reading."""
    if earlier and earlier.withdrawn:
        command = f"wellwatch withdraw --undo {earlier.arrival.file_id}"
        return Receipt(file, f"was withdrawn; to use it again: {command}")
    if earlier is None or earlier.is_outdated:
        return None
    if earlier.arrival.options.then(options) == earlier.arrival.options:
        return Receipt(
            file, "already loaded" + ("" if earlier.file == file else f" as {earlier.file}")
        )
    return None


def repeats(store: Store, paths: Sequence[Path], options: Options) -> list[Receipt] | None:
    """The receipts of these files if none of them needs reading, or else None."""
    receipts = []
    for group in inbox.deliveries_among(paths):
        try:
            # A pipe can be read only once.
            files = inbox.read_files(group) if group[0].is_file() else {}
        except Refusal:
            return None
        earlier = deliveries.earlier_delivery(store, inbox.digest(files))
        if not (receipt := _repeat_receipt(inbox.shown_name(group[0]), earlier, options)):
            return None
        receipts.append(receipt)
    return receipts


def _arrival(store: Store, project: Project, sha256: str) -> Arrival:
    """The arrival of bytes that the store lacks, though it may have had them before a restore."""
    taken, noted = deliveries.file_ids(store), archive.arrival_of(project, sha256)
    if noted and noted.file_id not in taken:
        return noted
    file_id = max([archive.last_file_id(project), *taken]) + 1
    return Arrival(file_id, sha256, deliveries.now(), Options())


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
    earlier, catalog = deliveries.earlier_delivery(store, sha256), catalog_of(project)
    if receipt := _repeat_receipt(file, earlier, options):
        return receipt
    if earlier and options == Options():
        replace_reading(store, project, earlier, files)
        deliveries.note_checked(
            store, earlier.delivery_id, catalog.reading_fingerprint, agrees=True
        )
        archive.keep(project, earlier.arrival, files)
        return Receipt(file, "read again")
    arrival = (
        earlier.arrival if earlier else _arrival(store, project if keep else Project.none(), sha256)
    )
    arrival = replace(arrival, options=arrival.options.then(options))
    known, settings = (layouts or {}) | deliveries.known_layouts(store), project.settings.reading
    reading = read(files, arrival.options, settings, known, catalog, needs_campaign=keep)
    with store.transaction():
        read_at = deliveries.now() if earlier else arrival.received_at
        deliveries.append_delivery(store, reading, arrival, settings.model_dump(), read_at)
        if not earlier:
            deliveries.note_unjudged(store, arrival.file_id)
        if keep:
            _require_order(store, project, reading, file)
            archive.keep(project, arrival, files)
            archive.note_arrival(project, arrival)
    return _loaded_receipt(file, reading, catalog)


def _require_order(store: Store, project: Project, reading: Reading, file: str) -> None:
    """A campaign that has a name but no dates must get its place in time from somewhere."""
    if (reading.records.groupby("campaign")["sampled_on"].count() == 0).any():
        try:
            require_order(store, project)
        except UserError as error:
            raise Refusal(at(file, in_words(error))) from None


def _record_kept(project: Project, files: Mapping[str, bytes], options: Options) -> Receipt:
    sizes = {name: len(content) for name, content in files.items()}

    def work() -> Receipt:
        with (
            open_store(project.database) as store,
            counting_kills(project, sum(sizes.values()), sizes),
        ):
            prepare(store)
            return record(store, project, files, options)

    receipt = within_memory(next(iter(files)), work)
    refused.settle(project, files)
    return receipt


def record_files(project: Project, paths: Sequence[Path], options: Options) -> list[Receipt]:
    """Record the named files, which stay where they are."""
    receipts = []
    for group in progress(inbox.deliveries_among(paths), "Reading files"):
        files = {}
        try:
            files = within_memory(inbox.shown_name(group[0]), partial(inbox.read_files, group))
            receipts.append(_record_kept(project, files, options))
        except Refusal as refusal:
            refused.copy_in(project, files, for_the_inbox(refusal))
            receipts.append(refusal_receipt(inbox.shown_name(group[0]), refusal))
    return receipts


def _take(project: Project, group: Sequence[inbox.Entry], options: Options) -> Receipt | None:
    """Files leave the inbox last, so that after a crash they are simply taken again."""
    paths, files = [entry.path for entry in group], {}

    def unchanged() -> bool:
        return all(entry.is_unchanged for entry in group)

    try:
        files = within_memory(inbox.shown_name(paths[0]), partial(inbox.read_files, paths))
        if not unchanged():
            return None
        answers = inbox.answers_for(project, paths[0], files)
        receipt = _record_kept(project, files, options.then(answers))
    except Refusal as refusal:
        if not unchanged():
            return None
        receipt = refusal_receipt(inbox.shown_name(paths[0]), refusal)
        why = for_the_inbox(refusal)
        operator_mail.note_refusal(project, receipt.file, why, inbox.digest(files))
        refused.move_in(project, paths, files, why)
    else:
        if unchanged():
            inbox.remove(paths)
    inbox.drop_answers(project, paths)
    return receipt


def record_inbox(project: Project, options: Options) -> Iterator[Receipt]:
    """Record the inbox's whole files. Each then leaves it, for the archive or for refused/."""
    refused.drop_spent_notes(project)
    whole = {entry.path: entry for entry in inbox.settled(project)}
    for group in progress(inbox.deliveries_among(whole), "Reading files"):
        ready = whole.keys() >= set(group)
        if ready and (receipt := _take(project, [whole[path] for path in group], options)):
            yield receipt


def _set_aside(project: Project, file: Earlier, refusal: Refusal) -> Receipt:
    """Refuse a stored file after all. It leaves the store last, so that a crash loses nothing."""
    receipt = refusal_receipt(file.file, refusal)
    refused.copy_in(project, archived(project, file), refusal.faults)
    operator_mail.note_refusal(project, file.file, refusal.faults, file.arrival.sha256)
    archive.forget_arrival(project, file.arrival)
    with open_store(project.database) as store, store.transaction():
        deliveries.take_out(store, file.arrival.file_id)
        reset(store)
    return receipt


def set_aside_until_it_fits(project: Project, judge: Callable[[], None]) -> Iterator[Receipt]:
    """Call `judge`. Each time that the memory runs out, refuse the largest new file."""
    with open_store(project.database) as store:
        new = deliveries.unjudged_files(store)

    def work(results: int, sha256: str) -> None:
        with counting_kills(project, results, sha256):
            judge()

    for file, results in new:
        # A far smaller file is not to blame, though this process may now be too worn for it.
        if results < new[0][1] / _SMALLER_TIMES:
            break
        try:
            return within_memory(file.file, partial(work, results, file.arrival.sha256))
        except TooLarge as refusal:
            yield _set_aside(project, file, refusal)
    judge()
