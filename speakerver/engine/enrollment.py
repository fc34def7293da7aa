"""From recordings to a stored voiceprint, with an account of each recording."""

from collections.abc import Sequence
from dataclasses import replace

from speakerver.audio.recording import Recording
from speakerver.audio.screen import Problem
from speakerver.engine import advice, claims, erasure, loaded, matching, trail, voiceprints
from speakerver.engine import enrollment_checks as checks
from speakerver.engine.context import Context
from speakerver.engine.intake import Intake
from speakerver.engine.loaded import Enrolled
from speakerver.engine.preparation import Prepared, Setting, prepare
from speakerver.engine.request import Request
from speakerver.engine.throttle import Throttle
from speakerver.errors import EnrollmentError
from speakerver.mlp.trainer import Training
from speakerver.packs.pack import Pack
from speakerver.results import Enrollment, RecordingReport
from speakerver.scoring.calibration import DEFAULT_FAR
from speakerver.scoring.cohort import Cohort
from speakerver.scoring.utterance import Utterance
from speakerver.scoring.voiceprint import Material
from speakerver.store.interface import Transaction
from speakerver.store.names import clean_name
from speakerver.store.speakers import SpeakerRecord
from speakerver.util import clock

_NO_TRAINING = Training(epochs=0, full_patterns=0, skipped_patterns=0, converged=True, seconds=0.0)


def enroll(context: Context, name: str, given: Sequence[Recording], request: Request) -> Enrollment:
    with trail.refusals(context, "add" if request.add else "enroll", name):
        name = clean_name(name)
        setting = setting_for(context, name, request)
        return save(context, name, setting, prepare(setting, given))


def setting_for(context: Context, name: str | None, request: Request) -> Setting:
    """Fail on what is wrong with the name before any slow work."""
    with context.reading() as store:
        pack = context.packs.current(store, request.background)
        if name is not None and (earlier := _earlier(context, store, name, request)):
            pack = earlier.pack
            if context.caller.is_served and not request.same_person:
                Throttle(store, earlier.record.id, context.caller.client).check()
        others = [
            other for other in context.packs.in_use(store) if other.id != pack.id and not store.speakers.is_empty()
        ]
        return Setting(pack, others, claims.excluded_speakers(context, store, request.exclude, name), request)


def save(context: Context, name: str, setting: Setting, prepared: Prepared) -> Enrollment:
    """The checks and the training run without the store's lock, and again if the speaker changed meanwhile."""
    while (enrollment := _try_saving(context, name, setting, prepared)) is None:
        pass
    return enrollment


def _try_saving(context: Context, name: str, setting: Setting, prepared: Prepared) -> Enrollment | None:
    request, pack = setting.request, setting.pack
    with context.reading() as store:
        earlier, revision = _earlier(context, store, name, request), store.speakers.revision_of(name)
    if earlier and earlier.pack.id != pack.id:
        raise EnrollmentError(f"{name!r} moved to another pack meanwhile: try again", "changed_meanwhile")
    known = earlier.material if earlier else Material.of([])
    intakes = [_unless_held(intake, known) for intake in prepared.intakes]
    used = [intake for intake in intakes if intake.utterance]
    if earlier and not used:
        return _account(earlier.record, intakes, _NO_TRAINING, earlier.cohort, [])
    if earlier and not request.same_person:
        checks.check_addition(context, earlier, used)
    elif not request.same_person:
        checks.check_one_person(pack, used)

    utterances = [intake.utterance for intake in used if intake.utterance]
    material = replace(known, options=request.training).with_enrolled(utterances)
    by_pack = {pack.id: utterances} | prepared.in_other_packs
    with context.reading() as store:
        namesakes = _screen(context, store, name, by_pack, request)
        place = store.speakers.id_of(name) if earlier or request.is_upgrade else None
        rivals = [rival for rival in voiceprints.rivals_for(store, pack, material, place or 0) if rival.name != name]
    made = voiceprints.make(pack, material, rivals)

    with context.changing() as store:
        checks.check_name(store, name, may_exist=request.add or request.replace or request.is_upgrade)
        if store.speakers.revision_of(name) != revision or not voiceprints.rivals_remain(store, rivals):
            return None
        is_first = store.state.pack is None
        context.packs.bind(store, pack)
        record = _record(context, store, name, setting, prepared, len(used))
        record = replace(record, speech_seconds=round(material.pooled().quality.seconds, 2))
        record = store.speakers.put(replace(record, voiceprints=record.voiceprints | {pack.id: made.stored}))
        store.packs.drop_unused()
        trail.record(context, store, _action(request, revision), "done", name)
        cohort = loaded.cohort_of(store, pack, record.id, made.model)
    account = _account(record, intakes, made.training, cohort, namesakes)
    is_worth_setup = is_first and pack.front_end.encoder.kind == "compact"
    return replace(account, advice=[*account.advice, advice.SETUP]) if is_worth_setup else account


