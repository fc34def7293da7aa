"""The routes that answer questions about recordings."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Request

from speakerver.errors import InputError
from speakerver.results import Turn, Verification
from speakerver.server import queries
from speakerver.server.lanes import SEARCH_MINUTES
from speakerver.server.service import Service
from speakerver.server.uploads import OPENAPI, Upload, files, only


@dataclass
class Embeddings:
    pack: str
    recordings: list[str]
    embeddings: list[list[float]]


@dataclass
class Groups:
    recordings: list[str]
    groups: list[int | None]


@dataclass
class Turns:
    turns: list[Turn]


def add(router: APIRouter, service: Service) -> None:
    @router.post("/compare", openapi_extra=OPENAPI)
    async def compare(request: Request, query: Annotated[queries.Compare, Query()]) -> Verification:
        """Check whether two recordings are of one person."""
        verifier = await service.acting(request, query, "verify")

        def compared(uploads: list[Upload]) -> Verification:
            if len(uploads) != 2:
                raise InputError(f"send two recordings, not {len(uploads)}")
            first, second = files(uploads)
            return verifier.compare(first, second, **query.options())

        result = await service.on_audio(request, compared)
        service.monitor.decided("compare", result)
        return result

    @router.post("/embed", openapi_extra=OPENAPI)
    async def embed(request: Request, query: Annotated[queries.Read, Query()]) -> Embeddings:
        """Give each recording's embedding. Only those of one pack can be compared."""
        verifier = await service.acting(request, query, "verify")

        def embedded(uploads: list[Upload]) -> Embeddings:
            vectors = [verifier.embed(file, **query.options()).tolist() for file in files(uploads)]
            return Embeddings(verifier.pack_id, [upload.name for upload in uploads], vectors)

        return await service.on_audio(request, embedded)

    @router.post("/group", openapi_extra=OPENAPI)
    async def group(request: Request, query: Annotated[queries.OneChannel, Query()]) -> Groups:
        """Sort recordings by speaker."""
        verifier = await service.acting(request, query, "verify")

        def grouped(uploads: list[Upload]) -> Groups:
            return Groups([upload.name for upload in uploads], verifier.group(files(uploads), **query.options()))

        return await service.on_audio(request, grouped, SEARCH_MINUTES)

    @router.post("/diarize", openapi_extra=OPENAPI)
    async def diarize(request: Request, query: Annotated[queries.Diarize, Query()]) -> Turns:
        """Say who speaks when, and name those who are enrolled."""
        verifier = await service.acting(request, query, "enroll")
        options = query.options()
        return Turns(
            await service.on_audio(request, lambda uploads: verifier.diarize(only(uploads), **options), SEARCH_MINUTES)
        )

    @router.post("/speakers/{name:path}/find", openapi_extra=OPENAPI)
    async def find(name: str, request: Request, query: Annotated[queries.Compare, Query()]) -> Turns:
        """Give the times at which the speaker is heard. `far` is per minute of other people's speech."""
        # Searches are not slowed, so a key that may only make claims must not try voices through them.
        verifier, options = await service.acting(request, query, "enroll"), query.options()
        return Turns(
            await service.on_audio(
                request, lambda uploads: verifier.find(name, only(uploads), **options), SEARCH_MINUTES
            )
        )
