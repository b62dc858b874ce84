"""Keeps track of what could not be judged, so that no all-clear passes over it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hydro_tasks.alerts.verdicts import Verdict, Verdicts
from hydro_tasks.catalog.parameters import PARAMETERS
from hydro_tasks.records.arrays import Booleans
from hydro_tasks.records.delivery import BELOW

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
    is_for_action = np.array([any(band.level == "act" for band in r.bands) for r in rules])
    is_measured = np.array([rule.parameter in PARAMETERS for rule in rules])
    sample, rule, verdict = (table[name].to_numpy() for name in ("sample", "rule", "verdict"))
    best = np.zeros((len(verdicts.samples), len(rules)), dtype=np.int8)
    np.maximum.at(best, (sample, rule), verdict)
    of_wells, for_action = best * ~verdicts.is_blank[:, None], is_for_action & is_measured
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
        codes = pd.array([r.parameter for r in rules], dtype="str").take(rule)
        level = np.where(is_for_action[rule], "act", "note")
        rows = {"sample": sample, "subject": codes, "parameter": codes, "level": level}
        yield pd.DataFrame(rows).assign(reason=reason)


def _without_verdict(verdicts: Verdicts) -> Iterator[pd.DataFrame]:
    """Detections of analytes that are not known, and results that cannot be read."""
    results, series = verdicts.evidence.results, verdicts.evidence.series
    sample, of_series = results["sample"].to_numpy(), results["series"].to_numpy()
    is_unknown = (series["parameter"].isna() & series["is_analyte"]).to_numpy()[of_series]
    detected = (results["qualifier"] != BELOW) & ~(results["value"] <= 0)
    unreadable = np.zeros(len(results), dtype=bool)
    for rule in verdicts.rules if not verdicts.readings.is_readable.all() else ():
        if any(band.level == "act" for band in rule.bands):
            codes = ("no3", "nox") if rule.parameter == "no3" else (rule.parameter,)
            is_of = series["parameter"].isin(codes).to_numpy()[of_series]
            unreadable |= is_of & verdicts.applies(rule)[sample]
    found = {
        "unknown": is_unknown & detected,
        "unreadable": unreadable & ~verdicts.readings.is_readable,
    }
    for reason, chosen in found.items():
        rows = np.flatnonzero(chosen & ~verdicts.is_blank[sample])
        names = series["parameter"].fillna(series["header"])
        yield pd.DataFrame(
            {
                "sample": sample[rows],
                "subject": series["subject"].array.take(of_series[rows]),
                "parameter": names.array.take(of_series[rows]),
            }
        ).assign(reason=reason, level="act")


def _last_looks(verdicts: Verdicts, doubts: pd.DataFrame) -> pd.DataFrame:
    """When each subject in doubt was last decided, by a result that can be trusted."""
    results, series, table = verdicts.evidence.results, verdicts.evidence.series, verdicts.table
    wanted = (verdicts.samples["site"].isin(doubts["site"]) & ~verdicts.is_blank).to_numpy()
    codes = pd.Index([rule.parameter for rule in verdicts.rules], dtype="str")
    # A held result settles a doubt only by raising an alert.
    least = np.where(verdicts.of_samples(verdicts.held), Verdict.EXCEEDS, Verdict.MEETS)
    in_doubt = codes.isin(doubts["subject"].replace("nox", "no3").unique())[table["rule"]]
    decided = table[verdicts.of_samples(wanted) & in_doubt & (table["verdict"] >= least)]
    absent = results[
        wanted[results["sample"]]
        & series["parameter"].isna().to_numpy()[results["series"]]
        & ((results["qualifier"] == BELOW) | (results["value"] <= 0))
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


def still_unjudged(before: pd.DataFrame, verdicts: Verdicts, campaign: str) -> pd.DataFrame:
    """A campaign's rows of `derived.unjudged`: its own, and those `before` that it leaves open."""
    found = pd.concat([*_against_limits(verdicts), *_without_verdict(verdicts)], ignore_index=True)
    found = _with_samples(found, verdicts).query("measured_in == @campaign")
    doubts = pd.concat([before[before["reason"] != "blank"], found], ignore_index=True)
    if doubts.empty:
        return before.iloc[:0]
    doubts = doubts.sort_values(["latest", "level", "sample_id"], ascending=[True, False, True])
    doubts = doubts.drop_duplicates([*_SUBJECT, "reason"], keep="last")
    doubts = doubts.merge(_last_looks(verdicts, doubts), how="left", on=_SUBJECT)
    left = doubts[~(doubts["decided_at"] > doubts["latest"])]
    return left.assign(campaign=campaign)[before.columns]
