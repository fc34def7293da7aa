"""Enrolling from live audio."""

from collections.abc import Iterable
from dataclasses import replace

from speakerver.audio.live import BLOCK_SECONDS, Capture, LiveBlock, LiveDetector
from speakerver.audio.recording import AS_IT_IS
from speakerver.engine import enrollment, trail
from speakerver.engine.advice import GOOD_ENROLLMENT_SECONDS
from speakerver.engine.context import Context
from speakerver.engine.request import Request
from speakerver.engine.streams.remembering import remembering
from speakerver.engine.streams.stopping import MAX_WAIT_MINUTES
from speakerver.engine.voices import exclusion
from speakerver.results import EnrollmentProgress
from speakerver.store.names import clean_name
from speakerver.util.arrays import SAMPLE_RATE

# The finished capture is searched for speech once more, which may find a little less.
_SPARE_SECONDS = 0.5
_MOST_CAPTURED_SECONDS = 120


class EnrollmentStream:
    """`result` reports progress, and holds the enrollment once there is enough speech."""

    def __init__(self, context: Context, name: str, request: Request) -> None:
        assert request.reading.pcm
        with trail.refusals(context, "enroll", name):
            name = clean_name(name)
            setting = enrollment.setting_for(context, name, request)
        self._context, self._request = context, replace(request, reading=AS_IT_IS)
        self._excluded = [replace(speaker, pack=remembering(speaker.pack)) for speaker in setting.excluded]
        self._detector = LiveDetector(setting.pack.front_end.detector, request.reading.pcm)
        self._capture = Capture()
        self._seconds_left = 60.0 * MAX_WAIT_MINUTES
        self._counted_seconds = 0
        self.is_over = False
        self.result = EnrollmentProgress(name, "listening", 0.0, GOOD_ENROLLMENT_SECONDS)

    def feed(self, chunk: bytes) -> EnrollmentProgress:
        """Take more bytes, cut anywhere."""
        if not self.is_over:
            self._hear(self._detector.push(chunk))
        return self.result

    def finish(self) -> EnrollmentProgress:
        """Enroll from what there is."""
        if not self.is_over:
            self._hear(self._detector.flush())
        if not self.is_over:
            self._enroll()
        return self.result

    def _hear(self, blocks: Iterable[LiveBlock]) -> None:
        for block in blocks:
            self._capture.add(block)
            self._seconds_left -= BLOCK_SECONDS
            captured = self._capture.speech_seconds
            if int(captured) > self._counted_seconds:
                self._counted_seconds = int(captured)
                self.result = replace(self.result, speech_seconds=self._own_seconds())
            is_enough = self.result.speech_seconds >= GOOD_ENROLLMENT_SECONDS + _SPARE_SECONDS
            if is_enough or self._seconds_left <= 0 or captured >= _MOST_CAPTURED_SECONDS:
                self._enroll()
                return

    def _own_seconds(self) -> float:
        speech = self._capture.speech()
        for speaker in self._excluded:
            (speech,) = exclusion.without(speaker, [speech])
        return speech.seconds

    def _enroll(self) -> None:
        samples, self.is_over, self._capture = self._capture.speech().samples, True, Capture()
        done = enrollment.enroll(self._context, self.result.speaker, [(samples, SAMPLE_RATE)], self._request)
        self.result = replace(self.result, code="enrolled", speech_seconds=done.speech_seconds, enrollment=done)
