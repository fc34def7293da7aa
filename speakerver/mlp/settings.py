"""How a network is trained."""

from dataclasses import dataclass, replace
from typing import Literal

from speakerver.errors import InputError, quoted

Rule = Literal["bp", "eml"]


@dataclass(frozen=True)
class Settings:
    """The defaults are the local-step paper's."""

    rule: Rule = "bp"
    learning_rate: float = 0.5
    momentum: float = 0.0
    objective: float = 0.005
    """E_obj: training stops when an epoch's mean error energy is below it."""
    skip_lambda: float = 0.1
    """A pattern whose error energy is below `skip_lambda * objective` changes no weight."""
    longest_rest: int = 0
    """The most epochs that a skipped pattern may go without even a forward pass. Not in the papers."""
    epoch_limit: int = 1000

    def __post_init__(self) -> None:
        for name, valid, expected in (
            ("rule", self.rule in ("bp", "eml"), "bp or eml"),
            ("learning_rate", 0 < self.learning_rate <= 100, "above 0 and at most 100"),
            ("momentum", 0 <= self.momentum < 1, "at least 0 and below 1"),
            ("objective", 0 <= self.objective < 0.125, "at least 0 and below 0.125, the error of a guess"),
            ("skip_lambda", 0 <= self.skip_lambda <= 1, "from 0 to 1"),
        ):
            if not valid:
                raise InputError(f"{name.replace('_', ' ')} must be {expected}, not {quoted(getattr(self, name))}")

    def with_rule(self, rule: Rule) -> Settings:
        """Change the rule and keep the step size: EML's error derivatives are at least four times BP's."""
        if rule == self.rule:
            return self
        factor = 4 if rule == "bp" else 1 / 4
        return replace(self, rule=rule, learning_rate=self.learning_rate * factor)


PUBLISHED = Settings()
FAST = Settings(rule="eml", learning_rate=0.125, skip_lambda=0.5, longest_rest=16)
