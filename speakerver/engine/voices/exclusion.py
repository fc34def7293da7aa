"""Dropping an enrolled speaker's turns, such as an agent's, from a call."""

from typing import NamedTuple

import numpy as np

from speakerver.audio.speech import Speech
from speakerver.engine.loaded import Enrolled
from speakerver.engine.voices.windows import Windows
from speakerver.util.arrays import Bools, Floats

# By itself a voice must pass as the speaker at this rate. Dropping a caller by mistake only leaves no decision.
_FAR, _SURE_FAR = 0.05, 0.001
# Of several voices, one is expected to be the speaker's: the nearest, if it is this much nearer and not clearly not.
_LEAST_LEAD, _LEAST_LEAD_UNSPLIT, _LEAST_SCORE = 0.1, 0.25, -3.0
# The edge of a turn is known only so well, and none of the speaker's voice may stay.
_GUARD_FRAMES = 25
_LEAST_LEFT_FRAMES = 70


class _Voice(NamedTuple):
    side: int
    is_own: Bools
    score: float
    passes: bool
    surely_passes: bool


def without(speaker: Enrolled, sides: list[Speech]) -> list[Speech]:
    """Take the speech of each channel, and return what is left of each."""
    windows = {side: Windows.of(speaker.pack, speech) for side, speech in enumerate(sides) if speech.is_enough}
    voices = [voice for side, own in windows.items() for voice in _voices(speaker, sides, side, own, own.voices())]
    dropped = _theirs(speaker, voices, _LEAST_LEAD)
    if len(voices) == 1:
        # Two like voices may not stand apart by themselves, and yet one of them be the speaker's and the other not.
        side = voices[0].side
        halves = _voices(speaker, sides, side, windows[side], windows[side].two_voices())
        dropped = _leading(speaker, halves, _LEAST_LEAD_UNSPLIT) or dropped
    return [
        _rest(speech, [voice.is_own for voice in dropped if voice.side == side]) for side, speech in enumerate(sides)
    ]


def _voices(speaker: Enrolled, sides: list[Speech], side: int, windows: Windows, centres: Floats) -> list[_Voice]:
    labels, voices = windows.assigned(centres), []
    for label in range(len(centres)):
        if utterance := windows.utterance(speaker.pack, sides[side], labels == label):
            tests = speaker.pack.scorer.tests(utterance)
            loose, strict = speaker.judge(tests, _FAR), speaker.judge(tests, _SURE_FAR)
            voices.append(_Voice(side, labels == label, loose.scores[0], loose.margins[0] >= 0, strict.margins[0] >= 0))
    return voices


def _theirs(speaker: Enrolled, voices: list[_Voice], least_lead: float) -> list[_Voice]:
    return _leading(speaker, voices, least_lead) or [voice for voice in voices if voice.passes]


def _leading(speaker: Enrolled, voices: list[_Voice], least_lead: float) -> list[_Voice]:
    """Return the voices above the widest gap in their scores, if it is wide enough, and any that is surely theirs."""
    ranked = sorted(voices, key=lambda voice: -voice.score)
    gaps = -np.diff([voice.score for voice in ranked]) / speaker.pack.calibration.slope
    if not len(gaps) or gaps.max() < least_lead or ranked[0].score < _LEAST_SCORE:
        return []
    above = 1 + int(np.argmax(gaps))
    return [ranked[0], *(v for v in ranked[1:above] if v.passes), *(v for v in ranked[above:] if v.surely_passes)]


def _rest(speech: Speech, dropped: list[Bools]) -> Speech:
    if not dropped:
        return speech
    is_near = np.convolve(np.any(dropped, axis=0), np.ones(2 * _GUARD_FRAMES + 1))[_GUARD_FRAMES:-_GUARD_FRAMES] > 0
    left = speech.frames[~is_near]
    return speech.only(left if len(left) >= _LEAST_LEFT_FRAMES else left[:0])
