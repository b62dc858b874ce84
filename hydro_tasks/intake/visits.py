"""Reads what a table's rows say of the visit: its site, day, campaign and kind."""

import re
from dataclasses import replace
from datetime import date
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydro_tasks.catalog.periods import MONTHS, season_in, year_in
from hydro_tasks.catalog.words import WORDS, means, plain
from hydro_tasks.intake.context import Context, listed
from hydro_tasks.intake.coordinates import lengths_m, read_coordinates
from hydro_tasks.intake.dates import settle_dates
from hydro_tasks.intake.grids import EMPTY
from hydro_tasks.intake.tables import SITE_FIELDS, Table
from hydro_tasks.intake.texts import each_text
from hydro_tasks.records.arrays import Booleans

Texts = NDArray[np.object_]

_DUPLICATE_MARK = re.compile(
    r"(?i)(?:(?<=\d)|[\s_/(-]+)(?:dup|duplicate|duplicata|duplicado|doublon|replicate)\.?\)?$"
    r"|^(?:dup|duplicate|doublon|duplicado)(?: of| de)? +(?=\S*[a-z])"
)
_BARE_DUPLICATE = re.compile(r"(?i)(?:field )?(?:dup|duplicate|doublon|duplicado)[ _-]*\d*")
_LONGEST_NAME = 200


def _tidy(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_NAME]


def _joined(first: Texts, second: Texts, between: str) -> Texts:
    both = (first != "") & (second != "")
    joined = np.where(first != "", first, second)
    joined[both] = first[both] + between + second[both]
    return joined


def site_columns(table: Table) -> list[int]:
    """The columns that name the site: the best one, or all that the user has mapped to it."""
    columns = table.columns(*SITE_FIELDS)
    mapped = [c for c in columns if table.headers[c].meaning == "site" and table.headers[c].mapped]
    return mapped or columns[:1]


def _sites(table: Table, context: Context) -> Texts:
    parts = [each_text(table.codes(column), _tidy, context) for column in site_columns(table)]
    unnamed = np.full(len(table.rows), "", dtype=object)
    return reduce(lambda first, second: _joined(first, second, " / "), parts, unnamed)


def _says(table: Table, fields: tuple[str, ...], meaning: str, context: Context) -> Booleans:
    found = np.zeros(len(table.rows), dtype=bool)
    for column in table.columns(*fields):
        said = each_text(
            table.codes(column), lambda t: WORDS[meaning].fullmatch(plain(t[:100])), context
        )
        found |= said.astype(bool)
    return found


def sample_rows(table: Table, context: Context) -> Table:
    """The table without what is no field sample: lab controls, soils, means, limits and footers."""
    numeric = [c for c, h in enumerate(table.headers) if h.is_parameter or h.meaning == "value"]
    is_result = np.isfinite(context.numbers.number) | (context.numbers.qualifier > 0)
    has_result = np.zeros(len(table.rows), dtype=bool)
    for column in numeric:
        has_result |= is_result[table.codes(column)]
    filled = (table.grid.codes[table.rows] != EMPTY).sum(axis=1)
    # A footer is a line or two of text; a visit whose results are all unreadable is more.
    keep = has_result | (filled > (2 if numeric else 1))
    for meaning, fields in (("lab_control", ("kind",)), ("not_water", ("matrix",))):
        if (dropped := keep & _says(table, fields, meaning, context)).any():
            context.note(f"rows_{meaning}", count=int(dropped.sum()))
            keep &= ~dropped
    bare = table.keeping(rows := np.flatnonzero(keep & ~_is_placed(table, context)))
    labels = bare.grid.codes[bare.rows, np.argmax(bare.grid.codes[bare.rows] != EMPTY, axis=1)]
    summary = each_text(labels, lambda text: means(text[:100], "not_a_sample"), context).astype(
        bool
    )
    if summary.any():
        context.note("rows_summary", labels=listed(list(context.contents.texts[labels[summary]])))
        keep[rows[summary]] = False
    return table.keeping(keep)


