"""What a person can decide. Sites, samples, files and parameters go by any of their names."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

from hydro_tasks.records.review import Groups, Seen


@dataclass(frozen=True)
class Signature:
    reason: str
    by: str | None = None  # by default, the login
    groups: Groups = ()  # those that its author is limited to


@dataclass(frozen=True)
class Grounds:
    """What a decision rests on. It is refused if any of that has changed since it was `seen`."""

    seen: Seen
    samples: tuple[str, ...] = ()
    sites: tuple[str, ...] = ()
    files: tuple[str, ...] = ()


@dataclass(frozen=True)
class Effect:
    """What a decision did, as a code and its arguments."""

    code: str
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    number: int  # by which it can be undone
    effect: Effect
    held_samples: int


class Command:
    """A decision that is yet to be made."""


@dataclass(frozen=True)
class Release(Command):
    """The named samples, or all that `check` alone holds. `undo` holds them again."""

    samples: tuple[str, ...] = ()
    check: str | None = None
    campaign: str | None = None
    undo: bool = False


@dataclass(frozen=True)
class Correct(Command):
    """The result that gives a sample its value, or the one in `cell`."""

    sample: str
    parameter: str
    value: str  # as in a lab's cell, such as "<0.5" or "7.3 meq/L"
    campaign: str | None = None
    cell: str | None = None
    sheet: tuple[int, int] | None = None  # the file's id and the sheet's number


@dataclass(frozen=True)
class Reject(Command):
    """A sample, its results for one parameter, or the one in `cell`."""

    sample: str
    parameter: str | None = None
    campaign: str | None = None
    cell: str | None = None
    sheet: tuple[int, int] | None = None  # the file's id and the sheet's number


@dataclass(frozen=True)
class Resample(Command):
    """Its site is on the resample list and in the plan, until the lab has a later sample."""

    sample: str
    campaign: str | None = None


@dataclass(frozen=True)
class SwapColumns(Command):
    file: str
    column: str
    other_column: str


@dataclass(frozen=True)
class IgnoreColumn(Command):
    file: str
    column: str
    undo: bool = False


@dataclass(frozen=True)
class Withdraw(Command):
    file: str
    undo: bool = False


@dataclass(frozen=True)
class Acknowledge(Command):
    """A site's open alerts, or those of one parameter."""

    site: str
    parameter: str | None = None


@dataclass(frozen=True)
class Dismiss(Command):
    """Some questions, or all of one `check`."""

    questions: tuple[str, ...] = ()
    check: str | None = None


@dataclass(frozen=True)
class Undo(Command):
    """A decision of any kind, by default the last that is in force."""

    decision: int | None = None


@dataclass(frozen=True)
class Rename(Command):
    site: str
    name: str


@dataclass(frozen=True)
class Merge(Command):
    site: str
    into: str


@dataclass(frozen=True)
class Split(Command):
    """A new site of some samples. By day or point, it takes those of later files too."""

    site: str
    name: str
    from_day: date | None = None
    point: str | None = None
    samples: tuple[str, ...] = ()


@dataclass(frozen=True)
class Retire(Command):
    site: str
    undo: bool = False


@dataclass(frozen=True)
class SetDetails(Command):
    site: str
    group: str | None = None  # empty for none
    use: str | None = None


@dataclass(frozen=True)
class Move(Command):
    """A sample to another site, day, point or campaign. An empty point stands for none."""

    sample: str
    to_site: str | None = None
    day: date | None = None
    point: str | None = None
    to_campaign: str | None = None
    campaign: str | None = None


@dataclass(frozen=True)
class SwapBottles(Command):
    """Each sample gets the other's lab results. Readings on a field sheet stay."""

    sample: str
    other_sample: str
    campaign: str | None = None
