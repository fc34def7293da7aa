"""The public class: every operation on one store. What `verify` does not need is imported where it is used."""

from __future__ import annotations  # or `inspect.signature` fails on the names that only type checkers import

import builtins
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from speakerver import results
from speakerver.audio.pcm import Encoding, Pcm
from speakerver.audio.recording import Reading, Recording, as_list
from speakerver.engine import claims, comparison, erasure, identification, listing, trail
from speakerver.engine.claims import ClaimOptions
from speakerver.engine.context import Caller, Context
from speakerver.engine.packs import StorePacks
from speakerver.engine.prompts import challenges
from speakerver.engine.request import Request
from speakerver.packs import archive
from speakerver.packs.pack import Pack
from speakerver.scoring.calibration import DEFAULT_FAR
from speakerver.scoring.options import EnrollmentOptions, TrainingKeywords
from speakerver.store.opening import open_store
from speakerver.util.arrays import Floats
from speakerver.util.files import StrPath
from speakerver.util.progress import Progress, silent

if TYPE_CHECKING:
    from speakerver.engine.streams.enrolling import EnrollmentStream
    from speakerver.engine.streams.verifying import VerificationStream

Names = list[str]
Turns = list[results.Turn]


class Verifier:
    """A store of voiceprints and the decisions over it. Threads may share one, and processes may share its store.

    `store` is a file or a `postgresql://` URL. It defaults to `SPEAKERVER_STORE`, then to a file in the user's data
    folder. The first enrollment creates it, with the pack `background` or else the default one.

    `channel` picks one channel of a recording, and `rate` with `encoding` describes headerless audio. `far` is the
    share of strangers that may pass. `exclude` names enrolled speakers whose turns are dropped.
    """

    def __init__(self, store: StrPath | None = None, *, background: StrPath | None = None) -> None:
        opened = open_store(store)
        self.context = Context.of(opened, StorePacks(opened.label, _pack(background)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the voiceprints, the networks and the connections that are held between calls."""
        self.context.forget()
        self.context.packs.close()
        self.context.store.close()

    def enroll(
        self,
        name: str,
        recordings: Recording | Iterable[Recording],
        *,
        add: bool = False,
        replace: bool = False,
        same_person: bool = False,
        exclude: Sequence[str] = (),
        digits: Sequence[str] | None = None,
        consent: str | None = None,
        watchlist: bool = False,
        ignore_watchlist: bool = False,
        background: StrPath | None = None,
        channel: int | None = None,
        rate: int | None = None,
        encoding: Encoding | None = None,
        **training: Unpack[TrainingKeywords],
    ) -> results.Enrollment:
        """Make a voiceprint. An enrolled name needs `add`, to extend its voiceprint, or `replace`.

        `same_person` vouches for recordings that sound like someone else. `digits` is what each recording says.
        """
        from speakerver.engine import enrollment

        request = Request(
            add=add,
            replace=replace,
            same_person=same_person,
            reading=_reading(channel, rate, encoding),
            exclude=exclude,
            digits=digits,
            consent=consent,
            watchlist=watchlist,
            ignore_watchlist=ignore_watchlist,
            background=_pack(background),
            training=EnrollmentOptions.of(**training),
        )
        return enrollment.enroll(self.context, name, as_list(recordings), request)

    def enroll_folder(
        self,
        folder: StrPath,
        *,
        add: bool = False,
        replace: bool = False,
        same_person: bool = False,
        exclude: Sequence[str] = (),
        consent: str | None = None,
        watchlist: bool = False,
        channel: int | None = None,
        jobs: int | None = None,
        progress: Progress = silent,
        **training: Unpack[TrainingKeywords],
    ) -> results.FolderEnrollment:
        """Enroll each subfolder under its name, on all cores."""
        from speakerver.engine import bulk

        request = Request(
            add=add,
            replace=replace,
            same_person=same_person,
            reading=Reading(channel),
            exclude=exclude,
            consent=consent,
            watchlist=watchlist,
            training=EnrollmentOptions.of(**training),
        )
        return bulk.enroll_folder(self.context, Path(folder), request, jobs, progress)

    def verify(
        self,
        name: str,
        recording: Recording,
        *,
        far: float = DEFAULT_FAR,
        exclude: Sequence[str] = (),
        challenge: str | None = None,
        without_challenge: bool = False,
        learn: bool = False,
        channel: int | None = None,
        rate: int | None = None,
        encoding: Encoding | None = None,
    ) -> results.Verification:
        """Decide whether `name` speaks in `recording`. With `learn`, a clear pass also teaches the voiceprint."""
        options = ClaimOptions(far, _reading(channel, rate, encoding), exclude, challenge, without_challenge, learn)
        return claims.verify(self.context, name, recording, options)

    def identify(
        self,
        recording: Recording,
        *,
        far: float = DEFAULT_FAR,
        exclude: Sequence[str] = (),
        channel: int | None = None,
        rate: int | None = None,
        encoding: Encoding | None = None,
    ) -> results.Identification:
        """Find who speaks, or nobody. `far` is the chance that a stranger is taken for anyone."""
        return identification.identify(
            self.context, recording, ClaimOptions(far, _reading(channel, rate, encoding), exclude)
        )

    def challenge(self, name: str) -> results.Challenge:
        """Give six fresh digits for `name` to read, within two minutes and once."""
        return challenges.issue(self.context, name)

    def stream(
        self,
        name: str,
        rate: int,
        encoding: Encoding,
        far: float = DEFAULT_FAR,
        *,
        exclude: Sequence[str] = (),
        challenge: str | None = None,
        without_challenge: bool = False,
        learn: bool = False,
    ) -> VerificationStream:
        """Verify live audio: `feed` it bytes until the result is no longer undecided, or `finish` it."""
        from speakerver.engine.streams.verifying import VerificationStream

        options = ClaimOptions(far, Reading(pcm=Pcm(rate, encoding)), exclude, challenge, without_challenge, learn)
        return VerificationStream(self.context, name, options)

    def enroll_stream(
        self,
        name: str,
        rate: int,
        encoding: Encoding,
        *,
        add: bool = False,
        replace: bool = False,
        same_person: bool = False,
        exclude: Sequence[str] = (),
        consent: str | None = None,
    ) -> EnrollmentStream:
        """Enroll from live audio: `feed` it bytes until there is enough speech, or `finish` it."""
        from speakerver.engine.streams.enrolling import EnrollmentStream

        reading = Reading(pcm=Pcm(rate, encoding))
        return EnrollmentStream(
            self.context, name, Request(add, replace, same_person, reading, exclude, consent=consent)
        )

    def compare(
        self,
        first: Recording,
        second: Recording,
        far: float = DEFAULT_FAR,
        *,
        channel: int | None = None,
        rate: int | None = None,
        encoding: Encoding | None = None,
    ) -> results.Verification:
        """Decide whether two recordings are of one person."""
        return comparison.compare(self.pack(), first, second, far, _reading(channel, rate, encoding))

    def embed(
        self,
        recording: Recording,
        *,
        channel: int | None = None,
        rate: int | None = None,
        encoding: Encoding | None = None,
    ) -> Floats:
        """Return a float32 vector of length one. Only vectors of the same `pack_id` can be compared."""
        return comparison.embed(self.pack(), recording, _reading(channel, rate, encoding))

    def group(
        self, recordings: Iterable[Recording], *, channel: int | None = None, progress: Progress = silent
    ) -> builtins.list[int | None]:
        """Return a group number for each recording, one group for each person. None is for no usable speech."""
        from speakerver.engine.voices import grouping

        return grouping.group(self.pack(), as_list(recordings), Reading(channel), progress)

    def diarize(
        self,
        recording: Recording,
        voices: int | None = None,
        *,
        far: float = DEFAULT_FAR,
        channel: int | None = None,
        rate: int | None = None,
        encoding: Encoding | None = None,
        progress: Progress = silent,
    ) -> Turns:
        """Say who speaks when, and name those who are enrolled. `voices` is their number, if it is known."""
        from speakerver.engine.voices import searching

        return searching.diarize(self.context, recording, _reading(channel, rate, encoding), voices, far, progress)

    def find(
        self,
        name: str,
        recording: Recording,
        far: float = DEFAULT_FAR,
        *,
        channel: int | None = None,
        rate: int | None = None,
        encoding: Encoding | None = None,
        progress: Progress = silent,
    ) -> Turns:
        """Return the times at which `name` speaks. `far` is per minute of other people's speech."""
        from speakerver.engine.voices import searching

        return searching.find(self.context, name, recording, _reading(channel, rate, encoding), far, progress)

    def list(self, *, after: str = "", limit: int | None = None) -> builtins.list[results.Speaker]:
        """Return the speakers by name: all, or one page of those after a name."""
        return listing.speakers(self.context, after, limit)

    def show(self, name: str) -> results.SpeakerDetails:
        """Return all that is kept about a person."""
        return listing.details(self.context, name)

    def remove(self, name: str) -> None:
        """Delete a speaker, and every trace of them in the store."""
        erasure.remove(self.context, name)

    def opt_out(self, name: str, *, lift: bool = False) -> None:
        """Erase the voiceprint, and refuse to enroll that name until this is lifted."""
        erasure.opt_out(self.context, name, lift=lift)

    def purge(self) -> Names:
        """Erase the voiceprints and the audit events whose retention period is over. Return the speakers' names."""
        return erasure.purge(self.context)

    def policy(
        self, *, retention_days: int | None = None, audit_days: int | None = None, watchlist_far: float | None = None
    ) -> results.Policy:
        """Change the settings that are given, and return all of them."""
        return listing.policy(self.context, retention_days, audit_days, watchlist_far)

    def unlock(self, name: str | None = None) -> None:
        """Clear the server's count of failed claims on a speaker or, with no name, of failed searches."""
        listing.unlock(self.context, name)

    def audit(
        self,
        *,
        speaker: str | None = None,
        since: str | datetime | None = None,
        after: int = 0,
        limit: int | None = None,
    ) -> builtins.list[results.AuditEvent]:
        """Return the audit trail, oldest first. `after` is the id of the last event of the page before."""
        with self.context.reading() as store:
            return trail.events(store, speaker, since, after, limit or 2**62)

    def upgrade(
        self,
        background: StrPath | None = None,
        *,
        from_: StrPath | None = None,
        jobs: int | None = None,
        progress: Progress = silent,
    ) -> results.Upgrade:
        """Start moving the store to another pack, or tell how far it has come. `from_` has kept recordings."""
        from speakerver.engine import bulk

        pack = _pack(background) or self.context.packs.wanted
        self.context.packs.wanted = None
        return bulk.upgrade(self.context, pack, Path(from_) if from_ else None, jobs, progress)

    def export(self, path: StrPath, names: Iterable[str] | None = None) -> Names:
        """Write all speakers, or those named, with their pack to a new file, which is itself a store."""
        from speakerver.engine import transfer

        return transfer.export(self.context, path, names)

    def import_(self, path: StrPath, names: Iterable[str] | None = None, *, replace: bool = False) -> Names:
        """Copy all speakers, or those named, from an exported file or another store. All arrive, or none."""
        from speakerver.engine import transfer

        return transfer.import_(self.context, path, names, replace=replace)

    @property
    def pack_id(self) -> str:
        return self.pack().id

    def pack(self) -> Pack:
        """Return the pack that the next enrollment would use."""
        with self.context.reading() as store:
            return self.context.packs.current(store)

    def recalibrate(self, pack: Pack) -> None:
        """Take the calibration of `pack`, which must otherwise be the store's own. Voiceprints stay as they are."""
        with self.context.changing() as store:
            self.context.packs.check_known(store, pack)
            self.context.packs.put(store, pack)
            trail.record(self.context, store, "calibrate", "done")

    def on_behalf_of(self, caller: Caller) -> Self:
        """Return a view that shares all that this one holds in memory."""
        view = copy(self)
        view.context = replace(self.context, caller=caller)
        return view


def _pack(path: StrPath | None) -> Pack | None:
    return archive.load(path) if path else None


def _reading(channel: int | None, rate: int | None, encoding: Encoding | None) -> Reading:
    return Reading(channel, Pcm.if_given(rate, encoding))
