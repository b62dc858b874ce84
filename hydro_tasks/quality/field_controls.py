"""Evaluates field duplicates against their samples, and blanks against nothing."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hydro_tasks.catalog.parameters import PARAMETERS
from hydro_tasks.chemistry.ions import measured
from hydro_tasks.quality.findings import findings, rounded
from hydro_tasks.quality.history import FLOORS

# Below these, a difference or a trace is within what a method can tell. [stored units]
_NOISE = FLOORS | {"tds": 10, "tss": 5, "th": 5, "alkalinity": 5, "co3": 5, "toc": 1, "doc": 1}
_NOISE |= {"turbidity": 2, "sio2": 1, "nox": 3, "oxidisability": 1}
_NOISE |= dict.fromkeys(("nh4", "no2", "po4", "br", "b", "fe", "al", "zn"), 0.05)
_NOISE |= dict.fromkeys(("mn", "cu", "ba", "ni", "cr"), 0.01)
_NOISE |= dict.fromkeys(("as", "cd", "hg", "pb", "sb", "se", "u"), 0.002)


def duplicate_findings(
    samples: pd.DataFrame, plain_values: pd.DataFrame, limit_pct: float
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
    ours, theirs = pairs["sample_x"].to_numpy(), pairs["sample_y"].to_numpy()
    for code, noise in _NOISE.items() if len(pairs) else ():
        values = measured(plain_values, code)
        gap = np.abs(values[ours] - values[theirs])
        gap_pct = 200 * gap / np.maximum(values[ours] + values[theirs], noise)
        far = (gap > noise) & (gap_pct > limit_pct)
        for one, other in ((ours[far], theirs[far]), (theirs[far], ours[far])) if far.any() else ():
            yield findings(
                one,
                "duplicate_differs",
                "flag",
                code,
                value=rounded(values[one], 5),
                other_value=rounded(values[other], 5),
                difference_pct=gap_pct[far].round(),
            )


def blank_findings(blanks: pd.DataFrame) -> Iterator[pd.DataFrame]:
    for code, noise in _NOISE.items():
        values = blanks.get(PARAMETERS[code].column, pd.Series())
        if len(found := values[values > noise]):
            shown = rounded(found.to_numpy(), 5)
            yield findings(found.index, "blank_contaminated", "flag", code, value=shown)
