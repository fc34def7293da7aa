"""Giving out challenges, and checking the answers."""

import secrets

from speakerver.audio import quality
from speakerver.audio.screen import Problem
from speakerver.audio.speech import Speech
from speakerver.engine import trail
from speakerver.engine.context import Context
from speakerver.engine.loaded import record_of
from speakerver.engine.prompts import answers
from speakerver.engine.prompts.answers import Answer
from speakerver.engine.prompts.sounds import Sound
from speakerver.engine.prompts.templates import DIGITS, Templates
from speakerver.engine.throttle import Throttle
from speakerver.errors import InputError
from speakerver.results import Challenge
from speakerver.store.speakers import SpeakerRecord
from speakerver.util import clock

LENGTH = 6
LIFE_SECONDS = 120
MOST_UNANSWERED = 3
"""Past this many, the last string comes again until one is answered: asking on and on finds no better one."""

EXPIRED = Problem("challenge_expired", "the challenge is used up, has expired or is someone else's: ask for a new one")
WRONG_DIGITS = "the digits are not the ones that were asked for: ask for a new challenge, and read just its digits"
_NEEDED = Problem(
    "challenge_needed", "this speaker is enrolled with digits: ask for a challenge, and have them read it"
)


def issue(context: Context, name: str) -> Challenge:
    with trail.refusals(context, "challenge", name):
        with context.reading() as store:
            _check_has_digits(record_of(store, name))
        with context.store.writing() as store:
            record, now = record_of(store, name), clock.now()
            store.speakers.hold(record.name)
            Throttle(store, record.id, context.caller.client).hold(check=context.caller.is_served)
            unanswered = store.challenges.unanswered(record.id)
            digits = unanswered[-1] if len(unanswered) >= MOST_UNANSWERED else _fresh_digits()
            store.challenges.thin(record.id, digits, now)
            challenge = Challenge(secrets.token_hex(16), digits, clock.as_text(now + LIFE_SECONDS))
            store.challenges.add(challenge.id, record.id, digits, now + LIFE_SECONDS)
    return challenge


def obstacle(record: SpeakerRecord, challenge: str | None, without_challenge: bool) -> Problem | None:
    if challenge is not None:
        _check_has_digits(record)
    return _NEEDED if record.digits and challenge is None and not without_challenge else None


def spend(context: Context, record: SpeakerRecord, challenge: str) -> str | None:
    """Return the digits that were asked for, if the challenge is this speaker's and still good."""
    if not isinstance(challenge, str):
        raise InputError(f"give the challenge's id, not a {type(challenge).__name__}")
    if not (challenge.isascii() and challenge.isalnum()):
        return None
    with context.store.writing() as store:
        return store.challenges.spend(challenge, record.id, clock.now())


def check_answer(record: SpeakerRecord, digits: str, speech: Speech) -> Answer:
    assert record.digits
    if speech.seconds > answers.MOST_SECONDS:
        return Answer()
    is_narrow = quality.measure(speech).is_narrow
    return answers.hear(Templates.from_bytes(record.digits), Sound.of(speech).levelled(), digits, is_narrow=is_narrow)


def _check_has_digits(record: SpeakerRecord) -> None:
    if not record.digits:
        raise InputError(f"{record.name!r} is not enrolled with digits: enroll them again, reading digits", "no_digits")


def _fresh_digits() -> str:
    """No digit follows itself, since people run such a pair together."""
    digits = secrets.choice(DIGITS)
    while len(digits) < LENGTH:
        digits += secrets.choice(DIGITS.replace(digits[-1], ""))
    return digits
