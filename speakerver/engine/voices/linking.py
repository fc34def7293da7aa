"""Linking the voices that were found in each stretch of a recording into the voices of the whole."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from speakerver.engine.voices import clustering
from speakerver.engine.voices.windows import CONTRAST_SCALE, Windows
from speakerver.util.arrays import Floats, Ints, unit_length

# A voice drifts over the minutes, so two stretches need more contrast than two moments to be two people.
_DRIFT = 1.4
_MOST_WINDOWS_CLUSTERED = 6000


@dataclass(frozen=True)
class Scene:
    """The windows of one stretch, kept small, and the voices among them."""

    windows: Windows
    centres: Floats

    @classmethod
    def of(cls, windows: Windows, voices: int | None) -> Scene:
        centres = windows.voices()
        if voices and len(centres) < min(2, voices):
            centres = windows.two_voices()
        small = replace(
            windows,
            frames=windows.frames.astype(np.uint16),
            vectors=windows.vectors[:0].copy(),
            embeddings=windows.embeddings.astype(np.float16),
        )
        return cls(small, centres)

    def groups(self) -> tuple[Floats, Floats]:
        """Return the sum and the number of each voice's embeddings."""
        apart = self.windows.apart.astype(np.float32)
        is_member = np.argmax(apart @ self.centres.T, axis=1) == np.arange(len(self.centres))[:, None]
        return is_member @ apart, is_member.sum(axis=1)


class Labels(NamedTuple):
    of_frames: Ints
    of_own_voices: list[int]


def link(scenes: Sequence[Scene], voices: int | None) -> list[Labels]:
    if not scenes:
        return []
    totals, sizes = map(np.concatenate, zip(*(scene.groups() for scene in scenes), strict=True))
    if voices is None or (len(scenes) == 1 and len(sizes) == voices):
        linked = np.arange(len(sizes)) if len(scenes) == 1 else _linked(totals, sizes)
        centres = unit_length(np.array([totals[linked == voice].sum(axis=0) for voice in range(linked.max() + 1)]))
    else:
        centres = _exactly(voices, scenes, totals, sizes)
        linked = np.argmax(totals @ centres.T, axis=1)
    own = np.split(linked, np.cumsum([len(scene.centres) for scene in scenes])[:-1])

    labelled = []
    for number, scene in enumerate(scenes):
        # One window is too little to choose among many voices, so only those that speak nearby are candidates.
        near = (
            np.unique(np.concatenate(own[max(0, number - 1) : number + 2]))
            if voices is None
            else np.arange(len(centres))
        )
        labelled.append(Labels(near[scene.windows.assigned(centres[near])], own[number].tolist()))
    return labelled


def _linked(totals: Floats, sizes: Floats) -> Ints:
    from sklearn.cluster import AgglomerativeClustering

    counts = np.maximum(sizes, 1.5)
    excesses = [
        clustering.contrasts(total, count, totals, counts) / clustering.needed_contrast(count, counts)
        for total, count in zip(totals, counts, strict=True)
    ]
    clusters = AgglomerativeClustering(
        None, metric="precomputed", linkage="average", distance_threshold=CONTRAST_SCALE * _DRIFT
    )
    return np.asarray(clusters.fit_predict(np.maximum(excesses, 0)))


def _exactly(voices: int, scenes: Sequence[Scene], totals: Floats, sizes: Floats) -> Floats:
    from sklearn.cluster import KMeans

    if len(sizes) >= 3 * voices:
        points, weights = unit_length(totals), sizes
    else:
        points = np.concatenate([scene.windows.embeddings for scene in scenes]).astype(np.float32)
        points = points[:: 1 + len(points) // _MOST_WINDOWS_CLUSTERED]
        weights = np.ones(len(points))
    count = min(voices, len(np.unique(points, axis=0)))
    return unit_length(KMeans(count, n_init=10, random_state=0).fit(points, sample_weight=weights).cluster_centers_)
