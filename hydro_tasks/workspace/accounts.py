"""The desk's accounts, and the one-time links by which people choose their passwords.

They are files beside the store, so that nobody waits for a run in order to sign in.
"""

import hashlib
import secrets
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from threading import Semaphore
from typing import TypeVar

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from hydro_tasks.pipeline.liveness import private_folder
from hydro_tasks.records.errors import UserError
from hydro_tasks.records.people import Person, Role
from hydro_tasks.records.phrases import phrase
from hydro_tasks.reporting.saving import save

ACCOUNTS_FILE = "accounts.json"
SHORTEST_PASSWORD, LINK_DAYS = 12, 3
_LONGEST_NAME, _FEWEST_DISTINCT_CHARACTERS = 80, 5
_HASHER = PasswordHasher()
# Each hash takes 64 MB, so a flood of guesses must not be hashed all at once.
_HASHING = Semaphore(2)
Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Account:
    person: Person
    password_hash: str | None = None  # None until its link has been used


@dataclass(frozen=True)
class Link:
    name: str | None  # None makes an administrator of whoever opens it, under a name of their own
    expires_at: float


_ACCOUNTS, _LINKS = TypeAdapter(dict[str, Account]), TypeAdapter(dict[str, Link])


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise UserError(phrase("account.name", most=_LONGEST_NAME))
    return name


def _hashed(password: str, name: str) -> str:
    is_plain = len(set(password)) < _FEWEST_DISTINCT_CHARACTERS or name_key(password) == name_key(
        name
    )
    if len(password) < SHORTEST_PASSWORD or is_plain:
        raise UserError(phrase("account.weak", fewest=SHORTEST_PASSWORD))
    with _HASHING:
        return _HASHER.hash(unicodedata.normalize("NFKC", password))


@cache
def _nobodys_hash() -> str:
    return _HASHER.hash(secrets.token_hex())


def _read(path: Path, form: TypeAdapter[dict[str, Entry]]) -> dict[str, Entry]:
    try:
        return form.validate_json(path.read_bytes())
    except FileNotFoundError:
        return {}
    except ValidationError:
        raise UserError(f"{path.name} is damaged. Take it from a backup.") from None


