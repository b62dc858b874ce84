"""What is known of each quantity in each sample: a value, or only the range that it lies in."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from hydro_tasks.catalog.limits import QUANTITIES
from hydro_tasks.chemistry.stability import WEAK_ACID_MEQ_L, stability
from hydro_tasks.records.arrays import Booleans, Floats

# WHO and the EU ask that nitrate / 50 + nitrite / 3 be at most 1.
_NITROGEN_DIVISORS_MG_L = {"no3": 50, "no2": 3}


@dataclass(frozen=True)
class Reading:
    """One quantity in every sample. All but `undetected` are NaN where it has no value."""

    value: Floats  # a censored result's limit
    low: Floats  # the true value is between low and high
    high: Floats
    other_basis: Floats  # the factor that gives the other basis; 1 where the basis is sure
    undetected: Booleans  # with no limit given


class Readings:
    """Reads quantities from `samples`, allowing for the `qualified` ones among their values."""

    def __init__(self, samples: pd.DataFrame, qualified: pd.DataFrame) -> None:
        self._samples = samples
        row = pd.Index(samples["sample_id"]).get_indexer(pd.Index(qualified["sample_id"]))
        self._qualified = dict(list(qualified.assign(row=row)[row >= 0].groupby("parameter")))

    @cached_property
    def _stability(self) -> pd.DataFrame:
        return stability(self._samples)

    def _plain(self, column: str) -> Reading:
        value = np.full(len(self._samples), np.nan)
        if column in self._samples:
            value = self._samples[column].to_numpy(np.float64, na_value=np.nan, copy=True)
        return _exact(value)

    def _measured(self, parameter: str) -> Reading:
        reading = self._plain(QUANTITIES[parameter].column)
        if parameter not in self._qualified:
            return reading
        qualified = self._qualified[parameter]
        row, bound, other = (qualified[c].to_numpy() for c in ("row", "bound", "other_basis_value"))
        below, above = (qualified["qualifier"].eq(sign).to_numpy() for sign in "<>")
        stored = reading.value[row]
        reading.other_basis[row] = np.nan_to_num(other / np.where(stored, stored, np.nan), nan=1)
        value = np.where(below | above, bound, stored)
        known = ~np.isnan(value)
        reading.value[row] = value
        reading.low[row] = np.where(below & known, -np.inf, value)
        reading.high[row] = np.where(above & known, np.inf, value)
        reading.undetected[row] = below & ~known
        return reading

    def _nitrogen_sum(self) -> Reading:
        low = high = other = np.zeros(len(self._samples))
        for parameter, divisor in _NITROGEN_DIVISORS_MG_L.items():
            part = self._measured(parameter)
            least = np.where(part.undetected, 0, np.maximum(part.low, 0)) / divisor
            low, other = low + least, other + least * part.other_basis
            high = high + np.where(part.undetected, 0, part.high) / divisor
        factor = np.nan_to_num(other / np.where(low > 0, low, np.nan), nan=1)
        return replace(_exact(low), high=high, other_basis=factor)

    def of(self, parameter: str) -> Reading:
        """The reading of one of the catalog's quantities."""
        quantity = QUANTITIES[parameter]
        if parameter == "no3_no2":
            return self._nitrogen_sum()
        if quantity.cause == "stability":
            reading = _exact(self._stability[quantity.column].to_numpy(np.float64))
            if parameter == "buffering":
                # Water that takes much acid to reach pH 6.5 is safe, however flat its curve is now.
                safe = self._stability["acid_to_ph_6_5_meq_l"].to_numpy() >= WEAK_ACID_MEQ_L
                reading.low[safe] = reading.high[safe] = np.inf
            return reading
        if not quantity.inputs:
            return self._measured(parameter)
        return self._plain(quantity.column)

    def open_ended(self, parameter: str) -> Booleans:
        """Where a computed quantity rests on a result that is only known to be above its bound."""
        found = np.zeros(len(self._samples), dtype=bool)
        for code in self._qualified.keys() & set(QUANTITIES[parameter].inputs):
            qualified = self._qualified[code]
            found[qualified["row"][qualified["qualifier"] == ">"]] = True
        return found


def _exact(value: Floats) -> Reading:
    return Reading(
        value, value.copy(), value.copy(), np.ones_like(value), np.zeros(len(value), dtype=bool)
    )
