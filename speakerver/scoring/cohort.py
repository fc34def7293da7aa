"""The background speakers: the MLP's other class, and the yardstick for cosines."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from speakerver.util.arrays import FRAME_SIZE, Floats, unit_length

_NEAREST_PROBES = 100


@dataclass(frozen=True)
class Background:
    centres: Floats
    """Each speaker's embedding, `(speakers, embedding size)`."""
    frames: Floats
    """`(speakers, frames, 50)`"""
    probes: Floats
    """Embeddings of single clips, clean and degraded, `(probes, embedding size)`."""

    def cohort(self, embedding: Floats, size: int) -> Floats:
        """Return the frames of the speakers most like `embedding`, `(size, frames, 50)`."""
        nearest = np.argsort(-np.vecdot(self.centres, embedding), kind="stable")[:size]
        return self.frames[nearest].astype(np.float32)

    def stranger_cosines(self, embedding: Floats) -> tuple[float, float]:
        """Return the mean and deviation of the cosines to the nearest probes, which tend to share its condition."""
        cosines = np.vecdot(self.probes, embedding)
        count = min(_NEAREST_PROBES, len(cosines) // 4)
        nearest = np.sort(np.partition(cosines, -count)[-count:]).astype(np.float64)
        return float(nearest.mean()), max(float(nearest.std()), 1e-3)


def balanced_patterns(frames: Floats, cohort: Floats, rng: Generator, *, vary: bool) -> tuple[Floats, Floats]:
    """Return as many patterns of the speaker as the cohort has, shuffled together, with their desired outputs.

    An encoder gives only a few frames. With `vary`, each copy strays as a cohort frame strays from its own speaker.
    """
    others = cohort.reshape(-1, FRAME_SIZE)
    own = frames[np.resize(rng.permutation(len(frames)), len(others))]
    if vary:
        strays = (cohort - cohort.mean(axis=1, keepdims=True)).reshape(-1, FRAME_SIZE)
        own = unit_length(own + strays) * np.linalg.norm(frames[0])
    order = rng.permutation(2 * len(others))
    return np.concatenate([own, others])[order], (order < len(own)).astype(np.float32)
