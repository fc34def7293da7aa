"""From a score and its threshold, or from the reason that there is none, to a result."""

from dataclasses import replace

from speakerver.audio.screen import Problem
from speakerver.engine import advice
from speakerver.engine.intake import Intake
from speakerver.packs.pack import Pack
from speakerver.results import Verification
from speakerver.scoring.cohort import Cohort

_EXTRAPOLATED = "the threshold for so low a false-accept rate is extrapolated, on the strict side"
ON_WATCHLIST = "the voice matches one on the watchlist"


def undecided(name: str | None, pack: Pack, far: float, problem: Problem, intake: Intake | None = None) -> Verification:
    intake = intake or Intake("")
    return Verification(
        speaker=name,
        decision="undecided",
        score=None,
        threshold=pack.calibration.threshold(far),
        speech_seconds=intake.quality.seconds,
        reason=_with_causes(problem.text, advice.damage(intake.lost_seconds)),
        extrapolated=pack.calibration.is_extrapolated(far),
        code=problem.code,
        lost_seconds=intake.lost_seconds,
    )


def decided(
    name: str | None,
    pack: Pack,
    far: float,
    intake: Intake,
    *,
    score: float,
    threshold: float,
    cohort: Cohort | None = None,
    wording: tuple[str, str] = ("the voice matches", "the voice does not match"),
) -> Verification:
    passes, is_extrapolated = score >= threshold, pack.calibration.is_extrapolated(far)
    causes = advice.damage(intake.lost_seconds)
    if passes:
        reasons = [_with_causes(wording[0], causes)]
    else:
        reasons = [_with_causes(wording[1], advice.rejection_causes(intake.quality) + causes)]
        reasons += advice.want_of_company(cohort) if cohort else []
    if is_extrapolated:
        reasons.append(_EXTRAPOLATED)
    return Verification(
        speaker=name,
        decision="accept" if passes else "reject",
        score=score,
        threshold=threshold,
        speech_seconds=intake.quality.seconds,
        reason="; ".join(reasons),
        extrapolated=is_extrapolated,
        code="match" if passes else "no_match",
        lost_seconds=intake.lost_seconds,
    )


def overruled(result: Verification, code: str, reason: str, watchlist: str | None = None) -> Verification:
    """Reject for a cause beside the score."""
    return replace(result, decision="reject", code=code, reason=reason, watchlist=watchlist)


def _with_causes(verdict: str, causes: list[str]) -> str:
    return f"{verdict}; the recording is {'; '.join(causes)}" if causes else verdict
