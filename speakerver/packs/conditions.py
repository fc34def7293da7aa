"""The conditions under which a threshold has to hold, simulated from recordings as they are."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from speakerver.audio import augmentation
from speakerver.encoders.listener import Hearing, Listener
from speakerver.util.arrays import SAMPLE_RATE, Floats

AS_RECORDED, ONE_CLIP = "as recorded", "one clip"

# Each condition's view of the enrollment, and of the test.
CONDITIONS = {
    AS_RECORDED: (AS_RECORDED, AS_RECORDED),
    "one enrollment clip": (ONE_CLIP, AS_RECORDED),
    "short test": (AS_RECORDED, "short"),
    "phone test": (AS_RECORDED, "phone"),
    "noisy test": (AS_RECORDED, "noisy"),
    "test in a room": (AS_RECORDED, "room"),
    "both phone": ("phone", "phone"),
    "both noisy": ("noisy", "noisy"),
}

_SHORT_SAMPLES = int(0.8 * SAMPLE_RATE)

Views = dict[str, list[Hearing]]


@dataclass(frozen=True)
class Side:
    """One enrollment or one test, in every view that left some speech."""

    speaker: int
    views: Views


def enrollment_views(
    listener: Listener, clips: list[Floats], rng: Generator, *, degraded_clips: int | None = None
) -> Views:
    """Hear an enrollment's mono clips. All go through the same line, or lie in the same noise."""
    heard = _hear(listener, clips)
    seed, some = rng.integers(2**32), clips[:degraded_clips]
    return _with_speech(
        {
            AS_RECORDED: heard,
            ONE_CLIP: heard[:1],
            "phone": _hear(listener, [augmentation.through_phone(clip, np.random.default_rng(seed)) for clip in some]),
            "noisy": _hear(listener, [_noisy(clip, np.random.default_rng(seed)) for clip in some]),
        }
    )


def test_views(listener: Listener, clip: Floats, rng: Generator) -> Views:
    loudness = np.cumsum(np.abs(clip), dtype=np.float64)
    start = max(0, int(np.searchsorted(loudness, loudness[-1] / 2)) - _SHORT_SAMPLES // 2)
    versions = {
        AS_RECORDED: clip,
        "short": clip[start : start + _SHORT_SAMPLES],
        "phone": augmentation.through_phone(clip, rng),
        "noisy": _noisy(clip, rng),
        "room": augmentation.through_microphone(augmentation.in_room(clip, rng), rng),
    }
    return _with_speech({view: _hear(listener, [samples]) for view, samples in versions.items()})


def _noisy(clip: Floats, rng: Generator) -> Floats:
    # Half of all clips share one noise, as everyone recorded in one noisy place does.
    colour = np.random.default_rng(0) if rng.random() < 0.5 else rng
    snr_db = rng.uniform(5, 15)
    return augmentation.with_noise(
        clip, np.roll(augmentation.coloured_noise(len(clip), colour), rng.integers(len(clip))), snr_db=snr_db
    )


def _hear(listener: Listener, clips: list[Floats]) -> list[Hearing]:
    hearings = (listener.hear_channels(clip[None]) for clip in clips)
    return [hearing for hearing in hearings if not hearing.problem]


def _with_speech(views: Views) -> Views:
    return {view: hearings for view, hearings in views.items() if hearings}
