"""Joins records into samples, and picks the result that gives each sample each of its values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hydro_tasks.catalog.parameters import MAJOR_IONS, MINOR_IONS, PARAMETERS
from hydro_tasks.records.arrays import Booleans, Floats, Integers

_VISIT = ["order", "site_no", "sampled_on", "kind"]
# These change in the bottle, so the field's reading stands; otherwise the lab's does.
_BEST_IN_THE_FIELD = ("ph", "temperature", "do", "orp")
# Formulas take the dissolved ions, while limits on trace elements apply to the total.
_BEST_DISSOLVED = (*MAJOR_IONS, *MINOR_IONS, "no2", "nox", "po4", "sio2", "br")


@dataclass(frozen=True)
class Batch:
    """The samples of some campaigns, with the results that they are made of."""

    samples: pd.DataFrame  # identity and place in the file, in the order of campaigns
    records: pd.DataFrame  # with `sample`, a row number of `samples`
    series: pd.DataFrame
    results: pd.DataFrame  # with `record`, `series` and `sample` as row numbers, and `value`
    chosen: dict[str, Integers]  # for each parameter, each sample's row of `results`, or -1
    unused: pd.DataFrame

    def of_chosen(self, code: str, column: str) -> Floats:
        """A numeric column of each sample's result for a parameter; NaN where it has none."""
        rows = self.chosen[code]
        return np.where(rows >= 0, self.results[column].to_numpy()[rows], np.nan)


def _with_days(records: pd.DataFrame) -> pd.DataFrame:
    """A record with no day joins its site's visit in the campaign, if there was just one."""
    days = records["sampled_on"]
    if days.isna().all() or days.notna().all():
        return records
    by_site = days.groupby([records["order"], records["site_no"]])
    only_day = by_site.transform("min").where(by_site.transform("nunique") == 1)
    return records.assign(sampled_on=days.fillna(only_day))


def _repeat_numbers(records: pd.DataFrame, results: pd.DataFrame, known: Booleans) -> Integers:
    """0 for a record that starts or adds to its visit's sample; more if it measures it again."""
    visit = records.groupby([*_VISIT, "delivery_id", "sheet_no"], dropna=False).ngroup().to_numpy()
    shares_visit = (np.bincount(visit) > 1)[visit]
    if not shares_visit.any():
        return np.zeros(len(records), dtype=np.int64)
    some = results.loc[known & shares_visit[results["record"]], ["record", "series", "number"]]
    some = some.assign(visit=visit[some["record"]]).sort_values("record", kind="stable")
    # Databases list the same few field readings under several activities. That is no new sample.
    seen = some.duplicated(["visit", "series", "number"]).groupby(some["record"])
    some = some[~(seen.transform("all") & (seen.transform("size") < len(MAJOR_IONS)))]
    seen_before = some.groupby(["visit", "series"]).cumcount()
    typical = seen_before.groupby(some["record"]).quantile(0.5, interpolation="higher")
    return np.asarray(typical.reindex(range(len(records)), fill_value=0), dtype=np.int64)


def _sample_ids(samples: pd.DataFrame) -> "pd.Series[str]":
    """SITE@CAMPAIGN, then whichever it takes of /DAY, /KIND and a running number."""
    parts = ["order", "sampled_on", "kind"]
    tail_of = samples.groupby(parts, dropna=False, sort=False).ngroup()
    first = samples[~tail_of.duplicated()]
    day = ("/" + first["sampled_on"].astype("str")).fillna("")
    kind = ("/" + first["kind"]).where(first["kind"] != "routine", "")
    ids = samples["site"] + ("@" + first["campaign"] + day + kind).array.take(tail_of.to_numpy())
    again = ids[ids.duplicated()]
    numbered = again + "/" + (again.groupby(again).cumcount() + 2).astype("str")
    return ids.mask(ids.index.isin(again.index), numbered)


def _preference(series: pd.DataFrame) -> Integers:
    """Lower is better, among results of one sample and parameter."""
    origin, fraction = series["origin"], series["fraction"]
    from_field = origin.map({"field": 0, "": 1, "lab": 2})
    by_origin = np.where(
        series["parameter"].isin(_BEST_IN_THE_FIELD), from_field, origin == "field"
    )
    lesser = np.where(series["parameter"].isin(_BEST_DISSOLVED), "total", "dissolved")
    return np.asarray(2 * by_origin + (fraction == lesser), dtype=np.int64)


def _rivals(results: pd.DataFrame, series: pd.DataFrame) -> pd.DataFrame:
    """Among results that compete for a value, mark the `superseded` and the one that is `used`."""
    about = series.assign(preference=_preference(series))[
        ["file_id", "fraction", "origin", "preference"]
    ]
    rivals = results[["slot"]].join(about.iloc[results["series"]].set_axis(results.index))
    # A later file that does not name the fraction or origin replaces what it would tie with.
    newest = rivals.groupby(["slot", "preference"])["file_id"].transform("max")
    rivals["superseded"] = rivals["file_id"] < newest
    rivals["unreadable"] = results["value"].isna() & (results["qualifier"] == 0)
    ranked = rivals.sort_values(["superseded", "unreadable", "preference"], kind="stable")
    return rivals.assign(used=~ranked["slot"].duplicated())


def assemble(records: pd.DataFrame, series: pd.DataFrame, results: pd.DataFrame) -> Batch:
    """`records` come ordered by campaign and delivery. `results` cite rows of the other two."""
    records = _with_days(records.reset_index(drop=True))
    codes = list(PARAMETERS)
    parameter = pd.Index(codes).get_indexer(pd.Index(series["parameter"]))
    parameter[np.bincount(results["series"], minlength=len(series)) == 0] = -1
    known = (parameter >= 0)[results["series"]]
    # A record whose columns are all ignored makes no sample.
    has_known = np.bincount(results["record"][known], minlength=len(records)) > 0
    if not has_known.all():
        kept = results[has_known[results["record"]]].reset_index(drop=True)
        kept["record"] = (np.cumsum(has_known) - 1)[kept["record"]]
        return assemble(records[has_known], series, kept)

    records["repeat"] = _repeat_numbers(records, results, known)
    records["sample"] = records.groupby([*_VISIT, "repeat"], dropna=False, sort=False).ngroup()
    samples = (
        records.drop_duplicates("sample", keep="last").sort_values("sample").reset_index(drop=True)
    )
    samples["is_repeat"] = (samples["repeat"] > 0) & (samples["kind"] == "routine")
    samples["kind"] = samples["kind"].mask(samples["is_repeat"], "duplicate")
    samples["sample_id"] = _sample_ids(samples)

    sample = records["sample"].to_numpy()[results["record"]]
    factor, shift = (series[name].to_numpy()[results["series"]] for name in ("factor", "shift"))
    results = results.assign(sample=sample, value=results["number"].to_numpy() * factor + shift)
    present, column = np.unique(parameter, return_inverse=True)
    slot = column[results["series"]] * len(samples) + sample
    contested = known & (np.bincount(slot) > 1)[slot]
    in_file_order = (
        results[contested].assign(slot=slot[contested]).sort_values(["record", "series"])
    )
    rivals = _rivals(in_file_order, series)
    unused = rivals.loc[~rivals["used"], ["superseded"]].join(results.iloc[rivals.index])
    used = known.copy()
    used[unused.index] = False
    chosen = np.full(len(present) * len(samples), -1)
    chosen[slot[used]] = np.flatnonzero(used)
    by_code = zip(present, chosen.reshape(len(present), len(samples)), strict=True)
    return Batch(
        samples, records, series, results, {codes[p]: rows for p, rows in by_code if p >= 0}, unused
    )
