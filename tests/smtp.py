"""A real SMTP server on loopback, for tests."""

import email
import email.policy
import socket
import ssl
from contextlib import contextmanager

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

HOST = "127.0.0.1"


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


class Mailbox:
    """What the server received. Change `rejected` or `drop_after_data` to make it misbehave."""

    def __init__(self, port, settings):
        self.port = port
        self.settings = settings  # the lines of [mail] that reach this server
        self.received = []  # (address, message)
        self.rejected = set()
        self.drop_after_data = 0  # so many messages are taken, but the line drops before the answer

    def to(self, address):
        return [message for recipient, message in self.received if recipient == address]

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.rejected:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.received += [(address, message) for address in envelope.rcpt_tos]
        if self.drop_after_data:
            self.drop_after_data -= 1
            server.transport.abort()
        return "250 OK"


@contextmanager
def smtp_server(security="none", ca_file=None, login=None, port=None, certified_for=HOST):
    """Yields a `Mailbox`. With TLS, the authority's certificate is written to `ca_file`, if given.

    `login` is the user name and password that the server demands.
    """
    port = port or free_port()
    lines = [f'host = "{HOST}"', f"port = {port}", f'security = "{security}"']
    options = {}
    if security != "none":
        authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(certified_for).configure_cert(context)
        options = {"ssl_context": context}
        if security == "starttls":
            options = {"tls_context": context, "require_starttls": True}
        if ca_file:
            authority.cert_pem.write_to_path(ca_file)
            lines.append(f"ca_file = '{ca_file}'")
    if login:
        expected = tuple(part.encode() for part in login)
        lines.append(f'username = "{login[0]}"')
        options |= {
            "auth_required": security == "starttls",
            "auth_require_tls": security == "starttls",
            "authenticator": lambda *given: AuthResult(
                success=tuple(given[-1]) == expected, handled=False
            ),
        }
    mailbox = Mailbox(port, "\n".join(lines) + "\n")
    controller = Controller(mailbox, hostname=HOST, port=port, ready_timeout=30, **options)
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()
