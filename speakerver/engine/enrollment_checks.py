"""What stands between recordings and a voiceprint. Each check raises, and nothing has changed by then."""

from collections.abc import Sequence

from speakerver.engine import consistency, matching
from speakerver.engine.context import Context
from speakerver.engine.intake import Intake
from speakerver.engine.loaded import Enrolled
from speakerver.engine.matching import UtteranceBy
from speakerver.engine.throttle import Throttle
from speakerver.errors import EnrollmentError, SpeakerExistsError, some
from speakerver.packs.pack import Pack
from speakerver.scoring.calibration import DEFAULT_FAR
from speakerver.store.interface import Transaction

_VOUCH = "or vouch that it is the same person"


def check_name(store: Transaction, name: str, *, may_exist: bool) -> None:
    if store.opt_outs.has(name):
        raise EnrollmentError(f"{name!r} has opted out: lift that first, if they now consent", "opted_out")
    if not may_exist and store.speakers.id_of(name):
        raise SpeakerExistsError(
            f"{name!r} is already enrolled: add to the voiceprint, replace it, or use another name"
        )


def check_usable(intakes: Sequence[Intake]) -> None:
    problems = [(intake.name, intake.problem) for intake in intakes if intake.problem]
    if several := [f"{name}: {problem.text}" for name, problem in problems if problem.code == "several_voices"]:
        raise EnrollmentError(some(several), "several_voices")
    if len(problems) == len(intakes):
        causes = some([f"{name}: {problem.text}" for name, problem in problems])
        raise EnrollmentError(f"nothing to enroll. {causes}", problems[0][1].code)


def check_one_person(pack: Pack, used: Sequence[Intake]) -> None:
    if odd := consistency.odd_ones(pack.scorer, [intake.utterance for intake in used if intake.utterance]):
        others = used[0].name if len(used) == 2 else "the other recordings"
        problem = f"the voice in {some([used[number].name for number in odd])} is not the one in {others}"
        raise EnrollmentError(f"{problem}: enroll one person at a time, {_VOUCH}", "different_people")


def check_addition(context: Context, speaker: Enrolled, used: Sequence[Intake]) -> None:
    """Each added recording must pass as a claim would. To a server, it is one."""
    tests = speaker.pack.scorer.tests(*(intake.utterance for intake in used if intake.utterance))
    margins = speaker.judge(tests, DEFAULT_FAR).margins
    failing = [intake.name for intake, margin in zip(used, margins, strict=True) if margin < 0]
    if context.caller.is_served:
        with context.store.writing() as store:
            Throttle(store, speaker.record.id, context.caller.client).settle(passed=False if failing else None)
    if failing:
        problem = f"the voice in {some(failing)} is not {speaker.name!r}, as far as a claim can tell"
        raise EnrollmentError(f"{problem}: leave it out, replace the voiceprint, {_VOUCH}", "no_match")


def check_watchlist(context: Context, store: Transaction, utterance_by: UtteranceBy) -> None:
    if hit := matching.on_watchlist(context, store, utterance_by):
        whose = f"{hit!r}, who is" if context.caller.is_admin else "one that is"
        error = EnrollmentError(f"the voice matches {whose} on the watchlist, so it is not enrolled", "watchlist")
        error.matched = hit
        raise error
