"""Synthetic speech, by Piper. It needs: pip install piper-tts huggingface_hub"""

from functools import cache
from typing import Any

import numpy as np
import soxr

from speakerver.util.arrays import SAMPLE_RATE, Floats

VOICES = {
    "alice": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "bob": "en/en_US/john/medium/en_US-john-medium",
    "carol": "en/en_GB/cori/high/en_GB-cori-high",
}
_DIGIT_WORDS = "zero one two three four five six seven eight nine".split()


def say(name: str, text: str) -> Floats:
    """No two calls give the same sound."""
    voice = _voice(name)
    samples = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text)])
    return np.asarray(soxr.resample(0.5 * samples, voice.config.sample_rate, SAMPLE_RATE))


def say_digits(name: str, digits: str) -> Floats:
    """Read them as one connected phrase."""
    return say(name, " ".join(_DIGIT_WORDS[int(digit)] for digit in digits) + ".")


@cache
def _voice(name: str) -> Any:
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    paths = (hf_hub_download("rhasspy/piper-voices", f"{VOICES[name]}.{suffix}") for suffix in ("onnx", "onnx.json"))
    return PiperVoice.load(*paths)
