"""The WebSocket of a stream: binary chunks or Twilio's messages in, and each change of the result out."""

import asyncio
import json
from contextlib import suppress
from dataclasses import asdict
from functools import partial

from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect

from speakerver.audio.pcm import Pcm
from speakerver.engine.streams import tickets
from speakerver.engine.streams.enrolling import EnrollmentStream
from speakerver.engine.streams.tickets import Redeemed
from speakerver.engine.streams.verifying import VerificationStream
from speakerver.errors import InputError, SpeakerverError, StoreError
from speakerver.results import Verification
from speakerver.server import twilio
from speakerver.server.service import Service
from speakerver.store.streams import Json

MAX_STREAMS = 500
MAX_MESSAGE_BYTES = 2**20
IDLE_SECONDS = 30

_NORMAL, _REFUSED, _TRY_LATER = 1000, 1008, 1013
# The far end may be the very person who is trying voices, so it gets no score and no word of the watchlist.
_FOR_THE_FAR_END = ("speaker", "decision", "code", "reason", "speech_seconds", "wanted_seconds", "error", "finished")
_INSTEAD_OF_WATCHLIST = {"code": "no_match", "reason": "the voice does not match"}


class LiveSockets:
    def __init__(self, service: Service) -> None:
        self._service, self._open = service, 0

    async def serve(self, socket: WebSocket, ticket: str) -> None:
        if self._open >= MAX_STREAMS:
            return await socket.close(_TRY_LATER)
        self._open += 1
        try:
            redeemed = await run_in_threadpool(tickets.redeem, self._service.verifier.context, ticket)
            if redeemed is None:
                return await socket.close(_REFUSED)
            await socket.accept()
            with self._service.monitor.streams.track_inprogress():
                return await _Connection(self._service, socket, redeemed).run()
        except StoreError:
            return await socket.close(_TRY_LATER)
        finally:
            self._open -= 1


class _Connection:
    def __init__(self, service: Service, socket: WebSocket, redeemed: Redeemed) -> None:
        self._service, self._socket, self._redeemed = service, socket, redeemed
        self._pcm = redeemed.order.pcm
        self._track: twilio.CallerTrack | None = None
        self._stream: VerificationStream | EnrollmentStream | None = None
        self._pending = bytearray()
        self._seconds = 0.0
        self._told: object = None

    async def run(self) -> None:
        try:
            await self._listen()
            stream = await self._started(self._pcm or twilio.PCM)
            await self._service.lanes.short(lambda: (stream.feed(bytes(self._pending)), stream.finish()))
            await self._tell(is_finished=True)
            closing = _NORMAL
        except SpeakerverError as error:
            failure = {"decision": "undecided", "code": error.code, "error": str(error)}
            with suppress(StoreError):
                await run_in_threadpool(self._redeemed.report, failure, is_finished=True)
            # The message may name the store, or the voices that were heard.
            await self._send(failure | {"error": "the stream has ended: see its code", "finished": True})
            closing = _TRY_LATER if isinstance(error, StoreError) else _REFUSED
        with suppress(RuntimeError, WebSocketDisconnect):
            await self._socket.close(closing)

    async def _listen(self) -> None:
        """Return when the far end stops, hangs up or falls idle, or when the result is final."""
        loop = asyncio.get_running_loop()
        with suppress(TimeoutError):
            async with asyncio.timeout(IDLE_SECONDS) as idle:
                while (audio := await self._receive()) is not None:
                    self._pending += audio
                    if self._pcm and len(self._pending) >= self._pcm.chunk_bytes:
                        idle.reschedule(None)
                        if not await self._feed(self._pcm):
                            return
                        idle.reschedule(loop.time() + IDLE_SECONDS)

    async def _receive(self) -> bytes | None:
        message = await self._socket.receive()
        if message["type"] == "websocket.disconnect":
            return None
        if message.get("bytes") is not None:
            if self._pcm is None or self._track:
                raise InputError(
                    "binary audio needs a stream that was given its rate and its encoding", "headerless_audio"
                )
            return bytes(message["bytes"])
        try:
            event = json.loads(message["text"])
            if event["event"] == "stop":
                return None
        except ValueError, KeyError, TypeError, RecursionError:
            raise InputError('a text message is JSON with an "event": send audio as binary messages') from None
        if self._track is None:
            if self._stream or self._pending:
                raise InputError("a stream is either binary or Twilio's, not both")
            self._track, self._pcm = twilio.CallerTrack(), twilio.PCM
        return self._track.audio_of(event)

    async def _feed(self, pcm: Pcm) -> bool:
        """Pass on whole chunks, since less could change nothing. Tell whether the stream goes on."""
        stream, size = await self._started(pcm), len(self._pending) // pcm.chunk_bytes * pcm.chunk_bytes
        chunk = bytes(self._pending[:size])
        del self._pending[:size]
        await self._service.lanes.short(partial(stream.feed, chunk))
        self._seconds += size / pcm.sample_bytes / pcm.rate
        if stream.is_over or self._seconds >= 3600 * tickets.LONGEST_HOURS:
            return False
        await self._tell(is_finished=False)
        return True

    async def _started(self, pcm: Pcm) -> VerificationStream | EnrollmentStream:
        if self._stream is None:
            self._stream = await run_in_threadpool(self._redeemed.start, pcm)
            self._told = self._stream.result.code, 0.0
        return self._stream

    async def _tell(self, *, is_finished: bool) -> None:
        assert self._stream
        result = self._stream.result
        state = result.code, 0.0 if isinstance(result, Verification) else result.speech_seconds
        if state == self._told and not is_finished:
            return
        if isinstance(result, Verification) and state != self._told:
            self._service.monitor.decided("stream", result)
        self._told = state
        # The backend may ask for the result as soon as the far end has it.
        await run_in_threadpool(self._redeemed.report, asdict(result), is_finished=is_finished)
        await self._send(asdict(result) | {"finished": is_finished})

    async def _send(self, result: Json) -> None:
        """Twilio takes only media, mark and clear messages, so it is sent nothing."""
        shown = {name: value for name, value in result.items() if name in _FOR_THE_FAR_END}
        if shown["code"] == "watchlist":
            shown |= _INSTEAD_OF_WATCHLIST
        if self._track is None:
            with suppress(RuntimeError, WebSocketDisconnect):
                await self._socket.send_json(shown)
