"""The application: routes, page and guard, and the status that each error gets."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser

from speakerver import __version__, errors
from speakerver.server.guard import MAX_UPLOAD_BYTES, Guard, error_reply
from speakerver.server.routes import routes
from speakerver.server.throttle import ThrottledError
from speakerver.verifier import Verifier

_PAGE = Path(__file__).parent / "page"
_STATUS = {
    errors.UnknownSpeakerError: 404,
    errors.SpeakerExistsError: 409,
    errors.TooLargeError: 413,
    errors.InputError: 422,
}


def create_app(verifier: Verifier, token: str) -> FastAPI:
    if not token:
        raise errors.InputError("the token is empty: choose a long random one")
    # Starlette would move uploads over 1 MB to a temporary file, and audio must never reach the disk.
    MultiPartParser.spool_max_size = MAX_UPLOAD_BYTES
    # FastAPI's own documentation pages load scripts from the internet.
    app = FastAPI(title="speakerver", version=__version__, docs_url=None, redoc_url=None, redirect_slashes=False)
    app.include_router(routes(verifier))
    app.mount("/page", StaticFiles(directory=_PAGE))
    app.add_middleware(Guard, token=token)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answer if the service is up."""
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    @app.exception_handler(errors.SpeakerverError)
    async def own_error(request: Request, error: errors.SpeakerverError) -> JSONResponse:
        if isinstance(error, ThrottledError):
            return error_reply(429, str(error), {"Retry-After": str(error.seconds)})
        return error_reply(
            next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 503), str(error)
        )

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        return error_reply(422, "; ".join(dict.fromkeys(map(_cause, error.errors()))))

    @app.exception_handler(HTTPException)
    async def http_error(request: Request, error: HTTPException) -> JSONResponse:
        return error_reply(error.status_code, error.detail, error.headers)

    return app


def _cause(error: dict[str, Any]) -> str:
    place, field = error["loc"][0], error["loc"][-1]
    if place == "query":
        return f"{field}: {'this route has no such option' if error['type'] == 'extra_forbidden' else error['msg']}"
    if error["type"] == "extra_forbidden":
        return f"{field}: the body takes only the field audio, and options go in the query"
    return "send each recording as a multipart file in the field audio"
