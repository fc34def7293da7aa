"""After an accept: noticing that another person has taken over the line."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from speakerver.audio import quality
from speakerver.audio.live import Capture, LiveBlock
from speakerver.engine.loaded import Enrolled
from speakerver.packs.pack import Pack
from speakerver.scoring.evidence import fisher_z
from speakerver.scoring.utterance import Utterance
from speakerver.scoring.voiceprint import Material

_SEGMENT_SECONDS = 1.2
_RECENT_SEGMENTS, _KNOWN_SEGMENTS = 4, 20
# The recent speech must be a stranger's by both the voiceprint and the call so far: an hour has many looks.
_STRANGER_FAR = 0.05
_MOST_LIKE_THE_CALL = -0.1


class Watch:
    def __init__(self, speaker: Enrolled, accepted: Utterance, excluded: Sequence[Enrolled]) -> None:
        self._speaker, self._excluded = speaker, excluded
        self._capture = Capture()
        self._accepted = accepted
        self._known: deque[Utterance] = deque(maxlen=_KNOWN_SEGMENTS)
        self._recent: deque[Utterance] = deque()

    def hears_someone_else(self, block: LiveBlock) -> bool:
        self._capture.add(block)
        if self._capture.speech_seconds < _SEGMENT_SECONDS:
            return False
        latest = self._utterance(self._speaker.pack)
        is_excluded = any(self._is_rather(other, latest) for other in self._excluded)
        self._capture = Capture()
        if is_excluded:
            return False
        self._recent.append(latest)
        if len(self._recent) > _RECENT_SEGMENTS:
            self._keep_if_own(self._recent.popleft())
        return len(self._recent) == _RECENT_SEGMENTS and self._is_a_stranger(
            Material.of(list(self._recent)).as_utterance()
        )

    def _utterance(self, pack: Pack) -> Utterance:
        speech = self._capture.speech()
        return Utterance.of(
            [pack.front_end.segment(speech, speech.frames)], quality.measure(speech), pack.scorer.projection
        )

    def _is_rather(self, other: Enrolled, latest: Utterance) -> bool:
        theirs = latest if other.pack.id == self._speaker.pack.id else self._utterance(other.pack)
        return _margin(other, theirs) > _margin(self._speaker, latest)

    def _keep_if_own(self, utterance: Utterance) -> None:
        if _margin(self._speaker, utterance) > 0:
            self._known.append(utterance)

    def _is_a_stranger(self, recent: Utterance) -> bool:
        shortfall = -_margin(self._speaker, recent)
        if shortfall <= 0:
            return False
        call = Material.of([self._accepted, *self._known]).pooled().embedding
        by_call, by_voiceprint = fisher_z(
            np.array([call, self._speaker.model.profile["embedding"][0]]) @ recent.embedding
        )
        return bool(by_call - by_voiceprint - shortfall < _MOST_LIKE_THE_CALL)


def _margin(speaker: Enrolled, utterance: Utterance) -> float:
    """In units of similarity."""
    margin = speaker.judge(speaker.pack.scorer.tests(utterance), _STRANGER_FAR).margins[0]
    return float(margin / speaker.pack.calibration.slope)
