"""Sorting recordings by speaker, with nobody enrolled and no word on how many there are."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from speakerver.audio import recording as recordings
from speakerver.audio.recording import Reading, Recording
from speakerver.engine.intake import take_in
from speakerver.errors import TooLargeError
from speakerver.packs.pack import Pack
from speakerver.scoring.evidence import fisher_z
from speakerver.scoring.profiles import Profiles
from speakerver.util.arrays import Floats, Ints
from speakerver.util.progress import Progress, tracked
from speakerver.util.workers import on_threads

MAX_RECORDINGS = 10_000

# Groups join a little above even odds or, where a channel makes all voices alike, well above the usual pair.
# That is capped, since in a folder of one person the usual pair is that person's.
_ABOVE_EVEN_ODDS, _ABOVE_USUAL = (0.05, 0.25), 0.35


def group(pack: Pack, given: Sequence[Recording], reading: Reading, progress: Progress) -> list[int | None]:
    """Number the groups from 0, in the order in which they first appear."""
    if len(given) > MAX_RECORDINGS:
        raise TooLargeError(f"at most {MAX_RECORDINGS} recordings can be grouped at once, not {len(given)}")
    audios = (recordings.load(recording, reading, f"recording {number}") for number, recording in enumerate(given, 1))
    profiles = list(tracked(on_threads(partial(_profile, pack), audios), len(given), "Embedding", progress))
    usable = [profile for profile in profiles if profile]
    labels = iter(cluster(pack, Profiles.joined(usable)).tolist() if len(usable) > 1 else [0] * len(usable))
    numbers: dict[int, int] = {}
    return [numbers.setdefault(next(labels), len(numbers)) if profile else None for profile in profiles]


def cluster(pack: Pack, profiles: Profiles) -> Ints:
    from sklearn.cluster import AgglomerativeClustering

    calibration, embeddings = pack.calibration, profiles.rows["embedding"]
    crowding = profiles.rows["crowding"] * np.float32(calibration.crowding_weight / 2)
    similarities = fisher_z(embeddings @ embeddings.T) - crowding[:, None] - crowding
    top = float(similarities.max()) + 1
    bar = _bar(pack, similarities)
    clusters = AgglomerativeClustering(
        None, metric="precomputed", linkage="average", distance_threshold=max(0, top - bar)
    )
    return np.asarray(clusters.fit_predict(top - similarities))


def _bar(pack: Pack, similarities: Floats) -> float:
    even_odds, sample = -pack.calibration.bias / pack.calibration.slope, similarities[:: 1 + len(similarities) // 500]
    return float(even_odds + np.clip(np.median(sample) + _ABOVE_USUAL - even_odds, *_ABOVE_EVEN_ODDS))


def _profile(pack: Pack, audio: recordings.Audio) -> Profiles | None:
    utterance = take_in(pack, audio).utterance
    return pack.scorer.tests(utterance).profiles if utterance else None
