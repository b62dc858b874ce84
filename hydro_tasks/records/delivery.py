"""A delivery on its way from the reader to the store."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# In arrays, a result's qualifier is its place here.
QUALIFIERS = ("", "<", ">")
PLAIN, BELOW, ABOVE = range(3)

# For each layout of headers, the unit that the chemistry settled for a header.
Layouts = dict[str, dict[str, str]]


@dataclass(frozen=True)
class Options:
    """What a user says about how to read a file. Each overrides the project's settings."""

    campaign: str | None = None
    maps: tuple[str, ...] = ()
    date_order: str | None = None
    decimal_mark: str | None = None
    crs: str | None = None


@dataclass(frozen=True)
class Note:
    """Something that the reader chose or passed over. The catalog's messages word it."""

    code: str
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    """A file as read. The four tables have the columns of the store's `raw_` tables."""

    sheets: "pd.DataFrame"
    records: "pd.DataFrame"
    series: "pd.DataFrame"
    results: "pd.DataFrame"
    notes: list[Note]
    layouts: Layouts


@dataclass(frozen=True)
class Receipt:
    """What became of a file, in words. `details` are the reader's notes, or a refusal's faults."""

    file: str
    outcome: str
    details: list[str] = field(default_factory=list)
    refused: bool = False

    def __str__(self) -> str:
        return "\n  ".join([f"{self.file}: {self.outcome}", *self.details])


def cell_name(row_no: int, column_no: int) -> str:
    """A cell's address as a spreadsheet shows it, from numbers that start at 1."""
    letters = ""
    while column_no:
        column_no, letter = divmod(column_no - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row_no}"
