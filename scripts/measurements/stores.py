"""Throw-away stores of real speakers, and trying one recording as many of them."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from scripts.measurements.readers import Chapter
from speakerver import Verification, Verifier
from speakerver.audio.recording import Audio
from speakerver.engine.claims import Claim, ClaimOptions
from speakerver.engine.intake import Intake, take_in
from speakerver.util.arrays import SAMPLE_RATE, Floats
from speakerver.util.onnx import OnnxNetwork


@contextmanager
def store_of(pack: Path, chapters: Iterable[Chapter] = ()) -> Iterator[Verifier]:
    """Enroll each chapter under its reader's name."""
    with tempfile.TemporaryDirectory() as folder, Verifier(Path(folder, "voices.db"), background=pack) as verifier:
        for chapter in chapters:
            verifier.enroll(chapter.reader, recordings(chapter.enrollment), same_person=True)
        yield verifier


def recordings(clips: Iterable[Floats]) -> list[tuple[Floats, int]]:
    return [(samples, SAMPLE_RATE) for samples in clips]


class Claims:
    """What `verify` would answer, with each recording taken in once however many names it claims."""

    def __init__(self, verifier: Verifier, exclude: Sequence[str] = ()) -> None:
        self._verifier, self._options = verifier, ClaimOptions(exclude=exclude)
        self._claims: dict[str, Claim] = {}

    def of(self, names: Iterable[str], samples: Floats, prompts: Sequence[str | None] = (None,)) -> list[Verification]:
        intakes: dict[str, Intake] = {}
        results = []
        for name in names:
            if name not in self._claims:
                self._claims[name] = Claim.open(self._verifier.context, name, self._options)
            claim = self._claims[name]
            pack = claim.speaker.pack
            if pack.id not in intakes:
                intakes[pack.id] = take_in(pack, Audio(samples[None]), claim.excluded)
            results += [claim.judge(intakes[pack.id], prompt) for prompt in prompts]
        return results


def remember_network_outputs() -> None:
    """The same audio is tried many times over, and a network gives the same output each time."""
    run, known = OnnxNetwork.run, dict[bytes, Floats]()

    def remembering(network: OnnxNetwork, features: Floats) -> Floats:
        key = hashlib.sha1(features.tobytes() + hash(network.content).to_bytes(8, signed=True)).digest()
        if key not in known:
            known[key] = run(network, features)
        return known[key]

    OnnxNetwork.run = remembering  # type: ignore[method-assign, assignment]
