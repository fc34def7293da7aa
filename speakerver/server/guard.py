"""The checks that a request passes before any of its body is read."""

import secrets
from collections.abc import Mapping

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES = 128 * 2**20

_TOO_LARGE = f"the upload is over {MAX_UPLOAD_BYTES // 2**20} MB: send a shorter or a compressed recording"
_SAFETY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def error_reply(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": message.encode(errors="backslashreplace").decode()}, status, headers)


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        received = 0

        async def counted_receive() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_UPLOAD_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFETY_HEADERS)
            await send(message)

        refusal = (
            self._refusal(Headers(scope=scope))
            if scope["path"].removeprefix(scope.get("root_path", "")).startswith("/v1")
            else None
        )
        await (refusal or self._app)(scope, counted_receive, send_with_headers)

    def _refusal(self, headers: Headers) -> JSONResponse | None:
        if _is_from_another_site(headers):
            return error_reply(403, "pages of other sites may not call this service: call it from your own server")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(token.strip().encode("latin-1"), self._token):
            return error_reply(
                401, "the token is missing or wrong: send Authorization: Bearer TOKEN", {"WWW-Authenticate": "Bearer"}
            )
        length = headers.get("content-length", "")
        return error_reply(413, _TOO_LARGE) if length.isdecimal() and int(length) > MAX_UPLOAD_BYTES else None


def _is_from_another_site(headers: Headers) -> bool:
    # The browser's own verdict holds behind a proxy that rewrites Host, too.
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")
