"""Taking in each clip of a protocol once."""

from pathlib import Path
from typing import NamedTuple

from speakerver.audio.recording import Audio
from speakerver.engine.intake import for_enrollment, take_in
from speakerver.errors import AudioError
from speakerver.evaluation import cache, guards
from speakerver.evaluation.cache import Extracted
from speakerver.lists.clips import Clip, by_recording, load_clips
from speakerver.lists.protocol import Protocol
from speakerver.packs.pack import Pack
from speakerver.util.progress import Progress, silent, tracked
from speakerver.util.workers import ALL_CORES, Workers

RECORDINGS_PER_BATCH = 24


class _Job(NamedTuple):
    clips: list[Clip]
    enrolls: list[bool]


def extract_all(
    pack: Pack,
    protocol: Protocol,
    *,
    workers: Workers = ALL_CORES,
    cache_folder: Path | None = None,
    progress: Progress = silent,
) -> dict[str, Extracted]:
    """Return what each of the protocol's clips gave, by name."""
    clips = list(dict.fromkeys(protocol.clips.values()))
    enrolling = {protocol.clips[name] for names in protocol.enrollments for name in names}
    with cache.opened(cache_folder, pack.id) as kept:
        keys = {clip: kept.key(clip, clip in enrolling) for clip in clips} if kept else {}
        done = {clip: found for clip, key in keys.items() if kept and (found := kept.get(key))}
        groups = by_recording([clip for clip in clips if clip not in done])
        jobs = (_Job(group, [clip in enrolling for clip in group]) for group in groups)
        results = workers.map(_extract, pack, jobs, batch_size=max(1, RECORDINGS_PER_BATCH * len(groups) // len(clips)))
        for group, result in zip(groups, tracked(results, len(groups), "Reading recordings", progress), strict=True):
            for clip, extracted in zip(group, result, strict=True):
                done[clip] = extracted
                if kept:
                    kept.put(keys[clip], extracted)
    by_name = {name: done[clip] for name, clip in protocol.clips.items()}
    guards.check_no_leak(protocol, digests_of(by_name))
    return by_name


def digests_of(extracted: dict[str, Extracted]) -> dict[str, str]:
    return {name: clip.utterance.digest for name, clip in extracted.items() if clip.utterance}


def _extract(pack: Pack, job: _Job) -> list[Extracted]:
    return [_extracted(pack, *pair) for pair in zip(load_clips(job.clips), job.enrolls, strict=True)]


def _extracted(pack: Pack, audio: Audio | AudioError, enrolls: bool) -> Extracted:
    if isinstance(audio, AudioError):
        return Extracted(failure=str(audio))
    intake = take_in(pack, audio)
    enrolled = for_enrollment(pack, intake).utterance if enrolls else None
    return Extracted(intake.utterance, enrolled.frames if enrolled else None, intake.problem and intake.problem.code)