def _is_placed(table: Table, context: Context) -> Booleans:
    """Rows with a date or coordinates, which a row of means or limits does not have."""
    dated = each_text(
        table.field("date", "year"), lambda t: re.search(r"\d\D+\d|^\d+$", t), context
    )
    if table.columns("date", "year", "campaign"):
        return dated.astype(bool) | (table.field("campaign") != EMPTY)
    return np.zeros(len(table.rows), dtype=bool)


def _days(table: Table, context: Context) -> tuple[NDArray[Any], Texts]:
    """Each row's day, and the period where its date is only a month or a year."""
    columns = table.columns("date")[:1]
    codes, texts = table.field("date"), context.contents.texts
    if not columns and all(table.columns(part) for part in ("year", "month")):
        columns = table.columns("year")[:1]
        parts = [table.field(part) for part in ("year", "month", "day")]
        distinct, codes = np.unique(np.column_stack(parts), axis=0, return_inverse=True)
        spelled = [
            f"{year} {MONTHS.get(plain(month), month)} {day}".strip()
            for year, month, day in texts[distinct]
        ]
        cells, typed = dict(enumerate(spelled)), set()
    else:
        cells = {int(code): texts[code] for code in pd.unique(codes)}
        typed = {code for code in cells if context.contents.is_date[code]}

    def fault(code: int, what: str) -> None:
        context.fault(table.grid.where(table.rows[np.argmax(codes == code)], columns[0]), what)

    settled = settle_dates(cells, typed, context.settings.date_order, fault)
    positions, present = pd.factorize(codes)
    meanings = [settled.get(code) for code in present]
    days = np.array([m if isinstance(m, date) else None for m in meanings], dtype="datetime64[D]")
    periods = np.array([m if isinstance(m, str) else "" for m in meanings], dtype=object)
    return days[positions], periods[positions]


def _with_year(name: str, day: pd.Timestamp) -> str:
    """Every year has a spring, so a bare season takes the year in which it is nearest the day."""
    season = season_in(name)
    if season is None or year_in(name) or pd.isna(day):
        return name
    years = (day.year - 1, day.year, day.year + 1)
    return f"{name} {min(years, key=lambda year: abs(pd.Timestamp(year, *season) - day))}"


def _campaigns(table: Table, days: NDArray[Any], periods: Texts, context: Context) -> Texts:
    def label(text: str) -> str:
        return "" if means(text, "missing") else _tidy(text).removesuffix(" 00:00:00")

    names = each_text(table.field("campaign"), label, context)
    lacks_year = each_text(table.field("campaign"), lambda t: year_in(t) is None, context).astype(
        bool
    )
    years = np.where(periods == "", each_text(table.field("year"), label, context), periods)
    names = _joined(names, np.where(lacks_year & ((names != "") | np.isnat(days)), years, ""), " ")
    if (seasonal := lacks_year & (names != "")).any():
        pairs = pd.MultiIndex.from_arrays([names[seasonal], days[seasonal]])
        positions, distinct = pairs.factorize(use_na_sentinel=False)
        names[seasonal] = np.array([_with_year(*pair) for pair in distinct], dtype=object)[
            positions
        ]
    return names


def _use(text: str) -> str:
    uses = [use for use in ("irrigation", "drinking") if WORDS[use].search(plain(text[:100]))]
    # Only a site that is for irrigation and nothing else escapes the health limits.
    only_irrigation = means(re.sub(r"(?i)\b(only|seule?|solo)\b", "", text[:100]), "irrigation")
    if uses == ["drinking"] or only_irrigation:
        return uses[0]
    return "mixed" if uses else ""


def _site_details(table: Table, context: Context) -> dict[str, Any]:
    def text(*meanings: str) -> Texts:
        columns = [c for c in table.columns(*meanings) if site_columns(table) != [c]]
        codes = table.codes(columns[0]) if columns else np.zeros(len(table.rows), np.int32)
        return each_text(codes, lambda t: "" if means(t[:100], "missing") else _tidy(t), context)

    return {
        **read_coordinates(table, context),
        "site_name": text("site_name", "locality"),
        "site_type": text("type"),
        "site_group": text("group"),
        "site_use": each_text(table.field("use"), _use, context),
        "crop": text("crop"),
        "depth_m": lengths_m(table, "depth", context),
    }


