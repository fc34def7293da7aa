"""The four evaluation suites, as the scripts read them."""

from pathlib import Path

from speakerver.lists import protocol
from speakerver.lists.protocol import Protocol
from speakerver.lists.trials import Trials

SPEECH = Path(__file__).parents[2] / "shared" / "speech"
SUITES = ("read", "rough", "word", "phrase")


def load_suite(folder: Path) -> Protocol:
    return protocol.from_lists(folder / "trials.txt", folder / "enroll.txt")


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
