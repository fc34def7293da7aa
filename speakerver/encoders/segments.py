"""Segments: stretches of speech that keep their times, each with its embedding."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from speakerver.util.arrays import Floats, Ints

SHORT_FRAMES = 150
"""Long enough to show a voice, and short enough that most such segments hold only one."""

_PAUSE_REACH_FRAMES = 50


class Segment(NamedTuple):
    start: float
    end: float
    """In seconds from the start of the recording."""
    speech_seconds: float
    """Without the pauses in between."""
    vectors: Floats
    """`(vectors, size)`: an encoder's one embedding, or the filter bank's frames."""


@dataclass(frozen=True)
class Segmentation:
    """How a pack cuts speech for scoring. Lengths are in frames of speech."""

    whole_up_to: int | None = 450
    """None never cuts."""
    is_short: bool = True
    """Longer speech is cut into short segments or, if not, into equal ones of up to `whole_up_to`."""

    def cut(self, frames: Ints) -> list[Ints]:
        if self.whole_up_to is None or len(frames) <= self.whole_up_to:
            return [frames]
        return cut_short(frames) if self.is_short else np.array_split(frames, -(-len(frames) // self.whole_up_to))


UNCUT = Segmentation(None)


def cut_short(frames: Ints) -> list[Ints]:
    """Cut at the longest pause near each due place, since that is where voices change."""
    gaps, cuts = np.diff(frames), [0]
    distance = np.abs(np.arange(-_PAUSE_REACH_FRAMES, _PAUSE_REACH_FRAMES + 1)) / (_PAUSE_REACH_FRAMES + 1)
    while (left := len(frames) - cuts[-1]) > 1.5 * SHORT_FRAMES:
        first = cuts[-1] + min(SHORT_FRAMES, left // 2) - _PAUSE_REACH_FRAMES
        cuts.append(first + 1 + int(np.argmax(gaps[first : first + len(distance)] - distance)))
    return np.split(frames, cuts[1:])