class Accounts:
    """One project's. Every call reads the files afresh, since another process may change them."""

    def __init__(self, root: Path) -> None:
        private = private_folder(root)
        self._file, self._lock = root / ACCOUNTS_FILE, FileLock(private / "accounts.lock")
        # Neither of these is backed up, so a restore revives no link and no session.
        self._links, self._era = private / "links.json", private / "era"

    def all(self) -> list[Account]:
        return [account for _, account in sorted(_read(self._file, _ACCOUNTS).items())]

    def named(self, name: str) -> Account | None:
        return _read(self._file, _ACCOUNTS).get(name_key(name))

    def has_administrator(self) -> bool:
        return any(a.password_hash and a.person.role == Role.ADMINISTRATOR for a in self.all())

    def stamp(self, account: Account | None) -> str:
        """A session ends when this changes: with the password, role or groups, or by a restore."""
        rights = account and (account.password_hash, account.person.role, account.person.groups)
        return _digest(repr((rights, self._era.exists() and self._era.read_text("ascii"))))

    def verified(self, name: str, password: str) -> Account | None:
        """An unknown name takes as long as a wrong password."""
        account = self.named(name)
        try:
            with _HASHING:
                known = (account and account.password_hash) or _nobodys_hash()
                _HASHER.verify(known, unicodedata.normalize("NFKC", password))
        except (VerificationError, InvalidHashError):
            return None
        return account

    @contextmanager
    def _changing(self) -> Iterator[tuple[dict[str, Account], dict[str, Link]]]:
        with self._lock:
            accounts, links = _read(self._file, _ACCOUNTS), _read(self._links, _LINKS)
            before = dict(accounts)
            yield accounts, links
            live = {key: link for key, link in links.items() if link.expires_at > time.time()}
            save(self._links, _LINKS.dump_json(live), is_private=True)
            if accounts != before:
                save(self._file, _ACCOUNTS.dump_json(accounts, indent=2), is_private=True)

    @staticmethod
    def _drop_links(links: dict[str, Link], name: str | None) -> None:
        for key in [key for key, link in links.items() if link.name == name]:
            del links[key]

    def _new_link(self, links: dict[str, Link], name: str | None) -> str:
        self._drop_links(links, name)
        token = secrets.token_urlsafe(32)
        links[_digest(token)] = Link(name, time.time() + LINK_DAYS * 86400)
        return token

    @staticmethod
    def _existing(accounts: dict[str, Account], name: str) -> Account:
        if name_key(name) not in accounts:
            raise UserError(phrase("account.gone"))
        return accounts[name_key(name)]

    @staticmethod
    def _sound(person: Person) -> Person:
        # An administrator could give themselves any group, so a limit would be no limit.
        if person.role == Role.ADMINISTRATOR and person.groups:
            raise UserError(phrase("account.limited_administrator"))
        return replace(person, name=_checked_name(person.name))

    def administrator_link(self) -> str:
        """Gives the token of the link."""
        with self._changing() as (_, links):
            return self._new_link(links, None)

    def add(self, person: Person) -> str:
        """Gives the token of their link."""
        person = self._sound(person)
        with self._changing() as (accounts, links):
            if name_key(person.name) in accounts:
                raise UserError(phrase("account.taken", name=person.name))
            accounts[name_key(person.name)] = Account(person)
            return self._new_link(links, person.name)

    def change_rights(self, name: str, role: Role, groups: tuple[str, ...]) -> None:
        with self._changing() as (accounts, _):
            account = self._existing(accounts, name)
            person = self._sound(replace(account.person, role=role, groups=groups))
            accounts[name_key(name)] = replace(account, person=person)

    def change_language(self, name: str, language: str | None) -> None:
        with self._changing() as (accounts, _):
            account = self._existing(accounts, name)
            person = replace(account.person, language=language)
            accounts[name_key(name)] = replace(account, person=person)

    def change_password(self, name: str, password: str) -> Account:
        hashed = _hashed(password, name)
        with self._changing() as (accounts, _):
            account = Account(self._existing(accounts, name).person, hashed)
            accounts[name_key(name)] = account
        return account

    def reset(self, name: str) -> str:
        """The old password stops working at once. Gives the token of a new link."""
        with self._changing() as (accounts, links):
            person = self._existing(accounts, name).person
            accounts[name_key(name)] = Account(person)
            return self._new_link(links, person.name)

    def remove(self, name: str) -> None:
        with self._changing() as (accounts, links):
            self._drop_links(links, self._existing(accounts, name).person.name)
            del accounts[name_key(name)]

    def link(self, token: str) -> Link | None:
        found = _read(self._links, _LINKS).get(_digest(token))
        return found if found and found.expires_at > time.time() else None

    def join(self, token: str, name: str, password: str) -> Account:
        """Use up a link. `name` counts only where the link has none."""
        with self._changing() as (accounts, links):
            if (link := self.link(token)) is None:
                raise UserError(phrase("account.link_spent"))
            if link.name is None:
                person = self._sound(Person(name, Role.ADMINISTRATOR))
            else:
                person = self._existing(accounts, link.name).person
            account = Account(person, _hashed(password, person.name))
            accounts[name_key(person.name)] = account
            for spent in (link.name, person.name):
                self._drop_links(links, spent)
        return account

    def restore(self, saved: Path) -> None:
        """Take in a backup's accounts, if it has any, and end every session and link.

        Today's accounts outrank them, or a restore would bring back a password that was changed
        for good reason. Likewise, one that has been removed since comes back with no password.
        """
        with self._lock:
            try:
                current = _read(self._file, _ACCOUNTS) if self._file.exists() else None
            except UserError:
                current = None
            accounts = _read(saved, _ACCOUNTS)
            if current is not None:
                accounts = {key: Account(one.person) for key, one in accounts.items()} | current
            if accounts:
                save(self._file, _ACCOUNTS.dump_json(accounts, indent=2), is_private=True)
            self._links.unlink(missing_ok=True)
            save(self._era, secrets.token_hex())
