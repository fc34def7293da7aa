"""Building a pack from a folder of speakers, calibrated by cross-validation over them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from speakerver.audio.deployments import AS_RECORDED
from speakerver.encoders.front_end import FrontEnd
from speakerver.errors import PackError
from speakerver.lists import folders
from speakerver.packs import archive, calibrating
from speakerver.packs.conditions import CONDITIONS
from speakerver.packs.corpus import CorpusSpeaker, read_corpus, talkers_from
from speakerver.packs.fitting import TUNINGS, fit_background, fit_projection, speaker_centres
from speakerver.packs.observations import WHOLE, Design, Observations, observe
from speakerver.packs.pack import Pack, Sources
from speakerver.packs.quantising import with_quantised_encoder
from speakerver.scoring.roc import Curve
from speakerver.scoring.scorer import Scorer
from speakerver.util.arrays import Ints, groups
from speakerver.util.progress import Progress, silent, tracked
from speakerver.util.workers import ALL_CORES, Workers

_NEAR_CHANCE_EER = 0.4
# Cross-validation cannot tell apart two mean EERs that are closer than this.
_EER_NOISE = 0.001
_FOLDS = 4
# Real impostors share the owner's sex, language and kind of device, which a random speaker of a corpus does not.
_SIMILAR_SHARE, _LEAST_SIMILAR, _MOST_SIMILAR = 0.4, 5, 40


@dataclass(frozen=True)
class Built:
    pack: Pack
    eer_by_condition: dict[str, float]
    skipped: list[str]
    is_quantised: bool = False

    @property
    def mean_eer(self) -> float:
        return float(np.mean(list(self.eer_by_condition.values())))

    @property
    def held_out_eer(self) -> float:
        return self.eer_by_condition[AS_RECORDED]


def check_folder(folder: Path) -> None:
    calibrating.check_speakers(len(folders.speaker_files(folder)), folder)


def build_pack(
    front_end: FrontEnd, folder: Path, *, seed: int = 0, workers: Workers = ALL_CORES, progress: Progress = silent
) -> Built:
    """A pretrained encoder is also tried in 8 bits, and kept so if the held-out speakers show no loss."""
    check_folder(folder)
    built = _build(front_end, folder, seed, workers, progress)
    if front_end.encoder.kind != "pretrained":
        return built
    clips = talkers_from([paths[0] for paths in folders.speaker_files(folder).values()])
    if (faster := with_quantised_encoder(front_end, clips)) is None:
        return built
    with suppress(PackError):
        in_8_bits = replace(_build(faster, folder, seed, workers, progress), is_quantised=True)
        if in_8_bits.mean_eer <= built.mean_eer + _EER_NOISE:
            return in_8_bits
    return built


def _build(front_end: FrontEnd, folder: Path, seed: int, workers: Workers, progress: Progress) -> Built:
    corpus = read_corpus(front_end, folder, seed=seed, workers=workers, progress=progress)
    speakers = [speaker for speaker in corpus if speaker.enrollment and speaker.tests]
    skipped = [reason for speaker in corpus for reason in speaker.skipped]
    calibrating.check_speakers(len(speakers), f"{folder} (left out: {skipped[0]})" if skipped else folder)

    fold_of = np.random.default_rng(seed).permutation(len(speakers)) % (_FOLDS if len(speakers) >= 24 else 2)
    folds = [members for _, members in groups(fold_of)]
    observed = Observations.joined(
        [
            _held_out(front_end, speakers, fold, seed)
            for fold in tracked(folds, len(folds), "Cross-validating", progress)
        ]
    )
    options = calibrating.FitOptions(TUNINGS[front_end.encoder.kind].crowding_weight)
    eers = _eers(observed, options)
    if eers[AS_RECORDED] > _NEAR_CHANCE_EER:
        raise PackError(
            f"{front_end.encoder.name} scores near chance on held-out speakers (EER {eers[AS_RECORDED]:.0%}): "
            "check that it is a speaker encoder of the right family, and that each subfolder is a different person",
            "wrong_family",
        )
    sources = Sources([speaker.name for speaker in speakers], [d for speaker in speakers for d in speaker.digests])
    pack = archive.assemble(front_end, uncalibrated(front_end, speakers, seed), sources)
    return Built(pack.calibrated(calibrating.fit(observed, options), set()), eers, skipped)


def uncalibrated(front_end: FrontEnd, speakers: Sequence[CorpusSpeaker], seed: int) -> Scorer:
    encoder = front_end.encoder
    projection = fit_projection(speakers, encoder)
    calibration = calibrating.unfitted(TUNINGS[encoder.kind].crowding_weight)
    return Scorer(projection, fit_background(speakers, encoder, projection, seed), calibration, bool(encoder.network))


def _held_out(front_end: FrontEnd, speakers: list[CorpusSpeaker], fold: Ints, seed: int) -> Observations:
    """Try the speakers of one fold against each other, with a pack of everyone else."""
    scorer = uncalibrated(front_end, [speakers[n] for n in np.setdiff1d(np.arange(len(speakers)), fold)], seed)
    tried = [speakers[number] for number in fold]
    centres = speaker_centres(tried, scorer.projection)
    ranks = np.argsort(np.argsort(-(centres @ centres.T), axis=1), axis=1)
    is_similar = ranks <= np.clip(_SIMILAR_SHARE * len(tried), _LEAST_SIMILAR, _MOST_SIMILAR)
    owners = np.repeat(np.arange(len(tried)), [len(speaker.tests) for speaker in tried])
    claimed, tested = np.nonzero((is_similar | np.eye(len(tried), dtype=bool))[:, owners])
    design = Design(
        enrollments=[speaker.enrollment for speaker in tried],
        tests=[test for speaker in tried for test in speaker.tests],
        enrollment_speakers=fold,
        test_speakers=fold[owners],
        claimed=claimed,
        tested=tested,
        is_target=claimed == owners[tested],
        more_speech=[tried[owner].tests + tried[owner].enrollment for owner in owners],
    )
    return observe(scorer, design)


def _eers(observed: Observations, options: calibrating.FitOptions) -> dict[str, float]:
    whole = observed.where(observed.length == WHOLE)
    similarities = calibrating.unfitted(options.crowding_weight).similarities(whole.evidence)
    return {
        list(CONDITIONS)[condition]: Curve.of(similarities[trials], whole.is_target[trials]).eer
        for condition, trials in groups(whole.condition)
        if 0 < whole.is_target[trials].sum() < len(trials)
    }
