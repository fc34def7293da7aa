"""Plain words on the quality of speech, and on what would improve it."""

from speakerver.audio.speech import Quality
from speakerver.mlp.trainer import Training

GOOD_ENROLLMENT_SECONDS = 12
GOOD_TEST_SECONDS = 2

_CLIPPED_SHARE = 0.01
_NOISY_DB = 23


def problems(quality: Quality) -> list[str]:
    checks = {
        "clipped: lower the recording level": quality.clipped > _CLIPPED_SHARE,
        "noisy: move closer to the microphone, or to a quieter place": quality.clarity_db < _NOISY_DB,
        "phone band: a wide-band recording tells voices apart better": quality.narrowness > 0.5,
    }
    return [problem for problem, found in checks.items() if found]


def rejection_reason(verdict: str, quality: Quality) -> str:
    """Add to `verdict` whatever in the recording may have caused it."""
    short = [f"short: speak for {GOOD_TEST_SECONDS} s or more"] * (quality.seconds < GOOD_TEST_SECONDS)
    flaws = problems(quality) + short
    return f"{verdict}; the recording is {'; '.join(flaws)}" if flaws else verdict


def enrollment_advice(seconds: float, training: Training) -> list[str]:
    advice = []
    if seconds < GOOD_ENROLLMENT_SECONDS:
        advice.append(f"More speech would help: add recordings until there are {GOOD_ENROLLMENT_SECONDS} s of it.")
    if not training.converged:
        advice.append(
            f"Training did not converge and stopped at its limit of {training.epochs} epochs. The voiceprint is usable."
        )
    return advice
