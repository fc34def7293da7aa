"""A claim from start to end: who is claimed, what stands in the way, the verdict, and what it leaves behind."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from speakerver.audio import recording as recordings
from speakerver.audio.recording import AS_IT_IS, Reading, Recording
from speakerver.audio.screen import Problem
from speakerver.engine import learning, matching, trail, verdicts
from speakerver.engine.context import Context
from speakerver.engine.intake import Intake, take_in
from speakerver.engine.loaded import Enrolled
from speakerver.engine.prompts import challenges
from speakerver.engine.throttle import Throttle
from speakerver.errors import InputError, StoreError
from speakerver.results import Verification
from speakerver.scoring.calibration import DEFAULT_FAR, check_far
from speakerver.store.interface import Transaction
from speakerver.store.names import clean_name, unknown_speaker
from speakerver.util import clock

MAX_EXCLUDED = 20

_USE_NOTED_EVERY_SECONDS = 3600
_EXPIRED = Problem("expired", "the voiceprint was not used within the retention period, and has expired: enroll again")


@dataclass(frozen=True)
class ClaimOptions:
    far: float = DEFAULT_FAR
    reading: Reading = AS_IT_IS
    exclude: Sequence[str] = ()
    challenge: str | None = None
    without_challenge: bool = False
    learn: bool = False

    def __post_init__(self) -> None:
        check_far(self.far)


@dataclass(frozen=True)
class Claim:
    context: Context
    speaker: Enrolled
    excluded: list[Enrolled]
    options: ClaimOptions
    has_watchlist: bool
    is_upgrading: bool

    @classmethod
    def open(cls, context: Context, name: str, options: ClaimOptions) -> Claim:
        with context.reading() as store:
            speaker = context.speakers.get(store, name)
            if context.caller.is_served:
                Throttle(store, speaker.record.id, context.caller.client).check()
            excluded = excluded_speakers(context, store, options.exclude, speaker.name)
            is_upgrading = store.state.pack != speaker.pack.id
            return cls(context, speaker, excluded, options, store.speakers.has_watchlist(), is_upgrading)

    def obstacle(self) -> Problem | None:
        """Return what no audio could overcome."""
        if self.speaker.is_expired:
            return _EXPIRED
        return challenges.obstacle(self.speaker.record, self.options.challenge, self.options.without_challenge)

    def undecided(self, problem: Problem, intake: Intake | None = None) -> Verification:
        return verdicts.undecided(self.speaker.name, self.speaker.pack, self.options.far, problem, intake)

    def judge(self, intake: Intake, prompt: str | None, far: float | None = None) -> Verification:
        """Score the voice, at a stricter `far` if one is given, and check the digits if there is a prompt."""
        if intake.problem:
            return self.undecided(intake.problem, intake)
        assert intake.utterance and intake.speech
        speaker = self.speaker
        judgement = speaker.judge(speaker.pack.scorer.tests(intake.utterance), far or self.options.far)
        score, threshold = float(judgement.scores[0]), float(judgement.thresholds[0])
        answer = challenges.check_answer(speaker.record, prompt, intake.speech) if prompt else None
        if answer:
            score = round(score + speaker.pack.calibration.slope * answer.voice_evidence, 6)
        result = verdicts.decided(
            speaker.name,
            speaker.pack,
            self.options.far,
            intake,
            score=score,
            threshold=threshold,
            cohort=speaker.cohort,
        )
        if speaker.record.watchlist:
            return verdicts.overruled(result, "watchlist", "this name is on the watchlist, and cannot be claimed")
        # A stranger's right digits fit the owner's badly too, and reading them again would not help.
        if answer and not answer.is_right and (result.accepted or answer.is_plainly_wrong):
            return verdicts.overruled(result, "wrong_digits", challenges.WRONG_DIGITS)
        return result

    def screened(self, result: Verification, intake: Intake) -> Verification:
        if not self.has_watchlist or not intake.utterance:
            return result
        with self.context.reading() as store:
            hit = matching.on_watchlist(self.context, store, partial(intake.utterance_by, own=self.speaker.pack))
        return verdicts.overruled(result, "watchlist", verdicts.ON_WATCHLIST, hit) if hit else result

    def conclude(
        self, result: Verification, intake: Intake | None = None, prompt: str | None = None, *, action: str = "verify"
    ) -> Verification:
        """Count the attempt, write it down and learn from it. The result is given out only once that has succeeded."""
        context, record = self.context, self.speaker.record
        is_answered = prompt is not None and result.decision != "undecided"
        if context.caller.is_served or is_answered:
            with context.store.writing() as store:
                if not store.speakers.hold(record.name):
                    raise unknown_speaker(record.name)
                if context.caller.is_served:
                    self._count(store, result, is_counted=action == "stream")
                    trail.record_decision(context, store, action, result)
                if prompt and is_answered:
                    store.challenges.settle(record.id, prompt, clock.now())
        if not context.caller.is_served:
            trail.record_hit(context, action, result)
        if result.accepted and intake:
            note_use(context, self.speaker)
            if self.options.learn or self.is_upgrading:
                learning.learn(context, self.speaker, intake)
        return result if context.caller.is_admin else replace(result, watchlist=None)

    def _count(self, store: Transaction, result: Verification, *, is_counted: bool) -> None:
        throttle = Throttle(store, self.speaker.record.id, self.context.caller.client)
        if not is_counted:
            throttle.settle(passed=None if result.decision == "undecided" else result.accepted)
        elif result.accepted:
            throttle.refund()


def verify(context: Context, name: str, recording: Recording, options: ClaimOptions) -> Verification:
    with trail.refusals(context, "verify", name):
        claim = Claim.open(context, name, options)
        if obstacle := claim.obstacle():
            return claim.conclude(claim.undecided(obstacle))
        audio = recordings.load(recording, options.reading)
        prompt = None
        if options.challenge is not None:
            prompt = challenges.spend(context, claim.speaker.record, options.challenge)
            if prompt is None:
                return claim.conclude(claim.undecided(challenges.EXPIRED))
        intake = take_in(claim.speaker.pack, audio, claim.excluded)
        return claim.conclude(claim.screened(claim.judge(intake, prompt), intake), intake, prompt)


def excluded_speakers(context: Context, store: Transaction, names: Sequence[str], own: str | None) -> list[Enrolled]:
    cleaned = [*dict.fromkeys(map(clean_name, [names] if isinstance(names, str) else names))]
    if own in cleaned:
        raise InputError(f"{own!r} cannot be excluded from their own recording: exclude the other person")
    if len(cleaned) > MAX_EXCLUDED:
        raise InputError(f"at most {MAX_EXCLUDED} speakers can be excluded, not {len(cleaned)}: name those in the call")
    return [context.speakers.get(store, name) for name in cleaned]


def note_use(context: Context, speaker: Enrolled) -> None:
    """Keep the time from which the retention period counts. A read-only store still decides."""
    if clock.now() - speaker.record.used_at > _USE_NOTED_EVERY_SECONDS:
        with suppress(StoreError), context.store.writing() as store:
            store.speakers.mark_used(speaker.record.id, clock.now())
