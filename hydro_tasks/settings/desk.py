"""Settings of the desk."""

from urllib.parse import urlsplit

from pydantic import Field, IPvAnyNetwork, field_validator

from hydro_tasks.settings.mail import is_safe_for_secrets
from hydro_tasks.settings.section import Section


class DeskSettings(Section):
    """The web pages that `wellwatch serve` offers. A change needs a restart."""

    url: str | None = Field(default=None, examples=["https://wells.example.org"])
    """The address under which people open the desk. With it, the mail links to the desk."""

    host: str = "127.0.0.1"
    """Where to listen. Anything but this machine needs the url, and a certificate or proxies."""

    port: int | None = Field(default=None, ge=0, le=65535, examples=[4201])
    """Left out, it is the one after service.port, or any free one if that is taken."""

    certificate: str | None = Field(default=None, examples=["/etc/wellwatch/desk.pem"])
    """A PEM file with the TLS certificate, and its key unless that is given below."""

    key: str | None = Field(default=None, examples=["/etc/wellwatch/desk.key"])
    """A PEM file with the certificate's private key."""

    proxies: list[IPvAnyNetwork] = Field(default=[], examples=[["10.0.0.5"]])
    """The addresses of the proxies that do TLS in front of the desk. No other machine is served."""

    session_hours: float = Field(default=12, gt=0, le=720)
    """How long a sign-in lasts."""

    @field_validator("url")
    @classmethod
    def _encrypted_root(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if not is_safe_for_secrets(url) or any(urlsplit(url.rstrip("/"))[2:]):
            raise ValueError('give an address with no path, such as "https://wells.example.org"')
        return url.rstrip("/")
