"""Reads when a table's rows were sampled: the day, and the campaign where the file names one."""

from collections.abc import Iterable
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydro_tasks.catalog.periods import MONTHS, season_in, year_in
from hydro_tasks.catalog.words import means, plain
from hydro_tasks.intake.cells.dates import settle_dates
from hydro_tasks.intake.context import Context
from hydro_tasks.intake.roles.tables import Table
from hydro_tasks.intake.texts import Texts, each_text, joined, tidy
from hydro_tasks.records.delivery import Options

_YEAR_APART = np.timedelta64(300, "D")
_STRAY_SHARE = 0.1  # of a table's sites


def read_days(table: Table, context: Context) -> tuple[NDArray[Any], Texts]:
    """Each row's day, and the period where its date is only a month or a year."""
    columns = table.columns("date")[:1]
    codes, texts = table.field("date"), context.contents.texts
    if not columns and all(table.columns(part) for part in ("year", "month")):
        columns = table.columns("year")[:1]
        parts = [table.field(part) for part in ("year", "month", "day")]
        distinct, inverse = np.unique(np.column_stack(parts), axis=0, return_inverse=True)
        codes = inverse.astype(np.int32)
        spelled = [
            f"{year} {MONTHS.get(plain(month), month)} {day}".strip()
            for year, month, day in texts[distinct]
        ]
        cells, typed = dict(enumerate(spelled)), set[int]()
    elif not columns and table.one_date:
        cells, typed = {0: table.one_date.text}, set[int]()
    else:
        cells = {int(code): texts[code] for code in pd.unique(codes)}
        typed = {code for code in cells if context.contents.is_date[code]}

    def ask(cell: int, code: str, answers: Iterable[Options] = (), /, **arguments: str) -> None:
        if table.one_date and not columns:
            place = table.one_date.place
        else:
            place = table.grid.where(table.rows[np.argmax(codes == cell)], columns[0])
        context.ask(place, code, answers, None, **arguments)

    order = context.settings.date_order
    settled = settle_dates(cells, typed, order, table.grid.counts_from_1904, ask)
    positions, present = pd.factorize(codes)
    meanings = [settled.get(int(code)) for code in present]
    days = np.array([m if isinstance(m, date) else None for m in meanings], dtype="datetime64[D]")
    periods = np.array([m if isinstance(m, str) else "" for m in meanings], dtype=object)
    return days[positions], periods[positions]


def check_years(table: Table, days: NDArray[Any], sites: Texts, context: Context) -> None:
    """A mistyped year would make a campaign of its own. One in the future is asked about later."""
    tomorrow = np.datetime64(date.today()) + 1  # The lab may be in another time zone.
    dated = np.flatnonzero(days <= tomorrow)
    if not len(dated):
        return
    middle = np.sort(days[dated])[len(dated) // 2]
    apart = dated[np.abs(days[dated] - middle) > _YEAR_APART]
    are_few = 0 < 2 * len(apart) < len(dated)
    if are_few and len(set(sites[apart])) <= max(1, _STRAY_SHARE * len(set(sites))):
        cell = table.grid.where(table.rows[apart[0]], table.columns("date", "year")[0])
        context.note("date_apart", day=str(days[apart[0]]), cell=str(cell))


def _with_year(name: str, day: pd.Timestamp) -> str:
    """Every year has a spring, so a bare season takes the year in which it is nearest the day."""
    season = season_in(name)
    if season is None or year_in(name) or pd.isna(day):
        return name
    years = (day.year - 1, day.year, day.year + 1)
    return f"{name} {min(years, key=lambda year: abs(date(year, *season) - day.date()))}"


def read_campaigns(table: Table, days: NDArray[Any], periods: Texts, context: Context) -> Texts:
    def label(text: str) -> str:
        # A dry well has no result, but the dry season is a campaign.
        is_missing = means(text, "missing") and plain(text) != "dry"
        return "" if is_missing else tidy(text).removesuffix(" 00:00:00")

    names = each_text(table.field("campaign"), label, context)
    lacks_year = each_text(table.field("campaign"), lambda t: year_in(t) is None, context).astype(
        bool
    )
    if table.one_campaign:
        names[:], lacks_year[:] = tidy(table.one_campaign), year_in(table.one_campaign) is None
    years = np.where(periods == "", each_text(table.field("year"), label, context), periods)
    names = joined(names, np.where(lacks_year & ((names != "") | np.isnat(days)), years, ""), " ")
    if (seasonal := lacks_year & (names != "")).any():
        pairs = pd.MultiIndex.from_arrays([names[seasonal], days[seasonal]])
        positions, distinct = pairs.factorize(use_na_sentinel=False)
        names[seasonal] = np.array([_with_year(*pair) for pair in distinct], dtype=object)[
            positions
        ]
    return names
