"""A pack: all that a score depends on, apart from the speaker's own voiceprint."""

from dataclasses import dataclass, replace

from speakerver.encoders.front_end import FrontEnd
from speakerver.scoring.calibration import Calibration
from speakerver.scoring.scorer import Scorer


@dataclass(frozen=True)
class Sources:
    """What a pack was built or calibrated from, so that an evaluation can tell when it meets the same people."""

    speakers: list[str]
    recordings: list[str]
    """Digests of the decoded audio."""


@dataclass(frozen=True, eq=False)
class Pack:
    id: str
    """A hash of all that a voiceprint depends on. It leaves the calibration out."""
    front_end: FrontEnd
    scorer: Scorer
    sources: Sources

    @property
    def calibration(self) -> Calibration:
        return self.scorer.calibration

    def calibrated(self, calibration: Calibration, digests: set[str]) -> Pack:
        """Return this pack with a calibration that was fitted on those recordings."""
        sources = replace(self.sources, recordings=sorted({*self.sources.recordings, *digests}))
        return replace(self, scorer=replace(self.scorer, calibration=calibration), sources=sources)

    def is_refit_of(self, other: Pack) -> bool:
        """Tell whether this is `other`, calibrated on recordings that `other` has not met."""
        recalibrated = self.id == other.id and self.calibration != other.calibration
        return recalibrated and not set(self.sources.recordings) <= set(other.sources.recordings)
