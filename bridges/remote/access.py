"""Who may connect, and where a token may travel. No IO."""

import hmac
import ipaddress
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from actors.errors import Refused

PATH = "/acp"
MAX_MESSAGE = 16 << 20  # bytes from a client
QUIT = b"piact:quit"  # says that the editor quit. It is a binary frame, which other servers ignore
SAFE_TOKEN = 16  # characters, of a token that the network can guess at


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def listen_address(text: str, tls: bool, token: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{text}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or port is None or parts.netloc != text:
        raise Refused(f"--listen takes HOST:PORT, such as 127.0.0.1:8765 or [::1]:8765, and not {text!r}.")
    if not is_loopback(host) and not tls:
        raise Refused(f"{host} is not loopback, so it needs TLS. Give --cert and --key, or use 127.0.0.1.")
    if not is_loopback(host) and len(token) < SAFE_TOKEN:
        raise Refused(f"Beyond loopback, a token needs {SAFE_TOKEN} characters. Unset it to have one made.")
    return host, port


class Server(NamedTuple):
    host: str
    port: int
    tls: bool
    authority: str  # for the Host header
    target: str


def server_address(url: str) -> Server:
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and re.fullmatch(r"wss?://[!-~]+", url)) or "@" in parts.netloc:
        raise Refused(f"--connect takes a URL such as ws://127.0.0.1:8765/acp, and not {url!r}.")
    if not (tls := parts.scheme == "wss") and not is_loopback(host):
        raise Refused(f"ws:// would send the token to {host} in the clear. Use wss://, or an ssh tunnel.")
    target = (parts.path.rstrip("/") or PATH) + (parts.query and f"?{parts.query}")
    return Server(host, port or (443 if tls else 80), tls, parts.netloc, target)


def origin(text: str) -> str:
    """As a browser writes it."""
    scheme, _, place = (wanted := text.lower().removesuffix("/")).partition("://")
    if not (scheme and place) or {"/", "*"} & set(place):
        raise Refused(f"--allow-origin takes one origin, such as https://example.com, and not {text!r}.")
    return wanted.removesuffix({"http": ":80", "https": ":443"}.get(scheme, ""))


@dataclass(frozen=True)
class Gate:
    token: str = field(repr=False)
    origins: Collection[str] = ()

    def refusal(
        self, target: str, headers: Collection[tuple[bytes, bytes]], subprotocols: Iterable[str]
    ) -> tuple[int, str] | None:
        """An HTTP status and its reason, unless the request may pass."""
        if any(name == b"origin" and value.decode("latin-1") not in self.origins for name, value in headers):
            return 403, "That origin is not allowed. See --allow-origin."
        schemes = [value.partition(b" ") for name, value in headers if name == b"authorization"]
        offered = [token.strip() for scheme, _, token in schemes if scheme.lower() == b"bearer"]
        # A browser cannot set a header.
        offered += [
            name.removeprefix("bearer.").encode() for name in subprotocols if name.startswith("bearer.")
        ]
        if len(offered) != 1 or not hmac.compare_digest(offered[0], self.token.encode()):
            return 401, "The bearer token is wrong or missing. `piact serve` says where its token is."
        if target.partition("?")[0] != PATH:
            return 404, f"ACP is served at {PATH}."
        return None
