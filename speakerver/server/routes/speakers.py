"""The routes that enroll, list and erase speakers."""

from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from speakerver.results import Enrollment, Speaker, SpeakerDetails
from speakerver.server import queries
from speakerver.server.service import Service
from speakerver.server.uploads import OPENAPI, files
from speakerver.store.names import clean_name

Plain = Annotated[queries.Attributed, Query()]


class Page(queries.Attributed):
    after: str | None = Field(None, description="The `next` of the page before.")
    limit: int | None = Field(None, ge=1, le=10**9, description="Without it, the list is whole.")


class OptOut(queries.Attributed):
    lift: bool = False


@dataclass
class Speakers:
    speakers: list[Speaker]
    next: str | None


def add(router: APIRouter, service: Service) -> None:
    @router.put("/speakers/{name:path}", openapi_extra=OPENAPI)
    async def enroll(name: str, request: Request, query: Annotated[queries.Enroll, Query()]) -> Enrollment:
        """Make a voiceprint from one recording or more."""
        needs_admin = query.needs_admin or query.watchlist or query.ignore_watchlist
        verifier = await service.acting(request, query, "admin" if needs_admin else "enroll")
        options = query.options(digits=[said for given in query.digits for said in given.split(",")] or None)
        return await service.on_audio(request, lambda uploads: verifier.enroll(name, files(uploads), **options))

    @router.get("/speakers", name="list")
    async def list_speakers(request: Request, query: Annotated[Page, Query()]) -> Speakers:
        """List the enrolled speakers, by name."""
        verifier = await service.acting(request, query, "enroll")
        after = clean_name(query.after) if query.after else ""
        found = await run_in_threadpool(verifier.list, after=after, limit=query.limit and query.limit + 1)
        page = found[: query.limit]
        return Speakers(page, page[-1].name if len(found) > len(page) else None)

    @router.get("/speakers/{name:path}")
    async def show(name: str, request: Request, query: Plain) -> SpeakerDetails:
        """Give all that is kept about a person. Only an admin key gets their events."""
        verifier = await service.acting(request, query, "enroll")
        details = await run_in_threadpool(verifier.show, name)
        return details if verifier.context.caller.is_admin else replace(details, events=[])

    @router.delete("/speakers/{name:path}")
    async def remove(name: str, request: Request, query: Plain) -> dict[str, str]:
        """Delete a speaker and every trace of them."""
        await run_in_threadpool((await service.acting(request, query, "admin")).remove, name)
        return {"removed": name}

    @router.post("/speakers/{name:path}/opt-out")
    async def opt_out(name: str, request: Request, query: Annotated[OptOut, Query()]) -> dict[str, str]:
        """Erase the voiceprint, and refuse to enroll that name until this is lifted."""
        await run_in_threadpool((await service.acting(request, query, "admin")).opt_out, name, lift=query.lift)
        return {"lifted" if query.lift else "opted_out": name}

    @router.post("/speakers/{name:path}/unlock")
    async def unlock(name: str, request: Request, query: Plain) -> dict[str, str]:
        """Clear the count of failed claims on the speaker."""
        await run_in_threadpool((await service.acting(request, query, "admin")).unlock, name)
        return {"unlocked": name}
