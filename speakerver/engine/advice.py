"""Plain words on the quality of speech, and on what would improve a result."""

from speakerver.audio.quality import Quality
from speakerver.mlp.trainer import Training
from speakerver.scoring.cohort import ENOUGH_COMPANY, Cohort

GOOD_ENROLLMENT_SECONDS = 12
GOOD_TEST_SECONDS = 2
SETUP = "A pretrained encoder turns away far fewer owners: `speakerver setup` downloads one."

_CLIPPED_SHARE = 0.01
_NOISY_DB = 23
# Joining two compressed files costs a packet, which is not worth a word.
_LEAST_LOSS_SECONDS = 0.05


def problems(quality: Quality) -> list[str]:
    checks = {
        "clipped: lower the recording level": quality.clipped > _CLIPPED_SHARE,
        "noisy: move closer to the microphone, or to a quieter place": quality.clarity_db < _NOISY_DB,
        "phone band: a wide-band recording tells voices apart better": quality.is_narrow,
    }
    return [problem for problem, found in checks.items() if found]


def damage(lost_seconds: float) -> list[str]:
    return [f"damaged: {lost_seconds:.2f} s could not be decoded"] if lost_seconds > _LEAST_LOSS_SECONDS else []


def rejection_causes(quality: Quality) -> list[str]:
    is_short = quality.seconds < GOOD_TEST_SECONDS
    return problems(quality) + ([f"short: speak for {GOOD_TEST_SECONDS} s or more"] if is_short else [])


def want_of_company(cohort: Cohort) -> list[str]:
    if cohort.company >= ENOUGH_COMPANY:
        return []
    missing = ENOUGH_COMPANY - cohort.company
    return [f"the threshold is strict for want of company, until {missing} more people enroll through this channel"]


def enrollment_advice(seconds: float, training: Training, cohort: Cohort) -> list[str]:
    advice = []
    if seconds < GOOD_ENROLLMENT_SECONDS:
        advice.append(f"More speech would help: add recordings until there are {GOOD_ENROLLMENT_SECONDS} s of it.")
    advice += [f"{text.capitalize()}." for text in want_of_company(cohort)]
    if not training.converged:
        limit = f"its limit of {training.epochs} epochs"
        advice.append(f"Training did not converge and stopped at {limit}. The voiceprint is usable.")
    return advice
