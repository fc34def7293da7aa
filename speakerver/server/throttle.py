"""Slowing repeated failed claims on one speaker, because a 1% false-accept rate falls to a hundred tries."""

import math
import threading
import time
from collections.abc import Callable

from speakerver.errors import SpeakerverError
from speakerver.results import Decision
from speakerver.store.names import name_key

FREE_FAILURES = 5
LONGEST_WAIT_SECONDS = 900
FORGET_AFTER_SECONDS = 86_400


class ThrottledError(SpeakerverError):
    def __init__(self, seconds: int) -> None:
        super().__init__(f"too many failed claims on this speaker: try again in {seconds} s")
        self.seconds = seconds


class Throttle:
    """After the free failures, the wait starts at two seconds and doubles with each further one."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.RLock()
        self._failures: dict[str, tuple[int, float]] = {}

    def check(self, name: str) -> int:
        """Raise if the speaker must wait; else return their failures in a row."""
        with self._lock:
            count, last = self._failures.get(name_key(name), (0, -math.inf))
            elapsed = self._clock() - last
            wait = min(2 ** (count - FREE_FAILURES + 1), LONGEST_WAIT_SECONDS) if count >= FREE_FAILURES else 0
            if elapsed < wait:
                raise ThrottledError(math.ceil(wait - elapsed))
            return count if elapsed < FORGET_AFTER_SECONDS else 0

    def settle(self, name: str, decision: Decision) -> None:
        """Count a decision. One reached while a wait began is withheld, so claims sent all at once gain nothing."""
        with self._lock:
            count = self.check(name)
            if decision == "reject":
                self._failures[name_key(name)] = count + 1, self._clock()
            elif decision == "accept":
                self.forget(name)

    def forget(self, name: str) -> None:
        with self._lock:
            self._failures.pop(name_key(name), None)
