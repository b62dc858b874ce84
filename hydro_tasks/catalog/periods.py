"""Months and seasons by name, and the date that a campaign's name implies."""

import re
from datetime import date

from hydro_tasks.catalog.files import read_rows
from hydro_tasks.catalog.words import plain

_ROWS = [
    (plain(spelling), row)
    for row in read_rows("periods.csv")
    for spelling in row["spellings"].split("|")
]
MONTHS = {spelling: int(row["month"]) for spelling, row in _ROWS if row["kind"] == "month"}

_YEAR = r"(?<!\d)((?:19|20)\d\d)"


def year_in(name: str) -> int | None:
    """The first year that a name holds."""
    found = re.search(rf"{_YEAR}(?:(?:0[1-9]|1[0-2])(?:[0-3]\d)?)?(?!\d)", name)
    return int(found[1]) if found else None


def season_in(name: str) -> tuple[int, int] | None:
    """The month and day in the middle of the month or season that a name holds."""
    words = " ".join(re.findall(r"[a-z]+|\d+", plain(name)))
    for spelling, row in _ROWS:
        if f" {spelling} " in f" {words} ":
            return int(row["month"]), int(row["day"])
    return None


def date_in(name: str) -> date | None:
    """The middle of the period that a name gives, such as `Spring 2024` or `2024-05`."""
    year = year_in(name)
    if year is None:
        return None
    if season := season_in(name):
        return date(year, *season)
    month = r"(0?[1-9]|1[0-2])"
    if found := re.search(rf"{year}[-/._ ]?{month}(?:[-/._]?([0-3]\d))?(?!\d)", name):
        return date(year, int(found[1]), min(max(int(found[2] or 15), 1), 28))
    if found := re.search(rf"(?<!\w){month}[-/.]{year}", name):
        return date(year, int(found[1]), 15)
    return date(year, 7, 1)
