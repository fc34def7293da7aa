"""Guards against figures that flatter. Each takes the digests of a protocol's clips, by name."""

from collections.abc import Iterator

from speakerver.errors import InputError, shortened, some
from speakerver.lists.protocol import Protocol
from speakerver.packs.pack import Pack


def check_no_leak(protocol: Protocol, digests: dict[str, str]) -> None:
    """Refuse a trial whose test has the same audio as a clip of its enrollment."""
    trials = protocol.trials
    for model, test in zip(trials.models.tolist(), trials.tests.tolist(), strict=True):
        digest = digests.get(trials.test_names[test])
        for name in protocol.enrollments[model]:
            if digest and digests.get(name) == digest:
                copy, model_name = shortened(trials.test_names[test]), shortened(trials.model_names[model])
                problem = f"the test {copy} is the same audio as {shortened(name)}, which enrolls {model_name}"
                raise InputError(f"{problem}: that would flatter the figures, so remove the trial or the copy")


def known_to_pack(pack: Pack, protocol: Protocol, digests: dict[str, str]) -> Iterator[str]:
    """Yield a warning for the speakers, and one for the recordings, that the pack has met."""
    speakers, recordings = set(pack.sources.speakers), set(pack.sources.recordings)
    named = {
        part for name in [*protocol.trials.model_names, *protocol.clips] for part in name.split("/")[:-1][:2] or [name]
    }
    if known := sorted(speakers & named):
        yield f"the pack was built from {len(known)} speakers named as test speakers, which flatters: {some(known)}"
    if known := [name for name, digest in digests.items() if digest in recordings]:
        yield f"the pack was built or calibrated from {len(known)} of these recordings, which flatters: {some(known)}"
