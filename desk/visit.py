"""One request: who asks, what they sent, and the ways to answer."""

import secrets
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, partial
from typing import Any, TypeVar
from urllib.parse import urlencode

from starlette.datastructures import FormData, ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from hydro_tasks.records.errors import NotFound, UserError
from hydro_tasks.records.people import Person, Role
from hydro_tasks.records.review import Groups, Seen, Site
from hydro_tasks.reporting.language import Language
from hydro_tasks.reporting.pages import render
from hydro_tasks.workspace.views import View

from . import wording
from .board import Board
from .services import Desk
from .sessions import Notice, Session

Made = TypeVar("Made")
LONGEST_TEXT, ROWS_ON_A_PAGE = 500, 50
# How long a request waits for slow work before it says so; while a run is under way, far less.
_WAIT_S, _WAIT_IN_A_RUN_S = 15, 2


class Pending(Exception):
    """The page is being worked out, and the browser is to ask again."""


@dataclass(frozen=True)
class Done:
    """What a form led to: another page, or else a `template` that shows the outcome itself."""

    location: str = ""
    notice: Notice | None = None
    template: str = ""
    values: dict[str, Any] = field(default_factory=dict)


def link(path: str, /, **query: object) -> str:
    given = {name: value for name, value in query.items() if value}
    return f"{path}?{urlencode(given)}" if given else path


def local(path: str) -> str:
    """A path of the desk's own, whatever a form or an address holds."""
    is_own = path.startswith("/") and not path.startswith("//") and "\\" not in path
    return path if is_own and path.isprintable() else "/"


class Visit:
    def __init__(self, desk: Desk, request: Request, session: Session | None) -> None:
        self.desk, self.request, self.signed_in = desk, request, session
        self.form: FormData | None = None

    @property
    def session(self) -> Session:
        assert self.signed_in, "Only the routes that need no role are open to strangers."
        return self.signed_in

    @property
    def person(self) -> Person:
        return self.session.person

    @property
    def groups(self) -> Groups:
        return self.person.groups

    @property
    def may_edit(self) -> bool:
        return self.person.role >= Role.EDITOR

    @cached_property
    def view(self) -> View:
        views = self.desk.views
        return views.current(waits=self.form is not None) if self.signed_in else views.last

    @cached_property
    def t(self) -> Language:
        try:
            return wording.language(self.view, self.person.language if self.signed_in else None)
        except UserError:  # A broken translation must not lock out those who could mend it.
            return Language(catalog=self.view.catalog)

    @cached_property
    def board(self) -> Board:
        if board := self.desk.boards.of(self.view, (self.groups, self.person.language)):
            return board
        raise Pending

    @property
    def _sent(self) -> ImmutableMultiDict[str, Any]:
        return self.request.query_params if self.form is None else self.form

    def texts(self, name: str) -> list[str]:
        """Of the form, or else of the address's query."""
        found = [" ".join(v.split()) for v in self._sent.getlist(name) if isinstance(v, str)]
        if any(len(text) > LONGEST_TEXT for text in found):
            raise self.fault("too_long", most=LONGEST_TEXT)
        return list(filter(None, found))

    def text(self, name: str) -> str:
        return next(iter(self.texts(name)), "")

    def exactly(self, name: str) -> list[str]:
        """Values that were not typed as prose, such as ids and passwords."""
        return [value for value in self._sent.getlist(name) if isinstance(value, str) and value]

    def exact(self, name: str) -> str:
        return next(iter(self.exactly(name)), "")

    def whole_number(self, name: str) -> int | None:
        if not (text := self.text(name)):
            return None
        if not (text.isdecimal() and len(text) < 10):
            raise self.fault("not_whole", text=text)
        return int(text)

    def day(self, name: str) -> date | None:
        try:
            return date.fromisoformat(text) if (text := self.text(name)) else None
        except ValueError:
            raise self.fault("not_a_day", text=self.text(name)) from None

    @property
    def seen(self) -> Seen:
        """What the page of this form knew of."""
        return Seen(*(self.whole_number(f"seen_{name}") or 0 for name in Seen._fields))

    @property
    def back(self) -> str:
        """The page that this form is on."""
        return local(self.exact("back"))

    @property
    def site(self) -> Site:
        """The one in the address."""
        return self.view.site_with_id(self.request.path_params["site_id"], self.groups)

    def fault(self, code: str, /, **values: Any) -> UserError:
        return Told(self.t(f"desk.fault.{code}", **values))

    def done(self, location: str, code: str, /, **values: Any) -> Done:
        return Done(location, Notice(self.t(f"desk.done.{code}", **values)))

    @property
    def wait_s(self) -> float:
        run = self.desk.last_run()
        return _WAIT_IN_A_RUN_S if run and run.outcome == "running" else _WAIT_S

    def slowly(self, key: Hashable, work: Callable[[], Made]) -> Made:
        """What `work` gives. It is done once for this person, for as long as nothing changes."""
        job = self.desk.slow_pages.start(
            self.session.id, (key, self.t.code), work, self.view.number
        )
        # A form is carried out as a job of its own, which can wait for as long as it takes.
        if self.form is None and not job.ends_within(self.wait_s):
            raise Pending
        made: Made = job.future.result()
        return made

    def paged(self, rows: list[Made]) -> tuple[list[Made], dict[str, Any]]:
        """The rows of the page that is asked for, and what its foot needs."""
        last = max((len(rows) - 1) // ROWS_ON_A_PAGE + 1, 1)
        number = min(self.whole_number("page") or 1, last)
        first, query = (number - 1) * ROWS_ON_A_PAGE, dict(self.request.query_params)
        earlier, later = (
            link(self.request.url.path, **query | {"page": n}) if 1 <= n <= last else None
            for n in (number - 1, number + 1)
        )
        shown = rows[first : first + ROWS_ON_A_PAGE]
        foot = {"first": first + 1, "last": first + len(shown), "total": len(rows)}
        return shown, foot | {"earlier": earlier, "later": later}

    def form_token(self) -> str:
        """It is in the signed cookie too, which another site can neither read nor make."""
        token: str = self.request.session.setdefault("token", secrets.token_urlsafe(24))
        return token

    def page(
        self, template: str, /, status: int = 200, refresh_s: int = 0, **values: Any
    ) -> Response:
        notice, t, url = None, self.t, self.request.url
        if self.signed_in and status != 202:
            notice, self.session.notice = self.session.notice, None
        shared = {
            "visit": self,
            "me": self.signed_in and self.person,
            "notice": notice,
            "typed": notice.typed if notice else {},
            "here": f"{url.path}?{url.query}" if url.query else url.path,
            "once": secrets.token_urlsafe(12),
            "seen": self.view.seen,
            "settings": self.view.project.settings,
            "link": link,
            "finding": partial(wording.finding, t),
            "result": partial(wording.result, t),
            "moment": partial(wording.moment, t, zone=self.view.project.settings.service.timezone),
            "said": partial(wording.said, t),
        }
        headers = {"Refresh": str(refresh_s)} if refresh_s else None
        return HTMLResponse(render(f"desk/{template}.html", t, **shared | values), status, headers)


class Told(UserError):
    """An error that the desk has worded itself, for this very person."""


def required(found: Made | None) -> Made:
    if found is None:
        raise NotFound
    return found
