"""Noticing when the recordings of one enrollment are of different people."""

from collections.abc import Iterator

import numpy as np

from speakerver.packs.pack import Pack
from speakerver.scoring import scorer
from speakerver.scoring.voiceprint import Sample

# Scores under which two groups of recordings are clearly different people. A single word scores erratically.
_LIMIT_SECONDS, _LIMIT_SCORES = (0.5, 2.5), (-4.5, -1.5)
_MOST_SUSPECTS = 5


def odd_ones(pack: Pack, samples: list[Sample]) -> list[int]:
    """Return the numbers of the samples that are clearly not of the same person as the rest, or nothing."""
    worst, odd = 0.0, []
    for group in _suspects(samples):
        rest = [sample for number, sample in enumerate(samples) if number not in group]
        margin = _margin(pack, rest, Sample.pooled([samples[number] for number in group]))
        if margin < worst:
            worst, odd = margin, group
    return odd


def is_stranger(pack: Pack, known: Sample, sample: Sample) -> bool:
    return _margin(pack, [known], sample) < 0


def _margin(pack: Pack, known: list[Sample], test: Sample) -> float:
    model = scorer.make_voiceprint(pack, known)[0].model
    seconds = min(test.quality.seconds, model.quality(0).seconds)
    return float(scorer.scores(pack, model, test)[0] - np.interp(seconds, _LIMIT_SECONDS, _LIMIT_SCORES))


def _suspects(samples: list[Sample]) -> Iterator[list[int]]:
    """Yield the samples furthest from the middle one at a time, then the smaller side of the widest split."""
    if len(samples) < 3:
        yield from [[1]] * (len(samples) - 1)
        return
    embeddings = np.array([sample.embedding for sample in samples])
    centred = embeddings - embeddings.mean(axis=0)
    yield from ([int(number)] for number in np.argsort(-np.linalg.norm(centred, axis=1))[:_MOST_SUSPECTS])
    # Two people with two recordings each vouch for one another, so no single recording stands out.
    side = np.linalg.svd(centred, full_matrices=False)[0][:, 0] > 0
    smaller = min(np.flatnonzero(side != side[0]), np.flatnonzero(side == side[0]), key=len)
    if len(smaller) > 1:
        yield smaller.tolist()
