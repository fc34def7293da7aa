"""What is kept of a voice: a sample of one recording, and the voiceprint made from several."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from speakerver.audio.speech import Quality
from speakerver.mlp.network import HIDDEN_NODES, Network
from speakerver.util.arrays import FRAME_SIZE, Floats

MAX_KEPT_FRAMES = 1200

_HIDDEN_SHAPE = (HIDDEN_NODES, FRAME_SIZE + 1)
# A row of `Models`, as stores keep it. The embedding takes the rest.
_WIDTHS = {
    "hidden weights": HIDDEN_NODES * (FRAME_SIZE + 1),
    "output weights": HIDDEN_NODES + 1,
    "strangers' mean and deviation": 2,
    "quality terms": 4,
    "quality": 5,
}
_ENDS = np.cumsum([*_WIDTHS.values()]).tolist()
_HIDDEN, _OUTPUT, _STRANGERS, _QUALITY_TERMS, _QUALITY, _EMBEDDING = map(slice, [0, *_ENDS], [*_ENDS, None])
_STORED_TYPE = np.dtype("<f4")


@dataclass(frozen=True)
class Sample:
    """Speech as the scorer sees it."""

    frames: Floats
    """`(frames, 50)`"""
    embedding: Floats
    """The mean of the recordings' embeddings, each of length one."""
    quality: Quality

    @classmethod
    def pooled(cls, samples: Sequence["Sample"]) -> "Sample":
        """Join samples, weighing each by its speech. Their order does not matter, and a repeat adds nothing."""
        distinct = {sample.embedding.tobytes(): sample for sample in samples}
        samples = [distinct[key] for key in sorted(distinct)]
        seconds = [sample.quality.seconds for sample in samples]
        _, *others = np.average(
            [[*vars(sample.quality).values()] for sample in samples], axis=0, weights=seconds
        ).tolist()
        embedding = np.average([sample.embedding for sample in samples], axis=0, weights=seconds).astype(np.float32)
        frames = np.concatenate([sample.frames for sample in samples])
        # Ordering frames by their lowest bits erases their order in time for good. A seeded shuffle could be undone.
        bits = np.bitwise_xor.reduce(frames.view(np.uint32), axis=1)
        frames = frames[np.lexsort((bits, bits & 0xFFFFF))]
        return cls(frames[:MAX_KEPT_FRAMES], embedding, Quality(sum(seconds), *others))


@dataclass(frozen=True)
class Models:
    """All that scoring needs of one speaker or of many, a row each, so that thousands are scored at once."""

    rows: Floats

    @classmethod
    def of(
        cls, network: Network, strangers: tuple[float, float], quality_terms: list[float], sample: Sample
    ) -> "Models":
        parts = (
            network.hidden.ravel(),
            network.output,
            strangers,
            quality_terms,
            [*vars(sample.quality).values()],
            sample.embedding,
        )
        return cls(np.concatenate(parts)[None].astype(np.float32))

    @classmethod
    def from_bytes(cls, models: Sequence[bytes]) -> "Models":
        return cls(np.frombuffer(b"".join(models), _STORED_TYPE).reshape(len(models), -1))

    @property
    def networks(self) -> Network:
        return Network(self.rows[:, _HIDDEN].reshape(-1, *_HIDDEN_SHAPE), self.rows[:, _OUTPUT])

    @property
    def strangers(self) -> Floats:
        """The mean and deviation of each model's cosines to the background, `(models, 2)`."""
        return self.rows[:, _STRANGERS]

    @property
    def quality_terms(self) -> Floats:
        return self.rows[:, _QUALITY_TERMS]

    @property
    def embeddings(self) -> Floats:
        return self.rows[:, _EMBEDDING]

    def quality(self, row: int) -> Quality:
        return Quality(*self.rows[row, _QUALITY].tolist())


@dataclass(frozen=True)
class Voiceprint:
    model: Models
    frames: Floats
    """A capped, unordered sample, from which the MLP is trained again when recordings are added."""

    @classmethod
    def from_bytes(cls, model: bytes, frames: bytes) -> "Voiceprint":
        return cls(Models.from_bytes([model]), np.frombuffer(frames, _STORED_TYPE).reshape(-1, FRAME_SIZE))

    def to_bytes(self) -> tuple[bytes, bytes]:
        return self.model.rows.astype(_STORED_TYPE).tobytes(), self.frames.astype(_STORED_TYPE).tobytes()

    def as_sample(self) -> Sample:
        return Sample(self.frames, self.model.embeddings[0], self.model.quality(0))
