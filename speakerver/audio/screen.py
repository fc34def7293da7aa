"""Telling ordinary speech from audio in which all voices sound alike: a wrong sample rate, or a whisper."""

from typing import NamedTuple

import numpy as np

from speakerver.audio.spectrum import relative_log
from speakerver.audio.speech import Speech
from speakerver.util.onnx import OnnxNetwork


class Problem(NamedTuple):
    """Why a recording gets no score."""

    code: str
    text: str


_RATE_ADVICE = "check that the sample rate in its header, or the one given with it, is the rate it was recorded at"
# In the order of the network's outputs, after the first, which is ordinary speech.
ODDITIES = (
    Problem("wrong_rate", f"the speech sounds slowed down: {_RATE_ADVICE}"),
    Problem("wrong_rate", f"the speech sounds sped up: {_RATE_ADVICE}"),
    Problem("whisper", "the speech sounds whispered, which hides the voice: speak aloud"),
)

_MOST_FRAMES = 300
# A person whom this mistakes can never pass, so it must be sure. A doubt only raises the threshold.
_SURE_LOG_ODDS, _DOUBTFUL_LOG_ODDS = 3.0, (-4.0, 0.0)


def examine(screen: OnnxNetwork, speech: Speech) -> tuple[float, Problem | None]:
    """Return the speech's oddness, from 0 to 1, and its problem if the screen is sure of one."""
    start = max(0, (len(speech.frames) - _MOST_FRAMES) // 2)
    logits = screen.run(relative_log(speech.power[speech.frames[start : start + _MOST_FRAMES]]))
    log_odds = logits[1:] - logits[0]
    oddness = float(np.interp(log_odds.max(), _DOUBTFUL_LOG_ODDS, (0, 1)))
    return oddness, ODDITIES[int(np.argmax(log_odds))] if log_odds.max() > _SURE_LOG_ODDS else None
