"""The series of a table with one row per sample."""

import re
from dataclasses import replace

import numpy as np

from hydro_tasks.catalog.words import means, plain
from hydro_tasks.intake.context import Context
from hydro_tasks.intake.grids import EMPTY
from hydro_tasks.intake.headers import Header, origin_in, parse_header
from hydro_tasks.intake.retirement import STATUS_FIELDS
from hydro_tasks.intake.series import ESSENTIAL, Series
from hydro_tasks.intake.tables import Table
from hydro_tasks.records.delivery import QUALIFIERS, cell_name

# With one row per sample, these fields have no use.
_KEPT_AS_UNKNOWN = {
    "analyte", "value", "unit", "qualifier", "limit", "fraction", "comment", "method", "status",
}  # fmt: skip


def _qualified_column(table: Table, column: int, context: Context) -> int | None:
    """The column that this one qualifies, if it holds signs such as `<` for another."""
    codes = np.unique(table.codes(column))
    codes = codes[~context.numbers.missing[codes]]
    if (
        not context.numbers.qualifier[codes].any()
        or np.isfinite(context.numbers.number[codes]).any()
    ):
        return None
    header = table.headers[column]
    words = [word for word in re.split(r"[\s_.()-]+", plain(header.text)) if word]
    rest = [word for word in words if not means(word, "qualifier")]
    measured = [c for c, h in enumerate(table.headers) if h.is_parameter and c != column]
    if rest:
        code = parse_header(" ".join(rest)).meaning if rest != words else None
        named = [c for c in measured if table.headers[c].meaning == code]
        return min(named, key=lambda c: abs(c - column), default=None)
    beside = [c for c in (column + 1, column - 1) if c in measured]
    if len(beside) == 1 or (beside and not words):
        return beside[0]
    context.fault(
        table.where(column),
        f'"{header.text}" marks results with {" or ".join(QUALIFIERS[1:])}, but does not say of '
        'which column. Name it after that column, as in "NO3 qualifier".',
    )
    return None


def wide_series(table: Table, context: Context) -> list[Series]:
    """A series for each parameter's column, and for each column that is not known."""
    others = [c for c, h in enumerate(table.headers) if h.meaning in (None, "qualifier")]
    targets = {column: _qualified_column(table, column, context) for column in others}
    flags = {target: column for column, target in targets.items() if target is not None}
    found = []
    for column, header in enumerate(table.headers):
        if header.meaning in STATUS_FIELDS and not table.has_results:
            continue
        if header.meaning in _KEPT_AS_UNKNOWN and not table.grid.transposed:
            header = Header(header.text, analyte=header.analyte)
        if not (header.is_parameter or header.meaning is None) or column in flags.values():
            continue
        if not header.text:
            header = replace(
                header, text=f"({cell_name(*table.grid.position(table.header_row, column))})"
            )
        if header.is_parameter and not header.origin:
            header = replace(header, origin=origin_in(table.grid.sheet))
        series = Series(table, header, table.where(column), column, np.arange(len(table.rows)))
        if column in flags:
            series.flags = context.numbers.qualifier[table.codes(flags[column])]
        if table.limit_row is not None:
            series.limits = np.full(len(table.rows), table.grid.codes[table.limit_row, column])
        found.append(series)
    return found


def check_row_lengths(table: Table, context: Context) -> None:
    """A row of a text file that runs past its header has had its values shifted."""
    lengths = table.grid.row_lengths
    if lengths is None:
        return
    width = lengths[table.header_row]
    for row in table.rows[(table.grid.codes[table.rows, width:] != EMPTY).any(axis=1)][:20]:
        if np.isfinite(context.numbers.number[table.grid.codes[row]]).sum() > 1:
            context.fault(
                table.grid.where(row, int(width)),
                f"this row has {lengths[row]} cells but the header has {width}, so its values may "
                f'be in the wrong columns. Look for a stray "{table.grid.separator}" in it, or '
                "give the last column a header.",
            )


def order_repeated_columns(all_series: list[Series], context: Context) -> list[Series]:
    """Of two columns for one thing, such as Ca in mg/L and in meq/L, the preferred comes first."""
    first: dict[tuple[object, ...], Series] = {}
    for series in sorted(all_series, key=lambda s: (s.header.rank >= 0, not s.unit.name)):
        header = series.header
        if series.parameter is None or series.table.is_long or not len(series.positions):
            continue
        key = (id(series.table), series.parameter, header.fraction, header.origin)
        used = first.setdefault(key, series)
        if used is series:
            continue
        _, ours, theirs = np.intersect1d(series.positions, used.positions, return_indices=True)
        if not len(ours):
            continue
        values = series.numbers[ours] * series.scale()[0], used.numbers[theirs] * used.scale()[0]
        agree = np.isclose(*values, rtol=0.05, equal_nan=True).mean() >= 0.8
        is_essential = series.parameter in (*ESSENTIAL, "ph") and not header.is_part
        if not agree and is_essential and used.header.rank >= 0:
            context.fault(
                series.label_cell,
                f'"{header.text}" and "{used.header.text}" both give {series.parameter}, and they '
                f'differ. Delete one, add "field" or "lab" to its header, or leave it out with '
                f'--map "{header.text}=ignore".',
            )
        context.note("column_repeated", header=header.text, used=used.header.text)
        series.repeats = used
    return sorted(all_series, key=lambda s: (s.table.sheet_no, s.repeats is not None))
