"""The evidence of many trials under every condition, which is what a calibration is fitted to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from speakerver.packs.conditions import CONDITIONS, Carried, Extract
from speakerver.scoring.calibration import DEFAULT_FAR
from speakerver.scoring.evidence import Evidence
from speakerver.scoring.scorer import Scorer
from speakerver.scoring.trials import numbers_among_present, run_trials
from speakerver.scoring.voiceprint import Material
from speakerver.util.arrays import Bools, Floats, Ints, groups

WHOLE, SHORT, LONG = range(3)
"""A test as it is, under a second of it, and all the tests of its speaker as one."""

_MOST_TESTS_JOINED = 8


class Design(NamedTuple):
    """Trials of `enrollments[claimed]` against `tests[tested]`."""

    enrollments: Sequence[Sequence[Carried]]
    tests: Sequence[Carried]
    enrollment_speakers: Ints
    test_speakers: Ints
    claimed: Ints
    tested: Ints
    is_target: Bools
    """As labelled. The speakers' numbers may be inferred, and serve only to keep folds apart."""
    more_speech: Sequence[Sequence[Carried]] | None = None
    """For each test, the clips of a long test by the same speaker. By default, that speaker's tests."""


@dataclass(frozen=True)
class Observations:
    """One entry for each scored trial."""

    evidence: Evidence
    shortfalls: Floats
    """How far the similarity lay under the bar of a store of all the enrollments. NaN where that is too small."""
    claimed: Ints
    speaking: Ints
    is_target: Bools
    corpus: Ints
    condition: Ints
    """Numbers the entries of `CONDITIONS`."""
    length: Ints

    def where(self, keep: Bools | Ints) -> Observations:
        evidence = {name: values[keep] for name, values in self.evidence.items()}
        return Observations(evidence, **{f.name: getattr(self, f.name)[keep] for f in fields(self)[1:]})

    @classmethod
    def joined(cls, parts: Sequence[Observations]) -> Observations:
        evidence = {name: np.concatenate([part.evidence[name] for part in parts]) for name in parts[0].evidence}
        return cls(evidence, **{f.name: np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)[1:]})

    def cells(self) -> Iterator[Ints]:
        """Yield the trials of each corpus, condition and length."""
        labels = np.column_stack([self.corpus, self.condition, self.length])
        return (trials for _, trials in groups(np.unique(labels, axis=0, return_inverse=True)[1]))

    @property
    def is_as_recorded(self) -> Bools:
        return np.asarray((self.condition == 0) & (self.length == WHOLE))


def observe(scorer: Scorer, design: Design) -> Observations:
    """Trials with no speech on a side are left out."""
    parts = (part for number in range(len(CONDITIONS)) for part in _under_condition(scorer, design, number))
    return Observations.joined(list(parts))


def _under_condition(scorer: Scorer, design: Design, condition: int) -> Iterator[Observations]:
    enrollment_channel, test_channel = list(CONDITIONS.values())[condition]
    enrolled = [_present(clips, enrollment_channel) for clips in design.enrollments]
    extracts = [extract for length in _tests_by_length(design, test_channel) for extract in length]
    model_of, test_of = numbers_among_present(enrolled), numbers_among_present(extracts)

    lengths = np.repeat([WHOLE, SHORT, LONG], len(design.claimed))
    claimed, tested, is_target = np.tile(design.claimed, 3), np.tile(design.tested, 3), np.tile(design.is_target, 3)
    models, tests = model_of[claimed], test_of[lengths * len(design.tests) + tested]
    # A long test may hold its speaker's enrollment, so it serves as a stranger only.
    usable = np.flatnonzero((models >= 0) & (tests >= 0) & ~(is_target & (lengths == LONG)))
    if not len(usable):
        return
    materials = [Material.of([clip.utterance(scorer.projection) for clip in clips]) for clips in enrolled if clips]
    utterances = scorer.tests(*(extract.utterance(scorer.projection) for extract in extracts if extract))
    for tried in run_trials(scorer, materials, utterances, models[usable], tests[usable], far=DEFAULT_FAR):
        trials = usable[tried.trials]
        yield Observations(
            evidence={name: values.astype(np.float32) for name, values in tried.evidence.items()},
            shortfalls=tried.bars - scorer.calibration.similarities(tried.evidence),
            claimed=design.enrollment_speakers[claimed[trials]],
            speaking=design.test_speakers[tested[trials]],
            is_target=is_target[trials],
            corpus=np.zeros(len(trials), int),
            condition=np.full(len(trials), condition),
            length=lengths[trials],
        )


def _tests_by_length(design: Design, channel: str) -> list[list[Extract | None]]:
    long: list[Extract | None] = [None] * len(design.tests)
    for _, tests in groups(design.test_speakers):
        clips = design.more_speech[tests[0]] if design.more_speech else [design.tests[n] for n in tests]
        if len(present := _present(clips, channel)[:_MOST_TESTS_JOINED]) > 1:
            long[tests[0]] = Extract.joined(present)
    return [[t.whole.get(channel) for t in design.tests], [t.short.get(channel) for t in design.tests], long]


def _present(clips: Sequence[Carried], channel: str) -> list[Extract]:
    return [clip.whole[channel] for clip in clips if channel in clip.whole]
