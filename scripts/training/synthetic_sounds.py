"""Synthetic sounds that are not speech: tones, hum, clicks, engines, calls, and music."""

import subprocess
import tempfile
from pathlib import Path

import mido
import numpy as np
import soundfile
from numpy.random import Generator

from speakerver.audio.augmentation import coloured_noise
from speakerver.util.arrays import SAMPLE_RATE, Floats

_SECONDS = 4
_TIME = np.arange(_SECONDS * SAMPLE_RATE) / SAMPLE_RATE
_SCALE_STEPS = np.array([0, 2, 4, 5, 7, 9, 11])
_DRUM_CHANNEL = 9


def random_sound(rng: Generator) -> Floats:
    kinds = (_beeps, _hum, _clicks, _engine, _calls, _calls, _siren, _bursts)
    sound = kinds[rng.integers(len(kinds))](rng)
    return np.asarray(sound / (np.abs(sound).max() + 1e-9), np.float32)


def random_music(soundfont: Path, pieces: int, rng: Generator) -> list[Floats]:
    """Render random tunes for all General MIDI instruments and effects with the `fluidsynth` program."""
    events = [event for piece in range(pieces) for event in _tune(piece * _SECONDS, rng)]
    track, now = mido.MidiTrack(), 0
    for seconds, message in sorted(events, key=lambda event: event[0]):
        tick = round(seconds * 960)  # MIDI's default: 480 ticks a beat, two beats a second
        track.append(message.copy(time=tick - now))
        now = tick
    with tempfile.TemporaryDirectory() as folder:
        score, audio = Path(folder, "tunes.mid"), Path(folder, "tunes.wav")
        mido.MidiFile(tracks=[track]).save(score)
        subprocess.run(["fluidsynth", "-qni", "-r", str(SAMPLE_RATE), "-F", audio, soundfont, score], check=True)
        music = soundfile.read(audio, dtype="float32")[0][:, 0]
    return list(music[: (pieces - 1) * len(_TIME)].reshape(pieces - 1, -1))


