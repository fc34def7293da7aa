"""The features beside `verify`, each through Python, HTTP and the command line."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from scripts.benchmarks.inputs import Recordings
from scripts.benchmarks.interfaces import send
from scripts.benchmarks.timing import SPEAKERVER, call_by_turns, milliseconds, run_process, serving
from scripts.measurements.readers import read_readers
from scripts.tables import print_table
from speakerver import Verifier
from speakerver.engine.prompts.takes import ORDERS
from speakerver.util import files
from speakerver.util.arrays import SAMPLE_RATE

_GROUPED_CLIPS = 200


class _Feature(NamedTuple):
    call: Callable[[], object]
    route: str
    command: list[str]
    paths: list[Path]
    repeats: int = 9


def every_interface(folder: Path, audio: Recordings) -> None:
    store = folder / "features.db"
    verifier = Verifier(store, background=files.BUNDLED_PACK)
    verifier.enroll("someone", audio.enroll)
    minute, hour, clips = _long_inputs(folder)
    pair, find = [audio.short, audio.enroll[0]], "speakers/someone/find"
    features = {
        "`compare`, 3 s and 5 s": _Feature(partial(verifier.compare, pair[0], pair[1]), "compare", ["compare"], pair),
        "`identify`, 3 s": _Feature(partial(verifier.identify, audio.short), "identify", ["identify"], [audio.short]),
        "`embed`, 3 s": _Feature(partial(verifier.embed, audio.short), "embed", ["embed", "--json"], [audio.short]),
        f"`group`, {len(clips)} clips": _Feature(partial(verifier.group, clips), "group", ["group"], clips, 1),
    }
    for length, path, repeats in (("a minute", minute, 3), ("an hour", hour, 0)):
        features[f"`diarize`, {length}"] = _Feature(
            partial(verifier.diarize, path), "diarize", ["diarize"], [path], repeats
        )
        features[f"`find`, {length}"] = _Feature(
            partial(verifier.find, "someone", path), find, ["find", "someone"], [path], repeats
        )
    with serving(store) as (client, _):
        rows = [
            [
                name,
                f"{milliseconds(feature.call, feature.repeats):,.0f}",
                f"{milliseconds(partial(send, client, 'POST', feature.route, *feature.paths), feature.repeats):,.0f}",
                run_process([*SPEAKERVER, *feature.command, *feature.paths, "--store", store]),
            ]
            for name, feature in features.items()
        ]
    print_table("On all cores", ["", "Python, ms", "HTTP, ms", "Command line"], rows)
    _challenge_and_stream(verifier, minute)


def _challenge_and_stream(verifier: Verifier, minute: Path) -> None:
    takes = [soundfile.read(files.CORPORA / "digits" / f"{digits}.ogg") for digits in ORDERS]
    verifier.enroll("digits", takes, digits=ORDERS)
    answer = soundfile.read(Path(__file__).parents[2] / "tests" / "answers" / "bob-492716.ogg")
    content = soundfile.read(minute, dtype="int16")[0].tobytes()

    def challenged() -> None:
        verifier.verify("digits", answer, challenge=verifier.challenge("digits").id)

    def streamed() -> None:
        stream = verifier.stream("streamed", SAMPLE_RATE, "s16le")
        for start in range(0, len(content) // 2, 640):
            stream.feed(content[start : start + 640])

    verifier.enroll("streamed", content[: len(content) // 4], rate=SAMPLE_RATE, encoding="s16le")
    calls: dict[str, Callable[[], object]] = {
        "`verify` of six digits, by voice alone": partial(verifier.verify, "digits", answer, without_challenge=True),
        "`challenge`": partial(verifier.challenge, "digits"),
        "`challenge`, then `verify` of the answer": challenged,
    }
    times = dict(zip(calls, call_by_turns([*calls.values()], 31), strict=True))
    times["A stream in chunks of 20 ms, per second of audio"] = milliseconds(streamed, 3) / 30
    print_table("In Python", ["", "ms"], [[name, f"{time:.1f}"] for name, time in times.items()])


def _long_inputs(folder: Path) -> tuple[Path, Path, list[Path]]:
    """Return a minute and an hour of readers by turns, and short clips of many."""
    chapters = [chapter for reader in read_readers(None) for chapter in (reader.first, *reader.others)]
    speech = np.resize(np.concatenate([chapter.speech for chapter in chapters]), 3600 * SAMPLE_RATE).clip(-1, 1)
    sounds = {"minute": speech[: 60 * SAMPLE_RATE], "hour": speech}
    sounds |= {f"clip-{n}": clip for n, clip in enumerate([c for one in chapters for c in one.tests][:_GROUPED_CLIPS])}
    for name, samples in sounds.items():
        soundfile.write(folder / f"{name}.flac", samples, SAMPLE_RATE)
    minute, hour, *clips = (folder / f"{name}.flac" for name in sounds)
    return minute, hour, clips
