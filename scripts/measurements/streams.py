"""Live calls: up to 30 s of another chapter, with both sides through G.711, in stores of twenty."""

from pathlib import Path

import numpy as np

from scripts.measurements.readers import read_readers, shuffled
from scripts.measurements.stores import store_of
from scripts.tables import print_table, share
from speakerver import Verifier
from speakerver.util.arrays import SAMPLE_RATE, Floats

_CHUNK = SAMPLE_RATE * 2 // 25
_BEFORE_CHANGE, _WITHIN = 10, 8


def measure(path: Path) -> None:
    readers, rng = read_readers("g711"), np.random.default_rng(0)
    strangers, waits, kept, changes = [], [], [], []
    everyone = shuffled(readers, rng)
    for enrolled in (everyone[:20], everyone[20:]):
        with store_of(path, [reader.first for reader in enrolled]) as verifier:
            for reader in enrolled:
                others = reader.strangers_among(readers)
                for other in others:
                    strangers.append("match" in _codes(verifier, reader.name, other.later.speech, until="match"))
                for chapter in reader.others:
                    codes = _codes(verifier, reader.name, chapter.speech)
                    waits.append(codes.get("match", np.inf))
                    kept += ["speaker_changed" not in codes] if "match" in codes else []
                    for other in shuffled(others, rng)[:2] if waits[-1] < _BEFORE_CHANGE else ():
                        own, theirs = chapter.speech[: _BEFORE_CHANGE * SAMPLE_RATE], other.later.speech
                        codes = _codes(verifier, reader.name, np.append(own, theirs[: _WITHIN * SAMPLE_RATE]))
                        changes.append(codes.get("speaker_changed", 0) > _BEFORE_CHANGE)
    rows = [
        ["Strangers accepted at any moment", share(strangers)],
        ["Owners accepted", share(np.isfinite(waits))],
        ["Median audio before an owner's accept", f"{np.median(np.array(waits)[np.isfinite(waits)]):.1f} s"],
        [f"A change to a stranger of the same sex, reported within {_WITHIN} s", share(changes)],
        ["An owner who goes on speaking, reported as a change", share(~np.array(kept))],
    ]
    print_table("Streams", ["", ""], rows)


def _codes(verifier: Verifier, name: str, samples: Floats, until: str | None = None) -> dict[str, float]:
    """Return each code that a stream gives, with the second at which it first did."""
    samples, stream = samples[: 30 * SAMPLE_RATE].astype("<f4"), verifier.stream(name, SAMPLE_RATE, "f32le")
    codes: dict[str, float] = {}
    for end in range(_CHUNK, len(samples) + _CHUNK, _CHUNK):
        codes.setdefault(stream.feed(samples[end - _CHUNK : end].tobytes()).code, end / SAMPLE_RATE)
        if stream.is_over or until in codes:
            break
    codes.setdefault(stream.finish().code, len(samples) / SAMPLE_RATE)
    return codes
