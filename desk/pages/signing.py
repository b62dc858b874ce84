"""Signing in and out, the one-time links, and a person's own account."""

import math
from importlib import import_module
from threading import Thread

from starlette.responses import Response

from hydro_tasks.records.errors import UserError
from hydro_tasks.records.people import Role
from hydro_tasks.reporting.language import languages
from hydro_tasks.workspace.accounts import SHORTEST_PASSWORD, Account

from .. import wording
from ..routing import fault_page, get, post, redirect
from ..sessions import Notice, Session
from ..visit import Done, Told, Visit, local


class _TooSoon(Told):
    pass


def _enter(visit: Visit, session: Session, location: str) -> Response:
    """Nothing of an earlier cookie is kept, since somebody else may have planted it."""
    visit.desk.sessions.end(visit.request.session.get("id", ""))
    visit.request.session.clear()
    visit.request.session["id"] = session.id
    visit.form_token()
    if session.person.role >= Role.EDITOR:  # Their first decision would wait seconds for it.
        Thread(target=import_module, args=["great_expectations"], daemon=True).start()
    return redirect(location)


def _verified(visit: Visit, name: str, password: str) -> Account:
    address = visit.request.client.host if visit.request.client else ""
    if wait_s := visit.desk.guesses.wait_s(name, address):
        raise _TooSoon(visit.t("desk.fault.too_soon", n=math.ceil(wait_s / 60)))
    if not (account := visit.desk.accounts.verified(name, password)):
        raise visit.fault("wrong_password")
    visit.desk.guesses.was_right(name, address)
    return account


def _new_password(visit: Visit) -> str:
    if visit.exact("new_password") != visit.exact("new_password_again"):
        raise visit.fault("passwords_differ")
    return visit.exact("new_password")


@get("/sign-in", None)
def sign_in_form(visit: Visit) -> Response:
    then = local(visit.exact("then"))
    return redirect(then) if visit.signed_in else visit.page("sign_in", then=then, fault="")


@post("/sign-in", None)
def sign_in(visit: Visit) -> Response:
    then = local(visit.exact("then"))
    try:
        account = _verified(visit, visit.text("name"), visit.exact("password"))
    except Told as error:
        status = 429 if isinstance(error, _TooSoon) else 401
        return visit.page("sign_in", status, then=then, fault=str(error))
    return _enter(visit, visit.desk.sessions.begin(account), then)


@post("/sign-out", Role.READER, is_direct=True)
def sign_out(visit: Visit) -> Response:
    visit.desk.sessions.end(visit.session.id)
    visit.request.session.clear()
    return redirect("/sign-in")


@get("/enter/{token}", None)
def enter_as_owner(visit: Visit) -> Response:
    if session := visit.desk.sessions.begin_as_owner(visit.request.path_params["token"]):
        return _enter(visit, session, "/")
    return redirect("/") if visit.signed_in else fault_page(visit, 404, "owner_link_spent")


def _join_page(visit: Visit, fault: str = "") -> Response:
    if not (link := visit.desk.accounts.link(visit.request.path_params["token"])):
        return fault_page(visit, 404, "link_spent")
    values = {"name": link.name, "fault": fault, "fewest": SHORTEST_PASSWORD}
    return visit.page("join", 400 if fault else 200, 0, **values)


@get("/join/{token}", None)
def join_form(visit: Visit) -> Response:
    """Opening a link does not use it up, since mail programs open links by themselves."""
    return _join_page(visit)


@post("/join/{token}", None)
def join(visit: Visit) -> Response:
    token = visit.request.path_params["token"]
    try:
        account = visit.desk.accounts.join(token, visit.text("name"), _new_password(visit))
    except UserError as error:
        return _join_page(visit, wording.said(visit.t, error))
    return _enter(visit, visit.desk.sessions.begin(account), "/")


@get("/account", Role.READER)
def own_account(visit: Visit) -> Response:
    return visit.page(
        "account",
        has_account=visit.session.stamp is not None,
        languages=languages(visit.view.project.root / "translations"),
        fewest=SHORTEST_PASSWORD,
    )


@post("/account/password", Role.READER, is_direct=True)
def change_password(visit: Visit) -> Response | Done:
    """Every other session of the account ends with the old password."""
    try:
        _verified(visit, visit.person.name, visit.exact("password"))
        account = visit.desk.accounts.change_password(visit.person.name, _new_password(visit))
    except UserError as error:
        return Done("/account", Notice(wording.said(visit.t, error), "fault"))
    session = visit.desk.sessions.begin(account)
    session.notice = Notice(visit.t("desk.done.password"))
    return _enter(visit, session, "/account")


@post("/account/language", Role.READER)
def change_language(visit: Visit) -> Done:
    code = visit.text("language") or None
    if code and code not in languages(visit.view.project.root / "translations"):
        raise visit.fault("unreadable")
    visit.desk.sessions.change_language(visit.session, code)
    return Done("/account")
