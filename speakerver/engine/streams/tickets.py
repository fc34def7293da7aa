"""Streams that one party asks for and another feeds, through any server of the store."""

import secrets
from dataclasses import asdict, dataclass, replace

from speakerver.audio.pcm import Encoding, Pcm
from speakerver.audio.recording import Reading
from speakerver.engine import enrollment, trail
from speakerver.engine.advice import GOOD_ENROLLMENT_SECONDS
from speakerver.engine.claims import Claim, ClaimOptions
from speakerver.engine.context import Caller, Context
from speakerver.engine.request import Request
from speakerver.engine.streams.enrolling import EnrollmentStream
from speakerver.engine.streams.verifying import LISTENING, VerificationStream
from speakerver.errors import InputError, RetryLaterError
from speakerver.results import EnrollmentProgress
from speakerver.scoring.calibration import DEFAULT_FAR
from speakerver.store.names import clean_name
from speakerver.store.streams import Json
from speakerver.util import clock

TICKET_SECONDS = 60
RESULT_SECONDS = 600
LONGEST_HOURS = 4
MOST_WAITING = 10_000


@dataclass(frozen=True)
class Order:
    """What a stream is for."""

    rate: int | None = None
    encoding: Encoding | None = None
    far: float = DEFAULT_FAR
    exclude: tuple[str, ...] = ()
    challenge: str | None = None
    without_challenge: bool = False
    learn: bool = False
    enroll: bool = False
    add: bool = False
    replace: bool = False
    same_person: bool = False
    consent: str | None = None

    @property
    def pcm(self) -> Pcm | None:
        return Pcm.if_given(self.rate, self.encoding)

    def as_claim(self, pcm: Pcm | None) -> ClaimOptions:
        return ClaimOptions(
            self.far, Reading(pcm=pcm), self.exclude, self.challenge, self.without_challenge, self.learn
        )

    def as_request(self, pcm: Pcm | None) -> Request:
        return Request(self.add, self.replace, self.same_person, Reading(pcm=pcm), self.exclude, consent=self.consent)


@dataclass(frozen=True)
class Redeemed:
    id: str
    name: str
    order: Order
    context: Context

    def start(self, pcm: Pcm) -> VerificationStream | EnrollmentStream:
        if self.order.enroll:
            return EnrollmentStream(self.context, self.name, self.order.as_request(pcm))
        return VerificationStream(self.context, self.name, self.order.as_claim(pcm))

    def report(self, result: Json, *, is_finished: bool) -> None:
        keep_for = RESULT_SECONDS if is_finished else 3600 * LONGEST_HOURS + RESULT_SECONDS
        with self.context.store.writing() as store:
            store.streams.report(self.id, result | {"finished": is_finished}, clock.now() + keep_for)


def issue(context: Context, name: str, order: Order) -> tuple[str, str]:
    """Return the stream's id and its ticket. What is wrong with the order is found now, by whoever can mend it."""
    with trail.refusals(context, "stream", name):
        name, order = clean_name(name), replace(order, exclude=tuple(map(clean_name, order.exclude)))
        if order.enroll:
            enrollment.setting_for(context, name, order.as_request(order.pcm))
            first = asdict(EnrollmentProgress(name, "listening", 0.0, GOOD_ENROLLMENT_SECONDS))
        elif order.add or order.replace or order.same_person or order.consent:
            raise InputError("add, replace, same_person and consent are for a stream that enrolls")
        else:
            claim = Claim.open(context, name, order.as_claim(order.pcm))
            first = asdict(claim.undecided(claim.obstacle() or LISTENING))
    stream, ticket, now = secrets.token_hex(16), secrets.token_urlsafe(24), clock.now()
    with context.store.writing() as store:
        if store.streams.waiting(now) >= MOST_WAITING:
            raise RetryLaterError("too many streams are waiting to connect", "busy", TICKET_SECONDS)
        request = {"order": asdict(order), "caller": asdict(context.caller)}
        store.streams.add(stream, ticket, name, request, first | {"finished": False}, now + TICKET_SECONDS)
    return stream, ticket


def redeem(context: Context, ticket: str) -> Redeemed | None:
    with context.reading() as store:
        # Anyone can try a ticket, so a wrong one must not take the store's write lock.
        if not store.streams.has_ticket(ticket):
            return None
    with context.store.writing() as store:
        found = store.streams.redeem(ticket, clock.now(), clock.now() + 3600 * LONGEST_HOURS + RESULT_SECONDS)
    if found is None:
        return None
    stream, name, request = found
    return Redeemed(stream, name, Order(**request["order"]), replace(context, caller=Caller(**request["caller"])))


def latest(context: Context, stream: str) -> Json:
    with context.reading() as store:
        result = store.streams.result(stream, clock.now()) if stream.isascii() and stream.isalnum() else None
    if result is None:
        raise InputError("there is no such stream, or it has expired: start a new one", "unknown_stream")
    if not context.caller.is_admin and result.get("watchlist"):
        result["watchlist"] = None
    return result
