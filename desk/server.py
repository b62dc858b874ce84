"""Serves the desk until it is stopped."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from hydro_tasks.progress import console
from hydro_tasks.settings.project import Project

from .app import application
from .listening import Listener
from .services import Desk

# A page gives up Python's lock dozens of times, and waits this long for it while a board is built.
_SWITCH_S = 0.0005


def _guarded(app: ASGIApp, listener: Listener) -> ASGIApp:
    behind: ASGIApp = ProxyHeadersMiddleware(app, list(listener.proxies))  # type: ignore[arg-type, assignment]

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        is_admitted = listener.admits(scope["client"][0])
        await (behind if is_admitted else PlainTextResponse("Forbidden", 403))(scope, receive, send)

    return guarded


@contextmanager
def serving(project: Project, listener: Listener) -> Iterator[tuple[Desk, uvicorn.Server]]:
    """Call the server's `run` with the listener's socket."""
    desk = Desk(project.root, listener.address)
    config = uvicorn.Config(
        _guarded(application(desk), listener),
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_level="error",
        access_log=False,  # The one-time links are in the addresses.
        proxy_headers=False,
        server_header=False,
        ssl_certfile=listener.certificate,
        ssl_keyfile=listener.key,
        timeout_graceful_shutdown=3,
    )
    try:
        yield desk, uvicorn.Server(config)
    finally:
        desk.close()


def take_the_process(desk: Desk) -> None:
    """For a process that does nothing but serve this desk."""
    sys.setswitchinterval(_SWITCH_S)
    gc.set_threshold(50_000)
    gc.freeze()
    console().quiet = True
    desk.watch()
