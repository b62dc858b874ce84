"""Parts the campaigns that share a name with no year in it, such as each year's `Wet`."""

import pandas as pd

from hydro_tasks.catalog.periods import year_in

_APART_DAYS = 180


def split_recurring(
    names: "pd.Series[str]", sites: "pd.Series[int]", days: "pd.Series[pd.Timestamp]"
) -> "pd.Series[str]":
    """Where a name returns to its sites after a long pause, its later rounds get their year.

    The first round keeps the bare name, so that what was reported of it still holds.
    """
    yearless = names.isin([name for name in names.unique() if year_in(name) is None])
    visits = pd.DataFrame({"name": names, "site": sites, "day": days})[yearless & days.notna()]
    visits = visits.sort_values("day", kind="stable")
    resumes = visits.groupby("name")["day"].diff().dt.days > _APART_DAYS
    if not resumes.any():
        return names
    visits["start"] = visits["day"].where(resumes).groupby(visits["name"]).ffill()
    visits["again"] = visits.duplicated(["name", "site"])
    later = visits.dropna(subset="start")
    later = later[later.groupby(["name", "start"])["again"].transform("mean") >= 0.5]
    renamed = later["name"] + " " + later["start"].dt.strftime("%Y")
    return names.mask(names.index.isin(renamed.index), renamed)
