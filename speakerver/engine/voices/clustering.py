"""Telling voices apart within one recording, by how much more alike each is to itself than to the other.

That contrast needs no calibration, and a channel that makes all voices alike does not move it.
"""

import numpy as np

from speakerver.util.arrays import Bools, Floats, Ints

LEAST_MEMBERS = 2

_AXES_TRIED = 3
# One voice, split in two as well as it can be, stays under this contrast. The fewer embeddings, the luckier the split.
_LEAST_CONTRAST, _LUCK = 0.25, 0.35


def contrasts(totals: Floats, sizes: Floats | Ints, other_totals: Floats, other_sizes: Floats | Ints) -> Floats:
    """Return the squared distance between two groups' true centres, in units of the variance within them."""
    squares, other_squares = np.vecdot(totals, totals), np.vecdot(other_totals, other_totals)
    within = (sizes - squares / sizes + other_sizes - other_squares / other_sizes) / (sizes + other_sizes - 2)
    apart = (
        squares / sizes**2 + other_squares / other_sizes**2 - 2 * np.vecdot(totals, other_totals) / sizes / other_sizes
    )
    return np.asarray(apart / np.maximum(within, 0.1) - 1 / sizes - 1 / other_sizes) / 2


def needed_contrast(sizes: Floats | int, other_sizes: Floats | int) -> Floats:
    return np.asarray(_LEAST_CONTRAST + _LUCK * (1 / np.asarray(sizes) + 1 / np.asarray(other_sizes)))


def best_split(embeddings: Floats, scale: float = 1.0) -> tuple[Bools, float]:
    """Return the split in two that looks most like two voices, and by how much its contrast exceeds what that needs."""
    count, best = len(embeddings), (np.zeros(len(embeddings), bool), -np.inf)
    if count < 2 * LEAST_MEMBERS:
        return best
    centred = (embeddings - embeddings.mean(axis=0)).astype(np.float64)
    sizes = np.arange(LEAST_MEMBERS, count - LEAST_MEMBERS + 1)
    for axis in np.linalg.svd(centred, full_matrices=False)[0].T[:_AXES_TRIED]:
        order = np.argsort(axis, kind="stable")
        totals = np.cumsum(embeddings[order], axis=0, dtype=np.float64)
        found = contrasts(totals[sizes - 1], sizes, totals[-1] - totals[sizes - 1], count - sizes)
        # A few odd moments stand far from the rest, but a second voice also takes up time.
        cut = int(np.argmax((found + 1 / count) * sizes * (count - sizes)))
        excess = float(found[cut] - scale * needed_contrast(sizes[cut], count - sizes[cut]))
        if excess > best[1]:
            best = np.isin(np.arange(count), order[: sizes[cut]]), excess
    return best


def split_into_voices(embeddings: Floats, scale: float, depth: int = 3) -> list[Ints]:
    """Return the numbers of each voice's embeddings."""
    side, excess = best_split(embeddings, scale)
    if excess <= 0 or depth == 0:
        return [np.arange(len(embeddings))]
    halves = np.flatnonzero(side), np.flatnonzero(~side)
    return [half[part] for half in halves for part in split_into_voices(embeddings[half], scale, depth - 1)]
