"""Keeps track of what could not be judged, so that no all-clear passes over it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hydro_tasks.alerts.verdicts import Verdict, Verdicts
from hydro_tasks.records import frames
from hydro_tasks.records.arrays import Booleans
from hydro_tasks.records.delivery import ABOVE, BELOW
from hydro_tasks.records.terms import Level

_SUBJECT = ["site", "point", "subject"]
_OF_A_SAMPLE = ["sample_id", "site", "point", "campaign", "earliest", "latest"]
_REASONS = {
    Verdict.CANNOT_TELL: "cannot tell",
    Verdict.UNDETECTED: "no limit",
    Verdict.PART_MEETS: "part only",
}


def _with_samples(rows: pd.DataFrame, verdicts: Verdicts) -> pd.DataFrame:
    samples = verdicts.samples[_OF_A_SAMPLE].take(rows["sample"].to_numpy()).set_axis(rows.index)
    return rows.drop(columns="sample").join(samples.rename(columns={"campaign": "measured_in"}))


def _against_limits(verdicts: Verdicts) -> Iterator[pd.DataFrame]:
    """The samples of which no result decides a rule, and the blanks that are over a limit."""
    table, rules = verdicts.table, verdicts.rules
    codes = pd.array([rule.parameter for rule in rules], dtype="str")
    is_for_action = np.array([rule.is_for_action for rule in rules])
    is_limit = np.array([not rule.is_unregulated for rule in rules])
    sample, rule, verdict = (table[name].to_numpy() for name in ("sample", "rule", "verdict"))
    best = np.zeros((len(verdicts.samples), len(rules)), dtype=np.int8)
    np.maximum.at(best, (sample, rule), verdict * is_limit[rule])
    of_wells = best * ~verdicts.is_blank[:, None]
    for_action = is_for_action & pd.Index(codes).isin(verdicts.catalog.parameters)
    found: dict[str, Booleans] = {
        reason: (of_wells == undecided) & (for_action | (undecided == Verdict.CANNOT_TELL))
        for undecided, reason in _REASONS.items()
    }
    found["held"] = (of_wells == Verdict.MEETS) & verdicts.held[:, None] & for_action
    is_maximum = np.array([rule.sign > 0 for rule in rules])
    found["blank"] = (
        (best == Verdict.EXCEEDS) & verdicts.is_blank[:, None] & for_action & is_maximum
    )
    for reason, cells in found.items():
        sample, rule = np.nonzero(cells)
        if len(sample):
            level = np.where(is_for_action[rule], Level.ACT, Level.NOTE)
            rows = {"sample": sample, "subject": codes.take(rule), "level": level}
            yield pd.DataFrame(rows).assign(parameter=codes.take(rule), reason=reason)


def _is_vouched_for(verdicts: Verdicts) -> Booleans:
    """The rows of `table` but those that are unregulated, found, and under no limit at all."""
    table = verdicts.table
    cited = [rule.cited.limit if rule.cited else -np.inf for rule in verdicts.rules]
    is_limit = np.array([not rule.is_unregulated for rule in verdicts.rules])[table["rule"]]
    highest = np.fmax(table["value"], table["other_basis_value"]).round(9)
    is_low = (highest <= np.array(cited)[table["rule"]]) & (table["qualifier"] != ABOVE)
    return np.asarray(is_limit | is_low | (table["verdict"] != Verdict.EXCEEDS))


def _without_standard(verdicts: Verdicts) -> pd.DataFrame:
    """Unregulated detections that are over another standard's limit, or have no limit at all."""
    found = verdicts.table[~_is_vouched_for(verdicts) & verdicts.of_samples(~verdicts.is_blank)]
    codes = pd.array([rule.parameter for rule in verdicts.rules], dtype="str").take(
        found["rule"].to_numpy()
    )
    return found[["sample"]].assign(
        subject=codes, parameter=codes, reason="no standard", level=Level.ACT
    )


