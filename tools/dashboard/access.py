"""Where the page is served, and who may see it."""

import hmac
import ipaddress
import secrets
import socket
import ssl
from pathlib import Path
from typing import NamedTuple, Self

from tornado.netutil import bind_sockets

from ...config.errors import InputError


class Access(NamedTuple):
    sockets: list[socket.socket]
    url: str
    token: str | None = None
    tls: ssl.SSLContext | None = None

    @classmethod
    def open(cls, host: str, port: int, certificate: Path | None = None) -> Self:
        tls = _tls(certificate) if certificate else None
        try:
            sockets = bind_sockets(port, host)
        except (OSError, UnicodeError) as error:
            raise InputError(
                f"The dashboard cannot listen on {host}, port {port}: "
                f"{getattr(error, 'strerror', error)}. Choose another."
            ) from error
        addresses = [ipaddress.ip_address(each.getsockname()[0]) for each in sockets]
        token = None if all(a.is_loopback for a in addresses) else secrets.token_urlsafe(24)
        name = (
            socket.gethostname()
            if addresses[0].is_unspecified
            else host
            if token
            else str(addresses[0])
        )
        name = f"[{name}]" if ":" in name else name
        port = sockets[0].getsockname()[1]
        url = f"http{'s' * bool(tls)}://{name}:{port}/" + (f"?token={token}" if token else "")
        return cls(sockets, url, token, tls)

    def admits(self, host_name: str, token: str) -> bool:
        """On loopback the name is checked, since any website could point its own name there."""
        if self.token:
            return hmac.compare_digest(token.encode(), self.token.encode())
        try:
            return ipaddress.ip_address(host_name.strip("[]")).is_loopback
        except ValueError:
            return host_name == "localhost"


def _tls(certificate: Path) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate)
    except OSError as error:
        raise InputError(
            f"--tls {certificate}: must be one PEM file with a certificate and its private key."
        ) from error
    return context
