"""Whether the false-accept rate holds: in stores of every size, on every channel, and in stores that are odd."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from scripts.measurements.conditions import ALL, LENGTHS, Condition, Decided, load_condition
from scripts.tables import print_table
from speakerver.scoring.calibration import DEFAULT_FAR
from speakerver.scoring.options import EnrollmentOptions
from speakerver.scoring.voiceprint import Material

# Stores are drawn until about this many models have been tried.
MODELS = 160
_LEAST_STRANGERS = 4


class Rates(NamedTuple):
    """False accepts are those of the worst length of test."""

    few: float
    ten: float
    twenty: float
    twenty_strict: float
    false_rejects: float
    best_false_rejects: float
    identified_among_12: float
    identified_among_40: float


def measure(path: Path) -> None:
    rows = []
    for suite, channel in ALL:
        condition = load_condition(path, suite, channel)
        if rates := rates_in(condition):
            rows.append([condition.name, *(f"{100 * rate:.2f}" for rate in rates)])
        else:
            rows.append([condition.name, "under twenty people can enroll", *[""] * (len(Rates._fields) - 1)])
    header = [
        "",
        "Stores of 1 to 3",
        "Of 10",
        "Of 20",
        "Of 20, at 0.001",
        "False rejects, of 20",
        "At the best threshold",
    ]
    print_table("False accepts at 0.01, in percent", [*header, "`identify` among 12", "Among 40"], rows)
    print_table("In odd stores, in percent", ["", "False accepts"], _odd_stores(path))


def rates_in(condition: Condition, models: int = MODELS) -> Rates | None:
    rng = np.random.default_rng(0)
    if not condition.draw_stores(20, rng):
        return None
    few, ten, twenty = (_decide(condition, size, models, rng) for size in (3, 10, 20))
    is_target = condition.protocol.trials.is_target[twenty.trials]
    strangers = twenty.scores[~is_target & (condition.lengths[twenty.trials] == 0)]
    return Rates(
        few=_worst_rate(condition, few),
        ten=_worst_rate(condition, ten),
        twenty=_worst_rate(condition, twenty),
        twenty_strict=_worst_rate(condition, _decide(condition, 20, models, rng, far=0.001)),
        false_rejects=float(1 - twenty.accepted[is_target].mean()),
        best_false_rejects=float(np.mean(twenty.scores[is_target] <= np.quantile(strangers, 0.99, method="higher"))),
        identified_among_12=_strangers_identified(condition, 12, models, rng),
        identified_among_40=_strangers_identified(condition, 40, models, rng),
    )


def _stores(condition: Condition, size: int, models: int, rng: Generator) -> list[list[int]]:
    stores: list[list[int]] = []
    while len(stores) * size < models:
        stores += condition.draw_stores(size, rng)
    return stores


def _decide(condition: Condition, size: int, models: int, rng: Generator, far: float = DEFAULT_FAR) -> Decided:
    return _joined([condition.decide(store, far) for store in _stores(condition, size, models, rng)])


def _joined(parts: Sequence[Decided]) -> Decided:
    return Decided(*map(np.concatenate, zip(*parts, strict=True)))


def _worst_rate(condition: Condition, decided: Decided) -> float:
    is_stranger, lengths = ~condition.protocol.trials.is_target[decided.trials], condition.lengths[decided.trials]
    by_length = (decided.accepted[is_stranger & (lengths == number)] for number in range(len(LENGTHS)))
    return max(float(accepted.mean()) for accepted in by_length if len(accepted))


def _strangers_identified(condition: Condition, size: int, models: int, rng: Generator) -> float:
    """A suite with too few people has a smaller store, so that some are left as strangers."""
    size, matches = min(size, len(condition.draw_stores(1, rng)) - _LEAST_STRANGERS), []
    for store in _stores(condition, size, 2 * models, rng):
        strangers = np.flatnonzero(~np.isin(condition.test_speakers, condition.model_speakers[store]))
        claimed, tested = np.repeat(np.arange(size), len(strangers)), np.tile(strangers, size)
        _, accepted = condition.judge(condition.materials_of(store), claimed, tested, DEFAULT_FAR / size)
        matches.append(accepted.reshape(size, -1).any(axis=0))
    return float(np.concatenate(matches).mean())


def rate_beside(condition: Condition, size: int, others: Callable[[list[int]], list[Material]]) -> float:
    """Return the false accepts on `size` people, in a store that holds others too."""
    stores = _stores(condition, size, MODELS // 2, np.random.default_rng(0))
    return _worst_rate(condition, _joined([condition.decide(store, others=others(store)) for store in stores]))


def drawn_from(condition: Condition, size: int = 25) -> Callable[[list[int]], list[Material]]:
    rng = np.random.default_rng(0)
    return lambda _: condition.materials_of(condition.draw_stores(size, rng)[0])


def _odd_stores(path: Path) -> list[list[str]]:
    wide, telephone, room = (load_condition(path, "read", channel) for channel in (None, "g711", "room"))
    phrase, phrase_room, phrase_gsm = (load_condition(path, "phrase", channel) for channel in (None, "room", "gsm"))
    word, tongues = (load_condition(path, suite, None) for suite in ("word", "tongues"))
    rng = np.random.default_rng(0)

    def ten_other_readers(condition: Condition, store: list[int]) -> list[Material]:
        everyone = [model for (model,) in condition.draw_stores(1, rng)]
        taken = condition.model_speakers[store]
        return condition.materials_of([m for m in everyone if condition.model_speakers[m] not in taken][:10])

    def aliases(store: list[int]) -> list[Material]:
        own = np.flatnonzero(telephone.test_speakers == telephone.model_speakers[store[0]])
        clips = (telephone.extracted[telephone.protocol.trials.test_names[test]] for test in own)
        return [Material.of([clip.utterance]) for clip in clips if clip.utterance]

    wild = EnrollmentOptions.of(rule="bp", learning_rate=50)
    wildly_trained = replace(wide, materials=[m and replace(m, options=wild) for m in wide.materials])
    rates = {
        "Ten on G.711, beside ten in wide band": rate_beside(telephone, 10, partial(ten_other_readers, wide)),
        "Ten in wide band, beside ten on G.711": rate_beside(wide, 10, partial(ten_other_readers, telephone)),
        "Ten on G.711, one under many names": rate_beside(telephone, 10, aliases),
        "Ten, trained by `bp` at a learning rate of 50": rate_beside(wildly_trained, 10, lambda _: []),
        "Ten on G.711, beside 25 of `phrase` on GSM": rate_beside(telephone, 10, drawn_from(phrase_gsm)),
        "Ten in a room, beside 25 of `word`": rate_beside(room, 10, drawn_from(word)),
        "Two on G.711, beside 25 of `phrase` on GSM": rate_beside(telephone, 2, drawn_from(phrase_gsm)),
        "Two in a room, beside 25 of `word`": rate_beside(room, 2, drawn_from(word)),
        "Three of `phrase` in a room, beside 25 of `read`": rate_beside(phrase_room, 3, drawn_from(wide)),
        "Three of `phrase`, beside 25 of `word`": rate_beside(phrase, 3, drawn_from(word)),
        "Three of `phrase` in a room, beside 25 of `tongues`": rate_beside(phrase_room, 3, drawn_from(tongues)),
    }
    return [[name, f"{100 * rate:.2f}"] for name, rate in rates.items()]
