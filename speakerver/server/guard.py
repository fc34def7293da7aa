"""The checks that a request passes before any of its body is read. What is not expressly open needs a key."""

import secrets
from collections import Counter
from urllib.parse import parse_qsl, unquote_to_bytes

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from speakerver.errors import InputError, SpeakerverError, quoted
from speakerver.server.replies import reply_to
from speakerver.store.interface import Store
from speakerver.store.keys import Key

LIVE_PATH = "/v1/live/"

_OPEN_PATHS, _OPEN_FOLDER = ("/", "/health", "/ready", "/openapi.json"), "/page/"
_REPEATABLE = ("exclude", "digits")
_TOKEN_KEY = Key("SPEAKERVER_TOKEN", "admin")
_SAFETY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str, store: Store) -> None:
        self._app, self._token, self._store = app, token.encode(), store

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFETY_HEADERS)
            await send(message)

        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        if scope["type"] == "http":
            app = self._app
            if path not in _OPEN_PATHS and not path.startswith(_OPEN_FOLDER):
                try:
                    scope["key"] = await self._key(Headers(scope=scope))
                    _check_address(scope)
                except SpeakerverError as error:
                    app = reply_to(error)
            await app(scope, receive, send_with_headers)
        # A stream's ticket is its key, and is meant for other sites' pages too.
        elif scope["type"] == "lifespan" or (scope["type"] == "websocket" and path.startswith(LIVE_PATH)):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})

    async def _key(self, headers: Headers) -> Key:
        if _is_from_another_site(headers):
            raise SpeakerverError(
                "pages of other sites may not call this service: call it from your own server", "forbidden"
            )
        scheme, _, given = headers.get("authorization", "").partition(" ")
        token = given.strip().encode("latin-1")
        if scheme.lower() == "bearer" and secrets.compare_digest(token, self._token):
            return _TOKEN_KEY
        if scheme.lower() == "bearer" and token and (key := await run_in_threadpool(self._stored_key, token)):
            return key
        raise SpeakerverError("the token is missing or wrong: send Authorization: Bearer TOKEN", "unauthorised")

    def _stored_key(self, token: bytes) -> Key | None:
        with self._store.reading() as store:
            return store.keys.find(token)


def _is_from_another_site(headers: Headers) -> bool:
    # The browser's own verdict holds behind a proxy that rewrites Host, too.
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


def _check_address(scope: Scope) -> None:
    """Bytes that are not UTF-8 would all be read as one character, and different names so become one."""
    try:
        unquote_to_bytes(scope.get("raw_path") or b"").decode()
        options = parse_qsl(scope["query_string"].decode(), keep_blank_values=True, errors="strict")
    except ValueError:
        raise InputError("the address is not UTF-8: percent-encode names as UTF-8", "bad_name") from None
    for name, count in Counter(name for name, _ in options).items():
        if count > 1 and name not in _REPEATABLE:
            raise InputError(f"the option {quoted(name)} is given {count} times: give it once")
