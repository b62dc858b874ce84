"""Decides which records are one sample: water from one point, at one time, in one bottle.

Records join where they complete each other, or where a later file gives the same sample again.
In any doubt they stay apart, since joining lets one value replace another.
"""

from itertools import combinations, groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from hydro_tasks.catalog.parameters import MAJOR_IONS
from hydro_tasks.records.arrays import Booleans

_DAY = ["order", "site_no", "visit_day", "kind"]
# Filling the bottles and taking the readings of one visit does not take longer than this.
_LONGEST_VISIT_S = 3 * 3600
# More samples than this in a day are a logger's, and none of them completes another.
_MOST_VISITS_A_DAY = 50


class _Record(NamedTuple):
    row: int
    sheet: int
    point: str
    time_s: float
    bottle: str
    lineage: str  # records of two lineages are one sample only if their ids or values say so
    values: dict[int, float]  # by what was measured, and how

    def shared(self, other: "_Record") -> set[int]:
        return self.values.keys() & other.values.keys()

    def agreement(self, other: "_Record") -> float:
        """The share of what both measured that has the same value in both."""
        same = [self.values[key] == other.values[key] for key in self.shared(other)]
        return sum(same) / len(same) if same else 0


_Sample = list[_Record]


def _same_bottle(record: _Record, sample: _Sample) -> bool:
    return any(record.bottle and record.bottle == other.bottle for other in sample)


def _may_replace(record: _Record, other: _Record) -> bool:
    if record.sheet == other.sheet:
        return False
    if record.bottle and other.bottle:
        return record.bottle == other.bottle
    return len({record.lineage, other.lineage} - {""}) < 2 or record.agreement(other) > 0.5


def _may_reissue(record: _Record, sample: _Sample) -> bool:
    rivals = [other for other in sample if record.shared(other)]
    return bool(rivals) and all(_may_replace(record, other) for other in rivals)


def _completes(record: _Record, sample: _Sample) -> bool:
    # Databases list the same few field readings under several activities. That is no new sample.
    return all(
        not record.shared(other)
        or (
            len(record.values) < len(MAJOR_IONS)
            and record.values.items() <= other.values.items()
            and record.sheet == other.sheet
        )
        for other in sample
    )


def _add_sheet(samples: list[_Sample], records: list[_Record]) -> None:
    """Give each record of one sheet and visit to the sample that it repeats or completes."""
    for repeats in (_same_bottle, lambda new, old: max(map(new.agreement, old)) > 0.5):
        for record in records.copy():
            for sample in samples:
                if _may_reissue(record, sample) and repeats(record, sample):
                    sample.append(record)
                    records.remove(record)
                    break
    # With no id or value to go by, only as many new records as old ones can be told apart.
    unmatched = [r for r in records if any(_may_reissue(r, sample) for sample in samples)]
    waiting = [sample for sample in samples if any(_may_reissue(r, sample) for r in unmatched)]
    in_order = len(unmatched) == len(waiting)
    for record in records:
        fitting = [s for s in waiting if in_order and _may_reissue(record, s)]
        fitting += [s for s in samples if _same_bottle(record, s) and _completes(record, s)]
        fitting += [s for s in samples if _completes(record, s)]
        if fitting:
            fitting[0].append(record)
        else:
            samples.append([record])


def _fit(one: _Sample, other: _Sample) -> bool:
    """Whether two samples, of which one lacks the hour or the point, can be the same."""
    first, second = one[0], other[0]
    if len({first.point, second.point} - {""}) > 1:
        return False
    if all(_may_reissue(r, other) and _same_bottle(r, other) for r in one):
        return True
    gap_s = abs(first.time_s - second.time_s)
    repeated = not gap_s > 0 and all(
        _may_reissue(r, other) and max(map(r.agreement, other)) == 1 for r in one
    )
    overlap = any(r.shared(o) for r in one for o in other)
    return repeated or not (overlap or gap_s > _LONGEST_VISIT_S)


def _samples_of_a_day(visits: list[list[_Record]]) -> list[tuple[_Sample, bool]]:
    """Each sample, and whether it is a second one of its point and time."""
    found: list[tuple[_Sample, bool]] = []
    for records in visits:
        samples: list[_Sample] = []
        for _, on_sheet in groupby(records, lambda record: record.sheet):
            _add_sheet(samples, list(on_sheet))
        if len({record.bottle for record in records} - {""}) > 1:
            samples.sort(key=lambda sample: -len({k for record in sample for k in record.values}))
        found += [(sample, number > 0) for number, sample in enumerate(samples)]
    if not 1 < len(visits) <= _MOST_VISITS_A_DAY:
        return found
    fits = [{number} for number in range(len(found))]
    for one, other in combinations(range(len(found)), 2):
        if _fit(found[one][0], found[other][0]) or _fit(found[other][0], found[one][0]):
            fits[one].add(other)
            fits[other].add(one)
    # Samples join only if they all fit each other, and nothing else.
    joined = {
        frozenset(own if all(fits[other] == own for other in own) else {number})
        for number, own in enumerate(fits)
    }
    return [
        ([r for n in sorted(group) for r in found[n][0]], all(found[n][1] for n in group))
        for group in sorted(joined, key=min)
    ]


