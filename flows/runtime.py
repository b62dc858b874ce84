"""Gives a command its own Prefect: inside the project, closed to others, and silent."""

import os
import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hydro_tasks.progress import console
from hydro_tasks.records.errors import UserError
from hydro_tasks.settings.project import Project

_START_WAIT_S, _STOP_WAIT_S = 300, 20


def _configure(home: Path) -> None:
    """Prefect reads these when it is first imported. The user's own profile plays no part."""
    for name in [name for name in os.environ if name.startswith("PREFECT_")]:
        del os.environ[name]
    password = f"wellwatch:{secrets.token_urlsafe()}"
    os.environ.update(
        DO_NOT_TRACK="1",
        NO_PROXY="127.0.0.1",
        no_proxy="127.0.0.1",
        PREFECT_HOME=str(home),
        PREFECT_PROFILES_PATH=str(home / "profiles.toml"),
        PREFECT_API_AUTH_STRING=password,
        PREFECT_SERVER_API_AUTH_STRING=password,
        PREFECT_SERVER_ANALYTICS_ENABLED="false",
        PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
        PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS="false",
        PREFECT_SERVER_CORS_ALLOWED_ORIGINS="",
        PREFECT_SERVER_REGISTER_BLOCKS_ON_START="false",
        PREFECT_SERVER_UI_ENABLED="false",
        PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="CRITICAL",
        PREFECT_LOGGING_INTERNAL_LEVEL="CRITICAL",
    )


@contextmanager
def prefect_session(project: Project) -> Iterator[None]:
    """Run flows in here against a private server. Import them only once inside."""
    home = project.folder(".prefect")
    _configure(home)
    command = [sys.executable, "-P", "-m", "hydro_tasks.flows.api_server"]
    with (
        (home / "server.log").open("w") as log,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, cwd=home
        ) as server,
    ):
        assert server.stdin and server.stdout
        try:
            url = f"http://127.0.0.1:{server.stdout.readline().decode().strip()}/api"
            os.environ["PREFECT_API_URL"] = url
            with console.status("Starting Prefect"):
                _wait_for(url, home)
            yield
            _flush()
        finally:
            server.stdin.close()
            try:
                server.wait(_STOP_WAIT_S)
            except subprocess.TimeoutExpired:
                server.kill()


def _wait_for(url: str, home: Path) -> None:
    import httpx
    from prefect import flow  # noqa: F401  (imported now, while the server starts)

    try:
        httpx.get(f"{url}/health", timeout=_START_WAIT_S, trust_env=False).raise_for_status()
    except httpx.HTTPError:
        raise UserError(
            f"Prefect did not start; {home / 'server.log'} says why. The folder {home} holds "
            "only the history of runs, and can be deleted."
        ) from None


def _flush() -> None:
    """Prefect sends logs and events in the background, and the server must still be there."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogHandler

    APILogHandler.flush()
    EventsWorker.drain_all(timeout=_STOP_WAIT_S)
