"""What each result says of a quantity: a value, or only the range that it lies in."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from hydro_tasks.catalog.limits import QUANTITIES
from hydro_tasks.catalog.parameters import PARAMETERS
from hydro_tasks.chemistry.ions import measured
from hydro_tasks.chemistry.scoring import complete, score
from hydro_tasks.chemistry.stability import WEAK_ACID_MEQ_L, stability
from hydro_tasks.records.arrays import Booleans, Floats, Integers
from hydro_tasks.records.delivery import ABOVE, BELOW, PLAIN
from hydro_tasks.records.evidence import Evidence, is_readable
from hydro_tasks.settings.index import IndexSettings

# WHO and the EU ask that nitrate / 50 + nitrite / 3 be at most 1.
_NITROGEN_DIVISORS_MG_L = {"no3": 50, "no2": 3}
_NO3_PER_NO2 = PARAMETERS["no3"].mg_per_meq / PARAMETERS["no2"].mg_per_meq
# These stand for nothing and for no bound where a formula needs a number.
_NEXT_TO_NOTHING, _FAR_BEYOND = 1e-9, 1e6
# These raise some indices where all else lowers them, so their bounds are tried both ways.
_DIVALENT = ("ca", "mg", "th", "ca_hardness", "mg_hardness")
_FORMULA_INPUTS = (
    *_DIVALENT, "ph", "ec", "temperature", "na", "k", "hco3", "co3", "alkalinity", "p_alkalinity",
    "cl", "so4",
)  # fmt: skip
_COMPUTED = -1  # in the place of a series


@dataclass(frozen=True)
class Reading:
    """Arrays with an entry for each result of a quantity. A sample can have several."""

    sample: Integers
    series: Integers
    value: Floats  # a censored result's limit; NaN where that is not given
    qualifier: Integers
    low: Floats  # the true value is between low and high
    high: Floats
    other_basis: Floats  # the factor that gives the other basis; 1 where the basis is sure

    def __getitem__(self, rows: Booleans) -> "Reading":
        return Reading(*(column[rows] for column in vars(self).values()))

    def __add__(self, other: "Reading") -> "Reading":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Reading(*map(np.concatenate, pairs))


def _in_each_sample(value: Floats, low: Floats, high: Floats, other_basis: Floats) -> Reading:
    """A computed quantity, in the samples that have it."""
    same = np.ones(len(low), dtype=np.int64)
    rows = np.arange(len(low))
    return Reading(rows, _COMPUTED * same, value, PLAIN * same, low, high, other_basis)[
        ~np.isnan(low)
    ]


class Readings:
    """Reads each quantity from all the results that bear on it."""

    def __init__(self, evidence: Evidence, index: IndexSettings) -> None:
        self._index = index
        self._samples, self._series, results = evidence.samples, evidence.series, evidence.results
        series, value, qualifier = (results[c].to_numpy() for c in ("series", "value", "qualifier"))
        least, most = (self._series[c].to_numpy()[series] for c in ("possible_min", "possible_max"))
        self.is_readable = is_readable(value, qualifier, least, most)
        self._all = Reading(
            results["sample"].to_numpy(),
            series,
            value,
            qualifier,
            low=np.where(qualifier == BELOW, np.minimum(least, 0), value),
            high=np.where(qualifier == ABOVE, np.inf, value),
            other_basis=self._series["other_basis_factor"].fillna(1).to_numpy()[series],
        )
        self._used = results["used"].to_numpy()
        code = pd.Index(list(PARAMETERS)).get_indexer(pd.Index(self._series["parameter"]))
        self._codes = np.where(self.is_readable, code[series], -1)

    def _is_of(self, parameter: str) -> Booleans:
        return np.asarray(self._codes == list(PARAMETERS).index(parameter))

    def _by_sample(self, reading: Reading, values: Floats) -> Floats:
        """The highest of each sample's values; NaN where it has none."""
        highest = np.full(len(self._samples), np.nan)
        np.fmax.at(highest, reading.sample, values)
        return highest

    @cached_property
    def _corners(self) -> list[pd.DataFrame]:
        """The samples that have a censored input, with those inputs at their bounds."""
        used = {code: self._all[self._is_of(code) & self._used] for code in _FORMULA_INPUTS}
        bounded = [r.sample[(r.qualifier != PLAIN) & ~np.isnan(r.value)] for r in used.values()]
        rows = np.unique(np.concatenate(bounded))
        if not len(rows):
            return []
        ends = {}
        for code, reading in used.items():
            known = reading[~np.isnan(reading.value)]
            low = np.where(known.qualifier == BELOW, _NEXT_TO_NOTHING, known.low)
            high = np.minimum(known.high, PARAMETERS[code].possible_max or _FAR_BEYOND)
            ends[code] = [self._by_sample(known, end)[rows] for end in (low, high)]
        corners = []
        for divalent, others in product((0, 1), repeat=2):
            columns = {
                PARAMETERS[code].column: both[divalent if code in _DIVALENT else others]
                for code, both in ends.items()
            }
            completed = complete(pd.DataFrame(columns, rows))
            corners.append(completed.join(score(completed, self._index)))
        return corners

    def _computed(self, formula: Callable[[pd.DataFrame], "pd.Series[float]"]) -> Reading:
        """A formula's value or, where it holds a censored result, its range."""
        value = np.asarray(formula(self._samples), dtype=np.float64)
        low, high = value.copy(), value.copy()
        if self._corners:
            tried = pd.concat([formula(corner) for corner in self._corners], axis=1).dropna(
                how="all"
            )
            low[tried.index], high[tried.index] = tried.min(axis=1), tried.max(axis=1)
        return _in_each_sample(np.fmin(np.fmax(value, low), high), low, high, np.ones_like(low))

    def _nitrate_in_nox(self, beside_least_nitrite: bool = False) -> Reading:
        """Nitrate plus nitrite, less whatever the sample's nitrite can be."""
        nox, no2 = self._all[self._is_of("nox")], self._all[self._is_of("no2") & self._used]
        least, most = (
            _NO3_PER_NO2 * np.nan_to_num(self._by_sample(no2, end), posinf=np.inf)[nox.sample]
            for end in (no2.low, no2.high)
        )
        low = np.maximum(nox.low - (least if beside_least_nitrite else most), 0)
        high = np.maximum(nox.high - least, 0)
        nitrite = np.where(np.isinf(most), least, (least + most) / 2)
        return replace(nox, value=np.maximum(nox.value - nitrite, 0), low=low, high=high)

    def _nitrogen_sum(self) -> Reading:
        low = high = other = np.zeros(len(self._samples))
        # Nitrite weighs more, so the sum is least where nitrite is, with the rest as nitrate.
        nitrate = self._all[self._is_of("no3")] + self._nitrate_in_nox(beside_least_nitrite=True)
        for parameter, part in (("no3", nitrate), ("no2", self.of("no2"))):
            divisor = _NITROGEN_DIVISORS_MG_L[parameter]
            least = np.nan_to_num(part.low) / divisor
            low = low + self._by_sample(part, least)
            other = other + self._by_sample(part, least * part.other_basis)
            high = high + self._by_sample(part, np.nan_to_num(part.high, posinf=np.inf) / divisor)
        return _in_each_sample(
            low, low, high, np.nan_to_num(other / np.where(low > 0, low, np.nan), nan=1)
        )

    def _measured(self, parameter: str) -> Reading:
        reading, column = self._all[self._is_of(parameter)], PARAMETERS[parameter].column
        if parameter == "no3":
            return reading + self._nitrate_in_nox()
        if parameter not in _FORMULA_INPUTS:
            return reading
        # A sample can also have it from other results, as it has hardness from Ca and Mg.
        implied = self._computed(lambda samples: samples[column])
        is_new = ~np.isin(implied.sample, reading.sample)
        if parameter == "th":
            is_new |= ~np.isnan(measured(self._samples, "ca") + measured(self._samples, "mg"))[
                implied.sample
            ]
        return reading + implied[is_new]

    @cached_property
    def _stability(self) -> dict[int, pd.DataFrame]:
        return {id(table): stability(table) for table in (self._samples, *self._corners)}

    def _buffering(self, samples: pd.DataFrame) -> "pd.Series[float]":
        system = self._stability[id(samples)]
        # Water that takes much acid to reach pH 6.5 is safe, however flat its curve is now.
        safe = system["acid_to_ph_6_5_meq_l"] >= WEAK_ACID_MEQ_L
        return system["buffer_intensity_meq_l_ph"].mask(safe, _FAR_BEYOND)

    def of(self, parameter: str) -> Reading:
        """The readings of one of the catalog's quantities."""
        quantity = QUANTITIES[parameter]
        if parameter in PARAMETERS:
            return self._measured(parameter)
        if parameter == "no3_no2":
            return self._nitrogen_sum()
        if parameter == "buffering":
            return self._computed(self._buffering)
        if parameter == "langelier":
            return self._computed(lambda samples: self._stability[id(samples)][quantity.column])
        return self._computed(lambda samples: samples[quantity.column])

    def bounds(self, parameter: str) -> tuple[Floats, Floats]:
        """Those of a computed quantity, in every sample."""
        reading = self.of(parameter)
        return self._by_sample(reading, reading.low), self._by_sample(reading, reading.high)
