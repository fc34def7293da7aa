"""The receiver operating characteristic. A score of minus infinity is a trial that was never accepted."""

from dataclasses import dataclass

import numpy as np

from speakerver.util.arrays import Bools, Floats, Ints

TARGET_PRIOR = 0.01
FALSE_ACCEPT_WEIGHT = (1 - TARGET_PRIOR) / TARGET_PRIOR


@dataclass(frozen=True)
class Curve:
    """The corners of the ROC, from accepting every trial to accepting none, with tied scores grouped."""

    miss: Floats
    false_accept: Floats

    @classmethod
    def of(cls, scores: Floats, is_target: Bools) -> Curve:
        """There must be trials of both kinds."""
        targets, impostors = np.sort(scores[is_target]), np.sort(scores[~is_target])
        targets_below, impostors_below = corners(targets, impostors)
        return cls(targets_below / len(targets), 1 - impostors_below / len(impostors))

    @property
    def eer(self) -> float:
        return float(np.interp(0, self.miss - self.false_accept, self.miss))

    @property
    def min_dcf(self) -> float:
        return float((self.miss + FALSE_ACCEPT_WEIGHT * self.false_accept).min())


def corners(targets: Floats, impostors: Floats) -> tuple[Ints, Ints]:
    """Take both kinds' sorted scores, and return how many of each lie below each corner."""
    # The curve can only turn just below or just above a target's score.
    firsts = np.flatnonzero(np.append(True, targets[1:] != targets[:-1]))
    cuts = targets[firsts]
    return (
        _interleaved(firsts, np.append(firsts[1:], len(targets)), len(targets)),
        _interleaved(np.searchsorted(impostors, cuts), np.searchsorted(impostors, cuts, "right"), len(impostors)),
    )


def _interleaved(below: Ints, up_to: Ints, total: int) -> Ints:
    return np.concatenate([[0], np.column_stack([below, up_to]).ravel(), [total]])
