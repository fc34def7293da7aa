"""An utterance: the speech of one voice in one recording, as the scorer takes it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from speakerver.audio.quality import Quality
from speakerver.encoders.segments import Segment
from speakerver.scoring.projection import Projection
from speakerver.util.arrays import Floats, unit_length

_MOST_FRAMES = 3000
# An embedding of less speech is too erratic to be one of the MLP's patterns, so short segments are joined.
_FRAME_SECONDS = 3.0


@dataclass(frozen=True)
class Utterance:
    frames: Floats
    """`(frames, 50)`"""
    embedding: Floats
    """Of length one."""
    quality: Quality
    magnitude: float
    """The log of the embedding's length before it was scaled. 0 is usual."""
    digest: str = ""
    """Of the decoded recording."""

    @classmethod
    def of(cls, segments: Sequence[Segment], quality: Quality, projection: Projection, digest: str = "") -> Utterance:
        projected = projection.apply(np.concatenate([segment.vectors for segment in segments]))
        seconds = np.concatenate([np.full(len(s.vectors), s.speech_seconds / len(s.vectors)) for s in segments])
        weighted = projected * seconds[:, None]
        embedding = (weighted.sum(axis=0) / seconds.sum()).astype(np.float32)
        count = max(1, int(seconds.sum() // _FRAME_SECONDS))
        if count < len(segments) == len(projected):
            projected = np.add.reduceat(weighted, np.arange(count) * len(segments) // count)
        frames = projection.frames(projected[:: 1 + len(projected) // _MOST_FRAMES])
        return cls(frames, unit_length(embedding), quality, math.log(np.linalg.norm(embedding) + 1e-9), digest)
