"""Whether a site under health limits may go without its analysis, and if not, why."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from hydro_tasks.catalog.parameters import CORE_PARAMETERS
from hydro_tasks.models.screening.outlook import TRAITS, Outlook, Replay, replays, traits_of
from hydro_tasks.records.arrays import Booleans, Floats, Integers
from hydro_tasks.records.limit_history import STRIPS, LimitHistory
from hydro_tasks.records.screening import READINGS
from hydro_tasks.settings.screening import ScreeningSettings

_CONFIDENCE = 0.8
# How far past all earlier readings one may lie: a factor of 1.6, or 0.9 in pH.
_PAST_THE_RANGE = np.array([0.9 if code == "ph" else np.log(1.6) for code in READINGS])
_TAKEN = (*READINGS, *STRIPS)


def proven_chance(chances: Floats, exceeded: Booleans, risk: float) -> float:
    """The highest chance under which replayed wells kept within the risk; 0 if there is none."""
    order = np.argsort(chances, kind="stable")
    found, wells = np.cumsum(exceeded[order]), np.arange(1, len(order) + 1)
    # This is Clopper and Pearson's upper bound on the share that exceeds.
    most = np.where(found < wells, betaincinv(found + 1, wells - found, _CONFIDENCE), 1)
    holds = np.flatnonzero(most <= risk)
    if not len(holds):
        return 0.0
    return risk if holds[-1] == len(order) - 1 else min(risk, float(chances[order][holds[-1]]))


def _bars(outlook: Outlook) -> dict[str, Booleans]:
    """What in a well's past keeps it from being spared, whatever its chance."""
    concerns = outlook.concerns
    bars = {
        "open_alert": outlook.over.any(axis=1),
        "germs": (concerns & outlook.is_germ).any(axis=1),
        "no_history": np.isnan(outlook.last_analysed) | outlook.never_tested.any(axis=1),
        "cannot_estimate": outlook.undecided | (concerns & ~outlook.is_modelled).any(axis=1),
        "rising": outlook.rising.any(axis=1),
    }
    return {name: np.asarray(barred) for name, barred in bars.items()}