def _without_verdict(verdicts: Verdicts) -> Iterator[pd.DataFrame]:
    """Detections of analytes that are not known, and results that cannot be read."""
    results, series = verdicts.evidence.results, verdicts.evidence.series
    sample, of_series = results["sample"].to_numpy(), results["series"].to_numpy()
    is_unknown = (series["parameter"].isna() & series["is_analyte"]).to_numpy()[of_series]
    detected = (results["qualifier"] != BELOW) & ~(results["value"] <= 0)
    unreadable = np.zeros(len(results), dtype=bool)
    lost = np.flatnonzero(~verdicts.quantities.is_readable)
    for rule in verdicts.rules if len(lost) else ():
        if rule.is_for_action or rule.is_unregulated:
            codes = [rule.parameter, *verdicts.catalog.sums.get(rule.parameter, ())]
            codes += ["nox"] if rule.parameter == "no3" else []
            is_of = series["parameter"].isin(codes).to_numpy()[of_series[lost]]
            unreadable[lost] |= is_of & verdicts.applies(rule, sample[lost])
    for reason, chosen in {"unknown": is_unknown & detected, "unreadable": unreadable}.items():
        if not len(rows := np.flatnonzero(chosen & ~verdicts.is_blank[sample])):
            continue
        names = series["parameter"].fillna(series["header"])
        yield pd.DataFrame(
            {
                "sample": sample[rows],
                "subject": series["subject"].array.take(of_series[rows]),
                "parameter": names.array.take(of_series[rows]),
            }
        ).assign(reason=reason, level=Level.ACT)


def _last_looks(verdicts: Verdicts, doubts: pd.DataFrame) -> pd.DataFrame:
    """When each subject in doubt was last decided, by a result that can be trusted."""
    results, series, table = verdicts.evidence.results, verdicts.evidence.series, verdicts.table
    wanted = (verdicts.samples["site"].isin(doubts["site"]) & ~verdicts.is_blank).to_numpy()
    codes = pd.Index([rule.parameter for rule in verdicts.rules], dtype="str")
    # A held result settles a doubt only by raising an alert.
    least = np.where(verdicts.of_samples(verdicts.held), Verdict.EXCEEDS, Verdict.MEETS)
    in_doubt = codes.isin(doubts["subject"].replace("nox", "no3").unique())[table["rule"]]
    decided = table[verdicts.of_samples(wanted) & in_doubt & (table["verdict"] >= least)]
    # What has no rule of its own is settled by any readable result or, if unknown, by its absence.
    has_no_rule = series["subject"].isin(doubts["subject"]) & ~series["subject"].isin(codes)
    is_known = series["parameter"].notna().to_numpy()[results["series"]]
    is_absent = (results["qualifier"] == BELOW) | (results["value"] <= 0)
    absent = results[
        wanted[results["sample"]]
        & has_no_rule.to_numpy()[results["series"]]
        & (is_absent | (is_known & verdicts.quantities.is_readable))
    ]
    # Nitrate by itself also settles a sum with nitrite that could not be read.
    nitrate = decided[(codes == "no3")[decided["rule"]]]
    parts = [
        decided[["sample"]].assign(subject=codes.take(decided["rule"].to_numpy())),
        absent[["sample"]].assign(
            subject=series["subject"].array.take(absent["series"].to_numpy())
        ),
        nitrate[["sample"]].assign(subject="nox"),
    ]
    looks = _with_samples(pd.concat(parts, ignore_index=True), verdicts)
    return looks.groupby(_SUBJECT, as_index=False).agg(decided_at=("earliest", "max"))


def still_unjudged(
    before: frames.Unjudged, verdicts: Verdicts, campaign: str, is_by_lab: bool
) -> frames.Unjudged:
    """A campaign's rows of `derived.unjudged`: its own, and those `before` that it leaves open."""
    parts = [*_against_limits(verdicts), _without_standard(verdicts), *_without_verdict(verdicts)]
    found = pd.concat(parts, ignore_index=True)
    if found.empty and before.empty:
        return before
    found = _with_samples(found, verdicts)
    # No result can settle a blank, so it counts until the lab's next campaign.
    parts = [
        before[~(before["reason"].eq("blank") & is_by_lab)],
        found[found["measured_in"] == campaign],
    ]
    doubts = pd.concat(parts, ignore_index=True)
    if doubts.empty:
        return before.iloc[:0]
    doubts = doubts.sort_values(["latest", "level", "sample_id"], ascending=[True, False, True])
    doubts = doubts.drop_duplicates([*_SUBJECT, "reason"], keep="last")
    doubts = doubts.merge(_last_looks(verdicts, doubts), how="left", on=_SUBJECT)
    left = doubts[~(doubts["decided_at"] > doubts["latest"])]
    return left.assign(campaign=campaign)[before.columns]
