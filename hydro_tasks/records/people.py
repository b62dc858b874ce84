"""Who uses the desk, and what they may see."""

from dataclasses import dataclass
from enum import IntEnum


class Role(IntEnum):
    """Each may do all that the one before may."""

    READER = 1
    EDITOR = 2
    ADMINISTRATOR = 3


@dataclass(frozen=True)
class Person:
    name: str
    role: Role
    groups: tuple[str, ...] = ()  # none for the whole network
    language: str | None = None  # by default, the project's
