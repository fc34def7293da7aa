"""What the routes share: the verifier, the lanes, and acting for the key that a request came with."""

from collections.abc import Callable
from dataclasses import dataclass, field

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from speakerver.engine import trail
from speakerver.engine.context import Caller
from speakerver.errors import SpeakerverError
from speakerver.server.lanes import LONG_MINUTES, Lanes
from speakerver.server.monitoring import Monitor
from speakerver.server.queries import Attributed
from speakerver.server.uploads import Upload, Uploads
from speakerver.store.keys import SCOPES, Key, Scope
from speakerver.store.names import clean_name
from speakerver.verifier import Verifier


@dataclass(frozen=True)
class Service:
    verifier: Verifier
    lanes: Lanes
    learns: bool = False
    uploads: Uploads = field(default_factory=Uploads)
    monitor: Monitor = field(default_factory=Monitor)

    async def acting(self, request: Request, query: Attributed, needs: Scope) -> Verifier:
        """Return the verifier on behalf of the request's key, if its scope allows."""
        key: Key = request.scope["key"]
        client, reference = (
            text and clean_name(text, "client or reference") for text in (query.client, query.reference)
        )
        verifier = self.verifier.on_behalf_of(Caller(key.label, key.scope == "admin", True, client, reference))
        if SCOPES.index(key.scope) < SCOPES.index(needs):
            error = SpeakerverError(
                f"this key's scope is {key.scope}, and that needs {needs}: use another key", "forbidden"
            )
            action = request.scope["route"].name
            await run_in_threadpool(
                trail.record_refusal, verifier.context, action, request.path_params.get("name"), error
            )
            raise error
        return verifier

    async def on_audio[T](
        self, request: Request, work: Callable[[list[Upload]], T], most_minutes: float = LONG_MINUTES
    ) -> T:
        async with self.uploads.of(request) as uploads:
            return await self.lanes.run(lambda: work(uploads), uploads, most_minutes)
