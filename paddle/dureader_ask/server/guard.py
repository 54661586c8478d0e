"""What a request must pass before it reaches a route: its host, its token and its size."""

import hmac
import ipaddress
import os
import re
from collections.abc import Sequence

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dureader_ask.server.app import PAGE

MOST_BYTES = 1_000_000
_TOO_LARGE = 413, f"the request has more than {MOST_BYTES:,} bytes"


class Guard:
    def __init__(
        self, app: ASGIApp, on_loopback: bool, token: str, public_hosts: Sequence[str]
    ) -> None:
        self.app, self.on_loopback, self.token = app, on_loopback, token
        self.public_names = set(map(_name_in, public_hosts))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if refusal := self._refusal(scope["path"], Headers(scope=scope)):
            status, cause = refusal
            headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
            await JSONResponse({"detail": cause}, status, headers)(scope, receive, send)
            return
        MutableHeaders(scope=scope)["content-type"] = "application/json"  # `curl -d` says a form
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MOST_BYTES:
                raise HTTPException(*_TOO_LARGE)
            return message

        await self.app(scope, counted, send)

    def _refusal(self, path: str, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "").lower()
        # A page elsewhere can point its own name at 127.0.0.1, but cannot change this header.
        if self.on_loopback and not (
            _is_loopback(_name_in(host)) or _name_in(host) in self.public_names
        ):
            return (
                400,
                "the Host header must be localhost, a loopback address, or named by --allow_host",
            )
        origin = headers.get("origin", "").lower()
        is_ours = origin.partition("://")[2] == host or _name_in(origin) in self.public_names
        if origin and not self.token and not is_ours:
            return 403, "requests from another site's page are refused"
        if self.token and path not in (*PAGE, "/health") and not self._has_token(headers):
            return 401, "send the token in the header `Authorization: Bearer TOKEN`"
        return _TOO_LARGE if int(headers.get("content-length", 0)) > MOST_BYTES else None

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_same = hmac.compare_digest(given.encode("latin-1").strip(), os.fsencode(self.token))
        return is_same and scheme.lower() == "bearer"


def _name_in(address: str) -> str:
    """Without its scheme, its port and its path."""
    return re.sub(r"^\w+://|(:\d+)?(/.*)?$", "", address.lower().strip())


def _is_loopback(name: str) -> bool:
    try:
        return name == "localhost" or ipaddress.ip_address(name.strip("[]")).is_loopback
    except ValueError:
        return False
