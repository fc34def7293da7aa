"""Fitting the projection and the background to a corpus."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from speakerver.audio.deployments import AS_RECORDED
from speakerver.encoders.encoder import Encoder, Kind
from speakerver.packs.conditions import CHANNELS
from speakerver.packs.corpus import CorpusSpeaker
from speakerver.scoring.background import Background
from speakerver.scoring.projection import Projection
from speakerver.util.arrays import Floats, unit_length

_MOST_PROBES = 6000
_MOST_VECTORS_PER_SPEAKER = 500


class Tuning(NamedTuple):
    shrinkage: float | None
    """Added to each variance within speakers, as a share of their mean. None only turns the axes."""
    flattening: float
    """The power of the variance between speakers that each axis is divided by, so that pitch and sex do not rule."""
    crowding_weight: float
    frame_length: float
    frames_per_speaker: int


# A few hours of speech add nothing to an encoder that learned from thousands, and mislead it on other languages.
TUNINGS: dict[Kind, Tuning] = {
    "filterbank": Tuning(shrinkage=0.03, flattening=0, crowding_weight=1, frame_length=4, frames_per_speaker=10),
    "compact": Tuning(shrinkage=0.3, flattening=0.12, crowding_weight=0.8, frame_length=1.5, frames_per_speaker=4),
    "pretrained": Tuning(shrinkage=None, flattening=0, crowding_weight=0, frame_length=1.5, frames_per_speaker=4),
}


def fit_projection(speakers: Sequence[CorpusSpeaker], encoder: Encoder) -> Projection:
    """Whiten the variation within speakers in part, then turn the axes by how much speakers differ along them."""
    tuning = TUNINGS[encoder.kind]
    # Speakers count by their speech: one who said a few words shows more of those words than of a voice.
    shares = np.array([sum(extract.quality.seconds for extract in speaker.extracts()) for speaker in speakers])
    shares /= shares.sum()
    by_speaker = [_vectors(speaker) for speaker in speakers]
    centres = np.array([vectors.mean(axis=0) for vectors in by_speaker], np.float64)
    parts = zip(by_speaker, centres, shares, strict=True)
    deviations = np.concatenate([(rows - centre) * np.sqrt(share / len(rows)) for rows, centre, share in parts])
    within = deviations.T @ deviations
    mean: Floats = np.zeros(len(within))
    whitening: Floats = np.eye(len(within))
    if tuning.shrinkage is not None:
        # With few vectors for each dimension, the narrowest axes are narrow by chance.
        shrinkage = max(tuning.shrinkage, len(within) / len(deviations))
        mean, whitening = shares @ centres, _rescaled_axes(within, power=0.5, floor=shrinkage)
    # Fewer speakers than dimensions leave most axes undecided, and the variation within speakers then settles them.
    between = whitening.T @ (np.cov(centres.T, aweights=shares) + within / len(speakers)) @ whitening
    transform = whitening @ _rescaled_axes(between, power=tuning.flattening, floor=0.05)
    clips = np.array([extract.vectors.mean(axis=0) for speaker in speakers for extract in speaker.extracts()])
    transform /= np.median(np.linalg.norm((clips - mean) @ transform, axis=1)) + 1e-9
    return Projection(*(np.array(part, np.float32) for part in (mean, transform, [tuning.frame_length])))


def fit_background(
    speakers: Sequence[CorpusSpeaker], encoder: Encoder, projection: Projection, seed: int
) -> Background:
    rng, count = np.random.default_rng(seed), TUNINGS[encoder.kind].frames_per_speaker
    own_frames = (projection.frames(projection.apply(_vectors(speaker))) for speaker in speakers)
    frames = np.array([own[np.resize(rng.permutation(len(own)), count)] for own in own_frames])
    clips = np.array([extract.vectors.mean(axis=0) for speaker in speakers for extract in speaker.extracts(CHANNELS)])
    probes = unit_length(projection.apply(rng.permutation(clips)[:_MOST_PROBES]))
    return Background.of(speaker_centres(speakers, projection), frames, probes)


def speaker_centres(speakers: Sequence[CorpusSpeaker], projection: Projection) -> Floats:
    means = [np.mean([e.vectors.mean(axis=0) for e in speaker.extracts([AS_RECORDED])], axis=0) for speaker in speakers]
    return unit_length(projection.apply(np.array(means)))


def _rescaled_axes(covariance: Floats, *, power: float, floor: float) -> Floats:
    """Return the principal axes as columns, widest first, each divided by a power of its variance."""
    variances, axes = np.linalg.eigh(covariance)
    return (axes / (variances + floor * variances.mean() + 1e-12) ** power)[:, ::-1]


def _vectors(speaker: CorpusSpeaker) -> Floats:
    vectors = np.concatenate([extract.vectors for extract in speaker.extracts()])
    return vectors[:: 1 + len(vectors) // _MOST_VECTORS_PER_SPEAKER]
