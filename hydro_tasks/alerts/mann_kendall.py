"""The seasonal Mann-Kendall test and Sen's slope, on many series at once.

A series is a row of a table whose columns are in order of time, NaN where it has no value.

References
----------
Hirsch, R. M., Slack, J. R. and Smith, R. A., 1982. Techniques of trend analysis for monthly
water quality data. Water Resources Research 18(1).
"""

from functools import cache

import numpy as np

from hydro_tasks.records.arrays import Floats, Integers

SEASON_DAYS = 60


def seasons(day_of_year: Integers) -> Integers:
    """Number the days so that those of one season lie within `SEASON_DAYS` of each other."""
    days = np.unique(day_of_year)
    # The year is cut at its longest pause, so that December and January can be one season.
    start = days[np.diff(days, prepend=days[-1] - 366).argmax()]
    since_start = (day_of_year - start) % 366
    firsts = [0]
    for day in np.unique(since_start):
        if day - firsts[-1] > SEASON_DAYS:
            firsts.append(day)
    return np.searchsorted(firsts, since_start, side="right") - 1


def _pairs(season: Integers) -> tuple[Integers, Integers]:
    earlier, later = np.nonzero(np.triu(season[:, None] == season, 1))
    return earlier, later


@cache
def _tail(counts: tuple[int, ...]) -> Floats:
    """The chance of at most k falling pairs, for each k, in seasons of these lengths."""
    chances = np.ones(1)
    for count in counts:
        for length in range(2, count + 1):
            chances = np.convolve(chances, np.full(length, 1 / length))
    return np.cumsum(chances)


def rising_p_values(series: Floats, season: Integers) -> tuple[Floats, Floats]:
    """Each series' exact one-sided p for a rise, and the least p that its length allows.

    Only values of one season are compared. A tie counts as half a fall.
    """
    falls = np.zeros(len(series))
    for earlier, later in zip(*_pairs(season), strict=True):
        change = series[:, later] - series[:, earlier]
        falls += (change < 0) + (change == 0) / 2
    counts = ~np.isnan(series) @ np.eye(season.max() + 1, dtype=np.int64)[season]
    shapes, shape = np.unique(np.sort(counts, axis=1), axis=0, return_inverse=True)
    tails = [_tail(tuple(row)) for row in shapes.tolist()]
    starts = np.cumsum([0, *map(len, tails)])[shape]
    table = np.concatenate(tails)
    return np.minimum(table[starts + np.ceil(falls).astype(int)], 1), table[starts]


def sen_line(series: Floats, years: Floats, season: Integers) -> tuple[Floats, Floats]:
    """The median slope between values of one season [per year], and the line's value at year 0."""
    earlier, later = _pairs(season)
    span = years[:, later] - years[:, earlier]
    slopes = (series[:, later] - series[:, earlier]) / np.where(span > 0, span, np.nan)
    slope = np.ma.median(np.ma.masked_invalid(slopes), axis=1).filled(np.nan)
    levels = np.ma.masked_invalid(series - slope[:, None] * years)
    return slope, np.ma.median(levels, axis=1).filled(np.nan)
