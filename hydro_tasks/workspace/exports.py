"""The public tables, as users get them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import IO, TYPE_CHECKING

from hydro_tasks.catalog.catalog import Catalog, shipped
from hydro_tasks.catalog.messages import word
from hydro_tasks.pipeline.catalogs import catalog_of
from hydro_tasks.pipeline.stages import JUDGING, WITH_WARNINGS
from hydro_tasks.records.errors import NotFound, UserError
from hydro_tasks.records.review import OF_OTHER_SITES, Groups
from hydro_tasks.records.tables import EVERYTHING, Filters
from hydro_tasks.settings.project import Project
from hydro_tasks.store.database import Store
from hydro_tasks.store.discretion import GAP, Discretion, sites_of_groups
from hydro_tasks.store.exports import (
    chosen_samples,
    read_parts,
    read_table,
    results_to_hand_on,
    samples_with_days,
    table_names,
)
from hydro_tasks.workspace.access import reading

if TYPE_CHECKING:
    import pandas as pd

# These are worked out when they are asked for, and are no views of the store.
COMPUTED_TABLES = ("clues", "compliance", "limits", "parameters", "phreeqc", "regulator", "wqx")
# Those whose rows are each of one site, and so can be given to somebody who is limited to groups.
OF_SITES = (
    "compliance", "regulator", "alerts", "exceedances", "samples", "results", "findings",
    "unjudged", "resample", "sites", "trends", "clues", "wqx",
)  # fmt: skip
_OF_WARNINGS = ("trends", "group_trends", "group_series")


def _finished(name: str, table: "pd.DataFrame", catalog: Catalog | None) -> "pd.DataFrame":
    if name == "results":
        from hydro_tasks.reporting.catalog_tables import with_cas_and_kind

        return with_cas_and_kind(table, catalog or shipped())
    if name not in ("findings", "questions"):
        return table
    pairs = zip(table["check"], table["arguments"], strict=True)
    messages = [
        word(check, json.loads(arguments), catalog or shipped()) for check, arguments in pairs
    ]
    return table.assign(arguments=messages).rename(columns={"arguments": "message"})


def public_table(
    store: Store, name: str, catalog: Catalog | None = None, most_rows: int | None = None
) -> "pd.DataFrame":
    """A stored table by its public name, with findings put into words."""
    return _finished(name, read_table(store, name, most_rows), catalog)


def _discreet(part: "pd.DataFrame", discretion: Discretion, catalog: Catalog) -> "pd.DataFrame":
    """A part whose rows are all of a reader's sites, without what it says of others."""
    if "check" in part:
        part = part[~part["check"].isin(OF_OTHER_SITES)]
    if "as_written" in part:  # A column of remarks can name any site.
        is_remark = part["value"].isna() & part["qualifier"].fillna("").eq("")
        is_remark &= ~part["parameter"].isin(catalog.parameters)
        part = part.assign(as_written=part["as_written"].mask(is_remark, GAP))
    return discretion.table(part)


def _parts(store: Store, project: Project, name: str, filters: Filters) -> Iterable["pd.DataFrame"]:
    catalog, known = catalog_of(project), filters.known_sites
    discretion = None if known is None else Discretion(store, known)

    def shown(part: "pd.DataFrame") -> "pd.DataFrame":
        return _discreet(part, discretion, catalog) if discretion else part

    if name == "compliance":
        from hydro_tasks.pipeline.judging.compliance import compliance_parts

        return compliance_parts(store, project, filters)
    if name == "clues":
        from hydro_tasks.pipeline.judging.clues import clues_of
        from hydro_tasks.reporting.clues import clue_table
        from hydro_tasks.reporting.language import Language

        t, chosen = Language(), chosen_samples(store, name, filters)
        return (clue_table(t, clues_of(store, part), part) for part in chosen)
    if name == "wqx":
        from hydro_tasks.reporting.wqx import as_wqx

        return (as_wqx(shown(part), catalog) for part in results_to_hand_on(store, filters))
    if name in ("limits", "parameters"):
        from hydro_tasks.reporting.catalog_tables import limit_table, parameter_table

        filters.refuse_unless(name, parameters=True)
        table = limit_table(catalog) if name == "limits" else parameter_table(catalog)
        return [table[table["parameter"].isin(filters.parameters or table["parameter"])]]
    if name not in table_names(store):
        names = ", ".join(sorted([*table_names(store), *COMPUTED_TABLES]))
        raise UserError(f'There is no table "{name}". Choose from: {names}.')
    return (_finished(name, shown(part), catalog) for part in read_parts(store, name, filters))


