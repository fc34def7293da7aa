"""Verifying a claim on live audio."""

from collections.abc import Iterable
from dataclasses import replace

from speakerver.audio.live import BLOCK_SECONDS, Capture, LiveBlock, LiveDetector
from speakerver.audio.recording import Audio
from speakerver.audio.screen import Problem
from speakerver.audio.speech import MIN_SPEECH_SECONDS
from speakerver.engine import trail, verdicts
from speakerver.engine.claims import Claim, ClaimOptions
from speakerver.engine.context import Context
from speakerver.engine.intake import Intake, of_speech
from speakerver.engine.prompts import challenges
from speakerver.engine.streams import stopping
from speakerver.engine.streams.remembering import remembering
from speakerver.engine.streams.watching import Watch
from speakerver.engine.throttle import Throttle
from speakerver.engine.voices import exclusion
from speakerver.results import Verification
from speakerver.store.names import unknown_speaker

LISTENING = Problem("listening", "there is not yet enough speech to be sure: go on speaking")

_SPEAKER_CHANGED = "another person has taken over the line"
# An answer to a challenge is checked at each pause, and is over at a long one.
_ANSWER_PAUSE_SECONDS, _ANSWER_END_SECONDS, _LEAST_ANSWER_SECONDS, _LONGEST_ANSWER_SECONDS = 0.4, 3.0, 1.0, 60


class VerificationStream:
    """One claim. `result` is undecided until it is sure. After an accept, it turns to a reject if the voice changes."""

    def __init__(self, context: Context, name: str, options: ClaimOptions) -> None:
        assert options.reading.pcm
        with trail.refusals(context, "stream", name):
            self._claim = claim = Claim.open(context, name, options)
            obstacle = claim.obstacle()
        self._detector = LiveDetector(claim.speaker.pack.front_end.detector, options.reading.pcm)
        self._pack = remembering(claim.speaker.pack)
        self._excluded = [replace(speaker, pack=remembering(speaker.pack)) for speaker in claim.excluded]
        self._capture = Capture()
        self._looks = 0
        self._seconds_left = 60.0 * stopping.MAX_WAIT_MINUTES
        self._has_begun = False
        self._prompt: str | None = None
        self._watch: Watch | None = None
        self.is_over = False
        """Nothing that is fed from now on can change the result."""
        self.result = claim.undecided(LISTENING)
        if obstacle:
            self._end(claim.undecided(obstacle))

    def feed(self, chunk: bytes) -> Verification:
        """Take more bytes, cut anywhere."""
        if not self.is_over:
            self._hear(self._detector.push(chunk))
        return self.result

    def finish(self) -> Verification:
        """Decide on what there is."""
        if not self.is_over:
            self._hear(self._detector.flush())
        if not self.is_over and not self._watch:
            self._look(is_last=True)
        self.is_over = True
        return self.result

    def _hear(self, blocks: Iterable[LiveBlock]) -> None:
        for block in blocks:
            if self._watch is None:
                self._listen(block)
            elif self._watch.hears_someone_else(block):
                self._end(verdicts.overruled(self.result, "speaker_changed", _SPEAKER_CHANGED))
            if self.is_over:
                return

    def _listen(self, block: LiveBlock) -> None:
        capture, was_silent_for = self._capture, self._capture.silent_seconds
        capture.add(block)
        self._seconds_left -= BLOCK_SECONDS
        if not self._has_begun and capture.speech_seconds >= MIN_SPEECH_SECONDS:
            self._begin()
        if self.is_over:
            return
        if self._seconds_left <= 0 or capture.speech_seconds >= stopping.LOOKS[-1]:
            self._look(is_last=True)
        elif self._prompt and capture.speech_seconds >= _LEAST_ANSWER_SECONDS:
            if was_silent_for < _ANSWER_PAUSE_SECONDS <= capture.silent_seconds:
                self._look(is_last=False)
            elif capture.silent_seconds >= _ANSWER_END_SECONDS:
                self._look(is_last=True)
        elif not self._prompt and capture.speech_seconds >= stopping.LOOKS[self._looks]:
            self._looks += 1
            self._look(is_last=False)

    def _begin(self) -> None:
        """Count the attempt as failed from its first word, so that hanging up earns no free try."""
        claim, context = self._claim, self._claim.context
        self._has_begun = self.is_over = True
        with trail.refusals(context, "stream", claim.speaker.name):
            if context.caller.is_served:
                with context.store.writing() as store:
                    Throttle(store, claim.speaker.record.id, context.caller.client).settle(passed=False)
            if claim.options.challenge is not None:
                self._prompt = challenges.spend(context, claim.speaker.record, claim.options.challenge)
                self._seconds_left = _LONGEST_ANSWER_SECONDS
        self.is_over = False
        if claim.options.challenge is not None and self._prompt is None:
            self._end(claim.undecided(challenges.EXPIRED))

    def _look(self, *, is_last: bool) -> None:
        claim, intake = self._claim, self._intake()
        is_last = is_last or intake.quality.seconds >= stopping.MAX_SPEECH_SECONDS
        # An answer passes once, when its last digit has been said.
        far = claim.options.far if self._prompt else stopping.far_of_each_look(claim.options.far)
        result = claim.judge(intake, self._prompt, far)
        is_hopeless = not self._prompt and stopping.is_hopeless(result, self._pack.calibration.slope)
        if result.accepted or is_last or is_hopeless or result.code == "watchlist":
            self._end(claim.screened(result, intake), intake)
        else:
            is_waiting = not intake.problem or intake.problem.code == "too_little_speech"
            self.result = claim.undecided(LISTENING, intake) if is_waiting else result

    def _intake(self) -> Intake:
        speech = self._capture.speech()
        for speaker in self._excluded:
            (speech,) = exclusion.without(speaker, [speech])
        return of_speech(self._pack, speech, Intake("the stream"), Audio(speech.samples[None]).digest())

    def _end(self, result: Verification, intake: Intake | None = None) -> None:
        claim, name = self._claim, self._claim.speaker.name
        # If this cannot be recorded, the stream is over and accepts nobody.
        self.result = claim.undecided(LISTENING) if result.accepted else result
        self.is_over, self._watch, self._capture = True, None, Capture()
        with claim.context.reading() as store:
            if store.speakers.id_of(name) != claim.speaker.record.id:
                raise unknown_speaker(name)
        self.result = claim.conclude(result, intake, self._prompt, action="stream")
        if result.accepted and intake and intake.utterance:
            self.is_over, self._watch = False, Watch(claim.speaker, intake.utterance, claim.excluded)
            self._pack, self._excluded = claim.speaker.pack, []
