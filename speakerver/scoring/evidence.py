"""The evidence of a trial: named measures, from which a calibration makes the score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from speakerver.mlp.network import Network
from speakerver.scoring.background import Background
from speakerver.scoring.profiles import Profiles
from speakerver.scoring.utterance import Utterance
from speakerver.scoring.voiceprint import Model
from speakerver.util.arrays import Floats, Ints

type Evidence = dict[str, Floats]
"""One value of each measure for each trial. A released pack may weigh any of them, so none may change its meaning."""

FULL_SECONDS = 10
"""More speech than this changes little."""

_LEAST_SECONDS = 0.25
_HIGHEST_COSINE = 0.995
# The MLP settles close cases. Within these bounds, not even one that failed to learn can carry a stranger far.
_VOTE_RANGE = (-5.0, 1.5)


@dataclass(frozen=True)
class Tests:
    """The utterances that claims are tried on."""

    profiles: Profiles
    frames: Sequence[Floats]

    @classmethod
    def of(cls, utterances: Sequence[Utterance], background: Background) -> Tests:
        profiles = [Profiles.of(one.embedding, one.quality, one.magnitude, background) for one in utterances]
        return cls(Profiles.joined(profiles), [utterance.frames for utterance in utterances])

    def where(self, numbers: Ints) -> Tests:
        return Tests(self.profiles.where(numbers), [self.frames[number] for number in numbers])


def gather(model: Model, tests: Tests) -> Evidence:
    enrolled, test = model.profile, tests.profiles
    cosine, mlp = test["embedding"] @ enrolled["embedding"][0], _mlp_log_odds(model.network, tests.frames)
    by_enrolled, by_test = ((cosine - side["crowding"]) / side["crowding_deviation"] for side in (enrolled, test))
    return {
        "cosine": cosine,
        "fisher_z": fisher_z(cosine),
        "as_norm": (by_enrolled + by_test) / 2,
        "mlp": mlp,
        "mlp_vote": mlp.clip(*_VOTE_RANGE),
        "novelty": np.minimum(enrolled["novelty"], test["novelty"]),
        "crowding": (enrolled["crowding"] + test["crowding"]) / 2,
        **mismatches(enrolled, test),
        **{f"enrolled_{name}": values.repeat(len(test)) for name, values in _quality_measures(enrolled).items()},
        **{f"test_{name}": values for name, values in _quality_measures(test).items()},
    }


def mismatches(enrolled: Profiles, test: Profiles) -> Evidence:
    """Strangers are less alike across two conditions than within one."""
    return {
        "band_mismatch": np.abs(enrolled["narrowness"] - test["narrowness"]),
        "noise_mismatch": np.abs(_noisiness(enrolled) - _noisiness(test)),
    }


def fisher_z(cosines: Floats) -> Floats:
    """On this scale, strangers' cosines spread about equally whether a channel makes them high or low."""
    return np.arctanh(cosines.clip(-_HIGHEST_COSINE, _HIGHEST_COSINE))


def shortness(seconds: Floats) -> Floats:
    """Return 0 for ten seconds of speech and 1 for a quarter of a second, on a log scale."""
    return np.log(FULL_SECONDS / seconds.clip(_LEAST_SECONDS, FULL_SECONDS)) / math.log(FULL_SECONDS / _LEAST_SECONDS)


def _noisiness(side: Profiles) -> Floats:
    return ((30 - side["clarity_db"]) / 18).clip(0, 1)


def _quality_measures(side: Profiles) -> Evidence:
    return {
        "shortness": shortness(side["seconds"]),
        "fullness": (2 * side["seconds"] / FULL_SECONDS - 1).clip(0, 1),
        "narrowness": side["narrowness"],
        "noisiness": _noisiness(side),
        "dullness": ((37.5 - side["clarity_db"]) / 4).clip(0, 1),  # an echo is enough for this
        "oddness": side["oddness"],
        "magnitude": side["magnitude"],
        "crowding": side["crowding"],
    }


def _mlp_log_odds(network: Network, frames: Sequence[Floats]) -> Floats:
    """Return the log-odds of the MLP's mean output over each test's frames."""
    counts = np.array([len(own) for own in frames])
    sums = np.add.reduceat(network.outputs(np.concatenate(frames)), np.cumsum(counts) - counts)
    means = (sums / counts).clip(1e-6, 1 - 1e-6)
    return np.asarray(np.log(means / (1 - means)))
