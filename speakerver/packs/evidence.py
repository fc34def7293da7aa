"""The evidence of many trials under every condition, which is what a calibration is fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from speakerver.packs.conditions import CONDITIONS, Side
from speakerver.packs.pack import Pack
from speakerver.scoring import scorer
from speakerver.scoring.voiceprint import Models, Sample
from speakerver.util.arrays import Bools, Floats, Ints, groups


@dataclass(frozen=True)
class Evidence:
    """One entry for each scored trial."""

    rows: Floats
    claimed: Ints
    speaking: Ints
    is_target: Bools
    """As labelled. The speakers' numbers may be inferred, and serve only to keep folds apart."""
    condition: Ints
    """Numbers the entries of `CONDITIONS`. Evidence from several corpora may go on counting."""

    def where(self, keep: Bools) -> "Evidence":
        return Evidence(*(array[keep] for array in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence["Evidence"]) -> "Evidence":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def gather(
    pack: Pack, enrollments: Sequence[Side], tests: Sequence[Side], models: Ints, tested: Ints, is_target: Bools
) -> Evidence:
    """Run the trials of `enrollments[models]` against `tests[tested]`. Those with no speech on a side are left out."""
    claimed = np.array([side.speaker for side in enrollments])
    trained = {view: _train(pack, enrollments, view) for view in {view for view, _ in CONDITIONS.values()}}
    parts = []
    for number, trials in groups(tested):
        test = tests[number]
        samples = {view: _sample(pack, test, view) for view in test.views}
        for condition, (enrollment_view, test_view) in enumerate(CONDITIONS.values()):
            rows, row_of = trained[enrollment_view]
            usable = trials[row_of[models[trials]] >= 0]
            if test_view in samples and len(usable):
                evidence = scorer.evidence(pack, Models(rows[row_of[models[usable]]]), samples[test_view])
                speaking, conditions = np.full(len(usable), test.speaker), np.full(len(usable), condition)
                parts.append(Evidence(evidence, claimed[models[usable]], speaking, is_target[usable], conditions))
    return Evidence.joined(parts)


def _sample(pack: Pack, test: Side, view: str) -> Sample:
    return scorer.sample_of(pack, test.views[view][0])


def _train(pack: Pack, enrollments: Sequence[Side], view: str) -> tuple[Floats, Ints]:
    """Return the models' rows, and each enrollment's row number, or -1 if it has no speech in that view."""
    present = np.array([view in side.views for side in enrollments])
    samples = ([scorer.sample_of(pack, h) for h in side.views[view]] for side in enrollments if view in side.views)
    rows = [scorer.make_voiceprint(pack, own)[0].model.rows[0] for own in samples]
    return np.array(rows), np.where(present, np.cumsum(present) - 1, -1)
