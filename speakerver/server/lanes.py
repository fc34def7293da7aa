"""Where audio is worked on. Long jobs take turns on one thread, so that short claims never wait behind them."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from speakerver.audio.limits import audio_budget
from speakerver.errors import RetryLaterError, TooLargeError
from speakerver.server.uploads import SMALL_UPLOAD_BYTES, Upload

SHORT_MINUTES, LONG_MINUTES, SEARCH_MINUTES = 2, 61, 601
"""Of all the recordings and channels of one request."""
MOST_LONG_JOBS = 4

_MOST_SHORT_FILES = 20


class Lanes:
    def __init__(self, threads: int) -> None:
        # More recordings at once than cores would only add memory.
        self._short, self._long = ThreadPoolExecutor(threads), ThreadPoolExecutor(1)
        self._long_jobs = 0

    async def short[T](self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._short.submit(work))

    async def run[T](self, work: Callable[[], T], uploads: Sequence[Upload], most_minutes: float = LONG_MINUTES) -> T:
        """A small file may hold hours, so a job counts as short until its decoding shows otherwise.

        `work` must change nothing before it has decoded all its audio.
        """
        if len(uploads) <= _MOST_SHORT_FILES and sum(upload.size for upload in uploads) <= SMALL_UPLOAD_BYTES:
            try:
                return await self.short(lambda: _within(SHORT_MINUTES, work))
            except TooLargeError as error:
                if error.code != "too_much_audio":
                    raise
        if self._long_jobs >= MOST_LONG_JOBS:
            raise RetryLaterError("the service is busy with other long recordings: try again shortly", "busy", 10)
        self._long_jobs += 1
        try:
            return await asyncio.wrap_future(self._long.submit(_within, most_minutes, work))
        finally:
            self._long_jobs -= 1

    def close(self) -> None:
        for lane in (self._short, self._long):
            lane.shutdown(wait=False, cancel_futures=True)


def _within[T](minutes: float, work: Callable[[], T]) -> T:
    with audio_budget(minutes):
        return work()
