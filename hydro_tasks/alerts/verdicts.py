"""Holds every result against every rule."""

from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from hydro_tasks.alerts.readings import Readings
from hydro_tasks.alerts.rules import Rule
from hydro_tasks.catalog.limits import QUANTITIES
from hydro_tasks.catalog.parameters import PARAMETERS
from hydro_tasks.chemistry.ccme import excursion
from hydro_tasks.chemistry.crops import infiltration_ec_us_cm
from hydro_tasks.records.arrays import Booleans
from hydro_tasks.records.delivery import ABOVE, BELOW, QUALIFIERS
from hydro_tasks.records.evidence import Evidence
from hydro_tasks.settings.index import IndexSettings

_OF_A_SAMPLE = ["sample_id", "site", "point", "sampled_on", "sampled_at", "earliest", "latest"]


class Verdict(IntEnum):
    """Of a sample's several results, the one with the highest of these speaks for it."""

    UNDETECTED = 1  # with no limit given
    CANNOT_TELL = 2  # its range spans the limit
    PART_MEETS = 3  # which proves nothing of the whole
    MEETS = 4
    EXCEEDS = 5


class Verdicts:
    """`table` has a row for each result and each rule that applies at its site."""

    def __init__(self, evidence: Evidence, rules: list[Rule], index: IndexSettings) -> None:
        self.evidence, self.samples, self.rules = evidence, evidence.samples, rules
        self.held: Booleans = self.samples["status"].eq("held").to_numpy()
        self.is_blank: Booleans = self.samples["kind"].eq("blank").to_numpy()
        self.readings = Readings(evidence, index)
        # The last entry is for what is computed, and has no series.
        self._parts = pd.Index([*evidence.series["part"], ""], dtype="str")
        self._is_whole = np.append(evidence.series["is_whole"].to_numpy(bool), True)
        self._is_part = (self._parts != "") & ~self._is_whole
        self._use_of_sample, self._uses = pd.factorize(self.samples["site_use"])
        judged = [self._judge(number, rule) for number, rule in enumerate(rules)]
        self.table = pd.DataFrame({c: np.concatenate([j[c] for j in judged]) for c in judged[0]})

    def applies(self, rule: Rule) -> Booleans:
        """The samples that a rule is for."""
        return np.array([rule.applies_to(use) for use in self._uses], bool)[self._use_of_sample]

    def _judge(self, number: int, rule: Rule) -> dict[str, Any]:
        reading = self.readings.of(rule.parameter)
        reading = reading[self.applies(rule)[reading.sample]]
        lenient = strict = np.array([[band.limit] for band in rule.bands]) + 0 * reading.sample
        if rule.parameter == "infiltration":
            sars = self.readings.bounds("sar")
            reading = reading[~np.isnan(sars[0][reading.sample])]
            lenient, strict = (infiltration_ec_us_cm(sar[reading.sample])[0][None] for sar in sars)
        # One row for each basis. Rounding keeps a unit conversion from tipping a value over.
        bases = np.stack([np.ones_like(reading.low), reading.other_basis])
        best, worst = (reading.low, reading.high)[:: rule.sign]
        least_excess, most_excess = (
            np.round(rule.sign * (end * bases - limits[:, None]), 9)
            for end, limits in ((best, lenient), (worst, strict))
        )
        # "Above 50" is over a limit of 50, though 50 itself is not.
        is_open = reading.qualifier == (ABOVE if rule.sign > 0 else BELOW)
        broken = (least_excess > 0) | ((least_excess == 0) & is_open)
        exceeds, meets = broken[0].any(axis=0), (most_excess[0] <= 0).all(axis=0)
        verdict = np.select(
            [exceeds, meets & self._is_part[reading.series], meets, np.isnan(reading.high)],
            [Verdict.EXCEEDS, Verdict.PART_MEETS, Verdict.MEETS, Verdict.UNDETECTED],
            Verdict.CANNOT_TELL,
        )
        band = np.maximum(broken.any(axis=1).sum(axis=0) - 1, 0)
        row = np.arange(len(band))
        in_doubt = broken[band, 0, row] != broken[band, 1, row]
        scale = QUANTITIES[rule.parameter].scale or np.where(lenient[0], np.abs(lenient[0]), 1)
        return {
            "sample": reading.sample,
            "series": reading.series,
            "rule": np.full(len(band), number),
            "verdict": verdict.astype(np.int8),
            "band": band,
            "limit": lenient[band, row],
            "value": reading.value,
            "qualifier": reading.qualifier,
            "other_basis_value": np.where(in_doubt, reading.value * bases[1], np.nan),
            "times": 1 + np.fmax(*least_excess[0]) / scale,
        }

    @property
    def is_duplicate(self) -> Booleans:
        """The samples that their file calls duplicates."""
        return (self.samples["kind"].eq("duplicate") & ~self.samples["is_repeat"]).to_numpy()

    def rows(self, chosen: "pd.Series[bool] | Booleans") -> pd.DataFrame:
        """Some rows of `table`, each with its sample's and its limit's particulars."""
        rows = self.table[chosen].reset_index(drop=True)
        sample, series, rule = (rows.pop(name).to_numpy() for name in ("sample", "series", "rule"))
        bands = pd.DataFrame(
            {"rule": r.key, "cause": QUANTITIES[r.parameter].cause, **vars(band)}
            for r in self.rules
            for band in r.bands
        ).drop(columns="limit")
        first_band = np.cumsum([0, *(len(r.bands) for r in self.rules)])
        doubts = [rows["other_basis_value"].notna(), self.held[sample], self.is_duplicate[sample]]
        doubt = np.select([np.asarray(d, dtype=bool) for d in doubts], [1, 2, 3])
        parts = [
            self.samples[_OF_A_SAMPLE].take(sample),
            bands.take(first_band[rule] + rows["band"].to_numpy()),
            rows.drop(columns="verdict"),
        ]
        return pd.concat([part.reset_index(drop=True) for part in parts], axis=1).assign(
            measured_in=self.samples["campaign"].array.take(sample),
            part=self._parts.take(series),
            is_whole=self._is_whole[series],
            qualifier=pd.array(QUALIFIERS, dtype="str").take(rows["qualifier"].to_numpy()),
            doubt=pd.array(["", "basis", "held", "duplicate"], dtype="str").take(doubt),
            confirmed=doubt == 0,
        )

    def of_samples(self, chosen: "pd.Series[bool] | Booleans") -> Booleans:
        """The rows of `table` that are of these samples."""
        return np.asarray(np.asarray(chosen)[self.table["sample"].to_numpy()])

    def _by_sample(self) -> pd.DataFrame:
        """The worst result of each sample against each rule."""
        table = self.table[self.of_samples(~self.is_blank)]
        several = table.duplicated(["sample", "rule"], keep=False)
        worst = table[several].sort_values(["verdict", "band", "times"])
        return pd.concat([table[~several], worst.drop_duplicates(["sample", "rule"], keep="last")])

    def tally(self) -> pd.DataFrame:
        """For each limit that anything was tested against, how many samples had each verdict."""
        rows = []
        for number, own in self._by_sample().groupby("rule"):
            verdict = own["verdict"].replace(Verdict.PART_MEETS, Verdict.CANNOT_TELL).to_numpy()
            for band, limit in enumerate(self.rules[int(str(number))].bands):
                within = (verdict == Verdict.EXCEEDS) & (own["band"] < band)
                counts = np.bincount(np.where(within, Verdict.MEETS, verdict), minlength=6)
                rows.append(vars(limit) | {v.name.lower(): counts[v] for v in Verdict})
        columns = [*vars(self.rules[0].bands[0]), *(verdict.name.lower() for verdict in Verdict)]
        return pd.DataFrame(rows, columns=columns)

    def excursions(self) -> pd.DataFrame:
        """Each measured parameter's excursion past its strictest limit; NaN where undecided."""
        found: dict[str, np.ndarray] = {}
        sound = self.of_samples(~self.held) & (self.table["verdict"] >= Verdict.PART_MEETS)
        for number, own in self.table[sound].groupby("rule"):
            rule = self.rules[int(str(number))]
            if rule.parameter in PARAMETERS:
                limit = np.full(len(own), rule.bands[0].limit)
                over = excursion(value=own["value"].to_numpy(), limit=limit, side=rule.side)
                worst = found.setdefault(rule.parameter, np.full(len(self.samples), np.nan))
                np.fmax.at(
                    worst, own["sample"], np.where(own["verdict"] == Verdict.EXCEEDS, over, 0)
                )
        return pd.DataFrame(found, index=self.samples.index)
