"""The time, as the store keeps it and as results show it."""

import time
from datetime import UTC, datetime

DAY_SECONDS = 86_400


def now() -> float:
    return time.time()


def as_text(seconds: float, precision: str = "seconds") -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec=precision)
