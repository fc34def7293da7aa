"""The stopping rule: when a stream looks at its speech, and when it is sure."""

from itertools import chain

import numpy as np

from speakerver.results import Verification

MAX_SPEECH_SECONDS = 30
"""A stream that is still in doubt after this much of the claimant's speech decides on what there is."""
MAX_WAIT_MINUTES = 30
"""It decides after this much audio too, whatever that held."""

LOOKS = tuple(chain(np.arange(1.0, 4.6, 0.5).tolist(), np.arange(6.0, 2 * MAX_SPEECH_SECONDS + 1, 1.5).tolist()))
"""In seconds of speech. The later ones are for calls in which an excluded speaker does half of the talking."""

# All looks hear the same voice, so a stranger's many tries are worth about this many separate ones.
_EFFECTIVE_TRIES = 1.2
# How far under the threshold, in units of similarity, an owner no longer catches up.
_HOPELESS_AT_SECONDS, _HOPELESS_SHORTFALLS = (3.0, 12.0), (0.5, 0.2)


def far_of_each_look(far: float) -> float:
    return far / _EFFECTIVE_TRIES


def is_hopeless(result: Verification, slope: float) -> bool:
    if result.score is None or result.speech_seconds < _HOPELESS_AT_SECONDS[0]:
        return False
    shortfall = (result.threshold - result.score) / slope
    return bool(shortfall > np.interp(result.speech_seconds, _HOPELESS_AT_SECONDS, _HOPELESS_SHORTFALLS))
