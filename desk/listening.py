"""Where the desk listens, and whom it lets near. This imports nothing heavy."""

import ipaddress
import socket
import ssl
from contextlib import suppress
from dataclasses import dataclass

from hydro_tasks.records.errors import UserError
from hydro_tasks.settings.mail import is_loopback
from hydro_tasks.settings.project import Project

_LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Listener:
    socket: socket.socket
    address: str  # that people open
    certificate: str | None = None
    key: str | None = None
    proxies: tuple[str, ...] = ()

    def admits(self, client: str) -> bool:
        """Behind a proxy, whoever comes round it would come without TLS."""
        if self.certificate or is_loopback(client):
            return True
        return any(ipaddress.ip_address(client) in ipaddress.ip_network(p) for p in self.proxies)


def _bound(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    bound = socket.create_server((host, port), family=family)
    # asyncio skips this for such a socket, and each page would wait 40 ms after its headers.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound


def _usual(host: str, project: Project) -> socket.socket:
    """A second project on this machine may have the port, which must not stop this one."""
    with suppress(OSError, OverflowError):
        if port := project.settings.service.port:
            return _bound(host, port + 1)
    return _bound(host, 0)


def for_one_person() -> Listener:
    """On this machine alone, whatever the settings say, and on no port that `serve` may want."""
    bound = _bound(_LOOPBACK, 0)
    return Listener(bound, f"http://{_LOOPBACK}:{bound.getsockname()[1]}")


def _tls_files(project: Project) -> tuple[str | None, str | None]:
    settings = project.settings.desk
    certificate, key = (
        name and str(project.root / name) for name in (settings.certificate, settings.key)
    )
    if certificate:
        try:
            ssl.create_default_context(ssl.Purpose.CLIENT_AUTH).load_cert_chain(
                certificate, key, ""
            )
        except OSError as error:
            raise UserError(
                "desk.certificate and desk.key in wellwatch.toml must name a certificate and its "
                f"key, in PEM and with no passphrase. ({error})"
            ) from None
    return certificate, key


def as_set(project: Project) -> Listener:
    settings, (certificate, key) = project.settings.desk, _tls_files(project)
    is_encrypted = (settings.url or "").startswith("https:")
    if not is_loopback(settings.host) and not (is_encrypted and (certificate or settings.proxies)):
        raise UserError(
            f'desk.host is "{settings.host}", so passwords would cross a network. In '
            "wellwatch.toml, set desk.url to an https:// address, and either desk.certificate or "
            "desk.proxies."
        )
    port = settings.port
    if port is None and settings.url:  # Mail and proxies rely on the port, so no other will do.
        port = project.settings.service.port and project.settings.service.port + 1
    try:
        bound = _usual(settings.host, project) if port is None else _bound(settings.host, port)
    except (OSError, OverflowError) as error:
        raise UserError(
            f"The desk cannot listen on {settings.host}, port {port}. Set desk.host or desk.port "
            f"to another in wellwatch.toml. ({error})"
        ) from None
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    own = f"{'https' if certificate else 'http'}://{host}:{bound.getsockname()[1]}"
    return Listener(bound, settings.url or own, certificate, key, tuple(map(str, settings.proxies)))
