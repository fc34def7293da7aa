"""Simulated histories of claims on `read`: upgrading, learning from use, added recordings, and the watchlist."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from scripts.measurements.readers import Chapter, Reader, read_readers, shuffled
from scripts.measurements.stores import Claims, recordings, store_of
from scripts.suites import WORK
from scripts.tables import print_table, share
from speakerver import EnrollmentError, Verification, Verifier
from speakerver.util.arrays import SAMPLE_RATE, Floats

FIRST_RELEASE = "53d0e05"

_CLAIM = 3 * SAMPLE_RATE


def measure(path: Path) -> None:
    print_table(
        "Upgrading from the first release's pack",
        ["After claims", "Moved", "False accepts", "False rejects so far", "Without the upgrade"],
        upgrading(path),
    )
    print_table("Learning and the watchlist", ["", ""], [*learning(path), *drifting(path), *watchlist(path)])
    print_table("A stranger's recording, added in a store of twenty", ["", "Taken"], adding(path))


def upgrading(path: Path) -> list[list[object]]:
    readers, old_pack = read_readers(None), WORK / "first-release.pack"
    old_pack.write_bytes(subprocess.check_output(["git", "show", f"{FIRST_RELEASE}:models/compact.pack"]))
    claims = {reader.name: _claims(reader.others) for reader in readers if len(_claims(reader.others)) >= 10}
    rows: list[list[object]] = []
    with store_of(old_pack, [reader.first for reader in readers]) as verifier:
        before = [[_verify(verifier, name, own[turn]) for name, own in claims.items()] for turn in range(10)]
        rows.append([0, "", _false_accepts(verifier, readers), "", ""])
        verifier.upgrade(path)
        during = []
        for turn in range(10):
            during.append([_verify(verifier, name, own[turn]) for name, own in claims.items()])
            if turn + 1 in (3, 5, 10):
                moved = share([speaker.moved for speaker in verifier.list() if speaker.name in claims])
                rejects = (share([not r for row in results[: turn + 1] for r in row]) for results in (during, before))
                rows.append([turn + 1, moved, _false_accepts(verifier, readers), *rejects])
    return rows


def learning(path: Path) -> list[list[str]]:
    readers = read_readers(None)
    learners = [reader for reader in readers if len(reader.others) > 1]
    before, after = [], []
    for taught in (0, 1):
        with store_of(path, [reader.first for reader in readers]) as verifier:
            for reader in learners:
                third = _claims([c for number, c in enumerate(reader.others) if number != taught])
                before += [not _verify(verifier, reader.name, claim) for claim in third]
                for claim in _claims([reader.others[taught]]):
                    _verify(verifier, reader.name, claim, learn=True)
                after += [not _verify(verifier, reader.name, claim) for claim in third]
            false_accepts = _false_accepts(verifier, readers)
    return [
        ["False rejects on other chapters, before learning", share(before)],
        ["After learning from a second chapter", share(after)],
        ["False accepts after learning", false_accepts],
    ]


def drifting(path: Path) -> list[list[str]]:
    """Each of three strangers makes one claim in twenty, for 200 claims."""
    readers, rng, accepted, at_first = read_readers(None), np.random.default_rng(0), [], []
    with store_of(path, [reader.first for reader in readers]) as verifier:
        for reader in (reader for reader in readers if reader.others):
            strangers = [_claims([other.later]) for other in shuffled(reader.strangers_among(readers), rng)[:3]]
            own = _claims([reader.first, *reader.others])
            at_first += [_mostly_passes(verifier, reader.name, claims) for claims in strangers]
            for turn in range(200):
                claims = strangers[turn % 20] if turn % 20 < len(strangers) else own
                _verify(verifier, reader.name, claims[rng.integers(len(claims))], learn=True)
            accepted += [_mostly_passes(verifier, reader.name, claims) for claims in strangers]
    return [
        ["Strangers who mostly pass, before 200 claims with learning", share(at_first)],
        ["After them", share(accepted)],
    ]


def adding(path: Path) -> list[list[str]]:
    rows = []
    for label, channel in ("Wide band", None), ("G.711", "g711"):
        readers, taken = read_readers(channel), list[bool]()
        for enrolled in readers[:20], readers[20:]:
            with store_of(path, [reader.first for reader in enrolled]) as verifier:
                for reader in enrolled:
                    clips = (stranger.later.enrollment[0] for stranger in reader.strangers_among(readers))
                    taken += [_is_added(verifier, reader.first, clip) for clip in clips]
        rows.append([label, share(taken)])
    return rows


def watchlist(path: Path) -> list[list[str]]:
    readers, rng, caught, flagged = read_readers("g711"), np.random.default_rng(0), list[bool](), list[bool]()
    for _ in range(4):
        everyone = shuffled(readers, rng)
        listed, customers = everyone[:12], everyone[12:]
        with store_of(path, [reader.first for reader in customers[:20]]) as verifier:
            for reader in listed:
                verifier.enroll(reader.name, recordings(reader.first.enrollment), watchlist=True, same_person=True)
            for reader in everyone:
                calls = [call for chapter in reader.others for call in _pieces(chapter.speech, 10 * SAMPLE_RATE)]
                hits = [_verify(verifier, customers[0].name, call).code == "watchlist" for call in calls]
                (caught if any(reader is one for one in listed) else flagged).extend(hits)
    return [["A watchlist of twelve, on 10 s through G.711: caught", share(caught)], ["Others flagged", share(flagged)]]


def _verify(verifier: Verifier, name: str, samples: Floats, *, learn: bool = False) -> Verification:
    return verifier.verify(name, (samples, SAMPLE_RATE), learn=learn)


def _is_added(verifier: Verifier, owner: Chapter, samples: Floats) -> bool:
    """Leave the voiceprint as the owner enrolled it."""
    try:
        verifier.enroll(owner.reader, recordings([samples]), add=True)
    except EnrollmentError:
        return False
    verifier.enroll(owner.reader, recordings(owner.enrollment), replace=True, same_person=True)
    return True


def _claims(chapters: Sequence[Chapter]) -> list[Floats]:
    return [claim for chapter in chapters for claim in _pieces(chapter.speech, _CLAIM)]


def _pieces(samples: Floats, length: int) -> list[Floats]:
    return list(samples[: len(samples) // length * length].reshape(-1, length))


def _mostly_passes(verifier: Verifier, name: str, claims: list[Floats]) -> bool:
    return bool(np.mean([bool(Claims(verifier).of([name], claim)[0]) for claim in claims]) > 0.5)


def _false_accepts(verifier: Verifier, readers: list[Reader]) -> str:
    claims = Claims(verifier)
    by_stranger = (([o.name for o in r.strangers_among(readers)], _claims([r.later])[:4]) for r in readers)
    return share([result for names, own in by_stranger for claim in own for result in claims.of(names, claim)])
