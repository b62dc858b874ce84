"""Processes that run jobs on this machine's cores."""

import signal
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

import loky

# Each core has a process of its own, so the libraries' threads would only get in its way.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Also how long a worker outlives a run that was killed.
_IDLE_S = 30


@contextmanager
def local_workers(count: int = 0) -> Iterator[tuple[Executor, int]]:
    """A pool and its size, for 0 one process a core. Leaving stops them, even inside a job."""
    count = count or loky.cpu_count()
    # Ctrl-C is for the command, which then stops its workers; they would each print a traceback.
    deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    pool = loky.ProcessPoolExecutor(count, timeout=_IDLE_S, env=_ONE_THREAD, **deaf)
    try:
        yield pool, count
    finally:
        pool.shutdown(kill_workers=True)
