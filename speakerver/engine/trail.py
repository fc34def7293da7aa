"""Writing and reading the audit trail."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from speakerver.engine.context import Context
from speakerver.errors import EnrollmentError, InputError, RetryLaterError, SpeakerverError, StoreError, quoted
from speakerver.results import AuditEvent, Verification
from speakerver.store.audit import Event
from speakerver.store.interface import Transaction
from speakerver.store.names import clean_name
from speakerver.util import clock


def record(
    context: Context,
    store: Transaction,
    action: str,
    outcome: str,
    name: str | None = None,
    *,
    result: Verification | None = None,
    matched: str | None = None,
) -> None:
    """Write an event, in the transaction of the change that it tells of. Only enrolled people are named."""
    name, matched = (who if who and store.speakers.hold(who) else None for who in (name, matched))
    score, threshold = (None, None) if result is None else (result.score, result.threshold)
    caller = context.caller
    store.audit.add(
        Event(clock.now(), action, outcome, name, caller.key_label, caller.reference, score, threshold, matched)
    )


def record_hit(context: Context, action: str, result: Verification) -> None:
    """A match with the watchlist is written down even where decisions are not, if the store can be written."""
    if result.watchlist:
        with suppress(StoreError), context.store.writing() as store:
            record_decision(context, store, action, result)


def record_decision(context: Context, store: Transaction, action: str, result: Verification) -> None:
    record(context, store, action, result.code, result.speaker, result=result, matched=result.watchlist)


def record_refusal(context: Context, action: str, name: str | None, error: SpeakerverError) -> None:
    with suppress(InputError):
        name = name and clean_name(name)
    # The refusal stands, whether or not it can be written.
    with suppress(StoreError, UnicodeError, ValueError):
        if context.store.exists():
            with context.store.writing() as store:
                record(context, store, action, error.code, name, matched=getattr(error, "matched", None))


@contextmanager
def refusals(context: Context, action: str, name: str | None = None) -> Iterator[None]:
    """Record a refused enrollment, and whatever a server refuses."""
    try:
        yield
    except (InputError, RetryLaterError) as error:
        # A server tries a request again with room for more audio.
        if error.code != "too_much_audio" and (context.caller.is_served or _is_about_the_person(error)):
            record_refusal(context, action, name, error)
        raise


def events(
    store: Transaction,
    speaker: str | None = None,
    since: str | datetime | None = None,
    after: int = 0,
    limit: int = 2**62,
) -> list[AuditEvent]:
    oldest = max(_seconds(since), clock.now() - store.state.audit_days * clock.DAY_SECONDS)
    return [
        AuditEvent(
            id=number,
            time=clock.as_text(event.at, "milliseconds"),
            action=event.action,
            outcome=event.outcome,
            speaker=event.speaker,
            key=event.key_label,
            reference=event.reference,
            score=event.score,
            threshold=event.threshold,
            matched=event.matched,
        )
        for number, event in store.audit.events(speaker and clean_name(speaker), oldest, after, limit)
    ]


def _is_about_the_person(error: SpeakerverError) -> bool:
    return isinstance(error, EnrollmentError) and error.code not in ("too_little_speech", "bad_enrollment")


def _seconds(since: str | datetime | None) -> float:
    if since is None:
        return 0.0
    try:
        moment = datetime.fromisoformat(since) if isinstance(since, str) else since
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except ValueError, OverflowError:
        raise InputError(f"{quoted(since)} is not a date: write it as 2027-01-31 or 2027-01-31T14:30") from None
