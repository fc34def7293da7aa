"""The evaluation suites, as the scripts read them."""

import subprocess
import sys
from pathlib import Path

from speakerver.lists import protocol
from speakerver.lists.protocol import Protocol
from speakerver.lists.trials import Trials

SPEECH = Path(__file__).parents[2] / "shared" / "speech"
CAMPPLUS = SPEECH.parent / "encoders" / "campplus.onnx"
WORK = Path(__file__).parents[1] / "build" / "measurements"
"""Where the scripts keep what they can use again."""

SUITES = ("read", "rough", "word", "phrase", "tongues")
CHANNELS = ("8k", "g711", "gsm", "opus", "muffled", "room", "rain", "wrong-rate")
"""Real codecs, a real room and real rain. They are for checking: nothing is trained or fitted on them."""


def load_suite(folder: Path) -> Protocol:
    return protocol.from_lists(folder / "trials.txt", folder / "enroll.txt")


def suite_folder(suite: str, channel: str | None = None) -> Path:
    """Return a suite's folder, or that of a copy with both sides through one channel. Making one needs ffmpeg."""
    source = SPEECH / "suites" / suite
    if channel is None:
        return source
    copy = WORK / f"{suite}-{channel}"
    if not (copy / "trials.txt").exists():
        subprocess.run([sys.executable, SPEECH.parent / "tools" / "same_channel.py", source, copy, channel], check=True)
    return copy


def men_of_read() -> set[str]:
    """Its strangers are of the claimed reader's sex, and LibriSpeech lists reader 1272 as a man."""
    pairs = load_suite(suite_folder("read")).trials.names()
    return {Path(test).name.partition("-")[0] for model, test in pairs if model.startswith("1272-")}


def by_word(suite: Path) -> dict[str, tuple[Path, Protocol]]:
    """Split lists in the form of `word`, whose models are named WORD-SPEAKER, and find each word's background."""
    whole = load_suite(suite)
    backgrounds = sorted(path for path in (suite / "background").iterdir() if path.is_dir())
    return {path.name: (path, _only_models(whole, f"{path.name}-")) for path in backgrounds}


def _only_models(whole: Protocol, prefix: str) -> Protocol:
    rows = zip(whole.trials.names(), whole.trials.is_target.tolist(), strict=True)
    trials = Trials.from_rows((model, test, same) for (model, test), same in rows if model.startswith(prefix))
    clips_of = dict(zip(whole.trials.model_names, whole.enrollments, strict=True))
    enrollments = [clips_of[model] for model in trials.model_names]
    names = [*trials.test_names, *(name for clips in enrollments for name in clips)]
    return Protocol(trials, enrollments, {name: whole.clips[name] for name in names})
