"""What the `Verifier` returns. `dataclasses.asdict` of each is the JSON of the CLI and the server."""

from dataclasses import dataclass
from typing import Literal

from speakerver.mlp.trainer import Training

Decision = Literal["accept", "reject", "undecided"]


@dataclass(frozen=True)
class Verification:
    """The answer to a claim. Only an accept is truthy."""

    speaker: str | None
    decision: Decision
    score: float | None
    """A natural-log likelihood ratio, or None when undecided."""
    threshold: float
    speech_seconds: float
    reason: str
    extrapolated: bool
    """The calibration had too few trials to measure this false-accept rate, so the threshold is a strict guess."""

    @property
    def accepted(self) -> bool:
        return self.decision == "accept"

    def __bool__(self) -> bool:
        return self.accepted


@dataclass(frozen=True)
class Candidate:
    speaker: str
    score: float


@dataclass(frozen=True)
class Identification(Verification):
    """`speaker` is the match or None, and `score` is the best score either way."""

    runners_up: list[Candidate]
    """The closest speakers who are not the match, best first."""


@dataclass(frozen=True)
class RecordingReport:
    recording: str
    speech_seconds: float
    used: bool
    problems: list[str]


@dataclass(frozen=True)
class Enrollment:
    speaker: str
    speech_seconds: float
    """All the speech in the voiceprint, from earlier calls too."""
    more_speech_would_help: bool
    advice: list[str]
    recordings: list[RecordingReport]
    training: Training


@dataclass(frozen=True)
class Speaker:
    name: str
    enrolled_at: str
    recordings: int
    speech_seconds: float
