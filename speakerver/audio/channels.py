"""Choosing the channel to listen to. Channels are never mixed: a sum can cancel a voice, or blend two."""

import numpy as np

from speakerver.audio import quality
from speakerver.audio.speech import Speech
from speakerver.util.arrays import Floats
from speakerver.util.onnx import OnnxNetwork

_DIFFERENT_BALANCE_DB = 8.0


def sides_of(detector: OnnxNetwork, channels: Floats) -> list[Speech]:
    """Return the clearest channel or, if the channels carry different speech, each one that has any."""
    found = [Speech.find(detector, samples) for samples in _distinct(channels)]
    spoken = [speech for speech in found if speech.is_enough]
    if len(spoken) < 2:
        return [max(found, key=lambda speech: speech.seconds)]
    fullest = max(spoken, key=lambda speech: speech.seconds)
    if any(_differ(fullest, other) for other in spoken):
        return spoken
    # A channel that holds only a faint trace of the voice can look clear, on the few frames where it is heard.
    whole = [speech for speech in spoken if speech.seconds > 0.7 * fullest.seconds]
    return [max(whole, key=lambda speech: quality.measure(speech).clarity_db)]


def without_crosstalk(sides: list[Speech]) -> list[Speech]:
    """Drop from each side the frames that are only a faint trace of another side."""
    loudness = np.array([speech.power.mean(axis=1) for speech in sides])
    is_own = loudness >= loudness.max(axis=0) / 10 ** (_DIFFERENT_BALANCE_DB / 10)
    return [speech.only(speech.frames[own[speech.frames]]) for speech, own in zip(sides, is_own, strict=True)]


def _distinct(channels: Floats) -> list[Floats]:
    """Drop exact copies, which is what most stereo files hold, to save their analysis."""
    return [
        samples for number, samples in enumerate(channels) if number == 0 or not np.array_equal(samples, channels[0])
    ]


def _differ(first: Speech, second: Speech) -> bool:
    """One source keeps one balance between two channels. With two, it swings towards whoever is talking."""
    levels = [10 * np.log10(speech.power[:, :50].sum(axis=1) + 1e-30) for speech in (first, second)]
    balance = levels[0] - levels[1]
    loud = [
        speech.frames[level[speech.frames] >= np.percentile(level[speech.frames], 70)]
        for speech, level in zip((first, second), levels, strict=True)
    ]
    return bool(np.percentile(balance[loud[0]], 75) - np.percentile(balance[loud[1]], 25) > _DIFFERENT_BALANCE_DB)
