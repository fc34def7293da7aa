"""The application: routes, page and guard."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request, WebSocket
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from speakerver import __version__, errors
from speakerver.server import replies
from speakerver.server.guard import LIVE_PATH, Guard
from speakerver.server.lanes import Lanes
from speakerver.server.live import LiveSockets
from speakerver.server.monitoring import Timing
from speakerver.server.replies import error_reply
from speakerver.server.routes import claims, operations, recordings, speakers
from speakerver.server.service import Service
from speakerver.util import workers
from speakerver.verifier import Verifier

_PAGE = Path(__file__).parent / "page"
# Stated here, because Windows takes a file's type from a registry that may call JavaScript plain text.
_PAGE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_PURGE_EVERY_SECONDS = 3600


def create_app(verifier: Verifier, token: str, *, learn: bool = False, threads: int | None = None) -> FastAPI:
    if not token:
        raise errors.InputError("the token is empty: choose a long random one")
    service = Service(verifier, Lanes(threads or workers.cores()), learn)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        purging = asyncio.create_task(_keep_purging(verifier))
        yield
        purging.cancel()
        service.lanes.close()

    # FastAPI's own documentation pages load scripts from the internet.
    app = FastAPI(
        title="speakerver",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
    )
    # The guard checks the key before a body is read. This only describes it.
    router = APIRouter(
        prefix="/v1", responses=replies.DESCRIPTIONS, dependencies=[Depends(HTTPBearer(auto_error=False))]
    )
    for routes in (claims, recordings, speakers, operations):
        routes.add(router, service)
    app.include_router(router)
    _add_plain_routes(app, service)
    _add_error_replies(app)
    app.add_middleware(Guard, token=token, store=verifier.context.store)
    app.add_middleware(Timing, monitor=service.monitor)
    return app


def _add_plain_routes(app: FastAPI, service: Service) -> None:
    sockets, page_files = LiveSockets(service), {path.name: path for path in _PAGE.iterdir()}

    @app.websocket(LIVE_PATH + "{ticket}")
    async def live(socket: WebSocket, ticket: str) -> None:
        await sockets.serve(socket, ticket)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answer if the service is up."""
        return {"status": "ok"}

    @app.get("/ready", responses={503: replies.DESCRIPTIONS[503]})
    def ready() -> dict[str, str]:
        """Answer if the store can be read."""
        try:
            service.verifier.pack()
        except errors.SpeakerverError as error:
            # No key is needed here, so the store goes unnamed.
            raise errors.StoreError("the store cannot be used") from error
        return {"status": "ready"}

    @app.get("/metrics", include_in_schema=False)
    def metrics() -> Response:
        return Response(service.monitor.exposition(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    @app.get("/page/{name}", include_in_schema=False)
    async def page(request: Request) -> FileResponse:
        if (path := page_files.get(request.path_params.get("name", "index.html"))) is None:
            raise HTTPException(404)
        return FileResponse(path, media_type=_PAGE_TYPES[path.suffix])


def _add_error_replies(app: FastAPI) -> None:
    @app.exception_handler(errors.SpeakerverError)
    async def own_error(request: Request, error: errors.SpeakerverError) -> JSONResponse:
        return replies.reply_to(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        return error_reply(422, errors.some([*dict.fromkeys(map(replies.invalid_option, error.errors()))]), "bad_input")

    @app.exception_handler(HTTPException)
    async def http_error(request: Request, error: HTTPException) -> JSONResponse:
        return error_reply(error.status_code, error.detail, "no_such_route", error.headers)


async def _keep_purging(verifier: Verifier) -> None:
    while True:
        try:
            await run_in_threadpool(verifier.purge)
        except errors.SpeakerverError as error:
            logging.getLogger(__name__).warning("Nothing was purged: %s", error)
        await asyncio.sleep(_PURGE_EVERY_SECONDS)
