"""Slowing failed claims, because a 1% false-accept rate falls to a hundred tries.

Each client is slowed by itself, so that a stranger locks nobody out but themselves. A speaker also has an allowance
over all clients, which does not bind those who have passed as that speaker before.
"""

import hmac
import math
from dataclasses import dataclass

from speakerver.errors import RetryLaterError
from speakerver.store.attempts import Attempts
from speakerver.store.interface import Transaction
from speakerver.util import clock

FREE_FAILURES = 5
LONGEST_WAIT_SECONDS = 900
FORGET_AFTER_SECONDS = clock.DAY_SECONDS
KNOWN_CLIENT_SECONDS = 90 * clock.DAY_SECONDS

ANYONE = 0
"""Stands for the speaker where there is no claim, as in `identify`."""

_ALL_CLIENTS = "*"


@dataclass(frozen=True)
class Allowance:
    """So many failures at once, and one more each time that `refill_seconds` have passed."""

    failures: int
    refill_seconds: float

    def spent(self, attempts: Attempts, now: float) -> float:
        return max(0.0, attempts.failures - max(0.0, now - attempts.failed_at) / self.refill_seconds)

    def wait(self, attempts: Attempts, now: float) -> float:
        return (self.spent(attempts, now) - (self.failures - 1)) * self.refill_seconds


# One client, even at its fastest, never uses this up.
SPEAKER_ALLOWANCE = Allowance(20, 360)
# A match does not clear this, or anyone who is enrolled could clear it at will.
SEARCH_ALLOWANCE = Allowance(10, 20)


@dataclass(frozen=True)
class Throttle:
    store: Transaction
    speaker: int
    client: str | None

    def check(self) -> None:
        """Raise if the client must wait."""
        self._check(
            self.store.attempts.read(self.speaker, self._key), self.store.attempts.read(self.speaker, _ALL_CLIENTS)
        )

    def hold(self, *, check: bool) -> None:
        """Keep the speaker's other attempts waiting until the transaction ends."""
        self.store.attempts.lock(self.speaker, _ALL_CLIENTS)
        if check:
            self.check()

    def settle(self, *, passed: bool | None) -> None:
        """Count an attempt; None is undecided. One that ends after a wait began is withheld, so haste gains nothing."""
        everyone = self.store.attempts.lock(self.speaker, _ALL_CLIENTS) if self.speaker != ANYONE else Attempts()
        own, now = self.store.attempts.lock(self.speaker, self._key), clock.now()
        self._check(own, everyone)
        if passed is False and self.speaker == ANYONE:
            self._write(self._key, Attempts(SEARCH_ALLOWANCE.spent(own, now) + 1, now))
        elif passed is False:
            self._write(self._key, Attempts(_in_a_row(own, now) + 1, now, own.passed_at))
            self._write(_ALL_CLIENTS, Attempts(SPEAKER_ALLOWANCE.spent(everyone, now) + 1, now))
        elif passed and self.speaker != ANYONE:
            self._write(self._key, Attempts(0, 0, now))

    def refund(self) -> None:
        """Take back a failure that was counted in advance, for a claim that has now passed."""
        everyone = self.store.attempts.lock(self.speaker, _ALL_CLIENTS)
        self.store.attempts.lock(self.speaker, self._key)
        self._write(_ALL_CLIENTS, everyone._replace(failures=max(0.0, everyone.failures - 1)))
        self._write(self._key, Attempts(0, 0, clock.now()))

    def failures(self) -> int:
        """Return the speaker's recent failures, over all clients."""
        return math.ceil(SPEAKER_ALLOWANCE.spent(self.store.attempts.read(self.speaker, _ALL_CLIENTS), clock.now()))

    @property
    def _key(self) -> str:
        # An address or a telephone number is personal data too.
        return hmac.digest(self.store.state.secret, (self.client or "").encode(), "sha256")[:12].hex()

    def _write(self, client: str, attempts: Attempts) -> None:
        self.store.attempts.write(self.speaker, client, attempts)

    def _check(self, own: Attempts, everyone: Attempts) -> None:
        now = clock.now()
        if self.speaker == ANYONE:
            wait = SEARCH_ALLOWANCE.wait(own, now)
        else:
            doublings = min(_in_a_row(own, now) - FREE_FAILURES + 1, 30)
            wait = own.failed_at + min(2**doublings, LONGEST_WAIT_SECONDS) - now if doublings > 0 else 0
            if not (self.client and now - own.passed_at < KNOWN_CLIENT_SECONDS):
                wait = max(wait, SPEAKER_ALLOWANCE.wait(everyone, now))
        if wait > 0:
            seconds = math.ceil(wait)
            raise RetryLaterError(f"too many failed claims: try again in {seconds} s", "throttled", seconds)


def forget_old(store: Transaction) -> None:
    now = clock.now()
    store.attempts.forget(failed_before=now - FORGET_AFTER_SECONDS, passed_before=now - KNOWN_CLIENT_SECONDS)


def _in_a_row(attempts: Attempts, now: float) -> float:
    return attempts.failures if now - attempts.failed_at < FORGET_AFTER_SECONDS else 0
