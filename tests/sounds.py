"""The demo's synthetic speech, and files made from it."""

import io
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
SPEEDS = (80, 92, 106, 122)
ANSWER = "492716"


def clip(voice, number):
    return files.CORPORA / "demo" / voice / f"{number}.ogg"


def clips(voice):
    """Those to enroll from. The fourth is the claim."""
    return [clip(voice, number) for number in (1, 2, 3)]


def digit_take(digits):
    """bob's, in one of the orders for enrolling."""
    return files.CORPORA / "digits" / f"{digits}.ogg"


def answer(voice):
    return soundfile.read(ROOT / "tests" / "answers" / f"{voice}-{ANSWER}.ogg", dtype="float32")[0]


@cache
def samples(voice, number):
    read = soundfile.read(clip(voice, number), dtype="float32")[0]
    read.flags.writeable = False
    return read


def sped(voice, number, percent):
    """Another speed makes another voice."""
    return soxr.resample(samples(voice, number), RATE * percent / 100, RATE)


def call(*turns):
    """Join `(voice, number)` clips on one channel. Return the samples, and each turn's start, end and voice."""
    parts = [np.pad(0.05 * samples(*turn) / samples(*turn).std(), (0, RATE // 4)) for turn in turns]
    ends = np.cumsum([len(part) for part in parts]) / RATE
    spans = [(end - len(part) / RATE, end, voice) for end, part, (voice, _) in zip(ends, parts, turns, strict=True)]
    return np.concatenate(parts), spans


def stereo(left, right):
    length = max(len(left), len(right))
    return np.stack([np.pad(channel, (0, length - len(channel))) for channel in (left, right)])


def as_wav(speech, rate=RATE):
    file = io.BytesIO()
    soundfile.write(file, speech.T, rate, format="WAV")
    return file.getvalue()


def headerless(speech, encoding, rate=RATE):
    subtype = {"s16le": "PCM_16", "f32le": "FLOAT", "mulaw": "ULAW", "alaw": "ALAW"}[encoding]
    file = io.BytesIO()
    soundfile.write(file, soxr.resample(speech, RATE, rate), rate, subtype, "LITTLE", "RAW")
    return file.getvalue()


def tone(hertz, seconds, level=0.5):
    return (level * np.sin(2 * np.pi * hertz * np.arange(int(seconds * RATE)) / RATE)).astype(np.float32)


def hiss(seconds, level=0.05, seed=0):
    return level * np.random.default_rng(seed).standard_normal(int(seconds * RATE), np.float32)


def melody():
    notes = [
        sum(tone(pitch * n, 0.3, 0.3 / n) for n in range(1, 7)) for pitch in (220, 247, 262, 330, 294, 196, 220, 165)
    ]
    return np.concatenate([note * np.exp(-np.arange(len(note)) / 2000) for note in notes])


def over_the_phone(speech):
    return soxr.resample(soxr.resample(speech, RATE, 8000), 8000, RATE)


def encode(path, speech, *, container, codec, rate, with_video=False, layout="mono", bit_rate=96_000, options=None):
    with av.open(str(path), "w", format=container, options=options or {}) as output:
        video = output.add_stream("mpeg4", rate=5, width=64, height=64) if with_video else None
        stream = output.add_stream(codec, rate=rate, layout=layout, bit_rate=bit_rate)
        if video:
            picture = av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))
            output.mux(video.encode(picture) + video.encode())
        frame = av.AudioFrame.from_ndarray(soxr.resample(speech, RATE, rate)[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        output.mux(stream.encode(frame) + stream.encode())
    return path
