"""Reads the lab's id of each row's sample."""

import numpy as np

from hydro_tasks.catalog.words import means
from hydro_tasks.intake.context import Context
from hydro_tasks.intake.roles.tables import Table, site_columns
from hydro_tasks.intake.texts import Texts, each_text, label
from hydro_tasks.records.arrays import Floats


def counts_rows(numbers: Floats, from_any_start: bool = False) -> bool:
    """Whether these run 1, 2, 3, with gaps where rows were left out, or starting again."""
    if not len(numbers) or (numbers != np.round(numbers)).any():
        return False
    steps = np.diff(numbers)
    rising = ((steps > 0) | ((steps < 0) & (numbers[1:] == 1))).all()
    mostly_by_one = 2 * (steps == 1).sum() >= len(steps)
    return bool(rising and mostly_by_one and (from_any_start or numbers[0] in (0, 1)))


def _is_row_number(table: Table, column: int, context: Context) -> bool:
    header = table.headers[column]
    if header.mapped or not means(header.text, "may_number_rows"):
        return False
    # In a list of results, a number that changes on every row belongs to the result.
    return counts_rows(context.numbers.number[table.codes(column)], from_any_start=table.is_long)


def read_bottles(table: Table, context: Context) -> Texts:
    """The best column of sample ids that neither names the site nor merely numbers the rows."""
    sites = [table.codes(column) for column in site_columns(table)]
    for column in table.columns("sample_code"):
        codes = table.codes(column)
        names_site = any(np.array_equal(codes, site) for site in sites)
        if not names_site and not _is_row_number(table, column, context):
            return each_text(codes, label, context)
    return np.full(len(table.rows), "", dtype=object)
