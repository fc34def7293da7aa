"""Building a pack from a folder of speakers, calibrated by cross-validation over them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

from speakerver.encoders.listener import Listener
from speakerver.errors import PackError
from speakerver.evaluation.metrics import Curve
from speakerver.lists import folders
from speakerver.packs import logistic
from speakerver.packs.background import fit_background, fit_projection, speaker_centres
from speakerver.packs.conditions import CONDITIONS
from speakerver.packs.evidence import Evidence, gather
from speakerver.packs.material import Voice, hear_folder
from speakerver.packs.pack import Pack, Sources
from speakerver.scoring.calibration import Calibration
from speakerver.util.arrays import Ints, groups
from speakerver.util.progress import Progress, silent, tracked
from speakerver.util.workers import ALL_CORES, Workers

_NEAR_CHANCE_EER = 0.4
_FOLDS = 4
# Real impostors share the owner's sex, language and kind of device, which a random speaker of a mixed corpus does not.
_MIXED_SHARE, _ALIKE_SHARE, _LEAST_SIMILAR = 0.15, 0.4, 5
_LEAST_TO_CLUSTER = 100
_UNCALIBRATED = Calibration([], 0.0, [], [])


@dataclass(frozen=True)
class Built:
    pack: Pack
    held_out_eer: float
    """On the recordings as they are."""
    eer_by_condition: dict[str, float]
    skipped: list[str]


def check_folder(folder: Path) -> None:
    logistic.check_speakers(len(folders.speaker_files(folder)), folder)


def build_pack(
    listener: Listener, folder: Path, *, seed: int = 0, workers: Workers = ALL_CORES, progress: Progress = silent
) -> Built:
    check_folder(folder)
    heard = hear_folder(listener, folder, seed=seed, workers=workers, progress=progress)
    voices, skipped = [voice for voice in heard if voice.tests], [reason for voice in heard for reason in voice.skipped]
    logistic.check_speakers(len(voices), f"{folder} (left out: {skipped[0]})" if skipped else folder)
    return _calibrated(listener, voices, skipped, seed=seed, progress=progress)


def _calibrated(
    listener: Listener, voices: list[Voice], skipped: list[str], *, seed: int = 0, progress: Progress = silent
) -> Built:
    parts = []
    splits = _splits(listener, voices, seed)
    for held_out, is_alike in tracked(splits, len(splits), "Cross-validating", progress):
        part = _held_out_evidence(listener, voices, held_out, _ALIKE_SHARE if is_alike else _MIXED_SHARE, seed)
        parts.append(replace(part, condition=part.condition + is_alike * len(CONDITIONS)))
    evidence = Evidence.joined(parts)
    calibration = logistic.fit(evidence, logistic.FitOptions(cautious=True))
    scores, is_target = calibration.scores(evidence.rows), evidence.is_target
    eers = {
        list(CONDITIONS)[condition]: Curve.of(scores[trials], is_target[trials]).eer
        for condition, trials in groups(evidence.condition)
        if condition < len(CONDITIONS) and 0 < is_target[trials].sum() < len(trials)
    }
    eer = eers[next(iter(CONDITIONS))]
    if eer > _NEAR_CHANCE_EER:
        raise PackError(
            f"{listener.front_end.name} scores near chance on held-out speakers (EER {eer:.0%}): check that it is a"
            " speaker encoder of the right --family, and that each subfolder is a different person"
        )
    sources = Sources([voice.name for voice in voices], [digest for voice in voices for digest in voice.digests])
    return Built(_fitted(listener, voices, calibration, sources, seed), eer, eers, skipped)


def _splits(listener: Listener, voices: list[Voice], seed: int) -> list[tuple[Ints, bool]]:
    """Return the groups to hold out: random ones, and clusters of speakers who are alike.

    To a pack of everyone else a cluster is a population that it never met, as the users' language or devices may be.
    """
    folds = np.random.default_rng(seed).permutation(len(voices)) % (_FOLDS if len(voices) >= 24 else 2)
    splits = [(members, False) for _, members in groups(folds)]
    if len(voices) >= _LEAST_TO_CLUSTER:
        centres = speaker_centres(voices, fit_projection(voices, listener.front_end))
        clusters = groups(KMeans(_FOLDS, n_init=4, random_state=seed).fit_predict(centres))
        sizes = range(logistic.LEAST_SPEAKERS, len(voices) - logistic.LEAST_SPEAKERS)
        splits += [(members, True) for _, members in clusters if len(members) in sizes]
    return splits


def _fitted(listener: Listener, voices: list[Voice], calibration: Calibration, sources: Sources, seed: int) -> Pack:
    projection = fit_projection(voices, listener.front_end)
    return Pack.assemble(
        listener, projection, fit_background(voices, listener.front_end, projection, seed), calibration, sources
    )


def _held_out_evidence(
    listener: Listener, voices: list[Voice], held_out: Ints, similar_share: float, seed: int
) -> Evidence:
    """Try the held-out speakers against each other, with a pack of everyone else."""
    others = [voices[number] for number in np.setdiff1d(np.arange(len(voices)), held_out)]
    pack = _fitted(listener, others, _UNCALIBRATED, Sources([], []), seed)
    tried = [voices[number] for number in held_out]
    centres = speaker_centres(tried, pack.projection)
    ranks = np.argsort(np.argsort(-(centres @ centres.T), axis=1), axis=1)
    similar = (ranks <= max(_LEAST_SIMILAR, similar_share * len(tried))) | np.eye(len(tried), dtype=bool)
    owner = np.repeat(np.arange(len(tried)), [len(voice.tests) for voice in tried])
    # A speaker's other tests may be part of this enrollment, so only its own test is a target.
    trials = similar[owner[:, None], owner] & (owner[:, None] != owner) | np.eye(len(owner), dtype=bool)
    enrollments = [side for voice in tried for side in voice.enrollments]
    tests = [side for voice in tried for side in voice.tests]
    models, tested = np.nonzero(trials)
    return gather(pack, enrollments, tests, models, tested, is_target=models == tested)
