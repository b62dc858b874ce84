"""Work that can outlast a request. Asking for it again joins it, and does not repeat it."""

import secrets
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

from cachetools import TTLCache

# A page that waits asks again well within this time.
_AWAITED_S = 10


@dataclass
class Job:
    future: Future[Any]
    state: Hashable  # of the project, when it was asked for
    id: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    missed_at: float = -_AWAITED_S  # when somebody last gave up waiting for it

    def ends_within(self, wait_s: float) -> bool:
        is_done = bool(wait([self.future], wait_s).done)
        self.missed_at = -_AWAITED_S if is_done else time.monotonic()
        return is_done

    def serves(self, state: Hashable) -> bool:
        """Whoever has waited gets the result, or a busy project would keep them waiting."""
        if not self.future.done() or time.monotonic() < self.missed_at + _AWAITED_S:
            return True
        return state == self.state and self.future.exception() is None


class Jobs:
    def __init__(self, workers: int, most_kept: int, kept_s: float) -> None:
        self._pool, self._lock = ThreadPoolExecutor(workers), Lock()
        self._jobs = TTLCache[tuple[str, Hashable], Job](most_kept, kept_s)

    def start(
        self, owner: str, key: Hashable, work: Callable[[], Any], state: Hashable = None
    ) -> Job:
        with self._lock:
            job = self._jobs.get((owner, key))
            if job is None or not job.serves(state):
                job = self._jobs[owner, key] = Job(self._pool.submit(work), state)
            return job

    def find(self, owner: str, job_id: str) -> Job | None:
        with self._lock:
            return next(
                (j for (own, _), j in self._jobs.items() if (own, j.id) == (owner, job_id)), None
            )

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
