"""Synthesise the clips of the demo and the tests that are missing. See scripts/synthesis.py for what it needs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import soundfile

from scripts.synthesis import VOICES, say, say_digits
from speakerver.engine.prompts.takes import ORDERS
from speakerver.util.arrays import SAMPLE_RATE, Floats

ROOT = Path(__file__).parents[1]
SENTENCES = [
    "The ferry leaves the harbour at seven, so we should have breakfast early and walk down together.",
    "A yellow bicycle was leaning against the garden wall, and nobody knew whose it was.",
    "Please measure the kitchen window again before you order the new curtains on Thursday.",
    "Good morning, I would like to check the balance of my savings account.",
]
ANSWER = "492716"


def write(path: Path, speak: Callable[[], Floats]) -> None:
    """A clip that exists stays, since the scores of released formats are checked on it."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, speak(), SAMPLE_RATE, compression_level=0.3)


def main() -> None:
    for name in VOICES:
        for number, sentence in enumerate(SENTENCES, start=1):
            write(ROOT / "corpora" / "demo" / name / f"{number}.ogg", partial(say, name, sentence))
        write(ROOT / "tests" / "answers" / f"{name}-{ANSWER}.ogg", partial(say_digits, name, ANSWER))
    for digits in ORDERS:
        write(ROOT / "corpora" / "digits" / f"{digits}.ogg", partial(say_digits, "bob", digits))


if __name__ == "__main__":
    main()
