"""Which wells to sample next with so many analyses, and what that would have found before."""

from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from hydro_tasks.models.screening.outlook import Outlook, Replay
from hydro_tasks.records.arrays import Booleans, Floats, Integers, among
from hydro_tasks.records.distances import points_km
from hydro_tasks.records.plan import FOLLOW_UPS, Trial
from hydro_tasks.settings.screening import ScreeningSettings

# What these add to a well's worth, which is otherwise its chance of a new exceedance.
_TREND, _NEVER_SAMPLED, _NOT_SHOWN, _CAMPAIGN_MISSED = 0.3, 0.3, 0.05, 0.02
# Two wells are twins within this distance, if their results are this close, in limits.
_TWIN_KM, _TWIN_NEARNESS = 0.5, 0.1
_ADDING_LEAST = 0.1
_FEWEST_EXCEEDANCES = 3


def auc(scores: Floats, happened: Booleans) -> float:
    """The chance that a well where it happened had a higher score than one where it did not."""
    ranks, count = pd.Series(scores).rank().to_numpy(), int(happened.sum())
    pairs = count * (len(happened) - count)
    return float((ranks[happened].sum() - count * (count + 1) / 2) / pairs) if pairs else np.nan


def contest(replays: list[Replay]) -> tuple[float, float]:
    """The AUC of the model and of nearness for new exceedances; NaN if too few were replayed."""
    rows = [np.empty((0, 3))]
    for replay in replays:
        wells = replay.wells[replay.was_within]
        scores = replay.outlook.chances(wells)["p_new"], replay.outlook.nearest[wells]
        rows.append(np.nan_to_num(np.column_stack([*scores, replay.exceeded[replay.was_within]])))
    model, nearness, exceeded = np.concatenate(rows).T
    if exceeded.sum() < _FEWEST_EXCEEDANCES:
        return np.nan, np.nan
    return auc(model, exceeded > 0), auc(nearness, exceeded > 0)


