"""Carries alerts from one campaign to the next: new, worsened, ongoing, cleared, not resampled."""

import numpy as np
import pandas as pd

from hydro_tasks.alerts.verdicts import Verdict, Verdicts

_ALERT = ["site", "rule"]

# An alert remembers how bad it was when it last was news, so that a slow creep adds up. It keeps
# a second mark that only confirmed results move, lest a lab's slip hide a true worsening.
_MEMORY = ["opened_in", "raised_in", "mark_times", "mark_band", "sound_times", "sound_band"]


def _compliant(verdicts: Verdicts, watched: pd.DataFrame) -> pd.DataFrame:
    """For each watched alert, the last sound result that meets its limit."""
    pairs = watched.merge(verdicts.samples[["site"]].reset_index(names="row"), on="site")
    row = pairs["row"].to_numpy()
    rule = pd.Index([rule.key for rule in verdicts.rules]).get_indexer(pd.Index(pairs["rule"]))
    meets = (verdicts.verdict[row, rule] == Verdict.MEETS) & ~verdicts.held[row]
    found = verdicts.rows(row[meets], rule[meets])
    in_order = found.sort_values(["sampled_on", "sample_id"], na_position="first")
    return in_order.drop_duplicates(_ALERT, keep="last")


def _worst(exceeding: pd.DataFrame, compliant: pd.DataFrame) -> pd.DataFrame:
    """The result that stands for each alert. A later sound resample overrules a doubtful one."""
    met_on = exceeding[_ALERT].merge(compliant, on=_ALERT, how="left")["sampled_on"]
    standing = exceeding[exceeding["confirmed"] | ~(met_on > exceeding["sampled_on"])]
    in_order = standing.sort_values(["band", "confirmed", "times", "sample_id"])
    return in_order.drop_duplicates(_ALERT, keep="last")


def _remembered(
    worst: pd.DataFrame, before: pd.DataFrame, campaign: str, worsened_by_pct: float
) -> pd.DataFrame:
    now = worst.merge(before[_ALERT + _MEMORY], on=_ALERT, how="left")
    new, sound, has_sound_mark = (
        now["opened_in"].isna(),
        now["confirmed"],
        now["sound_times"].notna(),
    )
    mark = {
        part: now[f"sound_{part}"].where(sound & has_sound_mark, now[f"mark_{part}"])
        for part in ("times", "band")
    }
    worse = (now["band"] > mark["band"]) | (
        (now["times"] / mark["times"]).round(9) >= 1 + worsened_by_pct / 100
    )
    news = new | worse
    for part in ("times", "band"):
        now[f"sound_{part}"] = now[f"sound_{part}"].mask(
            sound & (news | ~has_sound_mark), now[part]
        )
        now[f"mark_{part}"] = (
            now[f"mark_{part}"].mask(news, now[part]).mask(sound, now[f"sound_{part}"])
        )
    return now.assign(
        state=np.select([new, worse], ["new", "worsened"], "ongoing"),
        opened_in=now["opened_in"].mask(new, campaign),
        raised_in=now["raised_in"].mask(news, campaign),
        measured_in=campaign,
    )


def _without(alerts: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    matched = alerts[_ALERT].merge(others[_ALERT], how="left", indicator=True)["_merge"]
    return alerts[matched.eq("left_only").to_numpy()]


def advance(
    before: pd.DataFrame, verdicts: Verdicts, campaign: str, worsened_by_pct: float
) -> pd.DataFrame:
    """The alerts of a campaign, from its `verdicts` and the alerts of the campaign `before`.

    Only a sound result that meets the limit clears an alert. With none, it is not resampled.
    """
    before = before[before["state"] != "cleared"]
    exceeding = verdicts.where(Verdict.EXCEEDS)
    doubtful = exceeding.loc[~exceeding["confirmed"], _ALERT]
    compliant = _compliant(verdicts, pd.concat([before[_ALERT], doubtful]).drop_duplicates())
    standing = _remembered(_worst(exceeding, compliant), before, campaign, worsened_by_pct)
    quiet = _without(before, standing)
    result = [
        "sample_id",
        "sampled_on",
        "value",
        "qualifier",
        "other_basis_value",
        "times",
        "limit",
    ]
    cleared = quiet.drop(columns=result).merge(compliant[_ALERT + result], on=_ALERT)
    parts = [
        standing,
        cleared.assign(state="cleared", confirmed=True, measured_in=campaign),
        _without(quiet, cleared).assign(state="not resampled"),
    ]
    return pd.concat(parts, ignore_index=True).assign(campaign=campaign)
