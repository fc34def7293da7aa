"""Fitting the projection and the background speakers to what was heard of them."""

from typing import NamedTuple

import numpy as np

from speakerver.encoders.front_ends import FrontEnd
from speakerver.encoders.listener import Hearing
from speakerver.packs.conditions import AS_RECORDED, ONE_CLIP
from speakerver.packs.material import Voice
from speakerver.scoring.cohort import Background
from speakerver.scoring.projection import Projection
from speakerver.util.arrays import Floats, unit_length

_MOST_PROBES = 6000
_MOST_VECTORS_PER_SPEAKER = 500


class Tuning(NamedTuple):
    shrinkage: float
    """Added to each variance within speakers, as a share of their mean. The more, the less whitening."""
    flattening: float
    """The power of the variance between speakers that each axis is divided by, so that pitch and sex do not rule."""
    frame_length: float
    frames_per_speaker: int


# The better a front end was trained, the less a few hours of speech can add to it.
_TUNINGS = {
    "filterbank": Tuning(shrinkage=0.03, flattening=0, frame_length=4, frames_per_speaker=10),
    "compact": Tuning(shrinkage=0.03, flattening=0.12, frame_length=1.5, frames_per_speaker=4),
    "pretrained": Tuning(shrinkage=3, flattening=0, frame_length=1.5, frames_per_speaker=4),
}


def fit_projection(voices: list[Voice], front_end: FrontEnd) -> Projection:
    """Whiten the variation within speakers in part, then turn the axes by how much speakers differ along them."""
    tuning = _TUNINGS[front_end.kind]
    # Speakers count by their speech: one who said a few words shows more of those words than of a voice.
    shares = np.array([sum(hearing.quality.seconds for hearing in _hearings(voice)) for voice in voices])
    shares /= shares.sum()
    by_speaker = [_vectors(voice) for voice in voices]
    centres = np.array([vectors.mean(axis=0) for vectors in by_speaker], np.float64)
    deviations = np.concatenate(
        [
            (rows - centre) * np.sqrt(share / len(rows))
            for rows, centre, share in zip(by_speaker, centres, shares, strict=True)
        ]
    )
    within = deviations.T @ deviations
    # With few vectors for each dimension, the narrowest axes are narrow by chance.
    shrinkage = max(tuning.shrinkage, len(within) / len(deviations))
    whitening = _rescaled_axes(within, power=0.5, floor=shrinkage)
    # Fewer speakers than dimensions leave most axes undecided, and the variation within speakers then settles them.
    between = whitening.T @ (np.cov(centres.T, aweights=shares) + within / len(voices)) @ whitening
    transform = whitening @ _rescaled_axes(between, power=tuning.flattening, floor=0.05)
    mean = shares @ centres
    clips = np.array([hearing.vectors.mean(axis=0) for voice in voices for hearing in _hearings(voice)])
    transform /= np.median(np.linalg.norm((clips - mean) @ transform, axis=1)) + 1e-9
    return Projection(*(np.array(part, np.float32) for part in (mean, transform, [tuning.frame_length])))


def fit_background(voices: list[Voice], front_end: FrontEnd, projection: Projection, seed: int) -> Background:
    rng = np.random.default_rng(seed)
    frames = []
    for voice in voices:
        own = projection.apply(_vectors(voice))[0]
        frames.append(own[np.resize(rng.permutation(len(own)), _TUNINGS[front_end.kind].frames_per_speaker)])
    hearings = [hearing for voice in voices for hearing in _hearings(voice)]
    probes = [projection.apply(hearings[n].vectors)[1] for n in rng.permutation(len(hearings))[:_MOST_PROBES]]
    return Background(speaker_centres(voices, projection), np.array(frames), unit_length(np.array(probes)))


def speaker_centres(voices: list[Voice], projection: Projection) -> Floats:
    recorded = ([h for side in voice.enrollments + voice.tests for h in side.views[AS_RECORDED]] for voice in voices)
    return unit_length(np.array([np.mean([projection.apply(h.vectors)[1] for h in own], axis=0) for own in recorded]))


def _rescaled_axes(covariance: Floats, *, power: float, floor: float) -> Floats:
    """Return the principal axes as columns, widest first, each divided by a power of its variance."""
    variances, axes = np.linalg.eigh(covariance)
    return (axes / (variances + floor * variances.mean() + 1e-12) ** power)[:, ::-1]


def _hearings(voice: Voice) -> list[Hearing]:
    views = (item for side in voice.enrollments + voice.tests for item in side.views.items())
    return [hearing for view, hearings in views if view != ONE_CLIP for hearing in hearings]


def _vectors(voice: Voice) -> Floats:
    vectors = np.concatenate([hearing.vectors for hearing in _hearings(voice)])
    return vectors[:: 1 + len(vectors) // _MOST_VECTORS_PER_SPEAKER]
