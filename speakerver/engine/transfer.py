"""Copying speakers between stores."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from speakerver.engine import erasure, trail, voiceprints
from speakerver.engine.context import Context
from speakerver.engine.loaded import record_of
from speakerver.engine.packs import StorePacks
from speakerver.errors import (
    EnrollmentError,
    InputError,
    PackError,
    SpeakerExistsError,
    StoreError,
    UnknownSpeakerError,
    shortened,
)
from speakerver.packs.pack import Pack
from speakerver.store import sqlite
from speakerver.store.interface import Transaction, is_url
from speakerver.store.opening import open_store
from speakerver.store.schema import Row
from speakerver.store.speakers import SpeakerRecord
from speakerver.store.state import State
from speakerver.util import outputs
from speakerver.util.files import StrPath


@dataclass(frozen=True)
class _Contents:
    state: State
    packs: list[Pack]
    records: list[SpeakerRecord]
    """In the order of their enrollment, which settles each one's cohort."""
    opt_outs: Sequence[Row]
    is_everyone: bool

    @property
    def names(self) -> list[str]:
        return sorted(record.name for record in self.records)


def export(context: Context, path: StrPath, names: Iterable[str] | None) -> list[str]:
    if "://" in os.fspath(path) or is_url(path):
        raise InputError("an export is a file: to fill a database, import into it")
    if os.path.lexists(path):
        raise InputError(f"{shortened(str(path))} exists: choose a new file name", "output_taken")
    outputs.check_outputs(Path(path))
    contents = _read(context, names)
    with outputs.writing(Path(path), private=True) as file:
        with sqlite.new_file(file) as store:
            _fill(StorePacks(str(path)), store, contents)
        _record_export(context, contents)
    return contents.names


def import_(context: Context, location: StrPath, names: Iterable[str] | None, *, replace: bool) -> list[str]:
    if not is_url(location) and not os.path.isfile(location):
        raise InputError(
            f"{shortened(str(location).rpartition('@')[2])} is not a file: give a store, or an export of one"
        )
    source = open_store(location, leave_as_it_is=True)
    try:
        contents = _read(Context.of(source, StorePacks(source.label)), names)
    finally:
        source.close()
    with context.changing() as store:
        for name in contents.names:
            if store.opt_outs.has(name):
                raise EnrollmentError(f"{name!r} has opted out here: import other names only", "opted_out")
            if not replace and store.speakers.id_of(name):
                raise SpeakerExistsError(f"{name!r} is already enrolled: replace them, or import other names only")
        _check_packs(context.packs, store, contents)
        replaced = [name for name in contents.names if erasure.delete_voiceprint(store, name)]
        voiceprints.unlearn(context, store, replaced)
        _fill(context.packs, store, contents)
        for name in contents.names:
            trail.record(context, store, "import", "done", name)
    return contents.names


def _read(context: Context, names: Iterable[str] | None) -> _Contents:
    names = [names] if isinstance(names, str) else names
    with context.reading() as store:
        chosen = store.speakers.names_in_order_of_enrollment() if names is None else names
        records = {record.id: record for record in (record_of(store, name) for name in chosen)}
        if not records:
            raise UnknownSpeakerError(
                f"there is nobody to copy from {context.store.label}: check which store is in use"
            )
        in_order = [records[speaker] for speaker in sorted(records)]
        opt_outs = store.opt_outs.rows() if names is None else []
        return _Contents(store.state, context.packs.in_use(store), in_order, opt_outs, names is None)


def _check_packs(packs: StorePacks, store: Transaction, contents: _Contents) -> None:
    """Scores must be the same on both sides, and a store keeps its own pack even when it is empty."""
    if store.state.pack is None:
        return
    shared = [pack for pack in contents.packs if pack.id in store.pack_stamps]
    if not shared:
        packs.check_known(store, contents.packs[0])
    if any(packs.get(store, pack.id).calibration != pack.calibration for pack in shared):
        advice = "import into a new store, or apply the same calibration to both"
        raise PackError(
            f"the two stores are calibrated differently, so scores would change: {advice}", "other_calibration"
        )


def _fill(packs: StorePacks, store: Transaction, contents: _Contents) -> None:
    if store.state.pack is None:
        store.settings.set("pack", contents.state.pack)
        if contents.is_everyone:
            store.settings.set("retention_days", store.state.retention_days or contents.state.retention_days)
            store.settings.set("watchlist_far", contents.state.watchlist_far)
    for pack in contents.packs:
        if pack.id not in store.pack_stamps:
            packs.put(store, pack)
    names = set(contents.names)
    for record in contents.records:
        # The names of speakers who stay behind do not travel.
        own = {pack: v._replace(rivals=[r for r in v.rivals if r in names]) for pack, v in record.voiceprints.items()}
        store.speakers.put(replace(record, id=0, voiceprints=own))
    store.opt_outs.merge(contents.opt_outs)
    store.packs.drop_unused()


def _record_export(context: Context, contents: _Contents) -> None:
    try:
        with context.store.writing() as store:
            for name in contents.names:
                trail.record(context, store, "export", "done", name)
    except StoreError as error:
        # Whoever can read a read-only store can copy it anyway.
        if error.code != "store_read_only":
            raise
