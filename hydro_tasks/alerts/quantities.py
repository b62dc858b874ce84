"""Reads each quantity, measured or computed, from all the results that bear on it."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, product

import numpy as np
import pandas as pd

from hydro_tasks.alerts.ranges import COMPUTED, INCOMPLETE, Ranges
from hydro_tasks.alerts.sums import sum_of
from hydro_tasks.catalog.catalog import Catalog
from hydro_tasks.catalog.parameters import CORE_PARAMETERS
from hydro_tasks.chemistry.ions import titration_gap_pct
from hydro_tasks.chemistry.scoring import complete, score
from hydro_tasks.chemistry.stability import WEAK_ACID_MEQ_L, stability
from hydro_tasks.records.arrays import Booleans, Floats, Integers
from hydro_tasks.records.delivery import ABOVE, BELOW, PLAIN
from hydro_tasks.records.evidence import MOST_COUNTED, Evidence, is_readable
from hydro_tasks.settings.checks import CheckSettings
from hydro_tasks.settings.index import IndexSettings

# WHO and the EU ask that nitrate / 50 + nitrite / 3 be at most 1.
_NITROGEN_DIVISORS_MG_L = {"no3": 50, "no2": 3}
_NO3_PER_NO2 = CORE_PARAMETERS["no3"].mg_per_meq / CORE_PARAMETERS["no2"].mg_per_meq
_IN_NOX = {"no3": 1.0, "no2": _NO3_PER_NO2}
VALENCES = ("II", "III", "IV", "V", "VI")
# Formulas get these in place of zero and of infinity.
_NEXT_TO_NOTHING, _FAR_BEYOND = 1e-9, 1e6
# These raise some indices where all else lowers them, so their bounds are tried both ways.
_DIVALENT = ("ca", "mg", "th", "ca_hardness", "mg_hardness")
_FORMULA_INPUTS = (
    *_DIVALENT, "ph", "ec", "temperature", "na", "k", "hco3", "co3", "alkalinity", "p_alkalinity",
    "cl", "so4",
)  # fmt: skip
# A lab's total and the sum of its members differ by this share through rounding alone.
_ROUNDING_OF_A_SUM = 0.01
# With no positive tube, the tables of MPN for 100 mL give at most this as the limit.
_MPN_OF_NONE = 2.2


def _in_each_sample(value: Floats, low: Floats, high: Floats, other_basis: Floats) -> Ranges:
    """A computed quantity, in the samples that have it."""
    same = np.ones(len(low), dtype=np.int64)
    rows = np.arange(len(low))
    return Ranges(rows, COMPUTED * same, value, PLAIN * same, low, high, other_basis)[
        ~np.isnan(low)
    ]


def _counted(ranges: Ranges, is_mpn: Booleans, factor: Floats) -> Ranges:
    """Organisms come whole, so "under 1" is none at all. So is "absent", which has no figure."""
    # None in a millilitre is only under 100 in 100 mL.
    is_small_sample = (ranges.value == 0) & (ranges.qualifier == PLAIN) & (factor > 1)
    is_below = is_small_sample | (ranges.qualifier == BELOW)
    limit = np.where(is_small_sample, factor, ranges.value.round(9))
    is_none = ~(limit > np.where(is_mpn, _MPN_OF_NONE, 1))
    fewer = np.where(is_none, 0, np.ceil(limit) - 1)
    too_many = (ranges.qualifier == ABOVE) & np.isnan(limit)
    return replace(
        ranges,
        value=np.where(too_many, 0, ranges.value),
        low=np.where(too_many, MOST_COUNTED, ranges.low),
        high=np.where(is_below, fewer, ranges.high),
    )


class Quantities:
    """The `Ranges` of any quantity in some samples."""

    def __init__(
        self, evidence: Evidence, catalog: Catalog, index: IndexSettings, checks: CheckSettings
    ) -> None:
        self._catalog, self._index = catalog, index
        # These also follow from other results, as hardness does from Ca and Mg.
        self._tolerated_gap_pct = {
            **dict.fromkeys(("th", "ca", "mg"), checks.hardness_pct),
            **dict.fromkeys(("alkalinity", "hco3", "co3"), checks.alkalinity_pct),
        }
        self._samples, self._series, results = evidence.samples, evidence.series, evidence.results
        series, value, qualifier = (results[c].to_numpy() for c in ("series", "value", "qualifier"))
        least, most = (self._series[c].to_numpy()[series] for c in ("possible_min", "possible_max"))
        self.is_readable = is_readable(value, qualifier, least, most)
        self._all = Ranges(
            results["sample"].to_numpy(),
            series,
            value,
            qualifier,
            low=np.where(qualifier == BELOW, np.minimum(least, 0), value),
            high=np.where(qualifier == ABOVE, np.inf, value),
            other_basis=self._series["other_basis_factor"].fillna(1).to_numpy()[series],
        )
        self._used = results["used"].to_numpy()
        of_series, codes = pd.factorize(self._series["parameter"])
        code = np.where(self.is_readable, of_series[series], -1).astype(np.int16)
        in_order = np.argsort(code, kind="stable")
        starts = np.searchsorted(code[in_order], np.arange(len(codes) + 1))
        self._rows = {
            str(name): in_order[start:end]
            for name, (start, end) in zip(codes, pairwise(starts), strict=True)
            if end > start
        }
        self._is_mpn = self._series["unit"].str.contains("MPN").to_numpy(bool)
        # Two more entries stand for `INCOMPLETE` and `COMPUTED`.
        self.parts = pd.Index([*self._series["part"], "", ""], dtype="str")
        self.is_whole = np.append(self._series["is_whole"].to_numpy(bool), [False, True])
        self.is_part = (self.parts != "") & ~self.is_whole
        self.is_part[INCOMPLETE] = True

    def _results(self, parameter: str, only_used: bool = False) -> Ranges:
        rows = self._rows.get(parameter, np.empty(0, np.int64))
        return self._all[rows[self._used[rows]] if only_used else rows]

    def _by_sample(self, reading: Ranges, values: Floats) -> Floats:
        """The highest of each sample's values; NaN where it has none."""
        highest = np.full(len(self._samples), np.nan)
        np.fmax.at(highest, reading.sample, values)
        return highest

    @cached_property
    def _corners(self) -> list[pd.DataFrame]:
        """The samples that have a censored input, with those inputs at their bounds."""
        used = {code: self._results(code, only_used=True) for code in _FORMULA_INPUTS}
        bounded = [r.sample[(r.qualifier != PLAIN) & ~np.isnan(r.value)] for r in used.values()]
        rows = np.unique(np.concatenate(bounded))
        if not len(rows):
            return []
        ends = {}
        for code, reading in used.items():
            known = reading[~np.isnan(reading.value)]
            low = np.where(known.qualifier == BELOW, _NEXT_TO_NOTHING, known.low)
            high = np.minimum(known.high, CORE_PARAMETERS[code].possible_max or _FAR_BEYOND)
            ends[code] = [self._by_sample(known, end)[rows] for end in (low, high)]
        corners = []
        for divalent, others in product((0, 1), repeat=2):
            columns = {
                CORE_PARAMETERS[code].column: both[divalent if code in _DIVALENT else others]
                for code, both in ends.items()
            }
            completed = complete(pd.DataFrame(columns, rows))
            corners.append(completed.join(score(completed, self._index)))
        return corners

    def _computed(self, formula: Callable[[pd.DataFrame], "pd.Series[float]"]) -> Ranges:
        """A formula's value or, where it holds a censored result, its range."""
        value = np.asarray(formula(self._samples), dtype=np.float64)
        low, high = value.copy(), value.copy()
        if self._corners:
            tried = pd.concat([formula(corner) for corner in self._corners], axis=1).dropna(
                how="all"
            )
            low[tried.index], high[tried.index] = tried.min(axis=1), tried.max(axis=1)
        return _in_each_sample(np.fmin(np.fmax(value, low), high), low, high, np.ones_like(low))

    def _nitrate_in_nox(self, beside_least_nitrite: bool = False) -> Ranges:
        """Nitrate plus nitrite, less whatever the sample's nitrite can be."""
        nox, no2 = self._results("nox"), self._results("no2", only_used=True)
        least, most = (
            _NO3_PER_NO2 * np.nan_to_num(self._by_sample(no2, end), posinf=np.inf)[nox.sample]
            for end in (no2.low, no2.high)
        )
        low = np.maximum(nox.low - (least if beside_least_nitrite else most), 0)
        high = np.maximum(nox.high - least, 0)
        nitrite = np.where(np.isinf(most), least, (least + most) / 2)
        return replace(nox, value=np.maximum(nox.value - nitrite, 0), low=low, high=high)

    def _nitrogen_sum(self) -> Ranges:
        low = high = other = np.zeros(len(self._samples))
        # Nitrite weighs more, so the sum is least where nitrite is, with the rest as nitrate.
        nitrate = self._results("no3") + self._nitrate_in_nox(beside_least_nitrite=True)
        for parameter, part in (("no3", nitrate), ("no2", self.of("no2"))):
            divisor = _NITROGEN_DIVISORS_MG_L[parameter]
            least = np.nan_to_num(part.low) / divisor
            low = low + self._by_sample(part, least)
            other = other + self._by_sample(part, least * part.other_basis)
            high = high + self._by_sample(part, np.nan_to_num(part.high, posinf=np.inf) / divisor)
        return _in_each_sample(
            low, low, high, np.nan_to_num(other / np.where(low > 0, low, np.nan), nan=1)
        )

    def _sum_of_species(self, reading: Ranges) -> Ranges:
        """Two valences together can be over a limit on the whole, but prove nothing under it."""
        fractions = self._series["fraction"].to_numpy()[reading.series]
        species = {name: reading[fractions == name] for name in VALENCES if name in fractions}
        if len(species) < 2:
            return reading[np.zeros(len(fractions), bool)]
        total = sum_of(species, dict.fromkeys(species, 1.0), self.is_part, True, species)
        return replace(total, high=np.full(len(total.high), np.inf))

    def members(self, total: str) -> dict[str, Ranges]:
        """A sum's members that have any result here. A closed sum's member may be a sum."""
        is_closed = self._catalog.parameters[total].sum == "closed"
        found = {
            code: self._measured(code)
            if is_closed and code in self._catalog.sums
            else self.reported(code)
            for code in self._catalog.sums.get(total, {})
            if code in self._rows or code in self._catalog.sums
        }
        return {code: own for code, own in found.items() if len(own.sample)}

    def reported(self, parameter: str) -> Ranges:
        """A parameter's results as the lab gave them, without any that follow from others."""
        ranges = self._results(parameter)
        if self._catalog.parameters[parameter].is_count:
            return _counted(
                ranges,
                self._is_mpn[ranges.series],
                self._series["factor"].to_numpy()[ranges.series],
            )
        return ranges

    def _labs_own(self, reading: Ranges, samples: Integers) -> Floats:
        """For each of the samples, its highest plain result for the whole; NaN if it has none."""
        plain = reading[(reading.qualifier == PLAIN) & self.is_whole[reading.series]]
        return self._by_sample(plain, plain.value)[samples]

    def _with_sum(self, reading: Ranges, total: Ranges) -> Ranges:
        """The lab's total is judged, and the sum of the members too unless it is the same."""
        is_same = np.isclose(
            total.value, self._labs_own(reading, total.sample), _ROUNDING_OF_A_SUM, 0
        )
        return reading + total[~(is_same & (total.qualifier == PLAIN))]

    def _with_implied(self, reading: Ranges, parameter: str) -> Ranges:
        """The lab's own figure is judged, and the one from other results too where they differ."""
        column, hardness = (CORE_PARAMETERS[code].column for code in (parameter, "th"))
        stored = self._computed(lambda samples: samples[column])
        implied = self._computed(
            lambda samples: complete(samples.assign(**{column: np.nan, hardness: np.nan}))[column]
        )
        gap_pct = titration_gap_pct(self._labs_own(reading, implied.sample), implied.value)
        differs = ~(gap_pct <= self._tolerated_gap_pct[parameter])
        return (
            reading
            + stored[~np.isin(stored.sample, reading.sample)]
            + implied[differs & np.isin(implied.sample, reading.sample)]
        )

    def contradicted(self, parameter: str, samples: Integers) -> Booleans:
        """For computed readings in these samples, whether the lab gives a figure of its own."""
        is_reported = np.isin(samples, self._results(parameter).sample)
        return is_reported & (parameter in self._tolerated_gap_pct)

    def _measured(self, parameter: str, not_alone: Collection[str] = ()) -> Ranges:
        reading, about = self.reported(parameter), self._catalog.parameters[parameter]
        if parameter == "no3":
            return reading + self._nitrate_in_nox()
        if parameter == "nox" and "no3" in self._rows and ("no2" in self._rows or not not_alone):
            parts = {code: self._results(code) for code in _IN_NOX}
            total = sum_of(parts, _IN_NOX, self.is_part, False, {"no2", *not_alone})
            return self._with_sum(reading, total)
        if about.has_species:
            return self._with_sum(reading, self._sum_of_species(reading))
        if members := self.members(parameter):
            weights = self._catalog.sums[parameter]
            total = sum_of(members, weights, self.is_part, about.sum == "closed", not_alone)
            return self._with_sum(reading, total)
        if parameter in self._tolerated_gap_pct:
            return self._with_implied(reading, parameter)
        return reading

    @cached_property
    def _stability(self) -> dict[int, pd.DataFrame]:
        return {id(table): stability(table) for table in (self._samples, *self._corners)}

    def _buffering(self) -> Ranges:
        """Water that takes much acid to reach pH 6.5 is safe, however flat its curve is now."""

        def as_judged(samples: pd.DataFrame) -> "pd.Series[float]":
            system = self._stability[id(samples)]
            safe = system["acid_to_ph_6_5_meq_l"] >= WEAK_ACID_MEQ_L
            return system["buffer_intensity_meq_l_ph"].mask(safe, _FAR_BEYOND)

        judged = self._computed(as_judged)
        own = self._stability[id(self._samples)]["buffer_intensity_meq_l_ph"].to_numpy(float)
        return replace(
            judged, value=np.where(judged.value < _FAR_BEYOND, judged.value, own[judged.sample])
        )

    def of(self, parameter: str, not_alone: Collection[str] = ()) -> Ranges:
        """The readings of one of the catalog's quantities."""
        quantity = self._catalog.quantities[parameter]
        if parameter in self._catalog.parameters:
            return self._measured(parameter, not_alone)
        if parameter == "no3_no2":
            return self._nitrogen_sum()
        if parameter == "buffering":
            return self._buffering()
        if parameter == "langelier":
            return self._computed(lambda samples: self._stability[id(samples)][quantity.column])
        return self._computed(lambda samples: samples[quantity.column])

    def bounds(self, parameter: str) -> tuple[Floats, Floats]:
        """The lowest and highest that a computed quantity can be, in every sample."""
        reading = self.of(parameter)
        return self._by_sample(reading, reading.low), self._by_sample(reading, reading.high)
