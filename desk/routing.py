"""Declares routes, and stands guard before each: who may ask, and whether they meant to."""

import asyncio
import logging
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from hydro_tasks.records.errors import NotFound, UserError
from hydro_tasks.records.failures import in_words, is_out_of_memory
from hydro_tasks.records.people import Role
from hydro_tasks.records.phrases import Phrase

from . import wording
from .jobs import Job
from .services import Desk
from .sessions import Notice
from .visit import Done, Pending, Told, Visit, link

MOST_FORM_BYTES, _MOST_FIELDS = 1_000_000, 5000
# A page that takes longer goes on beside the others, and holds up none.
_LONGEST_TURN_S = 0.15
_log = logging.getLogger(__name__)
Handler = TypeVar("Handler", bound=Callable[[Visit], Response | Done])


@dataclass(frozen=True)
class Door:
    """With no `role`, it is open to strangers."""

    method: str
    path: str
    handler: Callable[[Visit], Response | Done]
    role: Role | None
    needs_all_groups: bool = False
    is_direct: bool = False  # A form that signs in or out has to answer its own request.
    most_files: int = 0
    most_bytes: int = MOST_FORM_BYTES

    def route(self) -> Route:
        return Route(self.path, self.enter, methods=[self.method], max_body_size=self.most_bytes)

    def _refusal(self, visit: Visit) -> Response | None:
        if self.role is None:
            return None
        if visit.signed_in is None:
            url = visit.request.url
            wanted = f"{url.path}?{url.query}".rstrip("?") if self.method == "GET" else ""
            return redirect(link("/sign-in", then=wanted != "/" and wanted))
        if visit.person.role < self.role or (self.needs_all_groups and visit.groups):
            return fault_page(visit, 403, "forbidden")
        return None

    async def enter(self, request: Request) -> Response:
        desk: Desk = request.app.state.desk
        visit = Visit(desk, request, desk.sessions.find(request.session.get("id", "")))
        # A body is read only once its sender is known to have the right to send it.
        if self.method == "POST":
            if refusal := await run_in_threadpool(self._refusal, visit):
                return refusal
            if _is_from_elsewhere(request, desk.address):
                return await run_in_threadpool(fault_page, visit, 403, "forged")
            visit.form = await request.form(max_files=self.most_files, max_fields=_MOST_FIELDS)
        async with desk.turns:
            answer = asyncio.ensure_future(run_in_threadpool(self._answer, visit))
            await asyncio.wait([answer], timeout=_LONGEST_TURN_S)
        return await answer

    def _answer(self, visit: Visit) -> Response:
        try:
            if refusal := self._refusal(visit):
                return refusal
            if visit.form is not None and not _has_token(visit):
                return fault_page(visit, 403, "forged")
            if visit.form is None or self.is_direct:
                answer = self.handler(visit)
                return answer if isinstance(answer, Response) else _arrive(visit, answer)
            return self._carry_out(visit)
        except Pending:
            return visit.page("waiting", 202, refresh_s=2, is_form=False)
        except NotFound:
            return fault_page(visit, 404, "not_found")
        except Exception as error:
            status = 400 if isinstance(error, UserError) else 500
            return visit.page("fault", status, title="failed", text=explained(visit, error))

    def _carry_out(self, visit: Visit) -> Response:
        """The same form again, as from a double click, is given the outcome of the first."""
        assert visit.form is not None
        sent = [
            (k, (v.filename, v.size) if isinstance(v, UploadFile) else v)
            for k, v in visit.form.multi_items()
        ]

        def work() -> Response | Done:
            try:
                return self.handler(visit)
            except (NotFound, HTTPException):
                raise
            except Exception as error:
                typed = {name: visit.exactly(name) for name, _ in sent if "password" not in name}
                notice = Notice(explained(visit, error), "fault", typed=typed)
                raise _Refused(Done(visit.back, notice)) from None

        job = visit.desk.forms.start(visit.session.id, (visit.request.url.path, *sent), work)
        return outcome(visit, job, visit.wait_s) or redirect(f"/outcomes/{job.id}")


class _Refused(Exception):
    """Nothing was done, so the same form may be tried again."""

    def __init__(self, done: Done) -> None:
        self.done = done


DOORS: list[Door] = []


def get(path: str, role: Role | None, all_groups: bool = False) -> Callable[[Handler], Handler]:
    return lambda handler: _opened(Door("GET", path, handler, role, all_groups), handler)


def post(
    path: str,
    role: Role | None,
    all_groups: bool = False,
    is_direct: bool = False,
    most_files: int = 0,
    most_bytes: int = MOST_FORM_BYTES,
) -> Callable[[Handler], Handler]:
    details = (all_groups, is_direct or role is None, most_files, most_bytes)
    return lambda handler: _opened(Door("POST", path, handler, role, *details), handler)


def _opened(door: Door, handler: Handler) -> Handler:
    DOORS.append(door)
    return handler


def redirect(location: str) -> Response:
    return RedirectResponse(location, 303)


def fault_page(visit: Visit, status: int, code: str) -> Response:
    return visit.page("fault", status, title=code, text=visit.t(f"desk.fault.{code}"))


def _is_from_elsewhere(request: Request, address: str) -> bool:
    origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    is_own = origin in (None, address) or urlsplit(origin or "").netloc == request.headers.get(
        "host"
    )
    return not is_own or site not in (None, "same-origin", "none")


def _has_token(visit: Visit) -> bool:
    return secrets.compare_digest(visit.exact("token").encode(), visit.form_token().encode())


def explained(visit: Visit, error: Exception) -> str:
    """An error that is not known to be discreet is kept from those who see only some groups."""
    if not (isinstance(error, UserError | OSError) or is_out_of_memory(error)):
        _log.error("A fault in the desk", exc_info=error)
        return visit.t("desk.fault.unexpected")
    is_discreet = isinstance(error, Told) or isinstance(in_words(error), Phrase)
    if not is_discreet and (visit.signed_in is None or visit.groups):
        return visit.t("desk.fault.ask_another")
    return wording.said(visit.t, error).replace(f"{visit.view.project.root}/", "")


def _arrive(visit: Visit, done: Done) -> Response:
    if visit.signed_in:
        visit.session.notice = done.notice
    return redirect(done.location)


def outcome(visit: Visit, job: Job, wait_s: float) -> Response | None:
    """Where a form has led. None while it is not done, or if it shows a page of its own."""
    if not job.ends_within(wait_s):
        return None
    try:
        done: Done = job.future.result()
    except _Refused as refused:
        done = refused.done
    return None if done.template else _arrive(visit, done)


@get("/outcomes/{job}", Role.READER)
def await_outcome(visit: Visit) -> Response:
    if not (job := visit.desk.forms.find(visit.session.id, visit.request.path_params["job"])):
        return fault_page(visit, 404, "outcome_unknown")
    if not job.future.done():
        return visit.page("waiting", 202, refresh_s=1, is_form=True)
    if answer := outcome(visit, job, 0):
        return answer
    done: Done = job.future.result()
    return visit.page(done.template, **done.values)