def _earlier(context: Context, store: Transaction, name: str, request: Request) -> Enrolled | None:
    """Return the speaker whose voiceprint is to be extended."""
    checks.check_name(store, name, may_exist=request.add or request.replace or request.is_upgrade)
    if request.is_upgrade:
        loaded.record_of(store, name)
    earlier = context.speakers.get(store, name) if request.add else None
    if earlier and earlier.is_expired:
        raise EnrollmentError(f"the voiceprint of {name!r} has expired: replace it", "expired")
    return earlier


def _screen(
    context: Context, store: Transaction, name: str, by_pack: dict[str, list[Utterance]], request: Request
) -> list[str]:
    """Check the watchlist, and return the other names of this voice."""

    def joined(pack: Pack) -> Utterance | None:
        return Material.of(by_pack[pack.id]).as_utterance() if by_pack.get(pack.id) else None

    former = store.speakers.without_voiceprints(name)
    is_listed = request.watchlist or bool(former and former.watchlist)
    if not is_listed and not request.ignore_watchlist:
        checks.check_watchlist(context, store, joined)
    if not context.caller.is_admin or request.add or request.is_upgrade:
        return []
    matches = matching.ranked(context, store, joined, DEFAULT_FAR)
    return sorted(match.speaker.name for match in matches if match.passes and match.speaker.name != name)


def _record(
    context: Context, store: Transaction, name: str, setting: Setting, prepared: Prepared, added: int
) -> SpeakerRecord:
    """Return the speaker's record, but for the new voiceprint."""
    request, now = setting.request, clock.now()
    consent = request.consent and clean_name(request.consent)
    if request.is_upgrade:
        return replace(store.speakers.get(name), pack=setting.pack.id, recordings=added)
    if request.add:
        record = store.speakers.get(name)
        count, consent = record.recordings + added, consent or record.consent
        return replace(record, enrolled_at=clock.as_text(now), used_at=now, recordings=count, consent=consent)
    # Replacing a voiceprint neither withdraws a consent nor takes a voice off the watchlist.
    former = store.speakers.without_voiceprints(name)
    if erasure.delete_voiceprint(store, name):
        voiceprints.unlearn(context, store, [name])
    return SpeakerRecord(
        name=name,
        pack=setting.pack.id,
        enrolled_at=clock.as_text(now),
        used_at=now,
        recordings=added,
        speech_seconds=0.0,
        consent=consent or (former.consent if former else None),
        watchlist=request.watchlist or bool(former and former.watchlist),
        digits=prepared.digits,
    )


def _action(request: Request, former_revision: int | None) -> str:
    if request.is_upgrade:
        return "upgrade"
    return "add" if request.add else "enroll" if former_revision is None else "replace"


def _unless_held(intake: Intake, material: Material) -> Intake:
    if intake.utterance and material.holds(intake.utterance):
        return replace(intake, utterance=None, problem=Problem("repeat", "already in the voiceprint"))
    return intake


def _account(
    record: SpeakerRecord, intakes: list[Intake], training: Training, cohort: Cohort, namesakes: list[str]
) -> Enrollment:
    return Enrollment(
        speaker=record.name,
        speech_seconds=record.speech_seconds,
        more_speech_would_help=record.speech_seconds < advice.GOOD_ENROLLMENT_SECONDS,
        advice=advice.enrollment_advice(record.speech_seconds, training, cohort),
        recordings=[_report(intake) for intake in intakes],
        training=training,
        also_enrolled_as=namesakes,
    )


def _report(intake: Intake) -> RecordingReport:
    problems = [intake.problem.text] if intake.problem else advice.problems(intake.quality)
    return RecordingReport(
        intake.name, intake.quality.seconds, not intake.problem, problems + advice.damage(intake.lost_seconds)
    )
