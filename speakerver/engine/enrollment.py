"""From recordings to a checked voiceprint, with an account of each recording."""

from dataclasses import dataclass
from datetime import UTC, datetime

from speakerver.audio import decoding
from speakerver.encoders.listener import Hearing
from speakerver.engine import advice, consistency
from speakerver.errors import EnrollmentError
from speakerver.packs.pack import Pack
from speakerver.results import Enrollment, RecordingReport
from speakerver.scoring import scorer
from speakerver.scoring.options import EnrollmentOptions
from speakerver.scoring.voiceprint import Sample, Voiceprint
from speakerver.store.sqlite import Entry

MAX_RECORDINGS = 1000


@dataclass(frozen=True)
class Takes:
    """The recordings of one enrollment, heard once."""

    pack: Pack
    names: list[str]
    hearings: list[Hearing]

    @classmethod
    def hear(cls, pack: Pack, recordings: list[decoding.Recording], channel: int | None) -> "Takes":
        if not 1 <= len(recordings) <= MAX_RECORDINGS:
            raise EnrollmentError(f"an enrollment takes 1 to {MAX_RECORDINGS} recordings, not {len(recordings)}")
        names = [
            decoding.name_of(recording, f"recording {number}") for number, recording in enumerate(recordings, start=1)
        ]
        hearings: list[Hearing] = []
        first_names: dict[int, str] = {}
        for name, recording in zip(names, recordings, strict=True):
            hearing = pack.listener.hear(recording, channel=channel, unnamed=name)
            content = hash(hearing.vectors.tobytes())
            if content in first_names and not hearing.problem:
                hearing = Hearing(hearing.quality, problem=f"the same audio as {first_names[content]}")
            first_names.setdefault(content, name)
            hearings.append(hearing)
        if all(hearing.problem for hearing in hearings):
            causes = "; ".join(f"{name}: {hearing.problem}" for name, hearing in zip(names, hearings, strict=True))
            raise EnrollmentError(f"nothing to enroll. {causes}")
        return cls(pack, names, hearings)

    def enroll(
        self, speaker: str, earlier: Entry | None, options: EnrollmentOptions, *, same_person: bool
    ) -> tuple[Entry, Enrollment]:
        """Train on these recordings, and on what `earlier` keeps of the ones before."""
        used = [(name, hearing) for name, hearing in zip(self.names, self.hearings, strict=True) if not hearing.problem]
        samples = [scorer.sample_of(self.pack, hearing) for _, hearing in used]
        known = [Voiceprint.from_bytes(earlier.model, earlier.frames).as_sample()] if earlier else []
        if not same_person:
            self._check_voices(speaker, [name for name, _ in used], samples, known)

        voiceprint, trained = scorer.make_voiceprint(self.pack, samples + known, options)
        seconds = round(voiceprint.model.quality(0).seconds, 2)
        now = datetime.now(UTC).isoformat(timespec="seconds")
        entry = Entry(speaker, now, len(used) + (earlier.recordings if earlier else 0), *voiceprint.to_bytes())
        return entry, Enrollment(
            speaker=speaker,
            speech_seconds=seconds,
            more_speech_would_help=seconds < advice.GOOD_ENROLLMENT_SECONDS,
            advice=advice.enrollment_advice(seconds, trained.training),
            recordings=[_report(name, hearing) for name, hearing in zip(self.names, self.hearings, strict=True)],
            training=trained.training,
        )

    def _check_voices(self, speaker: str, names: list[str], samples: list[Sample], known: list[Sample]) -> None:
        if known:
            odd = [n for n, sample in enumerate(samples) if consistency.is_stranger(self.pack, known[0], sample)]
            others, remedy = repr(speaker), "leave it out, start again with --replace,"
        else:
            odd = consistency.odd_ones(self.pack, samples)
            others = f"the one in {names[0] if len(names) == 2 else 'the other recordings'}"
            remedy = "enroll one person at a time,"
        if odd:
            raise EnrollmentError(
                f"the voice in {', '.join(names[number] for number in odd)} is not {others}:"
                f" {remedy} or give --same-person if you know that it is"
            )


def _report(name: str, hearing: Hearing) -> RecordingReport:
    problems = [hearing.problem] if hearing.problem else advice.problems(hearing.quality)
    return RecordingReport(name, hearing.quality.seconds, not hearing.problem, problems)
