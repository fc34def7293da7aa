"""The demo's synthetic speech, and files made from it."""

from functools import cache
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr

from speakerver.util import files

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
RATE = 16_000
VOICES = ("alice", "bob", "carol")


def clip(voice, number):
    return files.CORPORA / "demo" / voice / f"{number}.ogg"


@cache
def samples(voice, number):
    read = soundfile.read(clip(voice, number), dtype="float32")[0]
    read.flags.writeable = False
    return read


def tone(hertz, seconds, level=0.5):
    return (level * np.sin(2 * np.pi * hertz * np.arange(int(seconds * RATE)) / RATE)).astype(np.float32)


def hiss(seconds, level=0.05, seed=0):
    return level * np.random.default_rng(seed).standard_normal(int(seconds * RATE), np.float32)


def over_the_phone(speech):
    return soxr.resample(soxr.resample(speech, RATE, 8000), 8000, RATE)


def encode(path, speech, *, container, codec, rate, with_video=False):
    with av.open(str(path), "w", format=container) as output:
        video = output.add_stream("mpeg4", rate=5, width=64, height=64) if with_video else None
        stream = output.add_stream(codec, rate=rate, layout="mono", bit_rate=96_000)
        if video:
            picture = av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))
            output.mux(video.encode(picture) + video.encode())
        frame = av.AudioFrame.from_ndarray(soxr.resample(speech, RATE, rate)[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        output.mux(stream.encode(frame) + stream.encode())
    return path
