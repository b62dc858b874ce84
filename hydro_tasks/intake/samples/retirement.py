"""Reads from a table of sites which of them are retired."""

from functools import partial

import numpy as np
import pandas as pd

from hydro_tasks.catalog.words import WORDS, means, plain
from hydro_tasks.intake.context import Context
from hydro_tasks.intake.roles.tables import Table
from hydro_tasks.intake.texts import each_text

# Beside results, "Status" is a qualifier. A table of sites has none to qualify.
STATUS_FIELDS = ("status", "qualifier")


def _is_retired(text: str, header: str) -> bool | None:
    text = header if means(text[:100], "yes") else text[:100]
    # Without its accent, the French for closed would be a farm.
    said = plain(text.casefold().replace("fermé", "fermée")).replace("_", " ")
    retired, in_use = (bool(WORDS[meaning].search(said)) for meaning in ("retired", "in_use"))
    # Retiring a well silences its alerts, so "to be closed" or "not abandoned" must not do it.
    return None if retired == in_use or WORDS["hedged"].search(said) else retired


def read_retired(table: Table, context: Context) -> "pd.Series[bool]":
    """What the status says, or else the use or the type; missing where none of them does."""
    retired = pd.Series(np.full(len(table.rows), None), dtype="boolean")
    for column in table.columns(*STATUS_FIELDS, "use", "type"):
        rule = partial(_is_retired, header=table.headers[column].text)
        said = pd.Series(each_text(table.codes(column), rule, context), dtype="boolean")
        retired = retired.fillna(said)
    return retired


def states_status(table: Table, context: Context) -> bool:
    """Whether it has a column that says if wells are in use. "Estado" may also be a province."""
    return any(
        means(text[:100], "idle") or _is_retired(text, table.headers[column].text) is not None
        for column in table.columns(*STATUS_FIELDS)
        for text in context.contents.texts[np.unique(table.codes(column))]
    )
