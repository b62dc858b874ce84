"""Checks a dissolved fraction or a species against the total of the same sample."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hydro_tasks.quality.agreement import TRACE, Results, excess_pct
from hydro_tasks.quality.findings import findings
from hydro_tasks.quality.samples import Batch
from hydro_tasks.records.evidence import is_readable


def _results(table: pd.DataFrame) -> Results:
    return Results(table["value"].to_numpy(), table["qualifier"].to_numpy())


def part_findings(batch: Batch, limit_pct: float) -> Iterator[pd.DataFrame]:
    """A part is at fault only if it is above every total that is in force."""
    series = batch.series
    # A test kit is too coarse to contradict a lab.
    is_part = ~series["fraction"].isin(["", "total"]) & ~series["part"].str.endswith("field")
    if not is_part.any():
        return
    # A part and its total are results of one parameter, and so always rivals.
    rivals = batch.rivals[~batch.rivals["superseded"] & batch.rivals["parameter"].isin(TRACE)]
    columns = ("value", "qualifier", "possible_min", "possible_max")
    rivals = rivals[is_readable(*(rivals[name].to_numpy() for name in columns))]
    totals = rivals[series["is_whole"].to_numpy()[rivals["series"]]]
    totals = totals.iloc[np.argsort(_results(totals).most, kind="stable")]
    totals = totals.drop_duplicates("subject", keep="last").set_index("subject")
    parts = rivals[is_part.to_numpy()[rivals["series"]] & rivals["subject"].isin(totals.index)]
    for code, own in parts.groupby("parameter"):
        part, total = _results(own), _results(totals.loc[own["subject"]])
        if (over := excess_pct(part, total, str(code)) > limit_pct).any():
            header = series["header"].to_numpy()[own["series"][over]]
            shown = {"header": header, **part[over].shown(), **total[over].shown("other_")}
            found = findings(own["sample"][over], "part_above_total", "flag", str(code), **shown)
            yield found.assign(result=own.index[over])
