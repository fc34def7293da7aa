"""Training a speaker's MLP and scoring against it. The verifier, the evaluation and the calibration all come here."""

import math
from dataclasses import replace

import numpy as np

from speakerver.encoders.listener import Hearing
from speakerver.mlp.network import Network
from speakerver.mlp.trainer import Trained, train
from speakerver.packs.pack import Pack
from speakerver.scoring.calibration import quality_terms
from speakerver.scoring.cohort import balanced_patterns
from speakerver.scoring.options import DEFAULT_OPTIONS, EnrollmentOptions
from speakerver.scoring.voiceprint import Models, Sample, Voiceprint
from speakerver.util.arrays import FRAME_SIZE, Floats, unit_length

# An encoder sets speakers so far apart that an MLP which met only the nearest few answers at random on the rest.
_PAPERS_COHORT, _ENCODER_COHORT = 29, 300
_MOST_TEST_FRAMES = 3000
_MOST_OUTPUTS_AT_ONCE = 1_000_000


def sample_of(pack: Pack, hearing: Hearing) -> Sample:
    frames, embedding = pack.projection.apply(hearing.vectors)
    quality = replace(hearing.quality, strangeness=math.log(np.linalg.norm(embedding) + 1e-9))
    return Sample(frames[:: 1 + len(frames) // _MOST_TEST_FRAMES], unit_length(embedding), quality)


def make_voiceprint(
    pack: Pack, samples: list[Sample], options: EnrollmentOptions = DEFAULT_OPTIONS
) -> tuple[Voiceprint, Trained]:
    speech = Sample.pooled(samples)
    direction = unit_length(speech.embedding)
    rng = np.random.default_rng(options.seed)
    by_encoder = pack.listener.front_end.encoder is not None
    size = options.cohort_size or (_ENCODER_COHORT if by_encoder else _PAPERS_COHORT)
    cohort = pack.background.cohort(direction, size)
    patterns, desired = balanced_patterns(speech.frames, cohort, rng, vary=by_encoder)
    trained = train(Network.random(FRAME_SIZE, rng), patterns, desired, options.settings)
    model = Models.of(
        trained.network, pack.background.stranger_cosines(direction), quality_terms(speech.quality), speech
    )
    return Voiceprint(model, speech.frames), trained


def evidence(pack: Pack, models: Models, test: Sample) -> Floats:
    """Return one row for each model, with the columns that `calibration` names."""
    embeddings, direction = models.embeddings, unit_length(test.embedding)
    # einsum sums each row in the same way however many there are, which a matrix product does not promise.
    products = np.einsum("md,d->m", embeddings, direction, dtype=np.float64)
    cosines = products / np.sqrt(np.einsum("md,md->m", embeddings, embeddings, dtype=np.float64) + 1e-30)
    mean, deviation = pack.background.stranger_cosines(direction)
    normalised = ((cosines - mean) / deviation + (cosines - models.strangers[:, 0]) / models.strangers[:, 1]) / 2
    crowding = models.strangers[:, 0], np.full(len(cosines), mean)
    quality = models.quality_terms, np.tile(quality_terms(test.quality), (len(cosines), 1))
    return np.column_stack([_mlp_scores(models, test.frames), cosines, normalised, *crowding, *quality])


def scores(pack: Pack, models: Models, test: Sample) -> Floats:
    """Return the natural-log likelihood ratio of `test` against each model."""
    return pack.calibration.scores(evidence(pack, models, test))


def _mlp_scores(models: Models, frames: Floats) -> Floats:
    """Return the log-odds of each MLP's mean output."""
    step = _MOST_OUTPUTS_AT_ONCE // len(frames)
    groups = (Models(models.rows[start : start + step]) for start in range(0, len(models.rows), step))
    means = np.concatenate([group.networks.outputs(frames).mean(axis=1) for group in groups]).clip(1e-6, 1 - 1e-6)
    return np.log(means / (1 - means))
