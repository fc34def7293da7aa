"""The commands that need nobody enrolled. They use the store's pack if there is a store."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from speakerver.cli import options as o
from speakerver.cli.inputs import recording, using
from speakerver.cli.output import EXIT_STATUS, progress_bars, show, verdict
from speakerver.errors import AudioError, InputError, shortened
from speakerver.lists import folders
from speakerver.scoring.calibration import DEFAULT_FAR
from speakerver.util import outputs
from speakerver.util.arrays import Floats
from speakerver.util.progress import tracked
from speakerver.util.workers import on_threads

_NO_EMBEDDING = ("too_little_speech", "several_voices", "wrong_rate", "whisper")


def compare(
    first: Annotated[str, Argument(metavar="A")],
    second: Annotated[str, Argument(metavar="B")],
    far: o.Far = DEFAULT_FAR,
    background: o.Background = None,
    channel: o.Channel = None,
    rate: o.Rate = None,
    encoding: o.Encoding = None,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> int:
    """Check whether two recordings are of one person.

    Exit status: 0 one person, 1 two, 2 error, 3 undecided.

    Example: speakerver compare monday.wav friday.m4a
    """
    with using(store, background=background, may_be_new=True) as verifier:
        result = verifier.compare(
            recording(first), recording(second), far, channel=channel, rate=rate, encoding=encoding
        )
    show(asdict(result), [verdict(result)], as_json=as_json)
    return EXIT_STATUS[result.decision]


def embed(
    audio: Annotated[list[str], Argument(metavar="AUDIO...", help="Files in any format, or folders of them.")],
    output: Annotated[Path | None, Option("--output", "-o", metavar="OUT.npz", help="The file to write.")] = None,
    background: o.Background = None,
    channel: o.Channel = None,
    rate: o.Rate = None,
    encoding: o.Encoding = None,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> int:
    """Give each recording's embedding, for your own code.

    OUT.npz holds embeddings, recordings and pack. A recording without usable speech is left out, with exit status 3.

    Example: speakerver embed one.wav two.wav -o vectors.npz
    """
    if not output and not as_json:
        raise InputError("give -o OUT.npz, or --json to print the vectors")
    names = recordings_in(audio)
    outputs.check_outputs(output, inputs=[*names, store, background])
    with using(store, background=background, may_be_new=True) as verifier, progress_bars() as progress:

        def embedded(name: str) -> Floats | AudioError:
            try:
                return verifier.embed(recording(name), channel=channel, rate=rate, encoding=encoding)
            except AudioError as error:
                if error.code not in _NO_EMBEDDING:
                    raise
                return error

        pack = verifier.pack()
        results = list(tracked(on_threads(embedded, names), len(names), "Embedding", progress))
    kept = [name for name, result in zip(names, results, strict=True) if not isinstance(result, AudioError)]
    embeddings = np.array([r for r in results if not isinstance(r, AudioError)], np.float32).reshape(
        -1, pack.scorer.projection.size
    )
    left_out = [str(result) for result in results if isinstance(result, AudioError)]
    summary = {"pack": pack.id, "recordings": kept, "left_out": left_out}
    if output:
        with outputs.writing(output, private=True) as file:
            np.savez(file, embeddings=embeddings, recordings=np.array(kept, str), pack=pack.id)
    lines = [
        *(f"Left out: {reason}" for reason in left_out),
        f"Wrote {output}: {len(kept)} embeddings of pack {pack.id}.",
    ]
    show(summary | ({"output": str(output)} if output else {"embeddings": embeddings.tolist()}), lines, as_json=as_json)
    return EXIT_STATUS["undecided"] if left_out else 0


def group(
    audio: Annotated[list[str], Argument(metavar="FOLDER|AUDIO...")],
    background: o.Background = None,
    channel: o.Channel = None,
    store: o.Store = None,
    as_json: o.AsJson = False,
) -> None:
    """Sort recordings by speaker, however many there are.

    Example: speakerver group voicemails/
    """
    names = recordings_in(audio)
    with using(store, background=background, may_be_new=True) as verifier, progress_bars() as progress:
        groups = verifier.group(names, channel=channel, progress=progress)
    ordered = sorted(zip(groups, names, strict=True), key=lambda pair: (pair[0] is None, pair[0] or 0))
    lines = [f"{'none' if number is None else number:>4}  {name}" for number, name in ordered]
    show({"recordings": names, "groups": groups}, lines, as_json=as_json)


def recordings_in(given: list[str]) -> list[str]:
    """Take files as they are, and a folder for the recordings below it."""
    names = []
    for name in given:
        found = [str(path) for path in folders.audio_files(Path(name))] if Path(name).is_dir() else [name]
        if not found:
            raise InputError(f"{shortened(name)} holds no recordings: check the folder")
        names += found
    return names
