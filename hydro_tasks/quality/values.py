"""Turns each sample's chosen results into the numbers that calculations use."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hydro_tasks.catalog.parameters import PARAMETERS
from hydro_tasks.quality import suites
from hydro_tasks.quality.findings import findings, gathered, rounded
from hydro_tasks.quality.samples import Batch
from hydro_tasks.records.delivery import BELOW, QUALIFIERS


@dataclass(frozen=True)
class Values:
    """Tables with a row for each sample, and a column for each parameter that was measured."""

    reported: pd.DataFrame  # a non-detect at half its limit, or empty if that is unknown
    summands: pd.DataFrame  # the same, with zero for the latter
    plain: pd.DataFrame  # only what is not censored
    qualified: pd.DataFrame  # rows of derived.qualified_values, with `sample` for `sample_id`
    findings: pd.DataFrame


def _qualified(
    batch: Batch, code: str, value: "pd.Series[float]", qualifier: "pd.Series[float]"
) -> pd.DataFrame:
    series = batch.results["series"].to_numpy()[batch.chosen[code]]
    other = value.mul(batch.series["other_basis_factor"].iloc[series].set_axis(value.index))
    rows = np.flatnonzero((qualifier > 0) | other.notna())
    return pd.DataFrame(
        {
            "sample": rows,
            "parameter": code,
            "qualifier": np.array(QUALIFIERS)[qualifier.to_numpy()[rows].astype(int)],
            "bound": value.where(qualifier > 0).to_numpy()[rows],
            "other_basis_value": other.to_numpy()[rows],
        }
    )


def usable_values(batch: Batch, thresholds: Mapping[str, float]) -> Values:
    """Leave out what is unreadable or impossible, with a finding for each."""
    column = {code: PARAMETERS[code].column for code in batch.chosen}
    values, qualifiers = (
        pd.DataFrame(
            {column[c]: batch.of_chosen(c, name) for c in column}, index=batch.samples.index
        )
        for name in ("value", "qualifier")
    )
    results = batch.results
    known = batch.series["parameter"].notna().to_numpy()[results["series"]]
    unreadable = results[known & results["value"].isna() & (results["qualifier"] == 0)]
    unreadable = unreadable.drop(batch.unused.index[batch.unused["superseded"]], errors="ignore")
    unreadable = unreadable[unreadable["text"].notna()]
    found = [
        findings(
            own["sample"], "unreadable", "flag", str(code), text=own["text"].str[:80].to_numpy()
        ).assign(result=own.index)
        for code, own in unreadable.groupby(
            batch.series["parameter"].to_numpy()[unreadable["series"]]
        )
    ]
    is_blank = (batch.samples["kind"] == "blank").to_numpy()
    tested = values.mask((qualifiers == BELOW) | (values.eq(0) & is_blank[:, None])).round(9)
    for failure in suites.validate(tested, suites.built_in("ranges", tuple(column)), thresholds):
        code, check = failure.meta["parameter"], failure.meta["check"]
        rows = failure.rows[values[column[code]].notna().to_numpy()[failure.rows]]
        rows = rows if check == "impossible" else rows[~is_blank[rows]]
        if len(rows):
            shown = rounded(values[column[code]].to_numpy()[rows], 6)
            found.append(findings(rows, check, failure.meta["severity"], code, value=shown))
        if len(rows) and check == "impossible":
            for table in (values, qualifiers):
                table[column[code]] = table[column[code]].mask(table.index.isin(rows))
    below = qualifiers == BELOW
    reported = values.mask(below, values / 2)
    qualified = [_qualified(batch, c, values[column[c]], qualifiers[column[c]]) for c in column]
    return Values(
        reported,
        reported.mask(below & values.isna(), 0.0),
        values.where(qualifiers == 0),
        pd.concat(qualified, ignore_index=True),
        gathered(found),
    )
