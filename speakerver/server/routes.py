"""The routes under /v1. Replies are the CLI's JSON."""

import io
import json
import logging
import threading
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, BinaryIO

from fastapi import APIRouter, Depends, File, Query, UploadFile
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field

from speakerver.errors import InputError
from speakerver.results import Enrollment, Identification, Speaker, Verification
from speakerver.scoring.calibration import DEFAULT_FAR, HIGHEST_FAR, LOWEST_FAR
from speakerver.server.throttle import Throttle
from speakerver.util import workers
from speakerver.verifier import Verifier

decision_log = logging.getLogger("speakerver.decisions")


# A misspelt or misplaced `far` must not pass for a stricter check, so nothing unknown is ignored.
class Upload(BaseModel, extra="forbid"):
    audio: list[UploadFile]


class ChannelQuery(BaseModel, extra="forbid"):
    channel: int | None = Field(None, ge=1, description="Listen to this channel alone, counted from 1.")


class DecisionQuery(ChannelQuery):
    far: float = Field(DEFAULT_FAR, ge=LOWEST_FAR, le=HIGHEST_FAR, description="The share of strangers that may pass.")


class EnrollmentQuery(ChannelQuery):
    add: bool = False
    replace: bool = False
    same_person: bool = False


Uploaded = Annotated[Upload, File()]


@dataclass
class Error:
    error: str


@dataclass
class Speakers:
    speakers: list[Speaker]


@dataclass
class Removed:
    removed: str


_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": Error, "description": description}
    for status, description in {
        400: "The request is malformed.",
        401: "The token is missing or wrong.",
        403: "The request came from another site's page.",
        404: "Nobody is enrolled under that name.",
        409: "The name is taken.",
        413: "The upload is too large or too long.",
        422: "A recording, name or option cannot be used.",
        429: "Too many failed claims. Retry-After gives the wait.",
        503: "The store cannot be used.",
    }.items()
}


def routes(verifier: Verifier) -> APIRouter:
    # The guard checks the token before a body is read. This only describes it.
    router = APIRouter(prefix="/v1", responses=_ERRORS, dependencies=[Depends(HTTPBearer(auto_error=False))])
    throttle = Throttle()
    # More recordings at once than cores would only add memory.
    cores = threading.BoundedSemaphore(workers.cores())

    @router.put("/speakers/{name:path}")
    def enroll(name: str, upload: Uploaded, query: Annotated[EnrollmentQuery, Query()]) -> Enrollment:
        """Make a voiceprint from one recording or more."""
        with cores:
            enrollment = verifier.enroll(name, map(_named, upload.audio), **query.model_dump())
        if not query.add:
            throttle.forget(name)
        return enrollment

    @router.post("/speakers/{name:path}/verify")
    def verify(name: str, upload: Uploaded, query: Annotated[DecisionQuery, Query()]) -> Verification:
        """Check that one recording is of the claimed speaker. A reject is a 200 too: read `decision`."""
        with cores:
            throttle.check(name)
            result = verifier.verify(name, _only(upload.audio), **query.model_dump())
        throttle.settle(name, result.decision)
        _log("verify", result)
        return result

    @router.post("/identify")
    def identify(upload: Uploaded, query: Annotated[DecisionQuery, Query()]) -> Identification:
        """Find which enrolled speaker is in one recording, if any."""
        with cores:
            result = verifier.identify(_only(upload.audio), **query.model_dump())
        _log("identify", result)
        return result

    @router.get("/speakers")
    def list_speakers() -> Speakers:
        """List the enrolled speakers."""
        return Speakers(verifier.list())

    @router.delete("/speakers/{name:path}")
    def remove(name: str) -> Removed:
        """Delete a speaker and every trace of them."""
        verifier.remove(name)
        throttle.forget(name)
        return Removed(name)

    return router


def _named(upload: UploadFile) -> BinaryIO:
    file = io.BytesIO(upload.file.read())
    file.name = upload.filename or "the upload"
    return file


def _only(uploads: list[UploadFile]) -> BinaryIO:
    if len(uploads) != 1:
        raise InputError(f"send one recording, not {len(uploads)}")
    return _named(uploads[0])


def _log(action: str, result: Verification) -> None:
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    fields = {
        "speaker": result.speaker,
        "decision": result.decision,
        "score": result.score,
        "threshold": result.threshold,
    }
    decision_log.info(json.dumps({"time": time, "action": action, **fields}))
