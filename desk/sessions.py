"""Who is signed in. It is all in memory, so no session outlives the desk or enters a backup."""

import secrets
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Literal

from cachetools import TTLCache

from hydro_tasks.records.people import Person
from hydro_tasks.workspace.accounts import Account, Accounts

_MOST_SESSIONS = 5000


@dataclass(frozen=True)
class Notice:
    """What the next page says of the last form."""

    text: str
    tone: Literal["done", "fault"] = "done"
    decision: int | None = None  # which it offers to undo
    typed: dict[str, list[str]] = field(default_factory=dict)  # what a refused form held


@dataclass
class Session:
    person: Person
    stamp: str | None  # of the account; None for the owner of the computer, who needs none
    id: str = field(default_factory=lambda: secrets.token_urlsafe(32))
    notice: Notice | None = None
    reasons: list[str] = field(default_factory=list)  # the latest first, to be offered again
    units: dict[str, str] = field(default_factory=dict)  # that their instruments last read in


class Sessions:
    def __init__(self, accounts: Accounts, lifetime_s: float) -> None:
        self._accounts, self._lock = accounts, Lock()
        self._live = TTLCache[str, Session](_MOST_SESSIONS, lifetime_s)
        self._owners_links: dict[str, Person] = {}

    def _begin(self, session: Session) -> Session:
        with self._lock:
            self._live[session.id] = session
        return session

    def begin(self, account: Account) -> Session:
        return self._begin(Session(account.person, self._accounts.stamp(account)))

    def owners_link(self, owner: Person) -> str:
        """Gives a token that signs in once, with no account."""
        self._owners_links[token := secrets.token_urlsafe(32)] = owner
        return token

    def begin_as_owner(self, token: str) -> Session | None:
        owner = self._owners_links.pop(token, None)
        return self._begin(Session(owner, None)) if owner else None

    def change_language(self, session: Session, code: str | None) -> None:
        if session.stamp:
            self._accounts.change_language(session.person.name, code)
        session.person = replace(session.person, language=code)

    def end(self, session_id: str) -> None:
        with self._lock:
            self._live.pop(session_id, None)

    def find(self, session_id: str) -> Session | None:
        """None once its account has been changed, removed or restored."""
        with self._lock:
            session = self._live.get(session_id)
        if session is None or session.stamp is None:
            return session
        account = self._accounts.named(session.person.name)
        if account is None or self._accounts.stamp(account) != session.stamp:
            self.end(session_id)
            return None
        session.person = account.person
        return session
