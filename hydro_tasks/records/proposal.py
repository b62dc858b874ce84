"""How the reader proposes to read a file, and what it has to ask first. All of it is plain data."""

from dataclasses import dataclass, field
from typing import Any, Literal

from hydro_tasks.records.delivery import Note, Options
from hydro_tasks.records.phrases import phrase

# What gave a column its role.
FoundBy = Literal["header", "answer", "earlier answer", "content", "neighbours", "title"]


@dataclass(frozen=True)
class Place:
    file: str
    sheet: str = ""
    cell: str = ""

    @property
    def in_words(self) -> str:
        place = self.file
        if self.sheet:
            place = phrase("refusal.sheet", place=place, sheet=self.sheet)
        return phrase("refusal.cell", place=place, cell=self.cell) if self.cell else place

    def __str__(self) -> str:
        return str(self.in_words)


@dataclass(frozen=True)
class Question:
    """Something that only a person can settle. The catalog's questions word it.

    Each answer is the options to add with `Options.then`, the likeliest first. `free_answer` names
    an option that takes the person's own words. With neither, the file itself has to change.
    """

    code: str
    place: Place
    arguments: dict[str, Any] = field(default_factory=dict)
    answers: tuple[Options, ...] = ()
    free_answer: str | None = None


@dataclass(frozen=True)
class Column:
    """`role` is a parameter's code, a field, `unknown analyte`, `unknown` or `ignore`."""

    cell: str
    header: str
    role: str
    unit: str
    found_by: FoundBy
    of: str  # the header of the results that it gives the unit, flag or limit of
    examples: tuple[str, ...]


@dataclass(frozen=True)
class ProposedTable:
    place: Place
    layout: Literal["row per sample", "row per result", "column per sample", "list of sites"]
    rows: int
    columns: tuple[Column, ...]
    first_rows: tuple[
        tuple[str, ...], ...
    ] = ()  # the name of a first cell, then each column's text
    analytes: tuple[Column, ...] = ()  # where a row is a result, what the rows name


@dataclass(frozen=True)
class Books:
    """What became of a delivery's filled cells. The three parts add up to `filled`."""

    filled: int
    used: int
    left_out: dict[str, int]  # by reason
    unknown: int


@dataclass(frozen=True)
class Proposal:
    """It can be carried out once it has no questions."""

    file: str
    tables: tuple[ProposedTable, ...]
    questions: tuple[Question, ...]
    notes: tuple[Note, ...]
    books: Books
