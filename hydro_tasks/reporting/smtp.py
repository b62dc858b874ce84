"""Hands one message to an SMTP server."""

import ipaddress
import os
import smtplib
import ssl
from contextlib import closing, suppress
from pathlib import Path

from hydro_tasks.records.errors import UserError
from hydro_tasks.settings.mail import PASSWORD_VARIABLE, MailSettings

TIMEOUT_S = 60


class ServerUnusable(UserError):
    """No message can go through the server now."""


class MessageRefused(UserError):
    """The server works, but would not take this message."""


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def _password(settings: MailSettings, host: str) -> str:
    if settings.security == "none" and not _is_loopback(host):
        raise ServerUnusable(
            f"A password is never sent unencrypted to {host}. "
            'Set mail.security to "starttls" or "tls".'
        )
    password = os.environ.get(PASSWORD_VARIABLE, "")
    if not password:
        raise ServerUnusable(
            f"mail.username is set, but {PASSWORD_VARIABLE} is not in the environment."
        )
    if not (password + (settings.username or "")).isascii():
        raise ServerUnusable("The user name and the password must be plain ASCII, with no accents.")
    return password


def _trust(settings: MailSettings, root: Path) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.ca_file and root / settings.ca_file)
    except OSError as error:
        raise ServerUnusable(f"mail.ca_file cannot be read as certificates: {error}") from None


def _answer(code: int, text: bytes | str) -> str:
    words = text if isinstance(text, str) else text.decode(errors="replace")
    return " ".join([str(code), *words.split()])[:200]


def send(settings: MailSettings, root: Path, address: str, message: bytes) -> None:
    """Send a message, or raise an error that says why not and never holds the password."""
    host, port = settings.host or "", settings.server_port
    password = _password(settings, host) if settings.username else ""
    trust = _trust(settings, root)
    try:
        if settings.security == "tls":
            server: smtplib.SMTP = smtplib.SMTP_SSL(host, port, timeout=TIMEOUT_S, context=trust)
        else:
            server = smtplib.SMTP(host, port, timeout=TIMEOUT_S)
        with closing(server):
            if settings.security == "starttls":
                server.starttls(context=trust)
            if settings.username:
                server.login(settings.username, password)
            server.sendmail(settings.sender, [address], message)
            # The message has been accepted, however the farewell goes.
            with suppress(OSError):
                server.quit()
    except smtplib.SMTPAuthenticationError as error:
        # The server's own words are left out: some repeat what they were sent.
        raise ServerUnusable(
            f"{host} refused the sign-in ({error.smtp_code}). "
            f"Check mail.username and {PASSWORD_VARIABLE}."
        ) from None
    except smtplib.SMTPRecipientsRefused as error:
        raise MessageRefused(
            f"{host} refused the address: {_answer(*error.recipients[address])}"
        ) from None
    except (smtplib.SMTPDataError, smtplib.SMTPSenderRefused) as error:
        raise MessageRefused(
            f"{host} refused the message: {_answer(error.smtp_code, error.smtp_error)}"
        ) from None
    except ssl.SSLCertVerificationError as error:
        raise ServerUnusable(
            f"The certificate of {host} cannot be trusted ({error.verify_message}). "
            "Check mail.host, or name its authority in mail.ca_file."
        ) from None
    except (OSError, UnicodeError) as error:
        raise ServerUnusable(
            f"{host}:{port} cannot be used ({error}). "
            "Check that it is up, and mail.host, mail.port and mail.security."
        ) from None
