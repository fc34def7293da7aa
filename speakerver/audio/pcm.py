"""Headerless samples, as telephone systems and sound cards deliver them."""

from dataclasses import dataclass
from functools import cache
from typing import Literal, cast, get_args

import av
import numpy as np

from speakerver.audio import limits
from speakerver.errors import InputError, quoted
from speakerver.util.arrays import Floats

Encoding = Literal["s16le", "f32le", "mulaw", "alaw"]
_SAMPLE_TYPES = {"s16le": "<i2", "f32le": "<f4", "mulaw": "u1", "alaw": "u1"}


@dataclass(frozen=True)
class Pcm:
    """One channel."""

    rate: int
    encoding: Encoding

    def __post_init__(self) -> None:
        if self.encoding not in get_args(Encoding):
            raise InputError(f"encoding must be one of {', '.join(get_args(Encoding))}, not {quoted(self.encoding)}")
        limits.check_rate(self.rate, "the audio")

    @classmethod
    def if_given(cls, rate: int | None, encoding: Encoding | None) -> Pcm | None:
        if rate is None and encoding is None:
            return None
        if rate is None or encoding is None:
            raise InputError("headerless audio needs both its rate and its encoding", "headerless_audio")
        return cls(rate, encoding)

    @property
    def sample_bytes(self) -> int:
        return np.dtype(_SAMPLE_TYPES[self.encoding]).itemsize

    @property
    def chunk_bytes(self) -> int:
        """Live audio is taken in 80 ms at a time."""
        return round(self.rate * 0.08) * self.sample_bytes

    def samples(self, content: bytes) -> Floats:
        """Decode the whole samples of `content`."""
        values = np.frombuffer(content, _SAMPLE_TYPES[self.encoding], len(content) // self.sample_bytes)
        if self.encoding == "f32le":
            return values
        levels = values if self.encoding == "s16le" else _g711_levels(self.encoding)[values]
        return levels / np.float32(32768)


@cache
def _g711_levels(law: str) -> Floats:
    decoder = cast(av.AudioCodecContext, av.CodecContext.create(f"pcm_{law}", "r"))
    decoder.sample_rate, decoder.layout = 8000, "mono"
    return decoder.decode(av.Packet(bytes(range(256))))[0].to_ndarray()[0].astype(np.float32)
