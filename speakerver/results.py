"""What the `Verifier` returns. `dataclasses.asdict` of each is the JSON of the CLI and the server."""

from dataclasses import dataclass, field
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
    code: str = field(kw_only=True)
    lost_seconds: float = field(default=0.0, kw_only=True)
    """Of the recording, which could not be decoded."""
    watchlist: str | None = field(default=None, kw_only=True)
    """The voice on the watchlist that this one matched."""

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
    """`speaker` is the match or None, and `score` is the best speaker's either way."""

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
    also_enrolled_as: list[str] = field(default_factory=list)
    """Other names under which this voice seems to be enrolled."""


@dataclass(frozen=True)
class EnrollmentProgress:
    """Of an enrollment from a stream."""

    speaker: str
    code: Literal["listening", "enrolled"]
    speech_seconds: float
    wanted_seconds: float
    enrollment: Enrollment | None = None


@dataclass(frozen=True)
class Failure:
    speaker: str
    code: str
    error: str


@dataclass(frozen=True)
class FolderEnrollment:
    enrolled: list[Enrollment]
    failed: list[Failure]


@dataclass(frozen=True)
class Speaker:
    name: str
    enrolled_at: str
    recordings: int
    speech_seconds: float
    pack: str
    moved: bool
    """False while an upgrade still judges them by an earlier pack."""
    digits: bool
    """Their claims need a challenge."""
    watchlist: bool
    expired: bool


@dataclass(frozen=True)
class KeptRecording:
    digest: str | None
    speech_seconds: float
    learned: bool


@dataclass(frozen=True)
class KeptVoiceprint:
    pack: str
    in_use: bool
    recordings: list[KeptRecording]
    """Each has an embedding."""
    frames: int
    bytes: int


@dataclass(frozen=True)
class AuditEvent:
    id: int
    time: str
    action: str
    outcome: str
    speaker: str | None
    key: str | None
    reference: str | None
    score: float | None
    threshold: float | None
    matched: str | None


@dataclass(frozen=True)
class SpeakerDetails(Speaker):
    """All that is kept about a person."""

    consent: str | None
    last_used_at: str
    expires_at: str | None
    voiceprints: list[KeptVoiceprint]
    failed_claims: int
    events: list[AuditEvent]


@dataclass(frozen=True)
class Turn:
    start: float
    end: float
    voice: int
    speaker: str | None


@dataclass(frozen=True)
class Challenge:
    id: str
    digits: str
    expires_at: str


@dataclass(frozen=True)
class Upgrade:
    pack: str
    """The id of the pack for new enrollments."""
    front_end: str
    moved: list[str]
    waiting: list[str]
    failed: list[Failure]


@dataclass(frozen=True)
class Policy:
    retention_days: int | None
    audit_days: int
    watchlist_far: float
