"""The options of an enrollment, under the same names in Python and on the command line."""

from dataclasses import dataclass, replace
from typing import Any, TypedDict, Unpack

from speakerver.errors import InputError
from speakerver.mlp.settings import FAST, PUBLISHED, Rule, Settings


class TrainingKeywords(TypedDict, total=False):
    """A keyword that is missing or None takes its default."""

    rule: Rule | None
    learning_rate: float | None
    momentum: float | None
    objective: float | None
    skip_lambda: float | None
    cohort_size: int | None
    seed: int | None
    exact: bool


@dataclass(frozen=True)
class EnrollmentOptions:
    settings: Settings = FAST
    cohort_size: int | None = None
    """None leaves it to the front end."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.cohort_size is not None and self.cohort_size < 1:
            raise InputError(f"cohort size must be 1 or more, not {self.cohort_size}")
        if self.seed < 0:
            raise InputError(f"seed must be 0 or more, not {self.seed}")

    @classmethod
    def of(cls, **keywords: Unpack[TrainingKeywords]) -> EnrollmentOptions:
        if unknown := keywords.keys() - TrainingKeywords.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        given: dict[str, Any] = {name: value for name, value in keywords.items() if value is not None}
        settings = PUBLISHED if given.pop("exact", False) else FAST
        settings = settings.with_rule(given.pop("rule", settings.rule))
        own = {name: given.pop(name) for name in ("cohort_size", "seed") if name in given}
        return cls(replace(settings, **given), **own)


DEFAULT_OPTIONS = EnrollmentOptions()
