"""What a reader has not been told, and what became of the mail that tells it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Told:
    """What a reader's last mail said."""

    campaigns: dict[str, list[int]]  # sites sampled and rated
    warnings: list[str]
    alerts: "pd.DataFrame"  # those open then
    cleared: "pd.DataFrame"  # those of them that a later campaign cleared, as it shows them
    corrections: "pd.DataFrame"  # results in any mail that have changed since, with `told_value`


@dataclass(frozen=True)
class News:
    """A report's alerts as they are to one reader: new only if that reader was not told."""

    first: bool  # the reader's first mail, where all is told as the report tells it
    campaigns: list[str]  # those that are new or have more results
    alerts: "pd.DataFrame"
    standings: "pd.DataFrame"  # each site's level and state, the most urgent first
    corrections: "pd.DataFrame"
    confirmed: "pd.DataFrame"  # alerts told as unconfirmed, which a new sample has borne out
    warnings: "pd.DataFrame"
    has_alert_news: bool


@dataclass(frozen=True)
class Waiting:
    """A message that is still in the queue."""

    address: str | None
    subject: str
    reason: str | None  # None before the first attempt


@dataclass(frozen=True)
class Dispatch:
    """What one pass over the queue did."""

    sent: list[str] = field(default_factory=list)  # addresses
    written: list[Path] = field(default_factory=list)
    waiting: list[Waiting] = field(default_factory=list)
    rejected: list[Waiting] = field(default_factory=list)  # of those, what a working server refused

    def lines(self) -> list[str]:
        """The same, in words."""
        return [
            *(f"Mail sent to {address}" for address in self.sent),
            *(f"Mail written to {path}" for path in self.written),
            *(f"Mail to {m.address} waits for the next run: {m.reason}" for m in self.waiting),
        ]
