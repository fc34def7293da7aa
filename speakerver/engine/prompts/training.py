"""Learning a speaker's digits from takes whose order is known, but not where each digit lies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from speakerver.engine.prompts import alignment, answers
from speakerver.engine.prompts.alignment import PAUSE
from speakerver.engine.prompts.sounds import Sound
from speakerver.engine.prompts.templates import DIGITS, Templates
from speakerver.util.arrays import Floats, Ints

_STEPS_PER_STATE, _STATES = 2.0, (5, 14)
_ROUNDS = 4


class Take(NamedTuple):
    sound: Sound
    """Levelled."""
    digits: str


def learn(takes: Sequence[Take], *, is_narrow: bool) -> tuple[Templates, list[answers.Answer]]:
    """Return the templates, and how each take sounds by the templates of the others."""
    places = [_first_guess(take) for take in takes]
    for _ in range(_ROUNDS):
        for number, take in enumerate(takes):
            # Heard by the others alone, a take cannot confirm its own mistakes.
            others = _averaged(takes, places, is_narrow, without=number)
            found = alignment.align(others, others.costs(take.sound, is_narrow=is_narrow), take.digits)
            if np.isfinite(found.cost):
                places[number] = found.places
    checks = [
        answers.hear(_averaged(takes, places, is_narrow, without=number), take.sound, take.digits, is_narrow=is_narrow)
        for number, take in enumerate(takes)
    ]
    return _averaged(takes, places, is_narrow), checks


def _first_guess(take: Take) -> Ints:
    """Cut at the quietest moments that leave digits of about equal length."""
    sound, count = take.sound, len(take.digits)
    level = np.log(sound.power.mean(axis=1) + 0.02)
    is_loud = sound.is_speech & (level > np.quantile(level, 0.9) - 4)
    loud_before = np.append(0, np.cumsum(is_loud))
    cut_costs = np.append(np.where(sound.is_speech, (level - level.min()) / 2, 0), 0)
    spans = (loud_before[None, :] - loud_before[:, None]) * count / loud_before[-1]
    costs = np.where(spans > 0, 3 * np.log(np.maximum(spans, 1e-3)) ** 2, 1e6) + cut_costs
    totals, choices = costs[0], []
    for _ in range(count - 1):
        choices.append(np.argmin(totals[:, None] + costs, axis=0))
        totals = np.min(totals[:, None] + costs, axis=0)
    cuts = [len(level)]
    for choice in choices[::-1]:
        cuts.insert(0, int(choice[cuts[0]]))
    places = np.full(len(level), PAUSE)
    for place, (start, stop) in enumerate(zip([0, *cuts], cuts, strict=False)):
        loud = start + np.flatnonzero(is_loud[start:stop])
        places[slice(loud[0], loud[-1] + 1) if len(loud) else slice(start, stop)] = place
    return places


def _averaged(takes: Sequence[Take], places: Sequence[Ints], is_narrow: bool, without: int | None = None) -> Templates:
    states = []
    for digit in DIGITS:
        examples = [
            (number, take.sound.power[own == place])
            for number, (take, own) in enumerate(zip(takes, places, strict=True))
            for place, said in enumerate(take.digits)
            if said == digit and (own == place).any()
        ]
        others = [power for number, power in examples if number != without]
        states.append(_mean_course(others or [power for _, power in examples]))
    return Templates(np.concatenate(states), np.array([len(course) for course in states]), is_narrow)


def _mean_course(examples: list[Floats]) -> Floats:
    """Return the spectrum of each state: the examples stretched to one length, and averaged."""
    count = int(np.clip(round(np.mean([len(example) for example in examples]) / _STEPS_PER_STATE), *_STATES))
    stretched = (np.repeat(np.cbrt(example), count, axis=0).reshape(count, len(example), -1) for example in examples)
    return np.asarray(np.mean([course.mean(axis=1) for course in stretched], axis=0) ** 3)
