"""Parts the campaigns that share a name with no year in it, such as each year's `Wet`."""

import pandas as pd

from hydro_tasks.catalog.periods import year_in

_APART_DAYS = 180
_NEXT_YEAR_DAYS = 270


def split_recurring(
    names: "pd.Series[str]", sites: "pd.Series[int]", days: "pd.Series[pd.Timestamp]"
) -> "pd.Series[str]":
    """Where a name returns after a long pause, its later rounds get their year.

    Half a year is long if it returns to its sites, and most of a year if not.
    The first round keeps the bare name, so that what was reported of it still holds.
    """
    yearless = names.isin([name for name in names.unique() if year_in(name) is None])
    visits = pd.DataFrame({"name": names, "site": sites, "day": days})[yearless & days.notna()]
    visits = visits.sort_values("day", kind="stable")
    pause_days = visits.groupby("name")["day"].diff().dt.days
    resumes = pause_days > _APART_DAYS
    if not resumes.any():
        return names
    visits["start"] = visits["day"].where(resumes).groupby(visits["name"]).ffill()
    visits["again"] = visits.duplicated(["name", "site"])
    later = visits.assign(pause_days=pause_days).dropna(subset="start")
    rounds = later.groupby(["name", "start"])
    is_next_year = rounds["pause_days"].transform("max") > _NEXT_YEAR_DAYS
    # One stray date is a slip, which gets a note of its own.
    is_next_year &= rounds["site"].transform("nunique") > 1
    later = later[(rounds["again"].transform("mean") >= 0.5) | is_next_year]
    renamed = later["name"] + " " + later["start"].dt.strftime("%Y")
    return names.mask(names.index.isin(renamed.index), renamed)
