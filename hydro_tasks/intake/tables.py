"""Finds the tables in a grid: which way they run, their headers, unit rows and data rows."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hydro_tasks.catalog.parameters import MAJOR_IONS, PARAMETERS
from hydro_tasks.catalog.words import WORDS, means, plain
from hydro_tasks.intake.context import Context
from hydro_tasks.intake.grids import EMPTY, Codes, Grid
from hydro_tasks.intake.headers import Header, parse_header
from hydro_tasks.intake.unit_text import parse_unit
from hydro_tasks.records.arrays import Integers

SITE_FIELDS = ("site", "site_name", "sample_code")
_ROWS_SEARCHED = 120
_COLUMNS_SEARCHED = 6
_ROWS_UNDER_HEADER = 6


@dataclass(frozen=True)
class Table:
    """Rows that share a header. A certificate, with a column per sample, is turned on its side."""

    grid: Grid
    sheet_no: int
    header_row: int
    headers: tuple[Header, ...]
    limit_row: int | None
    heading_rows: tuple[int, ...]  # the row of units, and the one above the header
    rows: Integers

    def columns(self, *meanings: str) -> list[int]:
        """The columns that hold any of these fields and are not empty, best first."""
        found = [
            (header.rank >= 0, meanings.index(header.meaning), header.rank, column)
            for column, header in enumerate(self.headers)
            if header.meaning in meanings and self.codes(column).any()
        ]
        return [column for *_, column in sorted(found)]

    def codes(self, column: int) -> Codes:
        return np.asarray(self.grid.codes[self.rows, column])

    def field(self, *meanings: str) -> Codes:
        """The cells of the best column for a field; all empty where there is none."""
        columns = self.columns(*meanings)
        return self.codes(columns[0]) if columns else np.zeros(len(self.rows), np.int32)

    @property
    def is_long(self) -> bool:
        """Whether it has one row per result."""
        meanings = {header.meaning for header in self.headers}
        # A wide table may end in a "Test" and its "Result".
        return {"analyte", "value"} <= meanings and meanings.isdisjoint(MAJOR_IONS)

    @property
    def has_parameters(self) -> bool:
        return self.is_long or any(h.is_parameter or h.unclear for h in self.headers)

    @property
    def has_results(self) -> bool:
        return self.is_long or any(header.heads_results for header in self.headers)

    def keeping(self, rows: NDArray[Any]) -> "Table":
        return replace(self, rows=self.rows[rows])

    def where(self, column: int) -> str:
        return self.grid.where(self.header_row, column)


def _header_score(cells: Codes, context: Context) -> float:
    """How much a row looks like a header: the things that it names, less for its numbers."""
    texts = context.contents.texts[cells[cells != EMPTY]]
    # A method labels a row or a column beside the header as often as it is part of one.
    meanings = {context.glossary.read(text).meaning for text in texts} - {None, "method"}
    if {"analyte", "value"} <= meanings:
        return 1000 + len(meanings)
    has_site = not meanings.isdisjoint(SITE_FIELDS)
    numbers = np.isfinite(context.numbers.number[cells]).sum()
    return float(len(meanings) + has_site / 2 - min(numbers, len(meanings)) / 2)


def _best_row(grid: Grid, most: int, context: Context) -> tuple[float, int]:
    scores = [_header_score(row[:400], context) for row in grid.codes[:most]]
    return (max(scores), int(np.argmax(scores))) if scores else (0, 0)


def _is_unit(text: str) -> bool:
    """Whether a cell holds a unit of a parameter, or one such as CFU/100 mL."""
    return bool(str(parse_unit(text) or "") or WORDS["analyte_unit"].match(plain(text).strip("([")))


def _kind_of_row(cells: Codes, measured: list[int], context: Context) -> str:
    """Whether a row near the header holds `units`, detection `limits`, `other` remarks or data."""
    texts = context.contents.texts[cells]
    under = [texts[column] for column in measured if cells[column] != EMPTY]
    labels = [text for column, text in enumerate(texts[:12]) if text and column not in measured]
    meanings = {parse_header(label).meaning for label in labels}
    units = [text for text in under if _is_unit(text)]
    # "None" is the unit of pH, but also a first result that is missing.
    if 3 * len(units) >= len(under) and not all(means(text, "missing") for text in units):
        return "units"
    has_results = context.numbers.is_result[cells[measured]].any()
    with_unit = sum(int(cells[column]) in context.numbers.units for column in measured)
    if "limit" in meanings or (not labels and under and 2 * with_unit > len(under)):
        return "limits"
    remark = not has_results and any(means(label, "not_a_sample") for label in labels)
    return "other" if remark or not cells.any() else "data"


def _table(grid: Grid, sheet_no: int, top: int, end: int, context: Context) -> Table:
    texts = context.contents.texts
    names = list(texts[grid.codes[top]])
    first = [context.glossary.read(name) for name in names]
    measured = [
        c for c, h in enumerate(first) if h.is_parameter or h.unclear or h.meaning == "value"
    ]
    # Unknown analytes can have a row of units too. Unlike a sample, that row names no site.
    sites = [column for column, header in enumerate(first) if header.meaning in SITE_FIELDS]
    if not measured and top + 1 < end and not grid.codes[top + 1, sites].any():
        measured = [column for column, header in enumerate(first) if header.meaning is None]
    near: dict[str, int] = {}
    start = top + 1
    while start < min(end, top + 1 + _ROWS_UNDER_HEADER):
        kind = _kind_of_row(grid.codes[start], measured, context)
        if kind == "data":
            break
        near.setdefault(kind, start)
        start += 1
    if top and _kind_of_row(grid.codes[top - 1], measured, context) == "units":
        near.setdefault("units", top - 1)
    units = texts[grid.codes[near["units"]]] if "units" in near else [""] * len(names)
    # In a header of two rows, a field's name may be in the other one.
    for row in [*range(max(top - 1, 0), top), *range(top + 1, start)]:
        for column, text in enumerate(texts[grid.codes[row]]):
            meaning = None if names[column] else context.glossary.read(text).meaning
            if meaning not in (None, "method", *PARAMETERS):
                names[column] = text
    headers = tuple(
        # Where a certificate's units are headed "Unit", that is no unit of its first row.
        context.glossary.read(
            name, "" if unit == name or parse_header(unit).meaning == "unit" else unit
        )
        for name, unit in zip(names, units, strict=True)
    )
    rows = start + np.flatnonzero(grid.codes[start:end].any(axis=1))
    beside = tuple(row for row in dict.fromkeys((near.get("units", -1), top - 1)) if row >= 0)
    return Table(grid, sheet_no, top, _in_context(headers, grid), near.get("limits"), beside, rows)


def _in_context(headers: tuple[Header, ...], grid: Grid) -> tuple[Header, ...]:
    """Settle the headers whose meaning depends on their neighbours."""
    meanings = {header.meaning for header in headers}

    def settled(header: Header) -> Header:
        if header.meaning == "analyte" and grid.transposed and meanings.isdisjoint(SITE_FIELDS):
            return replace(header, meaning="site")  # "Parameter | Unit | P1 | P2"
        return total_alkalinity_if_english(header, "alkalinity" in meanings)

    return tuple(settled(header) for header in headers)


def total_alkalinity_if_english(header: Header, has_total: bool) -> Header:
    """TA is total alkalinity in English, but in French and Spanish it stands beside TAC."""
    bare = header.meaning == "p_alkalinity" and re.match(r"(?i)t\.?a\b|ta_", header.text)
    if bare and header.rank >= 0 and not has_total and header.unit.name != "°F":
        return replace(header, meaning="alkalinity")
    return header


def _later_headers(grid: Grid, top: int, context: Context) -> list[int]:
    """The header rows of further blocks pasted under the first."""
    first = [context.glossary.read(text) for text in context.contents.texts[grid.codes[top]]]
    numeric = [
        c for c, h in enumerate(first) if h.is_parameter or h.meaning in {"value", "latitude"}
    ]
    is_word = np.isnan(context.numbers.number) & ~context.numbers.missing
    is_word &= context.numbers.qualifier == 0
    suspects = np.zeros(len(grid.codes), dtype=bool)
    for column in numeric:
        cells = grid.codes[:, column]
        words = np.unique(cells[is_word[cells]])[:1000]
        suspects |= np.isin(
            cells, [w for w in words if context.glossary.knows(context.contents.texts[w])]
        )
    rows = [int(row) for row in np.flatnonzero(suspects) if row > top]
    return [row for row in rows if _header_score(grid.codes[row], context) >= 2.5]


def find_tables(grid: Grid, sheet_no: int, context: Context) -> list[Table]:
    """The grid's tables; blocks under the same header are one. Empty if no header is found."""
    score, top = _best_row(grid, _ROWS_SEARCHED, context)
    sideways_score, left = _best_row(grid.flipped(), _COLUMNS_SEARCHED, context)
    # A column of names such as B, F and K is no certificate if a row names a site and a parameter.
    if sideways_score > score and not _heads_wide_table(grid, top, context):
        grid, score, top = grid.flipped(), sideways_score, left
    if score < 1:
        return []
    earlier = [row for row in range(top) if _heads_wide_table(grid, row, context)]
    tops = [*earlier, top, *_later_headers(grid, top, context)]
    blocks: dict[tuple[Header, ...], list[Table]] = {}
    for start, end in zip(tops, [*tops[1:], len(grid.codes)], strict=True):
        table = _table(grid, sheet_no, start, end, context)
        blocks.setdefault(table.headers, []).append(table)
    return [replace(b[0], rows=np.concatenate([t.rows for t in b])) for b in blocks.values()]


def _heads_wide_table(grid: Grid, row: int, context: Context) -> bool:
    if row >= len(grid.codes) or np.isfinite(context.numbers.number[grid.codes[row]]).any():
        return False
    headers = [context.glossary.read(text) for text in context.contents.texts[grid.codes[row]]]
    # On a certificate, samples may be named like ions: B1, F-2, K.
    named = {h.meaning for h in headers if h.is_parameter and len(h.text) > 1}
    major = not named.isdisjoint({"ph", "ec", "ca", "mg", "na", "cl", "hco3", "so4", "no3"})
    return major and any(header.meaning in SITE_FIELDS for header in headers)


def site_columns(table: Table) -> list[int]:
    """The columns that name the site: the best one, or all that the user has mapped to it."""
    columns = table.columns(*SITE_FIELDS)
    mapped = [c for c in columns if table.headers[c].meaning == "site" and table.headers[c].mapped]
    return mapped or columns[:1]
