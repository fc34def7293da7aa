"""The local-step paper's task: one word, the filter bank, and a pack from that word's own background speakers."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scripts.suites import by_word
from speakerver.evaluation import runner
from speakerver.evaluation.cache import Extracted
from speakerver.evaluation.extraction import extract_all
from speakerver.lists.protocol import Protocol
from speakerver.mlp.settings import Settings
from speakerver.mlp.trainer import Trained
from speakerver.packs.build import build_pack
from speakerver.packs.front_ends import front_end_for
from speakerver.packs.pack import Pack
from speakerver.scoring.options import EnrollmentOptions
from speakerver.scoring.roc import Curve
from speakerver.util.arrays import Floats
from speakerver.util.workers import ONE_CORE

# The local-step paper's price of a forward pass alone, in full passes.
SKIPPED_PATTERN_COST = 0.4


@dataclass(frozen=True)
class Word:
    pack: Pack
    protocol: Protocol
    extracted: dict[str, Extracted]

    def with_background_speakers(self, count: int, seed: int) -> Word:
        background = self.pack.scorer.background
        kept = np.random.default_rng(seed).permutation(len(background.centres))[:count]
        fewer = replace(background, centres=background.centres[kept], frames=background.frames[kept])
        return replace(self, pack=replace(self.pack, scorer=replace(self.pack.scorer, background=fewer)))

    def run(self, settings: Settings, seed: int) -> tuple[list[Trained], Floats]:
        """Return each training, and the EER in percent of the MLP's mean output and of the product's whole score."""
        options = runner.Settings(alone=True, training=EnrollmentOptions(settings, seed=seed), workers=ONE_CORE)
        trials, trainings = self.protocol.trials, []
        scores = np.full((2, len(trials)), -np.inf)
        for tried in runner.try_all(self.pack, self.protocol, self.extracted, options):
            scores[:, tried.trials] = tried.evidence["mlp"], tried.judgement.scores
            trainings.append(tried.trained)
        return trainings, np.array([100 * Curve.of(row, trials.is_target).eer for row in scores])


def load_words(suite: Path) -> list[Word]:
    words = []
    for background, protocol in by_word(suite).values():
        pack = build_pack(front_end_for("filterbank"), background, workers=ONE_CORE).pack
        words.append(Word(pack, protocol, extract_all(pack, protocol, workers=ONE_CORE)))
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
