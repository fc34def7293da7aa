"""Finding who speaks, among everyone who is enrolled."""

from dataclasses import asdict, replace
from functools import cache, partial

from speakerver.audio import recording as recordings
from speakerver.audio.recording import Recording
from speakerver.engine import claims, matching, trail, verdicts
from speakerver.engine.claims import ClaimOptions
from speakerver.engine.context import Context
from speakerver.engine.intake import Intake, take_in
from speakerver.engine.matching import Match
from speakerver.engine.throttle import ANYONE, Throttle
from speakerver.errors import UnknownSpeakerError
from speakerver.results import Candidate, Identification, Verification

_RUNNERS_UP = 5
_WORDING = ("the voice matches", "the voice matches nobody")


def identify(context: Context, recording: Recording, options: ClaimOptions) -> Identification:
    with trail.refusals(context, "identify"):
        with context.reading() as store:
            galleries = context.galleries.of(store, watchlist=False)
            if not galleries:
                raise _nobody()
            if context.caller.is_served:
                Throttle(store, ANYONE, context.caller.client).check()
            excluded = claims.excluded_speakers(context, store, options.exclude, None)
        pack = max(galleries, key=lambda pair: len(pair[1]))[0]
        intake = take_in(pack, recordings.load(recording, options.reading), excluded)
        if intake.problem:
            each = options.far / sum(len(gallery) for _, gallery in galleries)
            return _concluded(context, verdicts.undecided(None, pack, each, intake.problem, intake), [])

        utterance_by = cache(partial(intake.utterance_by, own=pack))
        with context.reading() as store:
            matches = matching.ranked(context, store, utterance_by, options.far)
            hit = matching.on_watchlist(context, store, utterance_by)
        matches = [match for match in matches if match.speaker.name not in {speaker.name for speaker in excluded}]
        if not matches:
            raise _nobody()
        result = _verdict(matches[0], intake)
        if hit:
            result = replace(verdicts.overruled(result, "watchlist", verdicts.ON_WATCHLIST, hit), speaker=None)
        return _concluded(context, result, matches)


def _verdict(best: Match, intake: Intake) -> Verification:
    speaker = best.speaker
    name = speaker.name if best.passes else None
    return verdicts.decided(
        name,
        speaker.pack,
        best.far,
        intake,
        score=best.score,
        threshold=best.threshold,
        cohort=speaker.cohort,
        wording=_WORDING,
    )


def _concluded(context: Context, result: Verification, matches: list[Match]) -> Identification:
    if context.caller.is_served:
        with context.store.writing() as store:
            trail.record_decision(context, store, "identify", result)
            passed = None if result.decision == "undecided" else result.accepted
            Throttle(store, ANYONE, context.caller.client).settle(passed=passed)
    else:
        trail.record_hit(context, "identify", result)
    if result.accepted:
        claims.note_use(context, matches[0].speaker)
    others = [Candidate(m.speaker.name, m.score) for m in matches if m.speaker.name != result.speaker][:_RUNNERS_UP]
    if not context.caller.is_admin:
        result, others = replace(result, watchlist=None), []
    return Identification(**asdict(result), runners_up=others)


def _nobody() -> UnknownSpeakerError:
    return UnknownSpeakerError(
        "nobody is enrolled: enroll someone first, or check which store is in use", "empty_store"
    )
