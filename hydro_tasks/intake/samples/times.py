"""Reads the time of day at which a table's rows were sampled."""

import math
import re
from functools import lru_cache

import numpy as np
import pandas as pd

from hydro_tasks.catalog.words import plain
from hydro_tasks.intake.cells.dates import SERIAL, TIME_AFTER_DATE
from hydro_tasks.intake.context import Context
from hydro_tasks.intake.roles.tables import Table
from hydro_tasks.intake.texts import each_text
from hydro_tasks.records.arrays import Floats

_DAY_S = 86_400
_CLOCK = re.compile(
    r"(?P<hour>\d\d?)(?: ?[:h.]? ?(?P<minute>\d\d)(?:[:m](?P<second>\d\d)(?:[.,]\d+)?)?)?"
    r" ?(?:(?P<half>[ap])\.? ?m?\.?|h|hrs?\.?|mi?n)?"
    # A zone is passed over, since the day is the one written too.
    r" ?(?:z|utc|gmt|[a-z]{1,3}t)?(?:(?:(?<=:\d\d:\d\d)|(?<=[ tc])|(?=\+)) ?[+-]\d\d?:?\d*)?"
)


def _day_fraction_s(digits: str) -> float:
    # So few digits cannot hold the seconds: 0.3333 is 08:00.
    step_s = 60 if len(digits) < 6 else 1
    return min(round(float(f"0.{digits}") * _DAY_S / step_s) * step_s, _DAY_S - 1)


@lru_cache(maxsize=100_000)
def _clock_s(text: str) -> float:
    found = _CLOCK.fullmatch(text)
    if found is None:
        return math.nan
    hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
    # Some exports write 14:00pm, where the hour already says it.
    if found["half"] and hour <= 12:
        hour = hour % 12 + (12 if found["half"] == "p" else 0)
    time_s = hour * 3600 + minute * 60 + second
    return min(time_s, _DAY_S - 1) if minute < 60 > second and time_s <= _DAY_S else math.nan


def _in_date_cell_s(text: str) -> float:
    text = plain(text[:100])
    if SERIAL.fullmatch(text):
        return _day_fraction_s(text[6:])
    found = TIME_AFTER_DATE.search(text)
    return _clock_s(found["time"]) if found else math.nan


def _in_time_cell_s(text: str) -> float:
    text = plain(text[:100])
    if fraction := re.fullmatch(r"0?[.,](\d+)", text):
        return _day_fraction_s(fraction[1])
    time_s = _clock_s(text)
    return _in_date_cell_s(text) if math.isnan(time_s) and not text.isdigit() else time_s


def _unless_all_midnight(times_s: Floats) -> Floats:
    """Exports write a bare date with 00:00, which is then no time of sampling."""
    return times_s if (times_s > 0).any() else np.full(len(times_s), np.nan)


def read_times_s(table: Table, context: Context) -> Floats:
    """Seconds since midnight, from the time column or else the date; NaN where neither says."""
    positions, dates = pd.factorize(table.field("date"))
    in_date = np.array([_in_date_cell_s(text) for text in context.contents.texts[dates]], float)
    # A workbook does not tell a date from its midnight.
    in_date[np.isnan(in_date) & context.contents.is_date[dates]] = 0
    times_s = _unless_all_midnight(in_date)[positions]
    for column in table.columns("time")[:1]:
        own = each_text(table.codes(column), _in_time_cell_s, context).astype(np.float64)
        own = _unless_all_midnight(own)
        times_s = np.where(np.isnan(own), times_s, own)
    return times_s
