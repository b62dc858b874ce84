"""Slows down those who guess at passwords."""

import math
import time

from limits import RateLimitItem, parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from hydro_tasks.workspace.accounts import name_key

# The first is the tightest, so that one stranger cannot lock a person out everywhere.
_OF_PAIR, _OF_ADDRESS, _OF_NAME = map(parse, ("5/5 minutes", "30/15 minutes", "50/hour"))


class Guesses:
    """A guess is counted before it is checked, or many could be sent at once."""

    def __init__(self) -> None:
        self._counts = MovingWindowRateLimiter(MemoryStorage())

    @staticmethod
    def _limits(name: str, address: str) -> list[tuple[RateLimitItem, str]]:
        name = name_key(name)[:200]
        return [(_OF_PAIR, f"{address} {name}"), (_OF_ADDRESS, address), (_OF_NAME, name)]

    def wait_s(self, name: str, address: str) -> int:
        """Count a guess. Gives 0 if it may be checked, or else how long until one may."""
        for limit, key in self._limits(name, address):
            if not self._counts.hit(limit, key):
                free_at = self._counts.get_window_stats(limit, key).reset_time
                return max(math.ceil(free_at - time.time()), 1)
        return 0

    def was_right(self, name: str, address: str) -> None:
        """A whole office can share an address, so its count starts again too."""
        for limit, key in self._limits(name, address):
            self._counts.clear(limit, key)
