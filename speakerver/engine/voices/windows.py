"""Overlapping windows of speech, and which voice each frame belongs to."""

from dataclasses import dataclass

import numpy as np

from speakerver.audio import quality
from speakerver.audio.spectrum import FRAMES_PER_SECOND
from speakerver.audio.speech import Speech
from speakerver.encoders.segments import Segment
from speakerver.engine.voices import clustering
from speakerver.packs.pack import Pack
from speakerver.scoring.utterance import Utterance
from speakerver.util.arrays import Bools, Floats, Ints, unit_length

WINDOW_FRAMES, HOP_FRAMES = 100, 50

_LEAST_WINDOWS_A_VOICE = 2
_ROUNDS = 3
_PURE_SHARE = 0.8
_LONGEST_PAUSE_FRAMES = 80
# A window is shorter than a segment, and so varies more within one voice.
CONTRAST_SCALE = 0.65


@dataclass(frozen=True)
class Windows:
    frames: Ints
    """The speech frames that they cover."""
    starts: Ints
    """Each window's first place in `frames`."""
    vectors: Floats
    """The encoder's own, one for each window."""
    embeddings: Floats

    @classmethod
    def of(cls, pack: Pack, speech: Speech) -> Windows:
        count = len(speech.frames)
        starts = np.arange(0, max(1, count - WINDOW_FRAMES + HOP_FRAMES), HOP_FRAMES).clip(
            max=max(0, count - WINDOW_FRAMES)
        )
        segments = (pack.front_end.segment(speech, speech.frames[start : start + WINDOW_FRAMES]) for start in starts)
        vectors = np.array([segment.vectors.mean(axis=0) for segment in segments])
        return cls(speech.frames, starts, vectors, unit_length(pack.scorer.projection.apply(vectors)))

    @property
    def middles(self) -> Ints:
        return np.asarray(np.minimum(self.starts + WINDOW_FRAMES // 2, len(self.frames) - 1))

    @property
    def apart(self) -> Floats:
        """The embeddings of windows that share no speech."""
        return self.embeddings[:: WINDOW_FRAMES // HOP_FRAMES]

    def voices(self) -> Floats:
        """Return the centre of each voice, however many there are."""
        return self._centres(clustering.split_into_voices(self.apart, CONTRAST_SCALE))

    def two_voices(self) -> Floats:
        """Return the centres of the best split in two, whether or not it is a good one."""
        side, _ = clustering.best_split(self.apart)
        return self._centres([np.flatnonzero(half) for half in (side, ~side) if half.any()])

    def _centres(self, members: list[Ints]) -> Floats:
        return self.refined(unit_length(np.array([self.apart[own].mean(axis=0) for own in members])))

    def refined(self, centres: Floats) -> Floats:
        """Move each centre to the windows that lie wholly within its turns. One that has none was a mixture."""
        for _ in range(_ROUNDS if len(centres) > 1 else 0):
            labels = np.argmax(self.embeddings @ centres.T, axis=1)
            padded = np.pad(labels, 1, mode="edge")
            is_pure = (labels == padded[:-2]) & (labels == padded[2:])
            kept = [
                voice for voice in range(len(centres)) if np.sum(is_pure & (labels == voice)) >= _LEAST_WINDOWS_A_VOICE
            ]
            if not kept:
                break
            centres = unit_length(
                np.array([self.embeddings[is_pure & (labels == voice)].mean(axis=0) for voice in kept])
            )
        return centres

    def assigned(self, centres: Floats) -> Ints:
        """Return the number of the nearest voice for each of `frames`."""
        likeness = self.embeddings @ centres.T
        places = np.arange(len(self.frames))
        return np.asarray(np.argmax([np.interp(places, self.middles, of_voice) for of_voice in likeness.T], axis=0))

    def utterance(self, pack: Pack, speech: Speech, is_own: Bools) -> Utterance | None:
        """Return the voice of those of `frames`, from the windows that hold nobody else."""
        own_before = np.append(0, np.cumsum(is_own))
        stops = np.minimum(self.starts + WINDOW_FRAMES, len(self.frames))
        shares = (own_before[stops] - own_before[self.starts]) / (stops - self.starts)
        own = speech.only(self.frames[is_own])
        if not own.is_enough or shares.max() < _PURE_SHARE:
            return None
        chosen = np.flatnonzero(shares >= _PURE_SHARE)
        times = self.frames[[self.starts[chosen], stops[chosen] - 1]].T / FRAMES_PER_SECOND
        seconds = own.seconds / len(chosen)
        segments = [
            Segment(start, end, seconds, self.vectors[[n]]) for n, (start, end) in zip(chosen, times, strict=True)
        ]
        return Utterance.of(segments, quality.measure(own), pack.scorer.projection)


def stretches_of(frames: Ints, labels: Ints) -> list[tuple[float, float, int]]:
    """Return the start, the end and the voice of each turn. A short pause does not end one."""
    starts = np.flatnonzero(np.append(True, (np.diff(labels) != 0) | (np.diff(frames) > _LONGEST_PAUSE_FRAMES)))
    ends = frames[np.append(starts[1:], len(frames)) - 1] + 1
    times = np.array([frames[starts], ends]) / FRAMES_PER_SECOND
    return list(zip(*times.tolist(), labels[starts].tolist(), strict=True))
