"""Noticing that speech which should be one person's is not."""

from collections.abc import Sequence

import numpy as np

from speakerver.audio.screen import Problem
from speakerver.audio.speech import Speech
from speakerver.encoders.segments import SHORT_FRAMES, Segment, cut_short
from speakerver.engine.voices import clustering
from speakerver.packs.pack import Pack
from speakerver.util.arrays import Bools, unit_length

_MOST_TURNS_NAMED = 6
# The same words, said or played again, are so alike that they would seem a voice of their own.
_REPEAT_COSINE = 0.75


def several_voices(pack: Pack, speech: Speech, segments: Sequence[Segment]) -> Problem | None:
    """`segments` are the pack's own, and serve here too if they are short."""
    # The filter bank's frames tell sounds apart far better than voices.
    if not pack.scorer.has_encoder or len(speech.frames) < (2 * clustering.LEAST_MEMBERS - 0.5) * SHORT_FRAMES:
        return None
    if not pack.front_end.segmentation.is_short:
        segments = [pack.front_end.segment(speech, frames) for frames in cut_short(speech.frames)]
    return among(pack, segments)


def among(pack: Pack, segments: Sequence[Segment]) -> Problem | None:
    embeddings = unit_length(pack.scorer.projection.apply(np.concatenate([segment.vectors for segment in segments])))
    is_first = ~np.triu(embeddings @ embeddings.T > _REPEAT_COSINE, 1).any(axis=0)
    side, excess = clustering.best_split(embeddings[is_first])
    if excess <= 0:
        return None
    side = side[np.argmax(embeddings @ embeddings[is_first].T, axis=1)]
    first, second = (_times(segments, is_own) for is_own in (side == side[0], side != side[0]))
    advice = "record one person at a time, or exclude an enrolled speaker"
    return Problem(
        "several_voices", f"there are several voices, one at about {first} and another at {second}: {advice}"
    )


def _times(segments: Sequence[Segment], is_own: Bools) -> str:
    edges = np.flatnonzero(np.diff(is_own, prepend=False, append=False)).reshape(-1, 2)
    turns = [f"{segments[first].start:.1f}-{segments[stop - 1].end:.1f}" for first, stop in edges]
    more = " and later" if len(turns) > _MOST_TURNS_NAMED else ""
    return f"{', '.join(turns[:_MOST_TURNS_NAMED])} s{more}"
