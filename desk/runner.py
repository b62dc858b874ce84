"""Starts the main job for the desk: `wellwatch run`, in a process of its own, one at a time."""

import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from threading import Lock, Thread

import psutil

_STOP_WAIT_S = 5


class Runner:
    def __init__(self, root: Path) -> None:
        self._command = [sys.executable, "-P", "-m", "hydro_tasks.cli", "-C", str(root), "run"]
        self._lock = Lock()
        self._process: psutil.Popen | None = None
        self._is_wanted = self._is_closed = False
        self.is_busy = False

    def request(self) -> None:
        """Whatever is asked for during a run is done by one more."""
        with self._lock:
            self._is_wanted = True
            if not self.is_busy:
                self.is_busy = True
                Thread(target=self._work, daemon=True).start()

    def _next(self) -> psutil.Popen | None:
        with self._lock:
            is_due, self._is_wanted = self._is_wanted and not self._is_closed, False
            self._process, silent = None, subprocess.DEVNULL
            try:
                if is_due:
                    self._process = psutil.Popen(
                        self._command, stdin=silent, stdout=silent, start_new_session=True
                    )
            finally:
                self.is_busy = self._process is not None
            return self._process

    def _work(self) -> None:
        while process := self._next():
            process.wait()

    def close(self) -> None:
        """What a stopped run leaves undone, the next one does."""
        with self._lock:
            self._is_closed, process = True, self._process
        with suppress(psutil.Error):
            if process:
                family = [process, *process.children(recursive=True)]
                process.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
                for left in psutil.wait_procs(family, _STOP_WAIT_S)[1]:
                    left.kill()
