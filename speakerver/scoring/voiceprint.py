"""A voiceprint, and its stored form: a model to score with, and the material to train it again."""

import io
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from speakerver.audio.quality import Quality
from speakerver.errors import StoreError
from speakerver.mlp.network import HIDDEN_NODES, Network
from speakerver.mlp.settings import Settings
from speakerver.scoring.options import DEFAULT_OPTIONS, EnrollmentOptions
from speakerver.scoring.profiles import Profiles, profile_type
from speakerver.scoring.utterance import Utterance
from speakerver.util.arrays import FRAME_SIZE, Floats, unit_length

VERSION = 2
MAX_KEPT_FRAMES = 1200
MAX_LEARNED = 8
# Learned claims never outweigh the recordings that were enrolled.
_MOST_LEARNED_SHARE = 0.5
# Saving a recording again moves its frames by less than this, and saying the words again by far more.
_SAME_FRAME_COSINE = 0.998


@cache
def _model_type(size: int) -> np.dtype[Any]:
    weights = [("hidden", "<f4", (HIDDEN_NODES, FRAME_SIZE + 1)), ("output", "<f4", (HIDDEN_NODES + 1,))]
    return np.dtype([("version", "<u4"), *weights, ("profile", profile_type(size))])


@dataclass(frozen=True)
class Model:
    network: Network
    profile: Profiles

    def to_bytes(self) -> bytes:
        row = np.zeros(1, _model_type(self.profile.rows["embedding"].shape[1]))
        row["version"], row["profile"] = VERSION, self.profile.rows
        row["hidden"], row["output"] = self.network.hidden, self.network.output
        return row.tobytes()

    @classmethod
    def from_bytes(cls, content: bytes, size: int) -> Model:
        rows = _model_rows([content], size)
        return cls(Network(rows["hidden"][0], rows["output"][0]), Profiles(rows["profile"]))


def profiles_from_bytes(models: Sequence[bytes], size: int) -> Profiles:
    return Profiles(_model_rows(models, size)["profile"])


def _model_rows(models: Sequence[bytes], size: int) -> Any:
    layout = _model_type(size)
    if any(len(model) != layout.itemsize or model[0] != VERSION for model in models):
        raise StoreError("a voiceprint does not fit its pack: restore the store from a backup, or upgrade speakerver")
    return np.frombuffer(b"".join(models), layout)


@dataclass(frozen=True)
class Source:
    """What is kept of one recording."""

    digest: str
    embedding: Floats
    quality: Quality
    magnitude: float
    is_learned: bool = False
    """It was a claim, not an enrollment."""

    @classmethod
    def of(cls, utterance: Utterance, *, is_learned: bool = False) -> Source:
        return cls(utterance.digest, utterance.embedding, utterance.quality, utterance.magnitude, is_learned)


@dataclass(frozen=True)
class Material:
    sources: tuple[Source, ...]
    frames: Floats
    """A capped, unordered sample of the enrolled recordings' frames, `(frames, 50)`."""
    options: EnrollmentOptions = DEFAULT_OPTIONS

    @classmethod
    def of(cls, utterances: Sequence[Utterance], options: EnrollmentOptions = DEFAULT_OPTIONS) -> Material:
        return cls((), np.zeros((0, FRAME_SIZE), np.float32), options).with_enrolled(utterances)

    def with_enrolled(self, utterances: Sequence[Utterance]) -> Material:
        """The order of the utterances does not matter."""
        frames = np.concatenate([self.frames, *(utterance.frames for utterance in utterances)])
        # Ordering frames by their lowest bits erases their order in time for good. A seeded shuffle could be undone.
        bits = np.bitwise_xor.reduce(frames.view(np.uint32), axis=1)
        frames = frames[np.lexsort((bits, bits & 0xFFFFF))][:MAX_KEPT_FRAMES]
        sources = sorted(map(Source.of, utterances), key=lambda source: source.embedding.tobytes())
        return replace(self, sources=(*self.sources, *sources), frames=frames)

    def with_learned(self, utterance: Utterance) -> Material:
        """Keep the latest few claims."""
        learned = [*self.learned, Source.of(utterance, is_learned=True)][-MAX_LEARNED:]
        return replace(self, sources=(*self.enrolled, *learned))

    @property
    def enrolled(self) -> list[Source]:
        return [source for source in self.sources if not source.is_learned]

    @property
    def learned(self) -> list[Source]:
        return [source for source in self.sources if source.is_learned]

    def anchor(self) -> Material:
        """Return what was enrolled, without what was learned since."""
        return replace(self, sources=tuple(self.enrolled))

    def holds(self, utterance: Utterance) -> bool:
        """Tell whether this very audio is in it. Voiceprints from store format 1 have frames but no digests."""
        if any(source.digest and source.digest == utterance.digest for source in self.sources):
            return True
        cosines = unit_length(utterance.frames[:100]) @ unit_length(self.frames).T
        return bool(np.mean(cosines.max(axis=1, initial=0) > _SAME_FRAME_COSINE) > 0.3)

    def pooled(self) -> Source:
        """Join the sources, weighing each by its speech."""
        weights = np.array([source.quality.seconds for source in self.sources])
        is_learned = np.array([source.is_learned for source in self.sources])
        if is_learned.any() and not is_learned.all():
            most = weights[~is_learned].sum() * _MOST_LEARNED_SHARE / (1 - _MOST_LEARNED_SHARE)
            weights[is_learned] *= min(1, most / weights[is_learned].sum())
        embedding = np.average([source.embedding for source in self.sources], axis=0, weights=weights)
        magnitude = np.average([source.magnitude for source in self.sources], weights=weights)
        quality = Quality.joined([source.quality for source in self.sources])
        return Source("", unit_length(embedding.astype(np.float32)), quality, float(magnitude))

    def as_utterance(self) -> Utterance:
        pooled = self.pooled()
        return Utterance(self.frames, pooled.embedding, pooled.quality, pooled.magnitude)

    def to_bytes(self) -> bytes:
        """Write a line of JSON, then the embeddings and the frames as NumPy arrays."""
        sources = [
            {"digest": s.digest, "quality": asdict(s.quality), "magnitude": s.magnitude, "is_learned": s.is_learned}
            for s in self.sources
        ]
        content = io.BytesIO()
        content.write(json.dumps({"version": VERSION, "sources": sources, "options": asdict(self.options)}).encode())
        content.write(b"\n")
        for array in ([source.embedding for source in self.sources], self.frames):
            np.save(content, np.asarray(array, "<f4"))
        return content.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Material:
        file = io.BytesIO(content)
        header, embeddings, frames = json.loads(file.readline()), np.load(file), np.load(file)
        sources = (
            Source(fields["digest"], embedding, Quality(**fields["quality"]), fields["magnitude"], fields["is_learned"])
            for fields, embedding in zip(header["sources"], embeddings, strict=True)
        )
        options = header["options"] | {"settings": Settings(**header["options"]["settings"])}
        return cls(tuple(sources), frames, EnrollmentOptions(**options))
