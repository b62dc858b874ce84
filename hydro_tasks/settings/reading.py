"""Settings of how files are read, and of how their rows become sites and campaigns."""

from datetime import date
from typing import Literal

from pydantic import Field

from hydro_tasks.settings.section import Section


class ReadingSettings(Section):
    """How new files are read. A file that is already stored keeps the reading it had."""

    map: dict[str, str] = Field(default={}, examples=[{"Bic": "hco3:mg/L as CaCO3"}])
    """What a header means, as with --map: "NAME" or "NAME:UNIT"."""

    date_order: Literal["ask", "day-first", "month-first"] = "ask"
    """For files whose dates could be read both ways: "ask", "day-first" or "month-first"."""

    decimal_mark: Literal["ask", ".", ","] = "ask"
    """For files whose numbers, such as 1,570, could be read both ways: "ask", "." or ","."""

    nd_means: Literal["not detected", "not determined"] = "not detected"
    """What ND in a cell stands for: "not detected" or "not determined"."""

    missing_values: list[str] = Field(default=[], examples=[["0.001", "pending"]])
    """Further cell texts that your lab uses for "no result"."""

    crs: str | None = Field(default=None, examples=["EPSG:32631"])
    """The reference system of X and Y coordinates."""


class NetworkSettings(Section):
    """Sites and campaigns. A change applies to all samples at the next run."""

    name: str = "Monitoring network"
    """The network's name, in reports and mail."""

    synthetic: bool = False
    """Whether reports say that the data is made up."""

    campaign_period: Literal["auto", "year", "half-year", "quarter", "month", "week", "day"] = (
        "auto"
    )
    """How dates form campaigns where a file names none: "auto" (by the pauses between rounds),
    "year", "half-year", "quarter", "month", "week" or "day"."""

    campaign_dates: dict[str, date] = Field(default={}, examples=[{"Round 1": date(2024, 5, 14)}])
    """The date that orders a campaign, ahead of its sampling dates and its name."""

    site_aliases: dict[str, str] = Field(default={}, examples=[{"Ain Soltan": "Aïn Soltane"}])
    """Other names of a site, each with the name to use."""

    same_site_within_m: float = Field(default=1000, gt=0)
    """One name at places further apart than this is several sites."""
