"""Decides at which screen or depth of its site each record was sampled."""

import numpy as np
import pandas as pd

from hydro_tasks.catalog.words import name_key
from hydro_tasks.records.arrays import Floats

# A pump is not lowered to quite the same depth each time.
_SAME_DEPTH_M, _SAME_DEPTH_SHARE = 1.0, 0.1
# A depth that is not called the sample's may be the well's, and tells points apart only when it
# changes by more than sounding it again would explain.
_SAME_WELL_SHARE = 0.5
_SERIES = ["site_no", "screen", "is_stated"]


def _usual_depths_m(own: pd.DataFrame) -> Floats:
    """For each of one site's depths, the first that was delivered near it."""
    depths_m, is_stated = own["depth_m"].to_numpy(), own["is_stated"].iloc[0]
    # Two depths that one sheet lists for one day are two points, however near they are.
    steps_m = own.sort_values("depth_m").groupby("visit")["depth_m"].diff()
    least_step_m = steps_m[steps_m > 0].min()
    usual_m = np.full(len(own), np.nan)
    while (waiting := np.isnan(usual_m)).any():
        first_m = depths_m[waiting][0]
        within_m = abs(first_m) * _SAME_WELL_SHARE
        if is_stated:
            within_m = min(abs(first_m) * _SAME_DEPTH_SHARE, _SAME_DEPTH_M)
        near = np.abs(depths_m - first_m) <= np.fmin(within_m, least_step_m / 2)
        usual_m[waiting & near] = first_m
    return usual_m if is_stated or np.ptp(usual_m) else usual_m * np.nan


def identify_points(records: pd.DataFrame) -> "pd.Series[str]":
    """Such as "15 m" or "screen 2"; empty where the record names no point."""
    spelling, spellings = pd.factorize(records["screen"])
    first = pd.Series(spellings).groupby(spellings.map(name_key)).transform("first")
    labels = [s if any(c.isalpha() for c in s) else f"screen {s}" for s in first]
    screens = pd.Series(pd.Index([*labels, ""], dtype="str")[spelling], records.index)
    table = pd.DataFrame(
        {
            "site_no": records["site_no"],
            "screen": spelling if first.empty else pd.factorize(screens)[0],
            "is_stated": records["sample_depth_m"].notna() & (spelling < 0),
            "depth_m": records["sample_depth_m"].fillna(records["depth_m"]),
        }
    )[records["has_results"]].dropna()
    varies = table.groupby(_SERIES)["depth_m"].transform("nunique") > 1
    usual_m = table["depth_m"].where(table["is_stated"])
    visit = ["delivery_id", "sheet_no", "sampled_on", "campaign"]
    visits = records.loc[table.index[varies], visit].groupby(visit, dropna=False).ngroup()
    for _, own in table[varies].assign(visit=visits).groupby(_SERIES):
        usual_m[own.index] = _usual_depths_m(own)
    usual_m = usual_m.dropna()
    depths = usual_m.map({depth: f"{round(depth, 2):g} m" for depth in usual_m.unique()})
    both = (screens[depths.index] + ", " + depths.astype("str")).str.removeprefix(", ")
    return screens.mask(screens.index.isin(both.index), both)
