"""How much audio one call takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from speakerver.errors import AudioError, TooLargeError

MAX_MINUTES = 30
MAX_SEARCH_MINUTES = 24 * 60
MAX_CHANNEL_MINUTES = 160
MAX_CHANNELS = 64
MAX_STREAM_BYTES = 512 * 2**20
LOWEST_RATE, HIGHEST_RATE = 4_000, 768_000


@dataclass
class _Budget:
    minutes: float
    spent_seconds: float = 0.0


_budget: ContextVar[_Budget | None] = ContextVar("budget", default=None)


@contextmanager
def audio_budget(minutes: float) -> Iterator[None]:
    """Bound all the audio that is decoded inside the block, over every recording and channel."""
    token = _budget.set(_Budget(minutes))
    try:
        yield
    finally:
        _budget.reset(token)


def spend(channel_seconds: float) -> None:
    if budget := _budget.get():
        budget.spent_seconds += channel_seconds
        if budget.spent_seconds > 60 * budget.minutes + 1:
            problem = f"the request holds over {budget.minutes:g} minutes of audio, counting every channel"
            raise TooLargeError(f"{problem}: send less at once", "too_much_audio")


def check_length(seconds: float, minutes: float, name: str) -> None:
    if seconds > 60 * minutes + 1:
        raise TooLargeError(f"{name} is longer than the limit of {minutes:.0f} minutes: cut out the part to check")


def check_rate(rate: float, name: str) -> None:
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise AudioError(f"{name} has a sample rate of {rate:g} Hz: use {LOWEST_RATE} to {HIGHEST_RATE} Hz")
