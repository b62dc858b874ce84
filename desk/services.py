"""What all requests share."""

from asyncio import Semaphore
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

from hydro_tasks.pipeline import liveness
from hydro_tasks.workspace.accounts import Accounts
from hydro_tasks.workspace.views import Views

from .boards import Boards
from .guesses import Guesses
from .jobs import Jobs
from .runner import Runner
from .sessions import Sessions

_WATCH_S = 2


class Desk:
    def __init__(self, root: Path, address: str) -> None:
        """`address` is the one that links to it begin with."""
        self.address, self.views, self.accounts = address, Views(root), Accounts(root)
        hours = self.views.last.project.settings.desk.session_hours
        self.sessions, self.guesses = Sessions(self.accounts, hours * 3600), Guesses()
        self.boards, self.runner = Boards(), Runner(root)
        # Forms may all be waiting for a run's turn at the store, which must hold up no download.
        self.forms = Jobs(workers=16, most_kept=2000, kept_s=3600)
        self.slow_pages = Jobs(workers=2, most_kept=40, kept_s=900)
        # Many pages at once spend most of their time in handing each other Python's lock.
        self.turns = Semaphore(3)
        self._closed = Event()

    def last_run(self) -> liveness.LastRun | None:
        """One that the desk has asked for is running, though it may not have said so yet."""
        is_asked_for, run = self.runner.is_busy, liveness.last_run(self.views.last.project)
        if is_asked_for and not (run and run.outcome == "running"):
            return liveness.LastRun("running", 0)
        return run

    def watch(self) -> None:
        """From now on, boards follow the project whenever it has kept still for a moment."""

        def follow() -> None:
            last = 0
            while not self._closed.wait(_WATCH_S):
                with suppress(Exception):  # The next page that is asked for will say what is wrong.
                    if last == (last := self.views.current().number):
                        self.boards.renew(self.views.last)

        Thread(target=follow, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        for part in (self.forms, self.slow_pages, self.boards, self.runner):
            part.close()
