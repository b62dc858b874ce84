"""Says as plain data how each table is read, and enters its columns in the books."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hydro_tasks.intake.books import UNKNOWN, USED
from hydro_tasks.intake.cells.grids import EMPTY, Grid
from hydro_tasks.intake.context import Context, listed
from hydro_tasks.intake.names.headers import ELSEWHERE, IGNORE, Header
from hydro_tasks.intake.results.series import Series
from hydro_tasks.intake.roles.tables import Table, site_columns
from hydro_tasks.records.arrays import Integers
from hydro_tasks.records.proposal import Books, Column, ProposedTable

IGNORED = "ignored, as answered"
_EXAMPLES, _ROWS_SHOWN, _ROWS_LOOKED_AT = 3, 8, 200
_NUMBERS_IN_A_ROW_OF_DATA = 3


def role_of(header: Header) -> str:
    if header.meaning:
        return header.meaning
    return IGNORE if header.mapped else "unknown analyte" if header.analyte else UNKNOWN


def enter_table(table: Table, context: Context) -> None:
    enter = context.ledger.enter
    enter(table.grid, np.array([table.header_row, *table.label_rows]), None, USED)
    for column, header in enumerate(table.headers):
        if header.meaning != ELSEWHERE:
            fate = USED if header.meaning else IGNORED if header.mapped else UNKNOWN
            enter(table.grid, table.rows, column, fate)


def _texts(
    grid: Grid, rows: Integers, columns: list[int], context: Context
) -> tuple[tuple[str, ...], ...]:
    texts = context.contents.texts
    return tuple(
        (grid.where(row).cell, *(text[:60] for text in texts[grid.codes[row, columns]]))
        for row in rows
    )


def proposed(table: Table, all_series: Sequence[Series], context: Context) -> ProposedTable:
    units = {s.column: str(s.unit) for s in all_series if s.table is table and not table.is_long}
    columns, shown, sites = [], [], site_columns(table)
    for column, header in enumerate(table.headers):
        cells = pd.unique(table.grid.codes[table.rows[:_ROWS_LOOKED_AT], column])
        examples = context.contents.texts[cells[cells != EMPTY][:_EXAMPLES]]
        if header.meaning != ELSEWHERE and (header.text or len(examples)):
            shown.append(column)
            columns.append(
                Column(
                    table.where(column).cell,
                    header.text,
                    "site" if column in sites else role_of(header),
                    units.get(column, str(header.unit)),
                    header.found_by,
                    header.of,
                    tuple(text[:60] for text in examples),
                )
            )
    layout: Any = "column per sample" if table.grid.transposed else "row per sample"
    layout = "row per result" if table.is_long else layout if table.has_results else "list of sites"
    analytes = dict.fromkeys(
        Column("", s.header.text, role_of(s.header), str(s.unit), s.header.found_by, "", ())
        for s in all_series
        if s.table is table and table.is_long
    )
    first_rows = _texts(table.grid, table.rows[:_ROWS_SHOWN], shown, context)
    return ProposedTable(
        table.grid.where(), layout, len(table.rows), tuple(columns), first_rows, tuple(analytes)
    )


def bare_table(grid: Grid, context: Context) -> ProposedTable:
    """A sheet in which no table was found, under the fullest of its first rows."""
    top = int((grid.codes[:_ROWS_SHOWN] != EMPTY).sum(axis=1).argmax())
    shown = np.flatnonzero(grid.codes[top] != EMPTY).tolist()
    headers = [context.glossary.read(context.contents.texts[grid.codes[top, c]]) for c in shown]
    columns = tuple(
        Column(grid.where(top, c).cell, h.text, role_of(h), str(h.unit), h.found_by, "", ())
        for c, h in zip(shown, headers, strict=True)
    )
    rows = np.arange(top + 1, len(grid.codes))
    first_rows = _texts(grid, rows[:_ROWS_SHOWN], shown, context)
    return ProposedTable(grid.where(), "row per sample", len(rows), columns, first_rows)


def close_books(grids: Sequence[Grid], tables: Sequence[Table], context: Context) -> Books:
    """Also names the rows that a person may not expect: hidden ones, and numbers in no table."""
    books, outside = context.ledger.close(grids)
    for number in dict.fromkeys(table.sheet_no for table in tables):
        grid, free = grids[number], outside[number]
        if grid.hidden_rows:
            context.note("rows_hidden", sheet=grid.name, rows=listed([*map(str, grid.hidden_rows)]))
        rows = np.flatnonzero(free.any(axis=1))
        figures = (context.numbers.is_result[grid.codes[rows]] & free[rows]).sum(axis=1)
        if len(rows := rows[figures >= _NUMBERS_IN_A_ROW_OF_DATA]) > 1:
            context.note("rows_unread", sheet=grid.name, rows=listed([*map(str, rows + 1)]))
    return books
