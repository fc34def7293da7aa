"""The recordings of an enrollment with digits, and asking again for one that was misread."""

import re
import unicodedata
from collections.abc import Sequence

from speakerver.engine.intake import Intake
from speakerver.engine.prompts import training
from speakerver.engine.prompts.answers import MOST_SECONDS, Answer
from speakerver.engine.prompts.sounds import Sound
from speakerver.engine.prompts.templates import DIGITS
from speakerver.errors import EnrollmentError, InputError, quoted

ORDERS = ("3805172946", "6194028735", "7248530619")
"""No digit has the same neighbour twice, or the same place."""

MOST_TAKES, LONGEST_TAKE = 10, 20

_LEAST_SECONDS_A_DIGIT = 0.12
_MOST_SUSPICION, _MOST_MISFIT, _MOST_FILLER = 0.55, 1.6, 0.3


class DigitTakes:
    def __init__(self, said: Sequence[str], recordings: int) -> None:
        self._said = [_cleaned(digits) for digits in ([said] if isinstance(said, str) else said)]
        advice = f"have the speaker read {', '.join(ORDERS)}, one recording each"
        if len(self._said) != recordings or recordings > MOST_TAKES:
            counts = f"there are {len(self._said)} strings of digits for {recordings} recordings"
            raise InputError(f"{counts}: give one for each, and at most {MOST_TAKES}", "bad_digits")
        if rare := [digit for digit in DIGITS if sum(digit in digits for digits in self._said) < 2]:
            raise InputError(
                f"every digit must be in two recordings or more, and {rare[0]} is not: {advice}", "bad_digits"
            )
        self._takes: list[training.Take] = []
        self._names: list[str] = []
        self._is_narrow = False

    def add(self, intake: Intake) -> None:
        self._names.append(intake.name)
        digits = self._said[len(self._takes)]
        if intake.problem:
            raise self._again(len(self._takes), intake.problem.text, intake.problem.code)
        assert intake.speech
        if not _LEAST_SECONDS_A_DIGIT * len(digits) <= intake.quality.seconds <= MOST_SECONDS:
            raise self._again(len(self._takes), f"{intake.quality.seconds:.1f} s of speech cannot be those digits")
        self._takes.append(training.Take(Sound.of(intake.speech).levelled(), digits))
        self._is_narrow = self._is_narrow or intake.quality.is_narrow

    def templates(self) -> bytes:
        templates, heard = training.learn(self._takes, is_narrow=self._is_narrow)
        # A misread take casts some doubt on the others too.
        worst = max(range(len(heard)), key=lambda number: _suspicion(heard[number]))
        if _suspicion(heard[worst]) > _MOST_SUSPICION:
            raise self._again(worst, "a digit seems to be misread or missing")
        return templates.to_bytes()

    def _again(self, number: int, cause: str, code: str = "wrong_digits") -> EnrollmentError:
        take = f"take {number + 1} ({self._names[number]})"
        return EnrollmentError(f"{take}: {cause}; record it again, reading {self._said[number]}", code)


def _suspicion(answer: Answer) -> float:
    is_something_else = answer.misfit > _MOST_MISFIT or answer.filler > _MOST_FILLER
    return answer.doubt + max(0.0, answer.squeeze - 2) / 4 + (1.0 if is_something_else else 0.0)


def _cleaned(digits: str) -> str:
    """Take digits of any script, with the spaces or dashes that people put between them."""
    bare = re.sub(r"[\s.-]", "", digits) if isinstance(digits, str) else ""
    if not bare.isdecimal() or len(bare) > LONGEST_TAKE:
        raise InputError(f"{quoted(digits)} is not a string of 1 to {LONGEST_TAKE} digits", "bad_digits")
    return "".join(str(unicodedata.decimal(digit)) for digit in bare)
