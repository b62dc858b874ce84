"""Starts the desk for a command: beside `serve`, or alone."""

import getpass
import subprocess
import sys
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from hydro_tasks.records.errors import UserError
from hydro_tasks.records.people import Person, Role
from hydro_tasks.settings.project import Project
from hydro_tasks.workspace.accounts import LINK_DAYS, Accounts

from .__main__ import FAULT
from .listening import for_one_person

_RESTART_S, _STOP_WAIT_S = 5, 15
Say = Callable[[str], None]


def invitation(project: Project, address: str) -> str:
    token = Accounts(project.root).administrator_link()
    return (
        f"To become an administrator, open this link. It works once, for {LINK_DAYS} days:\n"
        f"  {address}/join/{token}"
    )


class _Child:
    """Its own process keeps `serve` small, and a fault in a page away from the schedule."""

    def __init__(self, project: Project, is_visited: bool) -> None:
        arguments = [str(project.root), "visited" if is_visited else "unvisited"]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "hydro_tasks.desk", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self.process.stdout
        self.address = self.process.stdout.readline().decode().strip()
        if not self.address or self.address.startswith(FAULT):
            self.stop()
            raise UserError(self.address.removeprefix(FAULT) or "The desk did not start.")

    def stop(self) -> None:
        try:
            self.process.communicate(timeout=_STOP_WAIT_S)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


@contextmanager
def beside_serve(project: Project, say: Say) -> Iterator[str]:
    """Gives its address. If it ends, it is started again."""
    is_visited, stopped = Accounts(project.root).has_administrator(), Event()
    child = _Child(project, is_visited)

    def keep_alive() -> None:
        nonlocal child
        last_said = ""
        while not stopped.wait(_RESTART_S):
            if child.process.poll() is None:
                continue
            try:
                child, last_said = _Child(project, is_visited=False), ""
                say(f"The desk had ended, and is at {child.address} again.")
            except (UserError, OSError) as error:
                if last_said != (last_said := f"Error: the desk has ended. {error}"):
                    say(last_said)

    say(f"The desk is at {child.address}.")
    if not is_visited:
        say(invitation(project, child.address))
    (keeper := Thread(target=keep_alive, daemon=True)).start()
    try:
        yield child.address
    finally:
        stopped.set()
        keeper.join()
        child.stop()


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "owner"


def alone(project: Project, say: Say, opens_browser: bool) -> None:
    """Until Ctrl-C. Whoever starts it can change the project's files, and so needs no account."""
    from .server import serving, take_the_process

    with serving(project, listener := for_one_person()) as (desk, server):
        token = desk.sessions.owners_link(Person(_login(), Role.ADMINISTRATOR))
        link = f"{listener.address}/enter/{token}"
        say(f"The desk is open until Ctrl-C. This link signs you in, once:\n  {link}")
        if opens_browser:
            Thread(target=webbrowser.open, args=[link], daemon=True).start()
        take_the_process(desk)
        with suppress(KeyboardInterrupt):
            server.run([listener.socket])
