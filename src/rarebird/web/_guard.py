"""What every request must pass: its host, its origin, its token and its size."""

import hmac
import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "rarebird-token"
MOST_JSON = 20  # MB
_OPEN = ("/", "/health", "/api/health")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _is_local(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


@dataclass
class Guard:
    app: ASGIApp
    token: str | None
    max_upload: int  # MB

    def _refuse(self, request: HTTPConnection) -> None:
        headers, path = request.headers, request.scope["path"]
        host, origin = headers.get("host", ""), headers.get("origin")
        # Another site's name that resolves to this machine would otherwise count as its own.
        if self.token is None and not _is_local(host):
            raise HTTPException(403, "Without a token, the Host must be localhost or 127.0.0.1.")
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and path != "/"
        if foreign or origin not in (None, f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "The request's Origin is another web page.")
        if self.token is None or path in _OPEN or path.startswith("/assets/"):
            return
        given = headers.get("authorization", "").partition(" ")[2] or request.cookies.get(
            COOKIE, ""
        )
        if not hmac.compare_digest(given.encode(), self.token.encode()):
            message = "This needs the server's token, as 'Authorization: Bearer TOKEN'."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request, size = HTTPConnection(scope), 0
        upload = request.headers.get("content-type", "").startswith("multipart/")
        most = self.max_upload if upload else min(MOST_JSON, self.max_upload)

        def check(size: int) -> None:
            if size > most * 10**6:
                cure = "--max-upload raises it" if most == self.max_upload else "Upload a file"
                raise HTTPException(413, f"That is over the limit of {most:,} MB. {cure}.")

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            check(size := size + len(message.get("body", b"")))
            return message

        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            self._refuse(request)
            check(int(request.headers.get("content-length", 0)))
        except HTTPException as error:
            refusal = JSONResponse({"detail": error.detail}, error.status_code, error.headers)
            return await refusal(scope, receive, marked)
        return await self.app(scope, counted, marked)
