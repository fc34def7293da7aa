"""Training a speaker's MLP and judging claims against it. Everything that scores comes here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from speakerver.mlp.network import Network
from speakerver.mlp.trainer import Trained, train
from speakerver.scoring import cohort as cohorts
from speakerver.scoring import evidence as evidences
from speakerver.scoring.background import Background, balanced_patterns, strayed
from speakerver.scoring.calibration import DEFAULT_FAR, Calibration
from speakerver.scoring.cohort import Cohort
from speakerver.scoring.evidence import Evidence, Tests
from speakerver.scoring.profiles import Profiles, profile_type
from speakerver.scoring.projection import Projection
from speakerver.scoring.utterance import Utterance
from speakerver.scoring.voiceprint import Material, Model
from speakerver.util.arrays import FRAME_SIZE, Floats

# An encoder sets speakers so far apart that an MLP which met only the nearest few answers at random on the rest.
_PAPERS_COHORT, _ENCODER_COHORT = 29, 300
# Each of the store's speakers counts for this many of the pack's, who came through other channels.
_RIVAL_WEIGHT = 4
_MOST_STRANGERS_PASSING = 0.25


class Judgement(NamedTuple):
    """One value for each test. Rounding hides the last bit, in which a batch may differ from a single trial."""

    scores: Floats
    """Natural-log likelihood ratios."""
    thresholds: Floats

    @property
    def margins(self) -> Floats:
        return self.scores - self.thresholds


@dataclass(frozen=True)
class Scorer:
    projection: Projection
    background: Background
    calibration: Calibration
    has_encoder: bool
    """If not, the frames are the paper's own, and so is the training."""

    @property
    def nobody(self) -> Profiles:
        return Profiles(np.zeros(0, profile_type(self.projection.size)))

    def profile(self, material: Material) -> Profiles:
        pooled = material.pooled()
        return Profiles.of(pooled.embedding, pooled.quality, pooled.magnitude, self.background)

    def tests(self, *utterances: Utterance) -> Tests:
        return Tests.of(utterances, self.background)

    def train(
        self, material: Material, rivals: Profiles | None = None, profile: Profiles | None = None
    ) -> tuple[Model, Trained]:
        """Train against the pack's most similar speakers, and against `rivals` from the store.

        `profile` is the material's own, if that is already known.
        """
        profile, options = profile or self.profile(material), material.options
        embedding, rng = profile.rows["embedding"][0], np.random.default_rng(options.seed)
        size = options.cohort_size or (_ENCODER_COHORT if self.has_encoder else _PAPERS_COHORT)
        cohort = self.background.nearest_frames(embedding, size)
        if rivals and self.has_encoder:
            cohort = self._with_rivals(cohort, rivals["embedding"], embedding)
        learned = [self.projection.frames(source.embedding[None]) for source in material.learned]
        own = np.concatenate([material.frames, *learned])
        patterns, desired = balanced_patterns(own, cohort, rng, vary=self.has_encoder)
        trained = train(Network.random(FRAME_SIZE, rng), patterns, desired, options.settings)
        return Model(_refusing_strangers(trained.network, cohort), profile), trained

    def cohort(self, model: Model, neighbours: Profiles) -> Cohort:
        return Cohort.of(model.profile, neighbours, self.calibration.crowding_weight)

    def judge(self, model: Model, tests: Tests, cohort: Cohort | None, far: float) -> Judgement:
        return self.weigh(evidences.gather(model, tests), tests, cohort, far)

    def compare(self, first: Sequence[Utterance], second: Sequence[Utterance], far: float = DEFAULT_FAR) -> Judgement:
        """Judge two groups of utterances with no MLP and no cohort, as a quick check."""
        enrolled, test = (self.profile(Material.of(side)) for side in (first, second))
        return self.judge(Model(Network.silent(FRAME_SIZE), enrolled), Tests(test, [second[0].frames[:1]]), None, far)

    def weigh(self, evidence: Evidence, tests: Tests, cohort: Cohort | None, far: float) -> Judgement:
        """The score rests on the pack and the voiceprint. The threshold follows the cohort, as far as there is one."""
        calibration = self.calibration
        scores, thresholds = calibration.scores(evidence), calibration.thresholds_alone(evidence, far)
        if cohort and cohort.company >= cohorts.LEAST_COMPANY:
            bars = cohort.bars(tests.profiles, far) + calibration.cohort_surcharge
            in_company = scores + calibration.slope * (bars - calibration.similarities(evidence))
            thresholds = in_company + (1 - cohort.trust) * np.maximum(thresholds - in_company, 0)
        return Judgement(scores.round(6), thresholds.round(6))

    def _with_rivals(self, cohort: Floats, rivals: Floats, embedding: Floats) -> Floats:
        """Put the rivals in the place of the least similar speakers, up to a third of them."""
        others = rivals[cohorts.other_voices(embedding, rivals)]
        frames = np.tile(self.projection.frames(others), (_RIVAL_WEIGHT, 1))[: len(cohort) // 3]
        kept = len(cohort) - len(frames)
        return np.concatenate([cohort[:kept], strayed(frames[:, None], cohort[kept:])]) if len(frames) else cohort


def _refusing_strangers(network: Network, cohort: Floats) -> Network:
    """Wild training options can leave an MLP that says yes to anyone. Lower its output until most get a no."""
    logits = np.sort(network.logits(cohort.reshape(-1, FRAME_SIZE)))
    excess = max(0.0, float(logits[int((1 - _MOST_STRANGERS_PASSING) * (len(logits) - 1))]))
    output = network.output.copy()
    output[-1] -= 2 * excess
    return replace(network, output=output)
