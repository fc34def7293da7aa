"""The local-step paper's task: one word, the filter bank, and a pack from that word's own background speakers."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from speakerver.packs.listeners import listener_for

from scripts.suites import by_word
from speakerver.evaluation.metrics import Curve
from speakerver.evaluation.runner import enrolled_samples, hear_all
from speakerver.lists.trials import Trials
from speakerver.mlp.settings import Settings
from speakerver.mlp.trainer import Trained
from speakerver.packs.build import build_pack
from speakerver.packs.pack import Pack
from speakerver.scoring import scorer
from speakerver.scoring.calibration import MLP
from speakerver.scoring.options import EnrollmentOptions
from speakerver.scoring.voiceprint import Models, Sample
from speakerver.util.arrays import Floats, groups
from speakerver.util.workers import Workers

# The local-step paper's price of a forward pass alone, in full passes.
SKIPPED_PATTERN_COST = 0.4


@dataclass(frozen=True)
class Word:
    pack: Pack
    trials: Trials
    enrollments: list[list[Sample]]
    tests: list[Sample | None]

    def with_background_speakers(self, count: int, seed: int) -> "Word":
        background = self.pack.background
        kept = np.random.default_rng(seed).permutation(len(background.centres))[:count]
        fewer = replace(background, centres=background.centres[kept], frames=background.frames[kept])
        return replace(self, pack=replace(self.pack, background=fewer))

    def run(self, settings: Settings, seed: int) -> tuple[list[Trained], Floats]:
        """Return each training, and the EER in percent of the MLP's mean output and of the product's whole score."""
        options = EnrollmentOptions(settings, seed=seed)
        made = {
            n: scorer.make_voiceprint(self.pack, samples, options)
            for n, samples in enumerate(self.enrollments)
            if samples
        }
        scores = np.full((2, len(self.trials)), -np.inf)
        for test, numbers in groups(self.trials.tests):
            if sample := self.tests[test]:
                scored = [n for n in numbers if self.trials.models[n] in made]
                models = Models(np.concatenate([made[self.trials.models[n]][0].model.rows for n in scored]))
                evidence = scorer.evidence(self.pack, models, sample)
                scores[:, scored] = evidence[:, MLP], self.pack.calibration.scores(evidence)
        return [trained for _, trained in made.values()], np.array(
            [100 * Curve.of(row, self.trials.is_target).eer for row in scores]
        )


def load_words(suite: Path) -> list[Word]:
    words = []
    for background, protocol in by_word(suite).values():
        pack = build_pack(listener_for("filterbank"), background, workers=Workers(1)).pack
        heard = hear_all(pack, protocol, workers=Workers(1))
        tests = [heard[name].sample for name in protocol.trials.test_names]
        words.append(Word(pack, protocol.trials, enrolled_samples(protocol, heard), tests))
    return words


def measure(
    words: list[Word], settings: Settings, seeds: int, background_speakers: int | None = None
) -> dict[str, Floats]:
    """Return one value per seed of each figure: EERs are means over words, the rest means over enrollments."""
    rows = []
    for seed in range(seeds):
        chosen = [
            word.with_background_speakers(background_speakers, seed) if background_speakers else word for word in words
        ]
        runs = [word.run(settings, seed) for word in chosen]
        trainings = [trained.training for run, _ in runs for trained in run]
        costs = [
            [t.epochs, t.full_patterns, t.skipped_patterns, 1000 * t.seconds, 100 * (not t.converged)]
            for t in trainings
        ]
        rows.append([*np.mean([eers for _, eers in runs], axis=0), *np.mean(costs, axis=0)])
    names = ("eer", "product_eer", "epochs", "full", "skipped", "milliseconds", "stalled")
    figures = dict(zip(names, np.array(rows).T, strict=True))
    return figures | {"converted": figures["full"] + SKIPPED_PATTERN_COST * figures["skipped"]}
