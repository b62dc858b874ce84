"""What a person sees of sites, samples and decisions when they are to decide on them."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pandas as pd

Groups = tuple[str, ...]  # none for the whole network
Row = dict[str, Any]
# The checks whose very findings say that some other site exists.
OF_OTHER_SITES = ("site_name_shared", "site_near_match")


class Seen(NamedTuple):
    """The last decision and the last delivery that a page knew of."""

    decision: int
    delivery: int


class Site(NamedTuple):
    site: str
    site_id: str
    site_name: str
    site_group: str
    site_use: str
    retired: bool


class Doubtful(NamedTuple):
    """A held or flagged sample."""

    sample_id: str
    site: str
    campaign: str
    sampled_on: date | None
    list: str  # held, resample or flagged
    checks: tuple[str, ...]  # the gravest first


class Finding(NamedTuple):
    sample_id: str | None  # None for that of a whole column
    check: str
    severity: str
    arguments: str  # as JSON
    file: str | None
    cell: str | None


class Line(NamedTuple):
    """One thing that a decision is about. An undo has the lines of what it took back."""

    decision_id: int
    decided_at: datetime
    decided_by: str | None
    action: str
    reason: str
    was_limited: bool  # whether its author was limited to groups
    in_force: bool
    undoes: str | None  # the action that it took back
    site: str | None
    sample_id: str | None
    campaign: str | None
    file: str | None
    parameter: str | None
    as_written: str | None
    qualifier: str | None
    number: float | None
    details: str  # as JSON


@dataclass(frozen=True)
class Evidence:
    """All that a chemist looks at in one sample."""

    sample: Row  # its row of derived.samples
    results: list[Row]  # in the order of their cells, without the superseded
    findings: list[Finding]
    others: list[Row]  # the site's nearest samples in time, this one among them, oldest first
    exceedances: list[Row]


@dataclass(frozen=True)
class Consequences:
    """What a file's samples come to."""

    campaigns: list[Row]  # each with its counts of these samples, and their `wells`
    samples: list[Row]  # the first of them, the held ones before the others
    findings: list[Finding]  # of those
    alerts: "pd.DataFrame"  # that they raise, carry on or clear, the gravest first
    sites_to_act_on: int  # where such an alert for action stays open
    unjudged: list[tuple[str, str, str]]  # reason, parameter and site
    sampled: set[str]  # the sites
    ended: list[tuple[str, str]]  # the site and parameter of alerts for action that were open
    replaced: list[Row]  # earlier results, each with what it `was` and is `now`
