"""Evaluates field duplicates against their samples, and blanks against nothing."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hydro_tasks.chemistry.ions import measured
from hydro_tasks.quality.agreement import TRACE, Results, excess_pct
from hydro_tasks.quality.findings import findings
from hydro_tasks.quality.values import Values
from hydro_tasks.records.arrays import Integers
from hydro_tasks.records.delivery import BELOW, QUALIFIERS, cell_name


def _results(values: Values, samples: Integers) -> Iterator[tuple[str, Results]]:
    """Of each parameter that can be found in traces."""
    plain = values.plain.iloc[samples]
    qualified = values.qualified[values.qualified["sample"].isin(samples)].set_index("sample")
    for code in TRACE if len(samples) else ():
        own = qualified[qualified["parameter"] == code].reindex(samples)
        value = np.fmax(measured(plain, code), own["bound"].to_numpy())
        qualifier = pd.Index(QUALIFIERS).get_indexer(pd.Index(own["qualifier"].fillna("")))
        yield code, Results(value, qualifier)


def duplicate_findings(
    samples: pd.DataFrame, values: Values, limit_pct: float
) -> Iterator[pd.DataFrame]:
    """Both bottles are flagged, since nothing tells which of them is wrong."""
    visits = samples[["campaign", "site", "point", "earliest", "kind", "sample"]]
    duplicates = visits[visits["kind"] == "duplicate"]
    pairs = duplicates.merge(visits[visits["kind"] == "routine"], on=["campaign", "site"])
    pairs = pairs.assign(
        elsewhere=pairs["point_x"] != pairs["point_y"],
        gap=(pairs["earliest_x"] - pairs["earliest_y"]).abs(),
    )
    pairs = pairs.sort_values(["elsewhere", "gap"], kind="stable").drop_duplicates("sample_x")
    bottles = pairs[["sample_x", "sample_y"]].to_numpy().ravel()
    partners = np.arange(len(bottles)) ^ 1
    for code, own in _results(values, bottles):
        above_pct = excess_pct(own, own[partners], code)
        gap_pct = np.maximum(above_pct, above_pct[partners])
        if (far := gap_pct > limit_pct).any():
            shown = own[far].shown() | own[partners[far]].shown("other_")
            shown["difference_pct"] = gap_pct[far].round()
            yield findings(bottles[far], "duplicate_differs", "flag", code, **shown)


def blank_findings(blanks: Integers, values: Values) -> Iterator[pd.DataFrame]:
    """Every blank gets a finding, since a clean one is evidence too."""
    checked, is_clean = np.zeros(len(blanks), dtype=np.int64), np.ones(len(blanks), dtype=bool)
    for code, own in _results(values, blanks):
        checked += np.isfinite(own.value) | (own.qualifier == BELOW)
        if (found := own.least > TRACE[code]).any():
            yield findings(blanks[found], "blank_contaminated", "flag", code, **own[found].shown())
            is_clean &= ~found
    is_clean &= checked > 0
    yield findings(blanks[is_clean], "blank_clean", "note", count=checked[is_clean])
    yield findings(blanks[checked == 0], "blank_empty", "note")


def blanks_without_results(records: pd.DataFrame) -> pd.DataFrame:
    """Rows of findings for the blanks that make no sample, in the campaign of their neighbours."""
    is_empty = (records["kind"] == "blank") & ~records["has_results"]
    near = records[records["delivery_id"].isin(records["delivery_id"][is_empty])]
    campaigns = near["campaign"].groupby(near["delivery_id"])
    blanks = near.assign(campaign=campaigns.ffill().fillna(campaigns.bfill()))[is_empty[near.index]]
    blanks = blanks.dropna(subset="campaign")
    return blanks[["site", "campaign", "file"]].assign(
        sample_id=None,
        check="blank_empty",
        severity="note",
        parameter=None,
        arguments="{}",
        sheet=blanks["sheet"].replace("", None),
        cell=list(map(cell_name, blanks["row_no"], blanks["column_no"])),
    )