def _with_days(records: pd.DataFrame) -> "pd.Series[pd.Timestamp]":
    """A record with no day joins its site's visit in the campaign, if there was just one."""
    days = records["sampled_on"]
    if days.isna().any() and days.notna().any():
        by_site = days.groupby([records["order"], records["site_no"]])
        days = days.fillna(by_site.transform("min").where(by_site.transform("nunique") == 1))
    return days.mask(records["in_future"], records["written_on"])


def _classify(records: pd.DataFrame, measured: pd.DataFrame) -> tuple[Booleans, Booleans]:
    """The records whose day is plainly one sample, and those whose day needs a closer look."""
    day = records["day"]

    def on_days_with(rows: "pd.Series[int]") -> Booleans:
        return day.isin(day[rows]).to_numpy()

    own = measured.join(records[["day", "visit", "sheet", "bottle", "lineage"]], on="record")
    again = own[own.duplicated(["day", "key"], keep=False)]
    at_visit = again[again.duplicated(["visit", "key"], keep=False)]
    bottles = (
        at_visit.groupby(["visit", "key"])[["bottle", "lineage"]].transform("nunique").max(axis=1)
    )
    clashes = at_visit["record"][at_visit.duplicated(["visit", "sheet", "key"]) | (bottles > 1)]
    by_day = records.assign(named=records["point"].replace("", None)).groupby("day")
    spread_s = by_day["time_of_day_s"].transform("max") - by_day["time_of_day_s"].transform("min")
    is_one = ~on_days_with(again["record"]) & ~(spread_s > _LONGEST_VISIT_S).to_numpy()
    is_one &= by_day["named"].transform("nunique").to_numpy() < 2
    forms = pd.DataFrame(
        {
            "day": day,
            "keys": pd.util.hash_pandas_object(own["key"], index=False)
            .groupby(own["record"])
            .sum(),
            "is_timed": records["time_of_day_s"].notna(),
            "has_point": records["point"] != "",
        }
    ).drop_duplicates()
    unlike = day.isin(forms["day"][forms["day"].duplicated()]) | (
        by_day["bottle"].transform("count") > by_day["bottle"].transform("nunique")
    )
    several = by_day["visit"].transform("nunique") > 1
    return is_one, ~is_one & (on_days_with(clashes) | (unlike & several).to_numpy())


def number_samples(records: pd.DataFrame, measured: pd.DataFrame) -> pd.DataFrame:
    """Add each record's `visit_day`, its `sample`, and whether that `is_repeat` of another.

    `measured` has the `record`, `key` and `value` of each result.
    """
    records = records.assign(visit_day=_with_days(records), is_repeat=False)
    day = records.groupby(_DAY, dropna=False, sort=False).ngroup().to_numpy()
    shares_day = (np.bincount(day) > 1)[day]
    if not shares_day.any():
        return records.assign(sample=day)
    some = records.loc[shares_day, ["point", "time_of_day_s", "bottle", "lineage"]]
    some = some.assign(day=day[shares_day])
    some["visit"] = some.groupby(["day", "point", "time_of_day_s"], dropna=False).ngroup()
    some["sheet"] = records[shares_day].groupby(["file_id", "sheet_no"]).ngroup()
    measured = measured[shares_day[measured["record"]]]
    is_one, in_doubt = _classify(some, measured)
    within_day = np.zeros(len(records), dtype=np.int64)
    within_day[some.index] = np.where(is_one, 0, some["visit"])

    doubtful = some[in_doubt].fillna({"bottle": "", "lineage": ""})
    doubtful = doubtful.sort_values(["visit", "sheet"], kind="stable")
    values: dict[int, dict[int, float]] = {row: {} for row in doubtful.index}
    listed = measured[measured["record"].isin(doubtful.index)].fillna({"value": -np.inf})
    for row, key, value in zip(*(listed[name].tolist() for name in listed), strict=True):
        values[row][key] = value
    columns = ["sheet", "point", "time_of_day_s", "bottle", "lineage", "day", "visit"]
    is_repeat = np.zeros(len(records), dtype=bool)
    for _, rows in groupby(doubtful[columns].itertuples(), attrgetter("day")):
        visits = [
            [_Record._make((*row[:6], values[row[0]])) for row in at_visit]
            for _, at_visit in groupby(rows, attrgetter("visit"))
        ]
        for number, (sample, repeats) in enumerate(_samples_of_a_day(visits)):
            members = [record.row for record in sample]
            within_day[members], is_repeat[members] = number, repeats
    numbers = pd.factorize(day * (within_day.max() + 1) + within_day)[0]
    return records.assign(sample=numbers, is_repeat=is_repeat)
