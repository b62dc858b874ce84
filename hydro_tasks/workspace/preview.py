"""The pipeline on a temporary store: files are read, checked and scored, and nothing is kept."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from hydro_tasks.pipeline.catalogs import catalog_of
from hydro_tasks.pipeline.judging.assessment import Known, assess_beside
from hydro_tasks.pipeline.loading import inbox
from hydro_tasks.pipeline.loading.deliveries import record, refusal_receipt
from hydro_tasks.pipeline.loading.too_large import TooLarge, free_memory, within_memory
from hydro_tasks.records.delivery import Options, Receipt
from hydro_tasks.records.errors import Refusal
from hydro_tasks.records.proposal import Proposal
from hydro_tasks.records.review import Finding
from hydro_tasks.settings.project import Project
from hydro_tasks.store.database import Store, scratch_store
from hydro_tasks.store.deliveries import known_layouts
from hydro_tasks.store.derived import campaign_order, prepare
from hydro_tasks.store.estimates import field_tests
from hydro_tasks.store.exports import campaign_counts
from hydro_tasks.store.review import findings_of_doubtful
from hydro_tasks.store.samples import all_records, decisions, qualified_values
from hydro_tasks.workspace.access import reading
from hydro_tasks.workspace.exports import public_parts, public_table

Source = tuple[Path, ...] | Mapping[str, bytes]


@dataclass(frozen=True)
class Preview:
    """The public tables of the files alone, and what became of each file."""

    receipts: list[Receipt]
    samples: pd.DataFrame
    findings: pd.DataFrame
    sites: pd.DataFrame
    campaigns: pd.DataFrame
    order: pd.DataFrame  # each campaign, with the day that it is `ordered_on` even if it has none
    qualified: pd.DataFrame  # the samples' values that are censored
    results: pd.DataFrame | None
    field_tests: pd.DataFrame | None = None  # for screening
    doubts: Sequence[Finding] = ()  # for screening: the findings that hold or flag, not yet worded


@dataclass(frozen=True)
class Checked:
    """Files in a store of their own, which lasts as long as the `checking`."""

    receipts: list[Receipt]
    store: Store
    project: Project

    def campaigns(self) -> list[dict[str, Any]]:
        return campaign_counts(self.store)

    def table(self, name: str, most_rows: int | None = None) -> pd.DataFrame:
        return public_table(self.store, name, catalog_of(self.project), most_rows)

    def parts(self, name: str) -> Iterator[pd.DataFrame]:
        return public_parts(self.store, self.project, name)


@contextmanager
def checking(sources: Iterable[Source], options: Options, project: Project) -> Iterator[Checked]:
    """Uses the project's settings, sites and remembered layouts, but none of its samples."""
    layouts, known = {}, Known(pd.DataFrame(), pd.DataFrame())
    if project.database.exists():
        with reading(project, ()) as store:
            layouts, known = known_layouts(store), Known(all_records(store), decisions(store))
    receipts = []

    def load(source: Source) -> Receipt:
        files = inbox.read_files(source) if isinstance(source, tuple) else source
        return record(store, project, files, options, layouts, keep=False)

    with scratch_store() as store:
        prepare(store)
        for source in sources:
            name = inbox.shown_name(Path(str(next(iter(source)))))
            try:
                receipts.append(within_memory(name, partial(load, source)))
            except TooLarge:
                raise  # The store may be past use.
            except Refusal as refusal:
                receipts.append(refusal_receipt(name, refusal))
        names = ", ".join(receipt.file for receipt in receipts if not receipt.refused)
        within_memory(names, partial(assess_beside, store, project, known))
        yield Checked(receipts, store, project)


def preview_sources(
    sources: Iterable[Source],
    options: Options,
    project: Project,
    with_results: bool = False,
    to_screen: bool = False,
) -> Preview:
    names = ["samples", "findings", "sites", "campaigns", *["results"] * with_results]
    with checking(sources, options, project) as checked:
        qualified = qualified_values(checked.store)
        order = campaign_order(checked.store)
        tests = field_tests(checked.store, list(order["campaign"])) if to_screen else None
        found = findings_of_doubtful(checked.store) if to_screen else {}
        parts = {name: list(checked.parts(name)) for name in names}
    # Joining takes twice a table's room, so the store goes first.
    free_memory()
    tables = {name: pd.concat(parts.pop(name), ignore_index=True) for name in names}
    free_memory()
    results = tables.pop("results", None)
    return Preview(
        checked.receipts,
        order=order,
        qualified=qualified,
        results=results,
        field_tests=tests,
        doubts=[finding for own in found.values() for finding in own],
        **tables,
    )


def inspect_source(source: Source, options: Options, project: Project) -> Proposal:
    """How a file would be read in the project, and what has to be answered first."""
    from hydro_tasks.intake.reader import inspect

    layouts = {}
    if project.database.exists():
        with reading(project, ()) as store:
            layouts = known_layouts(store)
    files = inbox.read_files(source) if isinstance(source, tuple) else source
    return inspect(
        files, options, project.settings.reading, layouts, catalog_of(project), needs_campaign=False
    ).proposal


def preview(paths: Sequence[Path], options: Options, project: Project) -> Preview:
    return preview_sources(inbox.deliveries_among(paths), options, project, to_screen=True)
