"""Enroll, verify and identify over one store."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self, Unpack

from speakerver.audio import decoding
from speakerver.engine import decisions
from speakerver.engine.enrollment import Takes
from speakerver.errors import InputError, PackError, SpeakerExistsError, UnknownSpeakerError
from speakerver.packs.pack import Pack
from speakerver.results import Enrollment, Identification, Speaker, Verification
from speakerver.scoring.calibration import DEFAULT_FAR, check_far
from speakerver.scoring.options import EnrollmentOptions, TrainingKeywords
from speakerver.scoring.voiceprint import Models
from speakerver.store.names import clean_name
from speakerver.store.sqlite import Entry, Store, Transaction
from speakerver.util import files
from speakerver.util.files import StrPath

Speakers = list[Speaker]
Names = list[str]


class Verifier:
    """A store of voiceprints and the decisions over it. Threads may share one, and processes may share its file.

    `store` defaults to `SPEAKERVER_STORE`, then to a file in the user's data folder. It is created by the first
    enrollment, with the pack `background` or else the default one, and keeps that pack.
    """

    def __init__(self, store: StrPath | None = None, *, background: StrPath | None = None) -> None:
        self._store = Store(Path(store or files.default_store()).expanduser().absolute())
        self._background = Pack.load(background) if background else None
        # Each is replaced whole, beside the stamp that it was read under, so threads need no lock.
        self._stored_pack: tuple[bytes, Pack] | None = None
        self._gallery: tuple[bytes, Names, Models] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Drop the voiceprints held in memory. No file stays open between calls."""
        self._stored_pack = self._gallery = None

    def enroll(
        self,
        name: str,
        recordings: decoding.Recording | Iterable[decoding.Recording],
        *,
        add: bool = False,
        replace: bool = False,
        same_person: bool = False,
        background: StrPath | None = None,
        channel: int | None = None,
        **training: Unpack[TrainingKeywords],
    ) -> Enrollment:
        """Make a voiceprint. An enrolled name needs `add`, to extend its voiceprint, or `replace`.

        `same_person` vouches for recordings that sound like different people.
        """
        name, options = clean_name(name), EnrollmentOptions.of(**training)
        if add and replace:
            raise InputError("add and replace exclude each other: choose one")
        with self._store.reading() as store:
            pack = self._pack(store, Pack.load(background) if background else None)
            earlier = _entry_to_extend(store, name, add=add, replace=replace)
        takes = Takes.hear(pack, decoding.as_list(recordings), channel)
        entry, enrollment = takes.enroll(name, earlier, options, same_person=same_person)

        with self._store.writing() as store:
            self._bind(store, pack)
            # The slow work ran without the lock, and someone may have changed this speaker meanwhile.
            if (latest := _entry_to_extend(store, name, add=add, replace=replace)) != earlier:
                entry, enrollment = takes.enroll(name, latest, options, same_person=same_person)
            store.put(entry)
        return enrollment

    def verify(
        self, name: str, recording: decoding.Recording, *, far: float = DEFAULT_FAR, channel: int | None = None
    ) -> Verification:
        """Decide whether `name` speaks in `recording`, letting a share `far` of strangers pass at the most."""
        check_far(far)
        with self._store.reading() as store:
            entry, pack = store.get(name), self._pack(store)
        hearing = pack.listener.hear(recording, channel=channel)
        return decisions.verification(pack, entry.name, Models.from_bytes([entry.model]), hearing, far)

    def identify(
        self, recording: decoding.Recording, *, far: float = DEFAULT_FAR, channel: int | None = None
    ) -> Identification:
        """Find who speaks, or nobody. `far` is the chance that a stranger is taken for anyone."""
        check_far(far)
        with self._store.reading() as store:
            if store.is_empty():
                raise UnknownSpeakerError("nobody is enrolled: enroll someone first, or check which store is in use")
            pack, gallery = self._pack(store), self._gallery
            if gallery is None or gallery[0] != store.speakers_stamp:
                entries = store.entries()
                models = Models.from_bytes([entry.model for entry in entries])
                gallery = self._gallery = store.speakers_stamp, [entry.name for entry in entries], models
        return decisions.identification(
            pack, gallery[1], gallery[2], pack.listener.hear(recording, channel=channel), far
        )

    def list(self) -> Speakers:
        with self._store.reading() as store:
            return [_speaker(entry) for entry in store.entries()]

    def remove(self, name: str) -> None:
        """Delete a speaker, and every trace of them in the store's file."""
        if not self._store.path.exists():
            with self._store.reading() as store:
                store.get(name)
        with self._store.writing() as store:
            store.delete(name)
        self._gallery = None
        self._store.scrub()

    def export(self, path: StrPath, names: Iterable[str] | None = None) -> Names:
        """Write all speakers, or those named, with their pack to a new file, which is itself a store."""
        if Path(path).exists():
            raise InputError(f"{path} exists: choose a new file name")
        pack, entries = self._contents(names)
        files.check_outputs(Path(path))
        with files.replacing(Path(path)) as unfinished:
            Verifier(unfinished)._put_all(pack, entries, replace=False)
        return [entry.name for entry in entries]

    def import_(self, path: StrPath, names: Iterable[str] | None = None, *, replace: bool = False) -> Names:
        """Copy all speakers, or those named, from an exported file or another store. All arrive, or none."""
        if not Path(path).is_file():
            raise InputError(f"{path} is not a file: give one that speakerver export wrote")
        pack, entries = Verifier(path)._contents(names)
        self._put_all(pack, entries, replace=replace)
        return [entry.name for entry in entries]

    def pack(self) -> Pack:
        """Return the pack that the next enrollment would use."""
        with self._store.reading() as store:
            return self._pack(store)

    def recalibrate(self, pack: Pack) -> None:
        """Take the calibration of `pack`, which must otherwise be the store's own. Voiceprints stay as they are."""
        with self._store.writing() as store:
            self._check_same_pack(self._stored(store), pack)
            store.set_pack(pack.to_bytes())

    def _pack(self, store: Transaction, wanted: Pack | None = None) -> Pack:
        wanted = wanted or self._background
        if not store.pack_stamp:
            return wanted or Pack.load(files.default_pack())
        stored = self._stored(store)
        if not wanted or (wanted.id == stored.id and not wanted.is_refit_of(stored)):
            return stored
        if store.is_empty():
            return wanted
        self._check_same_pack(stored, wanted)
        raise PackError(
            f"the given pack has a calibration that {self._store.path} lacks:"
            " leave --background out, or first run speakerver calibrate --background PACK --apply"
        )

    def _stored(self, store: Transaction) -> Pack:
        stored = self._stored_pack
        if stored is None or stored[0] != store.pack_stamp:
            pack = Pack.from_bytes(store.pack_archive(), f"the pack in {self._store.path}")
            stored = self._stored_pack = store.pack_stamp, pack
        return stored[1]

    def _check_same_pack(self, stored: Pack, wanted: Pack) -> None:
        if wanted.id != stored.id:
            raise PackError(
                f"the voiceprints in {self._store.path} were made with pack {stored.id} and do not work with pack"
                f" {wanted.id}: to move over, enroll everyone again from their recordings into a new --store"
            )

    def _bind(self, store: Transaction, pack: Pack) -> Pack:
        """Give an empty store its pack, or check that it already has this one."""
        if store.is_empty():
            self._stored_pack = store.set_pack(pack.to_bytes()), pack
        self._check_same_pack(stored := self._stored(store), pack)
        return stored

    def _contents(self, names: Iterable[str] | None) -> tuple[Pack, Sequence[Entry]]:
        names = [names] if isinstance(names, str) else names
        with self._store.reading() as store:
            chosen = [entry.name for entry in store.entries()] if names is None else names
            entries = {entry.name: entry for entry in map(store.get, chosen)}
            if not entries:
                raise UnknownSpeakerError(
                    f"there is nobody to copy from {self._store.path}: check which store is in use"
                )
            return self._pack(store), [*entries.values()]

    def _put_all(self, pack: Pack, entries: Sequence[Entry], *, replace: bool) -> None:
        with self._store.writing() as store:
            if self._bind(store, pack).calibration != pack.calibration:
                raise PackError(
                    "the two stores are calibrated differently, so scores would change:"
                    " import into a new --store, or run the same speakerver calibrate --apply on both"
                )
            for entry in entries:
                if not replace and store.find(entry.name):
                    raise SpeakerExistsError(
                        f"{entry.name!r} is already enrolled: use --replace, or import other names only"
                    )
                store.put(entry)


def _entry_to_extend(store: Transaction, name: str, *, add: bool, replace: bool) -> Entry | None:
    if add:
        return store.get(name)
    if not replace and store.find(name):
        raise SpeakerExistsError(
            f"{name!r} is already enrolled: use --add to extend the voiceprint, or --replace to start again"
        )
    return None


def _speaker(entry: Entry) -> Speaker:
    seconds = Models.from_bytes([entry.model]).quality(0).seconds
    return Speaker(entry.name, entry.enrolled_at, entry.recordings, round(seconds, 2))
