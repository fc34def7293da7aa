"""Noticing when the recordings of one enrollment are of different people."""

from collections.abc import Iterator, Sequence

import numpy as np

from speakerver.scoring.scorer import Scorer
from speakerver.scoring.utterance import Utterance

# Scores under which two groups of recordings are clearly different people. A single word scores erratically.
_LIMIT_SECONDS, _LIMIT_SCORES = (0.5, 2.5), (-3.5, -1.0)
_MOST_SUSPECTS = 5


def odd_ones(scorer: Scorer, utterances: Sequence[Utterance]) -> list[int]:
    """Return the numbers of the utterances that are clearly not of the same person as the rest, or nothing."""
    worst, odd = 0.0, []
    for group in _suspects(utterances):
        suspects = [utterances[number] for number in group]
        rest = [utterance for number, utterance in enumerate(utterances) if number not in group]
        seconds = min(sum(utterance.quality.seconds for utterance in side) for side in (rest, suspects))
        margin = scorer.compare(rest, suspects).scores[0] - np.interp(seconds, _LIMIT_SECONDS, _LIMIT_SCORES)
        if margin < worst:
            worst, odd = margin, group
    return odd


def _suspects(utterances: Sequence[Utterance]) -> Iterator[list[int]]:
    """Yield the utterances furthest from the middle one at a time, then the smaller side of the widest split."""
    if len(utterances) == 2:
        yield [1]
    if len(utterances) < 3:
        return
    embeddings = np.array([utterance.embedding for utterance in utterances])
    centred = embeddings - embeddings.mean(axis=0)
    furthest = np.argsort(-np.linalg.norm(centred, axis=1))
    yield from ([int(number)] for number in furthest[: min(_MOST_SUSPECTS, len(utterances) // 2)])
    # Two people with two recordings each vouch for one another, so no single recording stands out.
    side = np.linalg.svd(centred, full_matrices=False)[0][:, 0] > 0
    smaller = min(np.flatnonzero(side != side[0]), np.flatnonzero(side == side[0]), key=len)
    if len(smaller) > 1:
        yield smaller.tolist()