def _tune(start: float, rng: Generator) -> list[tuple[float, mido.Message]]:
    events = []
    beat, key = rng.uniform(0.1, 0.35), rng.integers(12)
    for channel in [*range(rng.choice([1, 1, 2, 3, 4])), *[_DRUM_CHANNEL] * (rng.random() < 0.35)]:
        program = 0 if channel == _DRUM_CHANNEL else int(rng.integers(128))
        events.append((start, mido.Message("program_change", channel=channel, program=program)))
        degree, chord, seconds = rng.integers(19, 40), rng.choice([1, 1, 3]), 0.01
        while seconds < _SECONDS - 0.2:
            length = min(beat * rng.choice([1, 1, 2, 4]), _SECONDS - seconds)
            degree = np.clip(degree + rng.integers(-3, 4), 14, 48)
            for step in degree + 2 * np.arange(chord if rng.random() < 0.85 else 0):
                note = int(
                    rng.integers(35, 60)
                    if channel == _DRUM_CHANNEL
                    else key + 12 * (step // 7) + _SCALE_STEPS[step % 7]
                )
                press = mido.Message("note_on", channel=channel, note=note, velocity=int(rng.integers(60, 127)))
                events += [
                    (start + seconds, press),
                    (start + seconds + length * rng.uniform(0.5, 0.98), press.copy(velocity=0)),
                ]
            if rng.random() < 0.3:
                bend = int(rng.integers(-3000, 3000))
                events.append((start + seconds + length / 2, mido.Message("pitchwheel", channel=channel, pitch=bend)))
            seconds += length
    return events


def _log_uniform(low: float, high: float, rng: Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _wander(per_second: float, rng: Generator) -> Floats:
    knots = rng.normal(size=2 + int(per_second * _SECONDS))
    return np.interp(_TIME, np.linspace(0, _SECONDS, len(knots)), knots)


def _gate(rng: Generator, slowest: float = 0.4, fastest: float = 6) -> Floats:
    wave = np.sin(2 * np.pi * _log_uniform(slowest, fastest, rng) * _TIME + _wander(2, rng) * rng.uniform(0, 2))
    return np.clip((wave + rng.uniform(-0.6, 1.1)) * _log_uniform(1, 100, rng), 0, 1)


def _harmonics(pitch: Floats, rng: Generator, *, most: int = 30) -> Floats:
    phase = (2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE % (2 * np.pi)).astype(np.float32)
    slope, unevenness, drift = rng.uniform(0.3, 2), rng.uniform(0, 1), _wander(3, rng) * rng.uniform(0, 0.5)
    sound = np.zeros(len(_TIME), np.float32)
    for number in range(1, most + 1):
        gain = np.exp(unevenness * rng.normal() + drift * rng.normal()) / number**slope
        sound += gain * (number * pitch < SAMPLE_RATE / 2) * np.sin(number * phase)
    return sound


def _beeps(rng: Generator) -> Floats:
    notes = np.exp(rng.normal(0, rng.choice([0, 0.3]), rng.integers(2, 30)))[:, None]
    pitch = np.resize(np.repeat(notes, len(_TIME) // len(notes)), len(_TIME))
    voices = [
        _harmonics(pitch * _log_uniform(100, 3500, rng), rng, most=int(rng.choice([1, 1, 9])))
        for _ in range(rng.integers(1, 4))
    ]
    return np.asarray(np.sum(voices, axis=0) * (_gate(rng) if rng.random() < 0.8 else 1))


def _hum(rng: Generator) -> Floats:
    pitch = rng.choice([50, 60, 100, 120, _log_uniform(70, 400, rng)])
    return _harmonics(np.full(len(_TIME), pitch), rng, most=int(rng.integers(2, 40))) * (
        _gate(rng) if rng.random() < 0.4 else 1
    )


def _clicks(rng: Generator) -> Floats:
    impulses = rng.normal(size=len(_TIME)) * (rng.random(len(_TIME)) < _log_uniform(1, 30, rng) / SAMPLE_RATE)
    time = _TIME[:2000]
    ring = np.cos(2 * np.pi * _log_uniform(80, 4000, rng) * time) + coloured_noise(2000, rng) * _log_uniform(
        1, 300, rng
    )
    return np.convolve(impulses, ring * np.exp(-time * _log_uniform(30, 5000, rng)), "same")


def _engine(rng: Generator) -> Floats:
    tone = _harmonics(_log_uniform(25, 500, rng) * np.exp(_wander(1, rng) * rng.uniform(0, 0.3)), rng)
    noise = coloured_noise(len(_TIME), rng)
    return np.asarray(tone / tone.std() + noise / noise.std() * _log_uniform(0.03, 2, rng))


def _calls(rng: Generator) -> Floats:
    """Gliding, trembling cries: mostly pitched above adult speech, else far longer than a syllable."""
    centre = _log_uniform(350, 4500, rng) if rng.random() < 0.7 else _log_uniform(80, 350, rng)
    tremble = np.sin(2 * np.pi * _log_uniform(4, 60, rng) * _TIME) * rng.choice([0, 0.02, 0.08])
    glide = _wander(_log_uniform(1, 20 if centre > 1000 else 4, rng), rng) * rng.uniform(0.05, 0.3)
    gate = _gate(rng) if centre > 350 else _gate(rng, 0.25, 0.6)
    return np.asarray(
        _harmonics(centre * np.exp(glide + tremble), rng, most=min(40, int(8000 / centre))) * gate * (1 + 8 * tremble)
    )


def _siren(rng: Generator) -> Floats:
    sweep = _TIME * _log_uniform(0.2, 5, rng) % 1
    shape = sweep if rng.random() < 0.5 else np.abs(2 * sweep - 1)
    return _harmonics(
        _log_uniform(80, 1200, rng) * _log_uniform(1.3, 8, rng) ** shape, rng, most=int(rng.choice([1, 6]))
    )


def _bursts(rng: Generator) -> Floats:
    return coloured_noise(len(_TIME), rng) * (_gate(rng) if rng.random() < 0.7 else 1)