def public_parts(
    store: Store, project: Project, name: str, filters: Filters = EVERYTHING, for_map: bool = False
) -> Iterator["pd.DataFrame"]:
    """Any table in parts, at least one. `for_map` adds the sites' latitude and longitude."""
    sites = read_table(store, "sites")[["site", "latitude", "longitude"]] if for_map else None
    for part in _parts(store, project, name, filters):
        if for_map and "site" not in part:
            raise UserError("That table has no sites to put on a map. Use .csv, .xlsx or .parquet.")
        yield part if sites is None or "latitude" in part else part.merge(sites, "left", "site")


@dataclass(frozen=True)
class Export:
    """A table, and the filters on it as a person types them."""

    table: str
    sites: Sequence[str] = ()
    groups: Sequence[str] = ()
    parameters: Sequence[str] = ()
    since: str | None = None
    until: str | None = None
    in_a_row: int = 0


def _filters(store: Store, project: Project, wanted: Export, within: Groups) -> Filters:
    filters = EVERYTHING
    if wanted != Export(wanted.table):
        from hydro_tasks.workspace.filters import filters_from

        filters = filters_from(store, catalog_of(project), *astuple(wanted)[1:])
    if not within:
        return filters
    if wanted.table not in OF_SITES:
        raise NotFound
    known = sites_of_groups(store, within)
    chosen = known if filters.sites is None else known.intersection(filters.sites)
    return replace(filters, sites=tuple(sorted(chosen)), known_sites=known)


def first_rows(project: Project, wanted: Export, most: int, within: Groups = ()) -> "pd.DataFrame":
    """The start of what `export` would write, without the columns that are empty there."""
    from hydro_tasks.records.figures import tidy_table

    with reading(project, WITH_WARNINGS if wanted.table in _OF_WARNINGS else JUDGING) as store:
        parts = public_parts(store, project, wanted.table, _filters(store, project, wanted, within))
        first = next(parts)
        filled = first if len(first) else next(filter(len, parts), first)
        return tidy_table(filled.head(most)).dropna(axis="columns", how="all")


def export(project: Project, wanted: Export, target: Path | IO[bytes], within: Groups = ()) -> int:
    """Write a table to a file, by its ending, or as CSV to a stream. Gives its number of rows.

    Somebody who is limited to the groups `within` gets nothing of any other.
    """
    from hydro_tasks.reporting.files import write_csv, write_table

    name, rows = wanted.table.lower(), 0
    ending = target.suffix.lower() if isinstance(target, Path) else ""
    if name == "regulator" and ending != ".xlsx":
        raise UserError("That table is a workbook. Add -o FILE.xlsx, or export compliance.")
    if name == "phreeqc" and ending in (".csv", ".xlsx", ".parquet", ".geojson"):
        raise UserError("PHREEQC's input is plain text. Use -o FILE.pqi, or export samples.")

    def counted(part: "pd.DataFrame") -> "pd.DataFrame":
        nonlocal rows
        rows += len(part)
        return part

    with reading(project, WITH_WARNINGS if name in _OF_WARNINGS else JUDGING) as store:
        filters = _filters(store, project, wanted, within)
        if name == "phreeqc":
            return _write_phreeqc(store, filters, target)
        parts = map(counted, public_parts(store, project, name, filters, ending == ".geojson"))
        if not isinstance(target, Path):
            write_csv(parts, target)
        elif name == "regulator":
            return _write_regulator_workbook(store, project, filters, target)
        else:
            write_table(parts, target)
    return rows


def _write_phreeqc(store: Store, filters: Filters, target: Path | IO[bytes]) -> int:
    """Gives the number of solutions."""
    from hydro_tasks.reporting.phreeqc import HEADING, solutions
    from hydro_tasks.reporting.saving import saving
    from hydro_tasks.store.clues import censored_values

    parts, count = chosen_samples(store, "phreeqc", filters), 0
    with saving(target) if isinstance(target, Path) else nullcontext(target) as file:
        file.write(HEADING.encode())
        for part in parts:
            samples, censored = samples_with_days(store, part), censored_values(store, part)
            blocks = solutions(samples, censored, first=count + 1)
            file.write("".join(blocks).encode())
            count += len(blocks)
    return count


def _write_regulator_workbook(store: Store, project: Project, filters: Filters, path: Path) -> int:
    """In the language of the reports. Gives the number of samples in it."""
    from hydro_tasks.pipeline.judging.compliance import regulator_table
    from hydro_tasks.pipeline.telling.reports import language_of
    from hydro_tasks.reporting.saving import save
    from hydro_tasks.reporting.workbook import regulator_workbook

    table = regulator_table(store, project, filters)
    save(path, regulator_workbook(language_of(project), table, project.settings.network.synthetic))
    return len(table.samples)
