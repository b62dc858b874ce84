"""What a person asks of a table, and the table that a regulator gets."""

from dataclasses import dataclass
from datetime import date
from enum import IntEnum

from hydro_tasks.records import frames
from hydro_tasks.records.errors import UserError


class NoSuchFilter(UserError):
    """A table was asked for by something that it does not have."""


@dataclass(frozen=True)
class Filters:
    """None lets everything through. Both days are included."""

    sites: tuple[str, ...] | None = None
    parameters: tuple[str, ...] | None = None  # codes, and the headers of unknown analytes
    first_day: date = date.min
    last_day: date = date.max
    in_a_row: int = 0
    known_sites: frozenset[str] | None = None  # if its reader must not learn of any other

    @property
    def has_days(self) -> bool:
        return (self.first_day, self.last_day) != (date.min, date.max)

    def refuse_unless(
        self,
        table: str,
        sites: bool = False,
        parameters: bool = False,
        days: bool = False,
        runs: bool = False,
    ) -> None:
        """Raises `NoSuchFilter` for a filter on something that the table does not have."""
        for is_asked, is_there, what, options in (
            (self.sites is not None, sites, "sites", "--site and --group"),
            (self.parameters is not None, parameters, "parameters", "--parameter"),
            (self.has_days, days, "dates of sampling", "--from and --to"),
            (self.in_a_row, runs, "runs over a limit, as compliance has", "--in-a-row"),
        ):
            if is_asked and not is_there:
                raise NoSuchFilter(f'The table "{table}" has no {what}. Leave out {options}.')


EVERYTHING = Filters()


class Mark(IntEnum):
    """How a result stands against the limits of its site. The highest that applies is shown."""

    NONE = 0
    CANNOT_TELL = 1
    NOTE = 2
    ACT = 3


@dataclass(frozen=True)
class RegulatorTable:
    """Samples against analytes, and their summary. Figures are in the stored units."""

    samples: frames.TabledSamples
    cells: frames.MarkedCells
    limits: frames.LimitsHeldTo
    summary: frames.Compliance
    whole_samples: int | None = None  # if the other samples have only their exceedances
    since: date | None = None  # if earlier samples are left out altogether
