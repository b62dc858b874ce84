"""Closes the books: each filled cell is used, left out for a reason, or unknown."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hydro_tasks.intake.cells.grids import EMPTY, Grid
from hydro_tasks.records.arrays import Integers
from hydro_tasks.records.proposal import Books

USED, UNKNOWN, OUTSIDE = "used", "unknown", "outside the tables"


class _Entry(NamedTuple):
    grid: Grid
    rows: Integers
    column: int | None  # None for whole rows
    fate: str


@dataclass
class Ledger:
    """What each step says of cells. Of two entries for one cell, the later holds."""

    entries: dict[tuple[str, str], list[_Entry]] = field(default_factory=dict)

    def enter(self, grid: Grid, rows: Integers, column: int | None, fate: str) -> None:
        if len(rows):
            own = self.entries.setdefault((grid.file, grid.sheet), [])
            own.append(_Entry(grid, rows, column, fate))

    def _fates(self, grid: Grid, numbers: dict[str, int]) -> NDArray[np.uint8]:
        fates = np.zeros(grid.codes.shape, np.uint8, order="F")
        for entry in self.entries.get((grid.file, grid.sheet), ()):
            own = fates.T if entry.grid.transposed else fates
            columns = slice(None) if entry.column is None else entry.column
            own[entry.rows, columns] = numbers.setdefault(entry.fate, len(numbers))
        return fates

    def close(self, grids: Sequence[Grid]) -> tuple[Books, list[NDArray[np.bool_]]]:
        """The books, and for each grid the filled cells that no table holds."""
        numbers, counts, outside = {OUTSIDE: 0}, Counter[str](), []
        for grid in grids:
            fates, filled = self._fates(grid, numbers), grid.codes != EMPTY
            for fate, number in numbers.items():
                counts[fate] += int(np.count_nonzero((fates == number) & filled))
            outside.append((fates == 0) & filled)
        total = sum(int(np.count_nonzero(grid.codes)) for grid in grids)
        used, unknown = counts.pop(USED, 0), counts.pop(UNKNOWN, 0)
        return Books(total, used, dict((+counts).most_common()), unknown), outside
