"""Real speech and audio codecs, there and back, through PyAV."""

from typing import NamedTuple, cast

import av
import numpy as np
import soxr

from speakerver.util.arrays import SAMPLE_RATE, Floats

_VOICE_OVER_IP = {"application": "voip", "compression_level": "2"}
# Longer than any codec's delay.
_FLUSH_SAMPLES = 2000


class Codec(NamedTuple):
    encoder: str
    rate: int
    bit_rate: int = 0


NARROW_BAND = (
    Codec("pcm_alaw", 8000),
    Codec("g723_1", 8000, 6300),
    Codec("libopus", 8000, 6000),
    Codec("libopus", 8000, 9000),
    Codec("libmp3lame", 8000, 8000),
)
WIDE_BAND = (
    Codec("g722", 16000),
    Codec("libopus", 16000, 10000),
    Codec("libopus", 16000, 13000),
    Codec("libmp3lame", 16000, 16000),
    Codec("aac", 16000, 12000),
)


def through_codec(samples: Floats, codec: Codec) -> Floats:
    """Return as many samples as were given, late by the codec's own delay."""
    levelled = np.pad(samples * np.float32(0.6 / (np.abs(samples).max() + 1e-12)), (0, _FLUSH_SAMPLES))
    frame = av.AudioFrame.from_ndarray(soxr.resample(levelled, SAMPLE_RATE, codec.rate)[None], "flt", "mono")
    frame.sample_rate, frame.pts = codec.rate, 0

    encoder = cast(av.AudioCodecContext, av.CodecContext.create(codec.encoder, "w"))
    encoder.sample_rate, encoder.layout, encoder.bit_rate = codec.rate, "mono", codec.bit_rate
    encoder.format = (encoder.codec.audio_formats or [])[0]
    encoder.options = dict(_VOICE_OVER_IP) if codec.encoder == "libopus" else {}
    packets = encoder.encode(frame) + encoder.encode(None)

    decoder = cast(av.AudioCodecContext, av.CodecContext.create(encoder.codec.canonical_name, "r"))
    decoder.sample_rate, decoder.layout, decoder.extradata = codec.rate, "mono", encoder.extradata
    to_float = av.AudioResampler("flt", "mono", SAMPLE_RATE, threads=1)
    frames = (block for packet in packets for frame in decoder.decode(packet) for block in to_float.resample(frame))
    return np.resize(np.concatenate([block.to_ndarray()[0] for block in frames]), len(samples))
