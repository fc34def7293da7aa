"""The slow part of an enrollment, which needs no store."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from speakerver.audio import recording as recordings
from speakerver.audio.recording import Recording
from speakerver.audio.screen import Problem
from speakerver.engine import enrollment_checks as checks
from speakerver.engine.intake import Intake, for_enrollment, take_in
from speakerver.engine.loaded import Enrolled
from speakerver.engine.prompts.takes import DigitTakes
from speakerver.engine.request import Request
from speakerver.errors import EnrollmentError
from speakerver.packs.pack import Pack
from speakerver.scoring.utterance import Utterance

MAX_RECORDINGS = 1000


@dataclass(frozen=True)
class Setting:
    """What taking in recordings needs of the store."""

    pack: Pack
    other_packs: list[Pack]
    """Those that judge someone else, during an upgrade."""
    excluded: list[Enrolled]
    request: Request


@dataclass(frozen=True)
class Prepared:
    intakes: list[Intake]
    in_other_packs: dict[str, list[Utterance]]
    digits: bytes | None


def prepare(setting: Setting, given: Sequence[Recording]) -> Prepared:
    if not 1 <= len(given) <= MAX_RECORDINGS:
        raise EnrollmentError(f"an enrollment takes 1 to {MAX_RECORDINGS} recordings, not {len(given)}")
    request, pack = setting.request, setting.pack
    takes = DigitTakes(request.digits, len(given)) if request.digits is not None else None
    intakes: list[Intake] = []
    in_other_packs: dict[str, list[Utterance]] = {other.id: [] for other in setting.other_packs}
    for number, recording in enumerate(given, start=1):
        audio = recordings.load(recording, request.reading, f"recording {number}")
        intake = _unless_repeated(take_in(pack, audio, setting.excluded, is_one_person=request.same_person), intakes)
        for other in setting.other_packs if intake.utterance else ():
            in_other_packs[other.id].append(intake.utterance_by(other, pack))
        if takes:
            takes.add(intake)
        intakes.append(for_enrollment(pack, intake))
    checks.check_usable(intakes)
    return Prepared(intakes, in_other_packs, takes.templates() if takes else None)


def _unless_repeated(intake: Intake, before: list[Intake]) -> Intake:
    for other in before if intake.utterance else ():
        if other.utterance and intake.utterance and (other.utterance.embedding == intake.utterance.embedding).all():
            return replace(intake, utterance=None, problem=Problem("repeat", f"the same audio as {other.name}"))
    return intake
