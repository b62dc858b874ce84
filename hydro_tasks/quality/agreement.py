"""The one rule for whether two results of the same water differ by more than a method's scatter.

Far above the detection limit the test is relative. Near it, where a relative difference means
little, the gap must also be wider than the limit. A censored result is a range, and the gap is
measured from its nearer end. With 20 %, the two tests meet at five times the limit.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hydro_tasks.quality.findings import rounded
from hydro_tasks.quality.history import FLOORS
from hydro_tasks.records.arrays import Booleans, Floats, Integers
from hydro_tasks.records.delivery import BELOW, PLAIN, QUALIFIERS

# What stands for the detection limit, which labs state only with a non-detect. [stored units]
TRACE = FLOORS | {"tds": 10, "tss": 5, "th": 5, "alkalinity": 5, "co3": 5, "toc": 1, "doc": 1}
TRACE |= {"turbidity": 2, "sio2": 1, "nox": 3, "oxidisability": 1}
TRACE |= dict.fromkeys(("nh4", "no2", "po4", "br", "b", "fe", "al", "zn"), 0.05)
TRACE |= dict.fromkeys(("mn", "cu", "ba", "ni", "cr"), 0.01)
TRACE |= dict.fromkeys(("as", "cd", "hg", "pb", "sb", "se", "u"), 0.002)


@dataclass(frozen=True)
class Results:
    """Of one parameter. The value of a censored result is its limit, or NaN if that is unknown."""

    value: Floats
    qualifier: Integers  # its place in `QUALIFIERS`

    def __getitem__(self, rows: Integers | Booleans) -> "Results":
        return Results(self.value[rows], self.qualifier[rows])

    @property
    def least(self) -> Floats:
        return np.where(self.qualifier == BELOW, 0, self.value)

    @property
    def most(self) -> Floats:
        return np.where(np.isin(self.qualifier, (PLAIN, BELOW)), self.value, np.inf)

    def shown(self, prefix: str = "") -> dict[str, Any]:
        """As the arguments of a finding."""
        signs = np.array(QUALIFIERS)[self.qualifier]
        return {f"{prefix}sign": signs, f"{prefix}value": rounded(self.value, 5)}


def excess_pct(one: Results, other: Results, code: str) -> Floats:
    """How far `one` is surely above `other`, against their mean; 0 within the detection limit."""
    gap = np.round(one.least - other.most, 9)
    limit = np.fmax(TRACE[code], np.where(other.qualifier == BELOW, other.value, 0))
    mean = np.maximum((one.least + other.most) / 2, limit)
    return np.divide(100 * gap, mean, out=np.zeros(len(gap)), where=gap > limit).round(9)
