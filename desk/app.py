"""Puts the desk together: its routes, and what every answer passes through."""

import secrets
from importlib import import_module
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hydro_tasks.pipeline.staleness import digest

from .routing import DOORS, fault_page
from .services import Desk
from .visit import Visit

_PAGES = (
    "signing", "styles", "today", "deliver", "files", "review", "log", "wells", "field", "plan",
    "tables", "settings", "people",
)  # fmt: skip
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class _WithHeaders:
    def __init__(self, app: ASGIApp, headers: dict[str, str]) -> None:
        self.app, self.headers = app, headers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = MutableHeaders(scope=message)
                for name, value in self.headers.items():
                    own.setdefault(name, value)
            await send(message)

        await self.app(scope, receive, sending)


def _refused(request: Request, error: Exception) -> Response:
    desk: Desk = request.app.state.desk
    visit = Visit(desk, request, desk.sessions.find(request.session.get("id", "")))
    status = error.status_code if isinstance(error, HTTPException) else 400
    return fault_page(visit, status, "not_found" if status in (404, 405) else "unreadable")


def application(desk: Desk) -> Starlette:
    for name in _PAGES:
        import_module(f".pages.{name}", __package__)
    address = urlsplit(desk.address)
    is_encrypted = address.scheme == "https"
    # Cookies know no ports, so each desk on a machine needs a name of its own for its cookie.
    cookie = f"{'__Host-' * is_encrypted}wellwatch-{digest(desk.address)[:8]}"
    hosts = ["localhost", "127.0.0.1", "[::1]", address.netloc.removesuffix(f":{address.port}")]
    headers = _HEADERS | ({"Strict-Transport-Security": "max-age=31536000"} if is_encrypted else {})
    app = Starlette(
        routes=[door.route() for door in DOORS],
        middleware=[
            Middleware(_WithHeaders, headers),
            Middleware(TrustedHostMiddleware, hosts, www_redirect=False),
            Middleware(
                SessionMiddleware, secrets.token_hex(), cookie, None, https_only=is_encrypted
            ),
        ],
        exception_handlers={HTTPException: _refused},
    )
    app.router.redirect_slashes = False
    app.state.desk = desk
    return app
