"""Enrolling a whole folder of speakers, and moving a store to another pack."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path

from speakerver.engine import enrollment, trail
from speakerver.engine.context import Context
from speakerver.engine.preparation import Prepared, Setting, prepare
from speakerver.engine.request import Request
from speakerver.errors import InputError, UnknownSpeakerError
from speakerver.lists import folders
from speakerver.packs import archive
from speakerver.packs.pack import Pack
from speakerver.results import Enrollment, Failure, FolderEnrollment, Upgrade
from speakerver.store.names import clean_name
from speakerver.util import files
from speakerver.util.progress import Progress, tracked
from speakerver.util.workers import Workers

# A worker takes as long to start as this many speakers take to prepare.
_SPEAKERS_PER_BATCH = 8


def enroll_folder(
    context: Context, folder: Path, request: Request, jobs: int | None, progress: Progress
) -> FolderEnrollment:
    """Each speaker lands or fails alone."""
    if request.digits is not None:
        raise InputError("digits are given for each recording, so they do not go with a folder")
    results = list(_enroll_each(context, folders.speaker_files(folder), request, Workers(jobs), progress))
    failed = [result for result in results if isinstance(result, Failure)]
    return FolderEnrollment([result for result in results if isinstance(result, Enrollment)], failed)


def upgrade(context: Context, pack: Pack | None, folder: Path | None, jobs: int | None, progress: Progress) -> Upgrade:
    workers, speakers = Workers(jobs), folders.speaker_files(folder) if folder else {}
    if not context.store.exists():
        raise UnknownSpeakerError(
            f"there is no store at {context.store.label}: check which store is in use", "empty_store"
        )
    with context.reading() as store:
        current = context.packs.get(store, store.state.pack) if store.state.pack else None
        pack = pack or _unless_a_step_back(archive.load(files.default_pack()), current, len(store.pack_stamps) > 1)
    if not current or pack.id != current.id:
        with context.changing() as store:
            context.packs.make_current(store, pack)
            trail.record(context, store, "upgrade", "started")

    waiting = set(_progress_of(context, pack, []).waiting)
    speakers = {name: paths for name, paths in speakers.items() if unicodedata.normalize("NFC", name) in waiting}
    results = _enroll_each(context, speakers, Request(is_upgrade=True), workers, progress) if speakers else ()
    state = _progress_of(context, pack, [result for result in results if isinstance(result, Failure)])
    if speakers and not state.waiting:
        context.store.scrub()
    return state


def _unless_a_step_back(default: Pack, current: Pack | None, is_under_way: bool) -> Pack:
    """Asking how far an upgrade has come must not start another."""
    if current is None:
        return default
    is_weaker = current.front_end.encoder.kind == "pretrained" and default.front_end.encoder.kind != "pretrained"
    return current if is_under_way or is_weaker else default


def _progress_of(context: Context, pack: Pack, failed: list[Failure]) -> Upgrade:
    with context.reading() as store:
        records = store.speakers.page()
    moved = [record.name for record in records if record.pack == pack.id]
    waiting = [record.name for record in records if record.pack != pack.id]
    return Upgrade(pack.id, pack.front_end.encoder.name, moved, waiting, failed)


def _enroll_each(
    context: Context, speakers: dict[str, list[Path]], request: Request, workers: Workers, progress: Progress
) -> Iterator[Enrollment | Failure]:
    setting = enrollment.setting_for(context, None, request)
    action = "upgrade" if request.is_upgrade else "enroll"
    prepared = workers.map(_prepare, setting, speakers.values(), batch_size=_SPEAKERS_PER_BATCH)
    for name, outcome in zip(speakers, tracked(prepared, len(speakers), "Enrolling", progress), strict=True):
        try:
            with trail.refusals(context, action, name):
                if isinstance(outcome, InputError):
                    raise outcome
                yield enrollment.save(context, clean_name(name), setting, outcome)
        except InputError as error:
            yield Failure(name, error.code, str(error))


def _prepare(setting: Setting, paths: list[Path]) -> Prepared | InputError:
    try:
        return prepare(setting, paths)
    except InputError as error:
        return error
