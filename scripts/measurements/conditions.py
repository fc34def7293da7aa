"""A suite through a channel, taken in once, with its strangers' tests also at 1 s and at up to 30 s."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from numpy.random import Generator

from scripts.suites import CHANNELS, SUITES, WORK, load_suite, suite_folder
from speakerver.audio import recording
from speakerver.evaluation.cache import Extracted
from speakerver.evaluation.extraction import extract_all
from speakerver.evaluation.runner import enrolled_utterances
from speakerver.lists.clips import Clip
from speakerver.lists.protocol import Protocol
from speakerver.lists.trials import Trials
from speakerver.packs import archive
from speakerver.packs.pack import Pack
from speakerver.scoring.calibration import DEFAULT_FAR
from speakerver.scoring.evidence import Tests
from speakerver.scoring.trials import numbers_among_present, run_trials
from speakerver.scoring.voiceprint import Material
from speakerver.util.arrays import SAMPLE_RATE, Bools, Floats, Ints, groups

ALL = [*((suite, None) for suite in SUITES), *((suite, c) for suite in ("read", "phrase") for c in CHANNELS)]
LENGTHS = AS_LISTED, SHORT, LONG = "as listed", "1 s", "30 s"
CACHE = WORK / "cache"


class Decided(NamedTuple):
    trials: Ints
    scores: Floats
    accepted: Bools


@dataclass(frozen=True)
class Condition:
    name: str
    pack: Pack
    protocol: Protocol
    extracted: dict[str, Extracted]
    lengths: Ints
    """For each trial, its number in `LENGTHS`."""
    model_speakers: Ints
    test_speakers: Ints
    materials: list[Material | None]
    tests: Tests | None
    test_numbers: Ints
    """Each test's row in `tests`, or -1 if it is undecided."""

    def draw_stores(self, size: int, rng: Generator) -> list[list[int]]:
        """Share the people who can enroll out among stores of that size, each with one of their models."""
        usable = np.flatnonzero([material is not None for material in self.materials])
        models = rng.permutation([rng.choice(usable[own]) for _, own in groups(self.model_speakers[usable])])
        return [models[start : start + size].tolist() for start in range(0, len(models) - size + 1, size)]

    def materials_of(self, models: Sequence[int]) -> list[Material]:
        return [material for model in models if (material := self.materials[model])]

    def decide(self, models: Sequence[int], far: float = DEFAULT_FAR, others: Sequence[Material] = ()) -> Decided:
        """Decide the listed trials of those models, in a store that holds them, after `others`."""
        trials = self.protocol.trials
        chosen = np.flatnonzero(np.isin(trials.models, models))
        places = np.zeros(len(self.materials), int)
        places[list(models)] = len(others) + np.arange(len(models))
        store = [*others, *self.materials_of(models)]
        return Decided(chosen, *self.judge(store, places[trials.models[chosen]], trials.tests[chosen], far))

    def judge(self, store: Sequence[Material], claimed: Ints, tested: Ints, far: float) -> tuple[Floats, Bools]:
        scores, accepted = np.full(len(claimed), -np.inf), np.zeros(len(claimed), bool)
        scored = np.flatnonzero(self.test_numbers[tested] >= 0)
        if self.tests and len(scored):
            rows = self.test_numbers[tested[scored]]
            for tried in run_trials(self.pack.scorer, store, self.tests, claimed[scored], rows, far=far):
                own = scored[tried.trials]
                scores[own], accepted[own] = tried.judgement.scores, tried.judgement.margins >= 0
        return scores, accepted


@cache
def load_condition(path: Path, suite: str, channel: str | None) -> Condition:
    pack, name = archive.load(path), f"{suite}, {channel}" if channel else suite
    listed = load_suite(suite_folder(suite, channel))
    protocol, lengths, test_speakers = _with_other_lengths(listed, WORK / "long" / name, has_short=suite != "word")
    extracted = extract_all(pack, protocol, cache_folder=CACHE)
    enrollments = [enrolled_utterances([extracted[clip] for clip in clips]) for clips in protocol.enrollments]
    tests = [extracted[clip].utterance for clip in protocol.trials.test_names]
    return Condition(
        name=name,
        pack=pack,
        protocol=protocol,
        extracted=extracted,
        lengths=lengths,
        model_speakers=listed.trials.speakers[0],
        test_speakers=test_speakers,
        materials=[Material.of(utterances) if utterances else None for utterances in enrollments],
        tests=pack.scorer.tests(*filter(None, tests)) if any(tests) else None,
        test_numbers=numbers_among_present(tests),
    )


def _with_other_lengths(listed: Protocol, folder: Path, *, has_short: bool) -> tuple[Protocol, Ints, Ints]:
    """Return the protocol with more strangers' trials, each trial's length, and each test's speaker."""
    trials, clips = listed.trials, dict(listed.clips)
    speaker_of = dict(zip(trials.test_names, trials.speakers[1].tolist(), strict=True))
    others: dict[tuple[str, int], str] = {}
    for name in trials.test_names[::2] if has_short else ():
        others[name, 1] = f"{name} {SHORT}"
        clips[others[name, 1]] = clips[name]._replace(start=0.5, end=1.5)
    for _, tests in groups(trials.speakers[1]):
        name = trials.test_names[tests[0]]
        others[name, 2] = f"{name} {LONG}"
        clips[others[name, 2]] = _whole_session(listed, name, folder)
    speaker_of |= {other: speaker_of[name] for (name, _), other in others.items()}

    rows = [(*names, same, 0) for names, same in zip(trials.names(), trials.is_target.tolist(), strict=True)]
    rows += [(m, others[t, n], False, n) for n in (1, 2) for m, t, same, _ in rows if not same and (t, n) in others]
    longer = Trials.from_rows(row[:3] for row in rows)
    protocol = replace(listed, trials=longer, clips=clips)
    return protocol, np.array([row[3] for row in rows]), np.array([speaker_of[name] for name in longer.test_names])


def _whole_session(listed: Protocol, name: str, folder: Path) -> Clip:
    """Join the clips whose names start as this one's does, up to 30 s."""
    session = "-".join(Path(name).stem.split("-")[: 1 if "_" in Path(name).stem.split("-")[0] else 2])
    path = folder / f"{session}.flac"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        own = [clip for other, clip in listed.clips.items() if Path(other).name.startswith(f"{session}-")]
        speech = np.concatenate([recording.load(clip.path).channels[0] for clip in own])[: 30 * SAMPLE_RATE]
        soundfile.write(path, 0.9 * speech / np.abs(speech).max(), SAMPLE_RATE)
    return Clip(str(path))