def read_visits(table: Table, context: Context) -> pd.DataFrame:
    """One row for each of the table's rows. Text that is not given is empty."""
    positions, written = pd.factorize(_sites(table, context))
    stems = np.array([_DUPLICATE_MARK.sub("", name) or name for name in written], dtype=object)
    sites = stems[positions]
    is_blank = np.array([means(name, "blank") for name in written], dtype=bool)[positions]
    is_duplicate = (stems != written) | np.array(
        [bool(_BARE_DUPLICATE.fullmatch(n)) for n in written], dtype=bool
    )
    is_blank |= _says(table, ("kind", "type"), "blank", context)
    is_duplicate = is_duplicate[positions] | _says(table, ("kind", "type"), "duplicate", context)
    if table.columns("parent_sample"):
        parents = table.field("parent_sample")
        site_of = dict(zip(table.field("sample_code", *SITE_FIELDS), sites, strict=True))
        has_parent = parents != EMPTY
        sites[has_parent] = [site_of.get(p, context.contents.texts[p]) for p in parents[has_parent]]
        is_duplicate |= has_parent
    days, periods = _days(table, context)
    row_no, column_no = table.grid.position(table.rows, next(iter(site_columns(table)), 0))
    visits = {
        "sheet_no": table.sheet_no,
        "row_no": row_no,
        "column_no": column_no,
        "site": sites,
        "campaign": _campaigns(table, days, periods, context),
        "sampled_on": days,
        "kind": np.array(["routine", "duplicate", "blank"], dtype=object)[
            np.where(is_blank, 2, is_duplicate)
        ],
        **_site_details(table, context),
    }
    _check_site_is_whole(table, visits, context)
    return pd.DataFrame(visits)


def _check_site_is_whole(table: Table, visits: dict[str, Any], context: Context) -> None:
    """With "Farm" and "Well" both naming sites, Well 1 of two farms must not become one well."""
    used = site_columns(table)
    if not used or table.headers[used[0]].mapped or table.columns("latitude", "x"):
        return
    keys = {name: visits[name] for name in ("site", "campaign", "sampled_on", "kind")}
    for column in table.columns("site", "site_name", "locality", "group"):
        if column in used:
            continue
        rows = pd.DataFrame({**keys, "other": table.codes(column)}).query(
            "site != '' and other != 0"
        )
        clashes = rows.drop_duplicates().duplicated(list(keys))
        if clashes.sum() >= max(2, 0.2 * len(clashes)):
            names = [table.headers[c].text for c in (column, used[0])]
            context.fault(
                table.grid.where(table.rows[clashes.idxmax()], used[0]),
                f'the same "{names[1]}" occurs under several "{names[0]}". If both name the site, add '
                f'--map "{names[0]}=site" --map "{names[1]}=site"; if not, only the second.',
            )
            return


def filled_down(table: Table, context: Context) -> Table:
    """In a list of results, a site and date that are written once hold for the rows below."""
    columns = site_columns(table)
    if not columns or table.columns("latitude", "x"):
        return table
    continued = (table.codes(columns[0]) == EMPTY) & (table.field("date") == EMPTY)
    continued &= table.field("sample_code") == EMPTY
    if not continued.any():
        return table
    source = table.rows[np.maximum.accumulate(np.where(continued, 0, np.arange(len(continued))))]
    codes = table.grid.codes.copy()
    for column in table.columns(*SITE_FIELDS, "date", "campaign", "year", "kind"):
        cells = table.codes(column)
        codes[table.rows, column] = np.where(cells == EMPTY, codes[source, column], cells)
    context.note("rows_filled_down", count=int(continued.sum()))
    return replace(table, grid=replace(table.grid, codes=codes))
