"""Finding the frames that hold speech."""

import numpy as np

from speakerver.audio.spectrum import FRAMES_PER_SECOND, speech_level
from speakerver.util.arrays import Bools, Floats
from speakerver.util.onnx import OnnxNetwork

FRAMES_PER_LOGIT = 4
_WINDOW_FRAMES = 3000
_CONTEXT_FRAMES = 120  # more than the network sees to either side, so windows do not show in the result
SURE_LOGIT = 2.0
_MOMENT_FRAMES = 12


def speech_logits(detector: OnnxNetwork, power: Floats) -> Floats:
    """Return the log-odds of speech in each frame of `power`, `(frames, 64)`."""
    logits = np.empty(len(power), np.float32)
    for start in range(0, len(power), _WINDOW_FRAMES):
        first, stop = max(0, start - _CONTEXT_FRAMES), min(start + _WINDOW_FRAMES, len(power))
        window = detector.run(power[first : stop + _CONTEXT_FRAMES])
        logits[start:stop] = np.repeat(window, FRAMES_PER_LOGIT)[start - first : stop - first]
    return logits


def find_speech(detector: OnnxNetwork, power: Floats) -> Bools:
    """Mark each run of likely speech in which the detector is sure at some point."""
    return speech_by_logits(speech_logits(detector, power), power)


def speech_by_logits(logits: Floats, power: Floats) -> Bools:
    likely = (logits > 0) & power.any(axis=1)
    if not _is_convincing(logits, likely, power.mean(axis=1)):
        return np.zeros_like(likely)
    run = np.cumsum(~likely)
    sure_runs = np.zeros(len(run) + 1, bool)
    sure_runs[run[likely & (logits > SURE_LOGIT)]] = True
    return likely & sure_runs[run]


def _is_convincing(logits: Floats, likely: Bools, loudness: Floats) -> bool:
    """Music or an animal resembles a word now and then, so the more sound, the surer the best moment must be."""
    if not likely.any():
        return False
    best_moment = np.sort(logits)[-_MOMENT_FRAMES:].mean()
    other_sound = ~likely & (loudness > speech_level(loudness[likely, None]) / 30)
    for_other_sound = np.interp(other_sound.sum() / FRAMES_PER_SECOND, (0.25, 0.6, 2, 60), (0, 5, 7.5, 9.5))
    for_length = np.interp(likely.sum() / FRAMES_PER_SECOND, (0.8, 2), (SURE_LOGIT, 5.5))
    return bool(best_moment > max(for_other_sound, for_length))
