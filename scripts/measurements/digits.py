"""Prompted digits: strings assembled from real takes, and connected strings by synthetic voices."""

import runpy
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator
from scipy.signal import istft

from scripts import synthesis
from scripts.measurements.stores import Claims, recordings, store_of
from scripts.suites import SPEECH, WORK
from scripts.tables import print_table, share
from speakerver import EnrollmentError, Verifier
from speakerver.audio import recording
from speakerver.audio.spectrum import BIN_HERTZ, band_centres
from speakerver.engine.prompts.takes import ORDERS
from speakerver.engine.prompts.templates import DIGITS, Templates
from speakerver.lists import folders
from speakerver.util import files
from speakerver.util.arrays import SAMPLE_RATE, Floats

_ANSWERS, _OTHER_PROMPTS = 12, 15

Outcomes = defaultdict[str, list[object]]


def measure(path: Path) -> None:
    for title, outcomes in (("Assembled from real takes", assembled(path)), ("Connected, synthetic", connected(path))):
        print_table(title, ["", "Passes"], [[label, share(results)] for label, results in outcomes.items()])


def assembled(path: Path) -> Outcomes:
    rng, outcomes = np.random.default_rng(0), Outcomes(list)
    tool = runpy.run_path(str(SPEECH.parent / "tools" / "same_channel.py"))
    channels = {
        "over G.711": tool["CHANNELS"]["g711"],
        "in a room": tool["CHANNELS"]["room"],
        "in rain at 10 dB": tool["noise"](min((SPEECH / "noise").glob("rain*")), 10),
    }
    speakers = sorted(folder.name for folder in (SPEECH / "digits").iterdir() if folder.is_dir())
    takes = {name: [_string(name, digits, [take], rng) for take, digits in enumerate(ORDERS)] for name in speakers}
    with store_of(path) as verifier:
        enrolled = [name for name in speakers if _enrolls(verifier, name, takes[name], outcomes)]
        claims = Claims(verifier)
        for name in enrolled:
            prompts, strangers = _prompts(_ANSWERS, rng), [o for o in enrolled if o != name and o[:2] == name[:2]]
            answers = [_string(name, prompt, [3, 4, 5], rng) for prompt in prompts]
            for prompt, answer in zip(prompts, answers, strict=True):
                outcomes["The owner, with the right digits"] += claims.of([name], answer, [prompt])
                outcomes["A stranger, with the right digits"] += claims.of(strangers, answer, [prompt])
                others = [other for other in _prompts(_OTHER_PROMPTS, rng) if other != prompt]
                outcomes["The owner's answer to another challenge"] += claims.of([name], answer, others)
            for label, channel in channels.items():
                for prompt, answer in zip(prompts, channel(answers), strict=True):
                    others = [other for other in _prompts(_OTHER_PROMPTS // 3, rng) if other != prompt]
                    own, *replayed = claims.of([name], answer.astype(np.float32), [prompt, *others])
                    outcomes[f"The owner, {label}"].append(own)
                    outcomes["Those answers, to another challenge"] += replayed
            for take in takes[name]:
                outcomes["An enrollment take"] += claims.of([name], take, _prompts(2 * _OTHER_PROMPTS, rng))
            for prompt in prompts[:4]:
                outcomes["Spliced from the takes"] += claims.of([name], _string(name, prompt, [0, 1, 2], rng), [prompt])
                outcomes["Rebuilt from the store"] += claims.of([name], _rebuilt(verifier, name, prompt, rng), [prompt])
    return outcomes


def connected(path: Path) -> Outcomes:
    rng, outcomes = np.random.default_rng(0), Outcomes(list)
    with store_of(path) as verifier:
        claims = Claims(verifier)
        for name in synthesis.VOICES:
            prompts = _prompts(_ANSWERS, rng)
            if not _enrolls(verifier, name, [_synthetic(name, digits) for digits in ORDERS], outcomes):
                continue
            for prompt in prompts:
                answer = _synthetic(name, prompt)
                outcomes["The owner, with the right digits"] += claims.of([name], answer, [prompt])
                others = [other for other in _prompts(2 * _OTHER_PROMPTS, rng) if other != prompt]
                outcomes["The owner's answer to another challenge"] += claims.of([name], answer, others)
            for sentence in folders.audio_files(files.CORPORA / "demo" / name):
                speech = recording.load(sentence).channels[0]
                outcomes["The owner's free speech"] += claims.of([name], speech, _prompts(90, rng))
    return outcomes


def _enrolls(verifier: Verifier, name: str, takes: Iterable[Floats], outcomes: Outcomes) -> bool:
    try:
        verifier.enroll(name, recordings(takes), digits=ORDERS)
    except EnrollmentError:
        is_enrolled = False
    else:
        is_enrolled = True
    outcomes["The enrollment, at the first try"].append(is_enrolled)
    return is_enrolled


def _prompts(count: int, rng: Generator) -> list[str]:
    """As in a challenge, no digit follows itself."""
    steps = np.column_stack([rng.integers(10, size=count), rng.integers(1, 10, (count, 5))])
    return ["".join(map(str, row)) for row in np.cumsum(steps, axis=1) % 10]


def _string(speaker: str, digits: str, takes: Sequence[int], rng: Generator) -> Floats:
    words = (_word(speaker, digit, int(rng.choice(takes))) for digit in digits)
    return np.concatenate([np.pad(word, (0, int(rng.uniform(0, 0.4) * SAMPLE_RATE))) for word in words])


@cache
def _word(speaker: str, digit: str, take: int) -> Floats:
    """Without the silence around it, so that the gaps are those that were drawn."""
    samples = recording.load(SPEECH / "digits" / speaker / f"{digit}-{take}.opus").channels[0]
    loudness = np.convolve(samples**2, np.ones(320), "same")
    loud = np.flatnonzero(loudness > loudness.max() / 1000)
    return samples[loud[0] : loud[-1]]


def _synthetic(voice: str, digits: str) -> Floats:
    path = WORK / "synthetic" / f"{voice}-{digits}.wav"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, synthesis.say_digits(voice, digits), SAMPLE_RATE)
    return recording.load(path).channels[0]


def _rebuilt(verifier: Verifier, name: str, digits: str, rng: Generator) -> Floats:
    """What a thief of the store can make: a buzz at some pitch, shaped by the kept spectra and a usual slope."""
    with verifier.context.reading() as store:
        templates = Templates.from_bytes(store.speakers.get(name).digits or b"")
    courses = dict(zip(DIGITS, np.split(templates.power, templates.starts[1:]), strict=True))
    states = np.concatenate([np.pad(courses[digit], ((0, 3), (0, 0))) for digit in digits])
    centres = band_centres().reshape(states.shape[1], -1).mean(axis=1)
    gains = np.array([np.interp(BIN_HERTZ, centres, np.sqrt(state)) for state in states]) / (1 + BIN_HERTZ / 500)
    gains = np.repeat(gains, 5, axis=0)
    length = 128 * len(gains) + 512
    pitch = rng.uniform(90, 220) * (1 + 0.08 * np.sin(np.arange(length) / 2000))
    buzz = np.diff(np.cumsum(pitch) // SAMPLE_RATE, prepend=0) + 0.01 * rng.standard_normal(length)
    frames = np.lib.stride_tricks.sliding_window_view(buzz, 512)[::128][: len(gains)] * np.hanning(512)
    sound = istft((np.fft.rfft(frames) * gains).T, nperseg=512, noverlap=384)[1]
    return np.asarray(0.5 * sound / np.abs(sound).max(), np.float32)
