"""How an error becomes a reply: its status, and the service's own words for the remedy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from starlette.responses import JSONResponse

from speakerver import errors
from speakerver.errors import SpeakerverError, shortened

_STATUS_BY_CODE = {
    "malformed": 400,
    "unauthorised": 401,
    "forbidden": 403,
    "unknown_stream": 404,
    "unknown_key": 404,
    "timeout": 408,
    "key_exists": 409,
    "throttled": 429,
}
_STATUS_BY_KIND = {
    errors.UnknownSpeakerError: 404,
    errors.SpeakerExistsError: 409,
    errors.TooLargeError: 413,
    errors.InputError: 422,
}
_REMEDIES = {
    "speaker_exists": "add=true or replace=true",
    "no_match": "replace=true or same_person=true",
    "different_people": "same_person=true",
    "several_voices": "channel or exclude",
    "unknown_format": "rate and encoding",
    "headerless_audio": "rate and encoding",
}
_RETRY_SECONDS = 5


@dataclass
class Error:
    error: str
    code: str


DESCRIPTIONS: dict[int | str, dict[str, Any]] = {
    status: {"model": Error, "description": description}
    for status, description in {
        400: "The request is malformed.",
        401: "The key is missing or wrong.",
        403: "The key's scope does not allow it, or the request came from another site's page.",
        404: "There is no such speaker, stream or key.",
        408: "The upload stalled.",
        409: "The name is taken.",
        413: "The upload is too large or too long.",
        422: "A recording, name or option cannot be used.",
        429: "Too many failed claims. Retry-After gives the wait.",
        503: "The store cannot be used, or the service is full. Retry-After gives the wait.",
    }.items()
}


def error_reply(status: int, message: str, code: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": message.encode(errors="backslashreplace").decode(), "code": code}, status, headers)


def reply_to(error: SpeakerverError) -> JSONResponse:
    by_kind = next((status for kind, status in _STATUS_BY_KIND.items() if isinstance(error, kind)), 503)
    status, headers = _STATUS_BY_CODE.get(error.code, by_kind), {}
    if status in (429, 503):
        headers["Retry-After"] = str(getattr(error, "seconds", _RETRY_SECONDS))
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if status == 408:
        headers["Connection"] = "close"
    remedy = f" (in the query: {_REMEDIES[error.code]})" if error.code in _REMEDIES else ""
    return error_reply(status, f"{error}{remedy}", error.code, headers)


def invalid_option(error: Mapping[str, Any]) -> str:
    field = next((str(part) for part in error["loc"][1:2]), "the query")
    return (
        f"{shortened(field)}: {'this route has no such option' if error['type'] == 'extra_forbidden' else error['msg']}"
    )
