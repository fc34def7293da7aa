"""The pack's background speakers: the MLP's other class, and the yardstick for cosines."""

from dataclasses import dataclass

import numpy as np

from speakerver.util.arrays import FRAME_SIZE, Floats, unit_length

_NEAREST_PROBES = 100
_UNSEEN_VARIANCE = 0.1


@dataclass(frozen=True)
class Background:
    centres: Floats
    """Each speaker's embedding, `(speakers, embedding size)`."""
    frames: Floats
    """`(speakers, frames, 50)`"""
    probes: Floats
    """Embeddings of single clips, clean and degraded, `(probes, embedding size)`."""
    whitening: Floats
    """Maps a usual probe to length one, and a direction that no probe takes to about three."""

    @classmethod
    def of(cls, centres: Floats, frames: Floats, probes: Floats) -> Background:
        variances, axes = np.linalg.eigh(probes.T.astype(np.float64) @ probes * probes.shape[1] / len(probes))
        return cls(centres, frames, probes, (axes / np.sqrt(variances + _UNSEEN_VARIANCE)).astype(np.float32))

    def nearest_frames(self, embedding: Floats, speakers: int) -> Floats:
        """Return the frames of the speakers most like `embedding`, `(speakers, frames, 50)`."""
        nearest = np.argsort(-np.vecdot(self.centres, embedding), kind="stable")[:speakers]
        return self.frames[nearest].astype(np.float32)

    def crowding(self, embedding: Floats) -> tuple[float, float]:
        """Return the mean and deviation of the cosines to the nearest probes, as AS-norm takes them."""
        cosines = np.vecdot(self.probes, embedding)
        count = min(_NEAREST_PROBES, len(cosines) // 4)
        nearest = np.sort(np.partition(cosines, -count)[-count:]).astype(np.float64)
        return float(nearest.mean()), max(float(nearest.std()), 1e-3)

    def novelty(self, embeddings: Floats) -> Floats:
        """Return the log of the squared Mahalanobis length: high for a language or channel that the pack lacks."""
        return np.asarray(np.log(np.square(embeddings.astype(np.float64) @ self.whitening).sum(axis=-1) + 1e-9))


def balanced_patterns(frames: Floats, cohort: Floats, rng: np.random.Generator, *, vary: bool) -> tuple[Floats, Floats]:
    """Return as many patterns of the speaker as the cohort has, shuffled together, with their desired outputs.

    An encoder gives only a few frames. With `vary`, each copy strays as a cohort frame strays from its own speaker.
    """
    others = cohort.reshape(-1, FRAME_SIZE)
    own = frames[np.resize(rng.permutation(len(frames)), len(others))]
    if vary:
        own = strayed(own.reshape(cohort.shape), cohort).reshape(-1, FRAME_SIZE)
    order = rng.permutation(2 * len(others))
    return np.concatenate([own, others])[order], (order < len(own)).astype(np.float32)


def strayed(frames: Floats, cohort: Floats) -> Floats:
    """Move `frames` as the cohort's frames, `(speakers, frames, 50)`, lie about their own speakers."""
    return unit_length(frames + (cohort - cohort.mean(axis=1, keepdims=True))) * np.linalg.norm(cohort[0, 0])
