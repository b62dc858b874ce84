"""Errors that a user can act on. They are shown as a message, never as a traceback."""

from collections.abc import Iterable

from hydro_tasks.records.proposal import Proposal


class UserError(Exception):
    """Says what is wrong, where, and what to do about it."""


class NotFound(UserError):
    """It does not exist, or is another group's. Nothing may tell the two apart."""


class Conflict(UserError):
    """What a decision is about has changed since its author looked at it."""


class Refusal(UserError):
    """A file that cannot be loaded, with all of its faults. A proposal has them as questions."""

    def __init__(self, faults: str | Iterable[str], proposal: Proposal | None = None) -> None:
        self.proposal = proposal
        self.faults = [faults] if isinstance(faults, str) else list(dict.fromkeys(faults))
        super().__init__(self.faults)

    def __str__(self) -> str:
        return "\n".join(self.faults)
