"""The routes that decide on a voice."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool

from speakerver.engine.streams import tickets
from speakerver.results import Challenge, Identification, Verification
from speakerver.server import queries
from speakerver.server.guard import LIVE_PATH
from speakerver.server.service import Service
from speakerver.server.uploads import OPENAPI, only
from speakerver.store.streams import Json


@dataclass
class StreamTicket:
    id: str
    url: str


def add(router: APIRouter, service: Service) -> None:
    @router.post("/speakers/{name:path}/verify", openapi_extra=OPENAPI)
    async def verify(name: str, request: Request, query: Annotated[queries.Verify, Query()]) -> Verification:
        """Check that one recording is of the claimed speaker. A reject is a 200 too: read `decision`."""
        verifier, options = await service.acting(request, query, "verify"), query.options(learn=service.learns)
        result = await service.on_audio(request, lambda uploads: verifier.verify(name, only(uploads), **options))
        service.monitor.decided("verify", result)
        return result

    @router.post("/identify", openapi_extra=OPENAPI)
    async def identify(request: Request, query: Annotated[queries.Identify, Query()]) -> Identification:
        """Find which enrolled speaker is in one recording, if any."""
        verifier = await service.acting(request, query, "verify")
        result = await service.on_audio(request, lambda uploads: verifier.identify(only(uploads), **query.options()))
        service.monitor.decided("identify", result)
        return result

    @router.post("/speakers/{name:path}/challenge")
    async def challenge(name: str, request: Request, query: Annotated[queries.Attributed, Query()]) -> Challenge:
        """Give six fresh digits to read, within two minutes and once."""
        return await run_in_threadpool((await service.acting(request, query, "verify")).challenge, name)

    @router.post("/speakers/{name:path}/streams")
    async def stream(name: str, request: Request, query: Annotated[queries.Stream, Query()]) -> StreamTicket:
        """Give the address of a WebSocket for live audio. It works once, within a minute, and needs no key."""
        verifier = await service.acting(
            request, query, "admin" if query.needs_admin else "enroll" if query.enroll else "verify"
        )
        order = tickets.Order(**query.options(), learn=service.learns)
        stream_id, ticket = await run_in_threadpool(tickets.issue, verifier.context, name, order)
        base = str(request.base_url).rstrip("/").replace("http", "ws", 1)
        return StreamTicket(stream_id, f"{base}{LIVE_PATH}{ticket}")

    @router.get("/streams/{stream_id}")
    async def stream_result(stream_id: str, request: Request, query: Annotated[queries.Attributed, Query()]) -> Json:
        """Give a stream's latest result, and whether it has `finished`."""
        return await run_in_threadpool(
            tickets.latest, (await service.acting(request, query, "verify")).context, stream_id
        )