@dataclass(frozen=True)
class Sparing:
    """For campaign `order`. The arrays say what is open at each well."""

    history: LimitHistory
    order: int
    settings: ScreeningSettings
    alerted: Booleans
    doubted: Booleans
    warned: Booleans  # of a trend in something that has a health limit
    outdated: Booleans  # by a health alert that is newer than the history

    @cached_property
    def outlook(self) -> Outlook:
        return Outlook(self.history, self.order)

    @cached_property
    def replays(self) -> list[Replay]:
        return list(replays(self.history))

    def _proven(self, taken: tuple[str, ...]) -> float:
        chances, exceeded = [np.empty(0)], [np.empty(0, bool)]
        for replay in self.replays:
            past = replay.outlook
            free = ~np.any(list(_bars(past).values()), axis=0)[replay.wells]
            found = past.chances(replay.wells[free], replay.visits[free], taken, is_replay=True)
            chances.append(found["p_new"].to_numpy())
            exceeded.append(replay.exceeded[free])
        risk = self.settings.accepted_risk_pct / 100
        return proven_chance(np.concatenate(chances), np.concatenate(exceeded), risk)

    def _is_due(self) -> Booleans:
        """Whether a well has gone without the lab for as many campaigns as it may."""
        outlook = self.outlook
        lasts = np.c_[
            np.where(outlook.concerns, outlook.last_by_lab, np.nan), outlook.last_analysed
        ]
        return np.asarray((self.order - lasts > self.settings.most_campaigns_spared).any(axis=1))

    def _was_passed_over(self) -> Booleans:
        """Whether it was visited in that many campaigns running, and no bottle was analysed."""
        visits, last = self.history.visits, np.nan_to_num(self.outlook.last_analysed)
        since = visits["well"][visits["campaign_order"] > last[visits["well"]]]
        most = max(self.settings.most_campaigns_spared, 1)
        return np.asarray(np.bincount(since, minlength=len(last)) >= most)

    def _is_unusual(self, samples: pd.DataFrame) -> Booleans:
        analysed = self.history.visits.loc[self.history.results["visit"].unique()]
        seen, new = (traits_of(t)[:, : len(READINGS)] for t in (analysed, samples))
        lowest, highest = (f.reduce(seen, axis=0, initial=np.nan) for f in (np.fmin, np.fmax))
        return np.asarray((np.fmax(lowest - new, new - highest) > _PAST_THE_RANGE).any(axis=1))

    def _strip_is_over(self, samples: pd.DataFrame, wells: Integers) -> Booleans:
        """Any other field test of a watched parameter, as for arsenic, counts here too."""
        subjects = self.history.subjects
        limits = self.history.limits[self.history.wells["profile"].to_numpy()[wells]]
        columns = [
            one.column if (one := CORE_PARAMETERS.get(c)) else "" for c in subjects["parameter"]
        ]
        read = samples.reindex(columns=columns).to_numpy(np.float64)
        is_over = (subjects["sign"].to_numpy(np.float64) * (read - limits) >= 0).any(axis=1)
        return np.asarray(is_over | samples["strip_over_range"].to_numpy(bool))

    def judge(self, samples: pd.DataFrame) -> pd.DataFrame:
        """A row for each sample, on the same index. `health_reason` is empty if it may be spared.

        Samples have `site` and the core parameters' columns; `strip_over_range`, whether a strip is
        past its scale; `has_unjudged`, whether it has an unreadable strip, or a find of anything
        that has no column; and `no3_as_n_mg_l`, its nitrate if that may have been given as N.
        """
        wells = pd.Index(self.history.wells["site"]).get_indexer(pd.Index(samples["site"]))
        was_taken = np.isfinite(traits_of(samples)[:, [TRAITS.index(code) for code in _TAKEN]])
        bars = {name: barred[wells] for name, barred in _bars(self.outlook).items()}
        bars["open_alert"] |= self.alerted[wells]
        bars["cannot_estimate"] |= self.doubted[wells]
        bars["rising"] |= self.warned[wells]
        at_most = samples.assign(no3_mg_l=samples["no3_as_n_mg_l"])
        of_the_day = {
            "strip_over": self._strip_is_over(samples, wells),
            "field_find": samples["has_unjudged"].to_numpy(bool),
            "strip_unit": self._strip_is_over(at_most, wells),
        }
        bars = of_the_day | bars
        bars |= {"due": self._is_due()[wells], "unusual": self._is_unusual(samples)}
        is_free = ~np.any(list(bars.values()), axis=0)

        risk, parts = self.settings.accepted_risk_pct / 100, []
        for kind in np.unique(was_taken, axis=0):
            rows, taken = (
                np.flatnonzero((was_taken == kind).all(axis=1)),
                tuple(compress(_TAKEN, kind)),
            )
            found = self.outlook.chances(wells[rows], samples.iloc[rows], taken).set_axis(rows)
            needs_proof = (is_free[rows] & (found["p_new"] < risk)).any()
            parts.append(found.assign(proven=self._proven(taken) if needs_proof else 0.0))
        found = pd.concat(parts).sort_index()
        bars["likely"] = (found["p_new"] >= risk).to_numpy()
        bars["unproven"] = ~(found["p_new"] < found["proven"]).to_numpy()
        # A strip at its limit is as likely right as wrong, whatever the network's past.
        least = np.where(bars["strip_over"], 0.5, np.nan)
        # The model knows nothing of such a test, so a low chance would mislead.
        is_unknown = bars["field_find"] | bars["strip_unit"]
        p_over = found["p_over"].mask(is_unknown & ~bars["open_alert"] & ~bars["strip_over"])
        p_over = p_over.mask(self.outdated[wells])
        return pd.DataFrame(
            {
                "p_health": np.fmax(p_over, least),
                "p_health_turns": np.fmax(
                    found["p_turn"], np.where(bars["open_alert"], np.nan, least)
                ),
                "health_parameter": found["parameter"],
                "health_reason": np.select(list(bars.values()), list(bars), ""),
                "is_spared": ~np.any(list(bars.values()), axis=0),
                "has_readings": was_taken.any(axis=1) | bars["strip_over"] | bars["field_find"],
                # A well that has waited as long as it may must not lose out to the budget again.
                "goes_first": (self._was_passed_over()[wells] & bars["due"])
                | bars["strip_over"]
                | bars["field_find"],
                "is_indexed": self.history.wells["is_indexed"].to_numpy()[wells],
            }
        ).set_axis(samples.index)
