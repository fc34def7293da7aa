"""A protocol: the trials, and where the audio of every model and test lies."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from speakerver.errors import InputError, shortened, some
from speakerver.lists import folders, kaldi, speechbrain, trial_lists
from speakerver.lists.clips import Clip
from speakerver.lists.locating import Locator, utterance_table
from speakerver.lists.trials import Trials

ENROLLMENT_CLIPS = 3
MOST_IMPOSTOR_MODELS = 100


@dataclass(frozen=True)
class Protocol:
    trials: Trials
    enrollments: list[list[str]]
    """The names of each model's clips, in the order of `trials.model_names`."""
    clips: dict[str, Clip]
    warnings: list[str] = field(default_factory=list)
    roots: tuple[Path, ...] = ()

    @property
    def files(self) -> Iterator[str | Path]:
        """The recordings, and the tables that named them."""
        yield from (clip.path for clip in self.clips.values())
        yield from (table for root in self.roots for table in (root, *kaldi.tables_in(root)))

    def write(self, folder: Path) -> None:
        """Write `enroll.txt` and `trials.txt`, with the clips' names as they are."""
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("enroll.txt", "trials.txt"):
            if (folder / name).exists():
                raise InputError(f"{folder / name} exists: choose another folder for the protocol")
        models = zip(self.trials.model_names, self.enrollments, strict=True)
        trial_lists.write_rows(folder / "enroll.txt", ([model, *clips] for model, clips in models))
        labels = np.where(self.trials.is_target, "target", "nontarget").tolist()
        rows = ([*names, label] for names, label in zip(self.trials.names(), labels, strict=True))
        trial_lists.write_rows(folder / "trials.txt", rows if self.trials.has_labels else self.trials.names())


class NamedClip(NamedTuple):
    name: str
    clip: Clip


def load(
    folder: Path | None,
    trial_list: Path | None,
    enrollment_list: Path | None,
    audio_root: Path | None,
    *,
    seed: int = 0,
) -> Protocol:
    """Take a folder of speakers or a trial list. Given both, the folder is where the list's audio lies."""
    if trial_list and not (folder and audio_root):
        return from_lists(trial_list, enrollment_list, audio_root or folder)
    if folder and not (enrollment_list or audio_root):
        return from_folder(folder, seed=seed)
    raise InputError("give either a folder of speakers or a trial list", "no_protocol")


def from_lists(trial_list: Path, enrollment_list: Path | None = None, audio_root: Path | None = None) -> Protocol:
    """Read lists whose names are paths, the ids of a Kaldi data folder, or file names without their extension."""
    trials = trial_lists.read_trials(trial_list)
    locator = Locator(audio_root or trial_list.parent)
    enrollment_locator = Locator(enrollment_list.parent) if enrollment_list and not audio_root else locator
    if enrollment_list and speechbrain.is_manifest(enrollment_list):
        enrollment_locator = Locator(enrollment_list, audio_root)
        listed = enrollment_locator.speakers
    elif enrollment_list:
        listed = trial_lists.read_enrollments(enrollment_list, trials.model_names)
    else:
        listed = locator.untested_by_speaker(trials)
    enrollments = [listed.get(model) or [model] for model in trials.model_names]

    found = {name: locator.find(name) for name in trials.test_names}
    for name in dict.fromkeys(name for model in trials.model_names for name in listed.get(model, [])):
        clip = enrollment_locator.find(name) or locator.find(name)
        if found.setdefault(name, clip) != clip:
            raise InputError(
                f"{name} means different files in the two lists: put the lists in one folder, or give the audio root",
                "missing_audio",
            )
    found |= {name: locator.find(name) for names in enrollments for name in names if name not in found}
    missing = [name for name, clip in found.items() if clip is None]
    if missing:
        raise InputError(
            f"{len(missing)} of the names in {trial_list} are missing: not found under {locator.root}, and not"
            f" enrolled (check the audio root and the enrollment list): {some([shortened(name) for name in missing])}",
            "missing_audio",
        )
    return Protocol(
        trials,
        enrollments,
        {name: clip for name, clip in found.items() if clip},
        roots=(locator.root, enrollment_locator.root),
    )


def from_folder(folder: Path, *, seed: int = 0) -> Protocol:
    """Enroll each speaker from one session and test on the others. Every test also tries other speakers' models."""
    rng = np.random.default_rng(seed)
    enrollments: dict[str, list[str]] = {}
    tests: list[tuple[str, str]] = []
    clips: dict[str, Clip] = {}
    single_session = 0
    for speaker, sessions in _sessions_by_speaker(folder).items():
        home = sessions.pop(rng.integers(len(sessions)))
        home = [home[number] for number in rng.permutation(len(home))]
        count = ENROLLMENT_CLIPS if sessions else min(ENROLLMENT_CLIPS, len(home) - 1)
        enrolled, tested = home[:count], [utterance for session in sessions for utterance in session] or home[count:]
        if enrolled:
            enrollments[speaker] = sorted(utterance.name for utterance in enrolled)
            single_session += not sessions
        tests += [(speaker, name) for name in sorted(utterance.name for utterance in tested)]
        clips.update(enrolled + tested)
    if len(enrollments) < 2:
        raise InputError(
            f"{folder} needs two speakers or more with two recordings or more each; it has {len(enrollments)}"
        )

    models = list(enrollments)
    rows: list[tuple[str, str, bool]] = []
    for speaker, test in tests:
        others = rng.choice(len(models), min(len(models), MOST_IMPOSTOR_MODELS), replace=False)
        own = [speaker] if speaker in enrollments else []
        claims = dict.fromkeys(own + [models[number] for number in sorted(others)])
        rows += [(model, test, model == speaker) for model in claims]
    trials = Trials.from_rows(rows)
    warning = (
        f"{single_session} of {len(models)} speakers have no second session (a subfolder), so their"
        " tests may share a microphone and room with the enrollment, which flatters the figures"
    )
    return Protocol(
        trials,
        [enrollments[model] for model in trials.model_names],
        clips,
        [warning] if single_session else [],
        (folder,),
    )


def _sessions_by_speaker(folder: Path) -> dict[str, list[list[NamedClip]]]:
    clips, speakers = utterance_table(folder, None)
    if not clips:
        return {
            speaker: [
                [NamedClip(path.relative_to(folder).as_posix(), Clip(str(path.absolute()))) for path in session]
                for session in folders.sessions(folder, files)
            ]
            for speaker, files in folders.speaker_files(folder).items()
        }
    missing = [
        name
        for names in speakers.values()
        for name in names
        if name not in clips or not Path(clips[name].path).is_file()
    ]
    if missing:
        named = some([shortened(name) for name in missing])
        raise InputError(f"{len(missing)} utterances of {folder} have no recording; check their paths: {named}")
    return {
        speaker: _listed_sessions(NamedClip(name, clips[name]) for name in names)
        for speaker, names in sorted(speakers.items())
    }


def _listed_sessions(utterances: Iterable[NamedClip]) -> list[list[NamedClip]]:
    """Segments of one recording are one session, and so are whole files in one folder."""
    sessions: dict[Path, list[NamedClip]] = {}
    for utterance in sorted(utterances):
        path = Path(utterance.clip.path)
        sessions.setdefault(path.parent if utterance.clip.end is None else path, []).append(utterance)
    return list(sessions.values())
