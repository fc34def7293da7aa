"""Reading uploads into memory, within bounds on their size, their time and their sum."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, BinaryIO, cast

from python_multipart.exceptions import FormParserError
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from speakerver.audio.joined import Part
from speakerver.errors import InputError, RetryLaterError, SpeakerverError, TooLargeError, shortened

MAX_UPLOAD_BYTES = 128 * 2**20
SMALL_UPLOAD_BYTES = 8 * 2**20
MAX_BYTES_IN_FLIGHT, MAX_LARGE_BYTES_IN_FLIGHT = 384 * 2**20, 256 * 2**20
"""Large uploads leave room for claims."""
STALL_SECONDS = 20
SLOWEST_BYTES_A_SECOND = 16_000

OPENAPI: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {
                "schema": {
                    "type": "object",
                    "required": ["audio"],
                    "additionalProperties": False,
                    "properties": {"audio": {"type": "array", "items": {"type": "string", "format": "binary"}}},
                }
            }
        },
    }
}
_HOW = "send each recording as a multipart file in the field audio"


class _InMemoryParser(MultiPartParser):
    # Starlette would move a file of over 1 MB to the disk, which audio must never reach.
    spool_max_size = MAX_UPLOAD_BYTES


class Upload(Part):
    def __init__(self, upload: UploadFile) -> None:
        super().__init__(upload.file, 0, upload.size or 0)
        self.name = upload.filename or "the upload"


class Uploads:
    """Only the event loop uses it, so it needs no lock."""

    def __init__(self) -> None:
        self._bytes_in_flight = 0

    @asynccontextmanager
    async def of(self, request: Request) -> AsyncIterator[list[Upload]]:
        length = request.headers.get("content-length", "")
        with self._room() as reserve:
            reserve(int(length) if length.isdecimal() else 0)
            form = await _parsed(request, _timed(request, reserve))
            try:
                yield _recordings(form)
            finally:
                await form.close()

    @contextmanager
    def _room(self) -> Iterator[Callable[[int], None]]:
        held = 0

        def reserve(size: int) -> None:
            nonlocal held
            if size > MAX_UPLOAD_BYTES:
                raise TooLargeError(
                    f"the upload is over {MAX_UPLOAD_BYTES // 2**20} MB: send a shorter or a compressed recording"
                )
            if size <= held:
                return
            if self._bytes_in_flight + size - held > (
                MAX_LARGE_BYTES_IN_FLIGHT if size > SMALL_UPLOAD_BYTES else MAX_BYTES_IN_FLIGHT
            ):
                raise RetryLaterError("the service is full of other uploads: try again shortly", "busy", 5)
            self._bytes_in_flight, held = self._bytes_in_flight + size - held, size

        try:
            yield reserve
        finally:
            self._bytes_in_flight -= held


def only(uploads: list[Upload]) -> BinaryIO:
    if len(uploads) != 1:
        raise InputError(f"send one recording, not {len(uploads)}")
    return cast(BinaryIO, uploads[0])


def files(uploads: list[Upload]) -> list[BinaryIO]:
    return cast(list[BinaryIO], uploads)


async def _timed(request: Request, reserve: Callable[[int], None]) -> AsyncGenerator[bytes]:
    """A client earns time by sending, so one that trickles is cut off too."""
    loop, received, chunks = asyncio.get_running_loop(), 0, request.stream()
    started = loop.time()
    while True:
        deadline = STALL_SECONDS + min(loop.time(), started + received / SLOWEST_BYTES_A_SECOND)
        try:
            async with asyncio.timeout_at(deadline):
                chunk = await anext(chunks)
        except StopAsyncIteration:
            return
        except TimeoutError, ClientDisconnect:
            raise SpeakerverError("the upload stalled: send it again", "timeout") from None
        reserve(received := received + len(chunk))
        yield chunk


async def _parsed(request: Request, body: AsyncGenerator[bytes]) -> FormData:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise InputError(_HOW)
    try:
        return await _InMemoryParser(request.headers, body, max_fields=10).parse()
    except (MultiPartException, FormParserError) as error:
        raise SpeakerverError(f"the body is malformed ({shortened(str(error))}): {_HOW}", "malformed") from error


def _recordings(form: FormData) -> list[Upload]:
    given = form.getlist("audio")
    if not given or not all(isinstance(part, UploadFile) for part in given):
        raise InputError(_HOW)
    # A misplaced `far` must not pass for a stricter check, so nothing unknown is ignored.
    if other := next((name for name in form if name != "audio"), None):
        raise InputError(f"{shortened(other)}: the body takes only the field audio, and options go in the query")
    return [Upload(cast(UploadFile, part)) for part in given]
