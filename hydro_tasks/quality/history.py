"""Compares a campaign's samples with their own sites' earlier ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hydro_tasks.catalog.parameters import MAJOR_IONS, PARAMETERS
from hydro_tasks.quality.findings import column_finding, findings, rounded
from hydro_tasks.records.arrays import Booleans, Floats, Integers

SAMPLES_REMEMBERED = 6
# The parameters that are followed, each with a level under which a change means little.
FLOORS = {
    "ca": 2,
    "mg": 2,
    "na": 2,
    "hco3": 5,
    "cl": 2,
    "so4": 2,
    "k": 1,
    "no3": 3,
    "f": 0.2,
    "ec": 10,
}
CODES = list(FLOORS)
COLUMNS = [PARAMETERS[code].column for code in CODES]

# In natural logarithms: what is assumed of a network too small to show its own scatter, the least
# that is ever assumed, and the shift of a whole column that points to its unit.
_ASSUMED_SCATTER, _LEAST_SCATTER, _COLUMN_SHIFT = 0.4, 0.2, np.log(3)
_SITES_FOR_SCATTER = 8


def logs(values: Floats) -> Floats:
    """Logarithms of the `COLUMNS`, in the last axis."""
    return np.asarray(np.log(np.maximum(values, 0) + np.array(list(FLOORS.values()))))


def robust_spread(deviations: Floats) -> Floats:
    """Each column's standard deviation, from its median absolute deviation."""
    return 1.4826 * pd.DataFrame(np.abs(deviations)).median().to_numpy()


@dataclass(frozen=True)
class Expected:
    """What the sites' history leads one to expect of each sample, in `logs`."""

    usual: Floats
    shift: Floats  # of the whole network in this campaign
    scatter: Floats

    def sigmas(self, values: Floats, rows: Integers | slice = slice(None)) -> Floats:
        return (logs(values) - self.usual[rows] - self.shift) / self.scatter


def _by_site(history: pd.DataFrame, samples: pd.DataFrame) -> tuple[pd.DataFrame, Integers]:
    """The history indexed by a number for each site, and the samples' numbers."""
    numbers = pd.factorize(pd.concat([history["site"], samples["site"]]))[0]
    return history[COLUMNS].set_axis(numbers[: len(history)]), numbers[len(history) :]


def expected_from(history: pd.DataFrame, samples: pd.DataFrame) -> Expected:
    earlier, sites = _by_site(history, samples)
    usual = logs(earlier.groupby(level=0).median().reindex(sites).to_numpy(np.float64))
    changes = pd.DataFrame(logs(samples[COLUMNS].to_numpy()) - usual)
    enough = (changes.count() >= _SITES_FOR_SCATTER).to_numpy()
    shift = np.where(enough, changes.median(), 0)
    scatter = np.maximum(robust_spread(changes.to_numpy() - shift), _LEAST_SCATTER)
    return Expected(usual, shift, np.where(enough, scatter, _ASSUMED_SCATTER))


def remembered(history: pd.DataFrame, samples: pd.DataFrame, held: Booleans) -> pd.DataFrame:
    """The history once a campaign's usable samples have joined it."""
    usable = samples.loc[~held & (samples["kind"] == "routine"), ["sample_id", "site", *COLUMNS]]
    newest = usable.sort_values("sample_id").drop(columns="sample_id")
    return (
        pd.concat([history, newest], ignore_index=True)
        .groupby("site", sort=False)
        .tail(SAMPLES_REMEMBERED)
    )


def jumps(samples: pd.DataFrame, expected: Expected, sigmas: float) -> Iterator[pd.DataFrame]:
    values = samples[COLUMNS].to_numpy()
    far = np.abs(expected.sigmas(values)) > sigmas
    for column, code in enumerate(CODES):
        if (rows := far[:, column]).any():
            usual = np.exp(expected.usual[rows, column]) - FLOORS[code]
            shown = {"value": rounded(values[rows, column], 5), "usual": rounded(usual.round(6), 3)}
            yield findings(samples.index[rows], "jump", "flag", code, **shown)
        if abs(expected.shift[column]) > _COLUMN_SHIFT:
            first = samples.index[np.isfinite(values[:, column])][0]
            factor = rounded(np.exp(expected.shift[[column]]), 2)[0]
            yield column_finding(first, "column_shift", code, "flag", factor=factor)


def copies(samples: pd.DataFrame, history: pd.DataFrame) -> pd.DataFrame:
    columns = [PARAMETERS[code].column for code in MAJOR_IONS]
    earlier, sites = _by_site(history, samples)
    previous = earlier.loc[~earlier.index.duplicated(keep="last"), columns]
    same = previous.reindex(sites).to_numpy() == samples[columns].to_numpy()
    return findings(samples.index[same.all(axis=1)], "copied_from_history", "flag")
