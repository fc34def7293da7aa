"""Whether a sound is the prompted digits, in the enrolled speaker's own way of saying them."""

from dataclasses import dataclass

import numpy as np

from speakerver.engine.prompts import alignment
from speakerver.engine.prompts.sounds import Sound
from speakerver.engine.prompts.templates import FILLER_COST, Templates

MOST_SECONDS = 30

_AUDIBLE = 0.05
# What a step of a wrong digit costs.
_USUAL_MISTAKE = 0.4
# In noise, or in an echo that raises the misfit, even right digits leave some doubt.
_DOUBT_AT_MISFITS, _DOUBT_AT_NOISES, _MOST_DOUBTS = (0.95, 1.3), (0.1, 0.25), (0.4, 1.2)
_MOST_MISFIT, _MOST_FILLER, _PLAIN_DOUBT = 1.4, 0.22, 3.0
# How much a close or a poor fit of the speaker's own digits says about the voice, in units of similarity.
# A fit that is too close may have been made from the store's own spectra, and says nothing.
_MISFITS, _VOICE_EVIDENCE = (0.55, 0.75, 1.05, 1.3), (0.0, 0.28, 0.28, -0.1)


@dataclass(frozen=True)
class Answer:
    doubt: float = np.inf
    """How much better the best other string explains the sound. One digit that is plainly wrong adds about one."""
    misfit: float = np.inf
    """How far the sound lies from the prompted digits. Other words fit all digits badly."""
    filler: float = 1.0
    """The share of the speech that is none of the prompted digits."""
    squeeze: float = np.inf
    """How much shorter than usual the shortest digit is. One that was left out is found in a scrap of another."""
    noise: float = 0.0
    """The power in the gaps, as a share of each band's usual power."""

    @property
    def is_right(self) -> bool:
        most_doubt = max(
            float(np.interp(self.misfit, _DOUBT_AT_MISFITS, _MOST_DOUBTS)),
            float(np.interp(self.noise, _DOUBT_AT_NOISES, _MOST_DOUBTS)),
        )
        return self.doubt < most_doubt and self.misfit < _MOST_MISFIT and self.filler < _MOST_FILLER

    @property
    def is_plainly_wrong(self) -> bool:
        return self.doubt > _PLAIN_DOUBT

    @property
    def voice_evidence(self) -> float:
        return float(np.interp(self.misfit, _MISFITS, _VOICE_EVIDENCE)) if self.is_right else 0.0


def hear(templates: Templates, sound: Sound, digits: str, *, is_narrow: bool) -> Answer:
    """Take a levelled sound."""
    costs = templates.costs(sound, is_narrow=is_narrow)
    prompted = alignment.align(templates, costs, digits)
    if not np.isfinite(prompted.cost):
        return Answer()
    steps = np.flatnonzero(prompted.places != alignment.PAUSE)
    usual_digit = _USUAL_MISTAKE * len(steps) / len(digits)
    usual_lengths = templates.lengths[[int(digit) for digit in digits]]
    lengths = (
        np.bincount(prompted.places[steps], sound.power[steps].mean(axis=1) > _AUDIBLE, len(digits)) / usual_lengths
    )
    return Answer(
        noise=float(sound.noise.mean()),
        squeeze=float(np.median(lengths) / max(lengths.min(), 1e-3)),
        doubt=(prompted.cost - alignment.best_free_cost(templates, costs, len(digits))) / usual_digit,
        misfit=float(np.mean(costs.nearest[steps] + costs.states[steps, prompted.states[steps]])),
        filler=float(costs.pause[prompted.places == alignment.PAUSE].sum() / FILLER_COST / sound.is_speech.sum()),
    )
