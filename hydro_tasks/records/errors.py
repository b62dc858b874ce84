"""Errors that a user can act on. They are shown as a message, never as a traceback."""

from collections.abc import Iterable


class UserError(Exception):
    """Says what is wrong, where, and what to do about it."""


class Refusal(UserError):
    """A file that cannot be loaded, with all of its faults."""

    def __init__(self, faults: str | Iterable[str]) -> None:
        self.faults = [faults] if isinstance(faults, str) else list(dict.fromkeys(faults))
        super().__init__(self.faults)

    def __str__(self) -> str:
        return "\n".join(self.faults)
