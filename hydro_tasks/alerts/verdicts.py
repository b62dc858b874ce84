"""Holds every sample against every rule."""

from enum import IntEnum

import numpy as np
import pandas as pd

from hydro_tasks.alerts.readings import Readings
from hydro_tasks.alerts.rules import Rule
from hydro_tasks.catalog.limits import QUANTITIES
from hydro_tasks.catalog.parameters import PARAMETERS
from hydro_tasks.chemistry.ccme import excursion
from hydro_tasks.chemistry.crops import infiltration_ec_us_cm
from hydro_tasks.records.arrays import Integers


class Verdict(IntEnum):
    UNTESTED = 0  # not measured, or the rule is not for this site's use
    MEETS = 1
    EXCEEDS = 2
    CANNOT_TELL = 3  # a censored result's range spans the limit
    UNDETECTED = 4  # with no limit given


class Verdicts:
    """Tables with a row for each sample and a column for each rule. `samples` has `site_use`."""

    def __init__(self, samples: pd.DataFrame, qualified: pd.DataFrame, rules: list[Rule]) -> None:
        self.samples, self.rules = samples.reset_index(drop=True), rules
        self.held = samples["status"].eq("held").to_numpy()
        shape = (len(samples), len(rules))
        self.verdict, self.band = np.zeros(shape, np.int8, "F"), np.zeros(shape, np.int8, "F")
        self.value, self.limit, self.times, self.other_value = (
            np.full(shape, np.nan, order="F") for _ in range(4)
        )
        self.censored = np.zeros(shape, np.int8, "F")  # 1 for <, 2 for >
        self._readings = Readings(self.samples, qualified)
        uses = samples["site_use"]
        self._applies = {
            use: uses.isin([use, "mixed"]).to_numpy() for use in {r.use for r in rules}
        }
        self._applies["mixed"] = np.ones(len(samples), dtype=bool)
        for column, rule in enumerate(rules):
            self._judge(column, rule)

    def _judge(self, column: int, rule: Rule) -> None:
        reading = self._readings.of(rule.parameter)
        if np.isnan(reading.value).all() and not reading.undetected.any():
            return
        limits = np.array([[band.limit] for band in rule.bands]) * np.ones(len(self.samples))
        if rule.parameter == "infiltration":
            limits[0] = infiltration_ec_us_cm(self._readings.of("sar").value)[0]
        # One row for each basis. Rounding keeps a unit conversion from tipping a value over.
        bases = np.stack([np.ones_like(reading.value), reading.other_basis])
        best, worst = (reading.low, reading.high)[:: rule.sign]
        least_excess, most_excess = (
            np.round(rule.sign * (end * bases - limits[:, None]), 9) for end in (best, worst)
        )
        # "Above 50" is over a limit of 50, though 50 itself is not.
        broken = (least_excess > 0) | ((least_excess == 0) & np.isinf(worst))
        exceeds = broken[0].any(axis=0)
        meets = (most_excess[0] <= 0).all(axis=0) & ~self._readings.open_ended(rule.parameter)
        verdict = np.select(
            [exceeds, meets, reading.undetected, ~np.isnan(most_excess[0, 0])],
            [Verdict.EXCEEDS, Verdict.MEETS, Verdict.UNDETECTED, Verdict.CANNOT_TELL],
        )
        self.verdict[:, column] = verdict * self._applies[rule.use]
        band = np.maximum(broken.any(axis=1).sum(axis=0) - 1, 0)
        sample = np.arange(len(band))
        in_doubt = broken[band, 0, sample] != broken[band, 1, sample]
        scale = QUANTITIES[rule.parameter].scale or np.where(limits[0], np.abs(limits[0]), 1)
        self.band[:, column] = band
        self.limit[:, column] = limits[band, sample]
        self.value[:, column] = reading.value
        self.other_value[:, column] = np.where(in_doubt, reading.value * bases[1], np.nan)
        self.times[:, column] = 1 + np.fmax(*least_excess[0]) / scale
        self.censored[:, column] = np.isneginf(reading.low) + 2 * np.isposinf(reading.high)
        if rule.parameter == "buffering":
            self.censored[:, column] = 0

    def rows(self, sample: Integers, rule: Integers) -> pd.DataFrame:
        """The given cells of the tables, each with its sample's and its limit's particulars."""
        at = (sample, rule)
        bands = pd.DataFrame(
            {"rule": r.key, "cause": QUANTITIES[r.parameter].cause, **vars(band)}
            for r in self.rules
            for band in r.bands
        )
        first_band = np.cumsum([0, *(len(r.bands) for r in self.rules)])
        limits = bands.take(first_band[rule] + self.band[at]).reset_index(drop=True)
        samples = self.samples[["sample_id", "site", "sampled_on"]].take(sample)
        return pd.concat([samples.reset_index(drop=True), limits], axis=1).assign(
            band=self.band[at],
            limit=self.limit[at],
            value=self.value[at],
            qualifier=pd.array(["", "<", ">"], dtype="str").take(self.censored[at]),
            other_basis_value=self.other_value[at],
            times=self.times[at],
            confirmed=~self.held[sample] & np.isnan(self.other_value[at]),
        )

    def where(self, verdict: Verdict) -> pd.DataFrame:
        """`rows` of all the cells with one verdict."""
        return self.rows(*np.nonzero(self.verdict == verdict))

    def tally(self) -> pd.DataFrame:
        """For each limit that anything was tested against, how many samples had each verdict."""
        rows = []
        for column, rule in enumerate(self.rules):
            verdict = self.verdict[:, column]
            for number, limit in enumerate(rule.bands):
                within = (verdict == Verdict.EXCEEDS) & (self.band[:, column] < number)
                counts = np.bincount(np.where(within, Verdict.MEETS, verdict), minlength=5)
                rows.append(vars(limit) | {v.name.lower(): counts[v] for v in Verdict})
        tally = pd.DataFrame(rows)
        return tally[tally["untested"] < len(self.samples)]

    def excursions(self) -> pd.DataFrame:
        """Each measured parameter's excursion past its strictest limit; NaN where undecided."""
        found: dict[str, np.ndarray] = {}
        for column, rule in enumerate(self.rules):
            if rule.parameter in PARAMETERS:
                limit = np.full(len(self.samples), rule.bands[0].limit)
                over = excursion(value=self.value[:, column], limit=limit, side=rule.side)
                verdict = self.verdict[:, column]
                over = np.select(
                    [self.held, verdict == Verdict.EXCEEDS, verdict == Verdict.MEETS],
                    [np.nan, over, 0],
                    np.nan,
                )
                found[rule.parameter] = np.fmax(found.get(rule.parameter, over), over)
        return pd.DataFrame(found, index=self.samples.index)
