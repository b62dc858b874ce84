"""Whether readings, or the errors of estimates, have moved away from what was calibrated on."""

import numpy as np
import pandas as pd
from scipy.special import bdtr, betaincinv

from hydro_tasks.models.screening.backtest import Backtest
from hydro_tasks.models.screening.visits import Visits
from hydro_tasks.records.screening import COVERAGE, READINGS, Drift

_FALSE_ALARM_CHANCE = 0.01
_LEAST_SHIFT_PCT, _LEAST_SHIFT_PH = 10.0, 0.3
_LEAST_COVERAGE = 0.8


def input_drift(history: Visits, visits: Visits) -> list[Drift]:
    """Readings that moved the same way at most wells, against each well's own median."""
    own = history[np.isin(history.well, visits.well)]
    usual = pd.DataFrame(own.readings).groupby(own.well).median().reindex(visits.well).to_numpy()
    found = []
    for code, before, now in zip(READINGS, usual.T, visits.readings.T, strict=True):
        paired = (before > 0) & np.isfinite(now)
        before, now = before[paired], now[paired]
        shifts = now - before if code == "ph" else 100 * (now / before - 1)
        up, down = int((shifts > 0).sum()), int((shifts < 0).sum())
        sign_test = 2 * bdtr(min(up, down), up + down, 0.5)
        if sign_test < _FALSE_ALARM_CHANCE / len(READINGS):
            shift = float(np.median(shifts))
            if abs(shift) >= (_LEAST_SHIFT_PH if code == "ph" else _LEAST_SHIFT_PCT):
                found.append(Drift(code, round(shift, 1 if code == "ph" else 0), len(shifts)))
    return found


def error_drift(reading_set: str, past: Backtest, campaign: int) -> list[Drift]:
    """The coverage in `campaign` of intervals calibrated before it, if it is clearly too low."""
    rows = past.known & (past.visits.campaign == campaign)
    earlier = past.known & (past.visits.campaign < campaign)
    calibrations = past.calibrations(earlier)
    if not calibrations or not rows.any():
        return []
    inside = np.abs(past.errors[rows, 0]) <= calibrations[0].half_width(past.spread[rows, 0])
    # An interval made from few residuals has a true coverage that is itself uncertain.
    residuals = earlier.sum() + 1
    quantiles = np.linspace(0.005, 0.995, 100)
    coverages = betaincinv(COVERAGE * residuals, (1 - COVERAGE) * residuals, quantiles)
    by_chance = bdtr(inside.sum(), len(inside), coverages).mean()
    if inside.mean() < _LEAST_COVERAGE and by_chance < _FALSE_ALARM_CHANCE:
        return [Drift(reading_set, round(100 * inside.mean()), len(inside))]
    return []