@dataclass(frozen=True)
class Planner:
    """`pending` has what is open and `trends` what worsens, as `store.plans` gives them."""

    outlook: Outlook
    pending: pd.DataFrame
    trends: pd.DataFrame
    settings: ScreeningSettings

    def _twins(self, wells: Integers, worth: Floats) -> Integers:
        """For each well, the place of a worthier one beside it with the same water; or else -1."""
        points, nearness = points_km(self.outlook.history.wells)[wells], self.outlook.nearest[wells]
        placed, twins = np.flatnonzero(np.isfinite(points).all(axis=1)), np.full(len(wells), -1)
        if len(placed) > 1:
            km, nearest = KDTree(points[placed]).query(points[placed], 2)
            other = placed[nearest[:, 1]]
            other = np.where(other == placed, placed[nearest[:, 0]], other)
            is_alike = np.abs(nearness[placed] - nearness[other]) < _TWIN_NEARNESS
            rank = np.argsort(np.argsort(-worth, kind="stable"))
            is_twin = (km[:, 1] <= _TWIN_KM) & is_alike & (rank[other] < rank[placed])
            twins[placed[is_twin]] = other[is_twin]
        return twins

    def _named(
        self, sites: "pd.Series[str]", listed: pd.DataFrame, cells: Booleans
    ) -> "pd.Series[str]":
        """Each site's parameters that are `listed`, or marked among its `cells`; NaN for none."""
        rows, columns = np.nonzero(cells)
        codes = self.outlook.subjects["parameter"].to_numpy(object)
        marked = pd.DataFrame({"site": sites.to_numpy()[rows], "parameter": codes[columns]})
        both = pd.concat([listed[["site", "parameter"]], marked]).astype("str")
        return sites.map(both.groupby("site")["parameter"].agg(" ".join)).astype("str")

    def _weighed(self, wells: Integers, by_model: bool) -> pd.DataFrame:
        """Each well with its worth, and the reason that counts for most."""
        outlook, history = self.outlook, self.outlook.history
        table = history.wells.iloc[wells].reset_index(drop=True).join(outlook.chances(wells))
        nearness = outlook.nearest[wells]
        # On the scale of a chance, a well at its limit is at a half, and at 70 % of it a tenth.
        odds = nearness.clip(0, 100) ** 6
        by_nearness = ~(by_model & table["p_new"].notna()) & np.isfinite(nearness)
        chance = np.where(by_nearness, odds / (1 + odds), table["p_new"].fillna(0))
        codes = np.r_[[""], outlook.subjects["parameter"].to_numpy(object)]
        nearest = np.nan_to_num(np.c_[np.zeros(len(wells)), outlook.nearness[wells]]).argmax(axis=1)
        germs = outlook.is_germ & outlook.concerns[wells]
        last = outlook.last_analysed[wells]
        missed = np.nan_to_num(outlook.order - 1 - last)
        is_due = missed >= max(self.settings.most_campaigns_spared, 1)
        not_shown = self.pending[self.pending["reason"] == "not_shown"]
        trends = self._named(table["site"], self.trends, outlook.rising[wells])
        lacking = self._named(table["site"], not_shown, outlook.never_tested[wells])
        worths = {
            "chance": chance,
            "germs": table["p_germ"].to_numpy(),
            "trend": _TREND * trends.notna().to_numpy(),
            "never_sampled": _NEVER_SAMPLED * np.isnan(last),
            "not_shown": _NOT_SHOWN * among(table["site"], not_shown["site"]),
            "due": _CAMPAIGN_MISSED * missed,
        }
        worth = np.sum(list(worths.values()), axis=0)
        reason = np.array(list(worths), dtype=object)[np.argmax(list(worths.values()), axis=0)]
        risk = self.settings.accepted_risk_pct / 100
        is_likely = np.fmax(chance, table["p_new"].to_numpy()) >= risk
        has_germs = np.asarray(germs.any(axis=1))
        is_needed = is_likely | is_due | trends.notna() | np.isnan(last) | has_germs
        source = np.where(by_nearness & (nearest > 0), "near_limit", table["source"])
        source = np.select(
            [is_likely, has_germs, is_due, lacking.notna()],
            [source, "germs", "due", "not_shown"],
            "low_chance",
        )
        reason = np.where(reason == "chance", source, reason)
        twins = self._twins(wells, worth)
        is_twin = (twins >= 0) & trends.isna().to_numpy() & ~is_due & ~has_germs
        parameter = np.where(by_nearness & (nearest > 0), codes[nearest], table["parameter"])
        named = (
            pd.DataFrame(germs).dot(pd.Series(codes[1:] + " ", dtype=object)) if germs.any() else ""
        )
        return table.assign(
            worth=np.where(is_twin, worth / 2, worth),
            reason=reason,
            is_needed=is_needed,
            is_unforetold=has_germs | lacking.notna() | trends.notna(),
            parameter=parameter,
            parameters=pd.Series(np.where(is_likely, parameter, ""), dtype="str")
            + " "
            + trends.fillna("")
            + " "
            + lacking.fillna("")
            + " "
            + named,
            nearness=nearness,
            campaigns_missed=np.where(np.isnan(last), np.nan, missed),
            like=np.where(is_twin, table["site"].to_numpy()[twins], ""),
        )

    def _with_follow_ups(self, table: pd.DataFrame) -> pd.DataFrame:
        """`urgency` is a place in `FOLLOW_UPS`, or past their end."""
        pending = self.pending[self.pending["reason"].isin(FOLLOW_UPS)]
        pending = pending.assign(urgency=pending["reason"].map(FOLLOW_UPS.index).astype(np.int64))
        found = pending.groupby("site").agg(
            urgency=("urgency", "min"),
            is_health=("is_health", "any"),
            is_acknowledged=("is_acknowledged", "all"),
        )
        is_alert = pending["reason"].str.endswith("_alert")
        codes = (pending["parameter"].fillna("") + " ").groupby(pending["site"]).sum()
        found, codes = found.reindex(table["site"]), codes.reindex(table["site"]).fillna("")
        urgency = found["urgency"].fillna(len(FOLLOW_UPS)).to_numpy(np.int64)
        reasons = np.array([*FOLLOW_UPS, ""])[urgency]
        listed = codes.to_numpy(object) + table["parameters"].to_numpy(object)
        return table.assign(
            urgency=urgency,
            reason=np.where(reasons == "", table["reason"], reasons),
            can_wait=2 * found["is_acknowledged"].eq(True).to_numpy()
            + ~found["is_health"].eq(True).to_numpy(),
            open_alert=pd.Index(pending["site"][is_alert].unique()).get_indexer(
                pd.Index(table["site"])
            )
            >= 0,
            parameters=[" ".join(dict.fromkeys(own.split())) for own in listed],
        )

    def plan(self, wells: Integers, budget: int | None, by_model: bool) -> pd.DataFrame:
        """A row for each well, by `rank`. With no budget, all that need it are sampled."""
        table = self._with_follow_ups(self._weighed(wells, by_model))
        is_pending = table["urgency"] < len(FOLLOW_UPS)
        queue = table[is_pending].sort_values(
            ["urgency", "can_wait", "campaigns_missed", "p_turn"],
            ascending=[True, True, False, False],
            kind="stable",
        )
        others = table[~is_pending].sort_values(
            ["is_needed", "worth"], ascending=False, kind="stable"
        )
        share = self.settings.random_share_pct / 100
        if budget is None:
            needed = len(queue) + int(others["is_needed"].sum())
            budget, drawn = (whole := ceil(needed / (1 - share))), whole - needed
        else:
            drawn = int(share * budget + 0.5)

        # Each kind of follow-up is taken whole while it fits. Past that, only half the budget
        # goes to them first, or a network with many alerts would never look for new ones.
        whole_kinds = np.cumsum(np.bincount(queue["urgency"], minlength=1))
        first = min(max([*whole_kinds[whole_kinds <= budget], ceil(budget / 2)]), len(queue))
        wanted, spare = (others.index[others["is_needed"] == own] for own in (True, False))
        ranked = queue.index[:first].append([wanted, queue.index[first:], spare])
        drawn = min(drawn, budget - first)
        chosen, rest = ranked[: budget - drawn], ranked[budget - drawn :]
        # The draw depends on nothing but the wells' names, the campaign and the seed.
        salt = f" {self.outlook.order} {self.settings.random_seed}"
        lots = pd.util.hash_array((table["site"][rest] + salt).to_numpy(object))
        lots_order = np.lexsort(np.array([lots, is_pending[rest]], np.uint64))
        by_lot = rest[lots_order[:drawn]]
        rest = rest.difference(by_lot, sort=False)
        worth = table[["worth"]].join(table["p_turn"].where(is_pending & by_model)).max(axis=1)
        left = rest[np.argsort(-worth[rest].to_numpy(), kind="stable")]
        table = table.loc[chosen.append([by_lot, left])]

        rank = np.arange(1, len(table) + 1)
        is_free = (table["urgency"] == len(FOLLOW_UPS)) & (rank > budget) & ~table["is_unforetold"]
        is_twin = is_free & (table["like"] != "")
        is_last = is_free[::-1].cumsum()[::-1] <= ceil(_ADDING_LEAST * len(table))
        is_drawn = table.index.isin(by_lot) & (table["urgency"] == len(FOLLOW_UPS))
        return table.assign(
            rank=rank,
            sample=rank <= budget,
            reason=np.select([is_drawn, is_twin], ["random", "like_neighbour"], table["reason"]),
            adds_least=is_free & is_last,
            p_health=table["p_over"].where(table["for_health"]),
        )


def trial(planner: Planner, replay: Replay, budget: int) -> Trial:
    """What the budget would have found among the wells that a past campaign analysed."""
    is_new = pd.Series(replay.was_within & replay.exceeded)
    plans = [planner.plan(replay.wells, budget, by_model) for by_model in (True, False)]
    by_model, by_nearness = (int(is_new[plan.index[plan["sample"]]].sum()) for plan in plans)
    # A random choice gets the same follow-ups, and draws the rest from all other wells.
    is_fixed = (plans[0]["sample"] & (plans[0]["urgency"] < len(FOLLOW_UPS))).sort_index()
    spent, fixed = min(budget, len(is_new)), int(is_fixed.sum())
    drawn = is_new[~is_fixed].sum() * (spent - fixed) / max(len(is_new) - fixed, 1)
    by_chance = float(is_new[is_fixed].sum() + drawn)
    return Trial(len(is_new), spent, fixed, int(is_new.sum()), by_model, by_nearness, by_chance)
