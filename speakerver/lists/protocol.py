"""A protocol: the trials, and where the audio of every model and test lies."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from speakerver.errors import InputError
from speakerver.lists import folders, kaldi, trial_lists
from speakerver.lists.clips import Clip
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

    def write(self, folder: Path) -> None:
        """Write `enroll.txt` and `trials.txt`, with the clips' names as they are."""
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("enroll.txt", "trials.txt"):
            if (folder / name).exists():
                raise InputError(f"{folder / name} exists: choose another folder for the protocol")
        models = zip(self.trials.model_names, self.enrollments, strict=True)
        trial_lists.write_rows(folder / "enroll.txt", ([model, *clips] for model, clips in models))
        trials = zip(self.trials.names(), self.trials.is_target.tolist(), strict=True)
        trial_lists.write_rows(
            folder / "trials.txt", ([*names, "target" if same else "nontarget"] for names, same in trials)
        )


class Utterance(NamedTuple):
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
    raise InputError("give either a folder of speakers, or --trials LIST with --enroll and --audio-root as needed")


def from_lists(trial_list: Path, enrollment_list: Path | None = None, audio_root: Path | None = None) -> Protocol:
    """Read lists whose names are paths, the ids of a Kaldi data folder, or file names without their extension."""
    trials = trial_lists.read_trials(trial_list)
    locator = _Locator(audio_root or trial_list.parent)
    enrollment_locator = _Locator(enrollment_list.parent) if enrollment_list and not audio_root else locator
    listed = (
        trial_lists.read_enrollments(enrollment_list, trials.model_names)
        if enrollment_list
        else locator.untested_by_speaker(trials)
    )
    enrollments = [listed.get(model) or [model] for model in trials.model_names]

    found = {name: locator.find(name) for name in trials.test_names}
    for name in dict.fromkeys(name for model in trials.model_names for name in listed.get(model, [])):
        clip = enrollment_locator.find(name) or locator.find(name)
        if found.setdefault(name, clip) != clip:
            raise InputError(
                f"{name} means different files in the two lists: put the lists in one folder, or give --audio-root"
            )
    found |= {name: locator.find(name) for names in enrollments for name in names if name not in found}
    missing = [name for name, clip in found.items() if clip is None]
    if missing:
        raise InputError(
            f"{len(missing)} of the names in {trial_list} are missing: not found under {locator.root}, and not"
            f" enrolled (check --audio-root and --enroll): {', '.join(missing)}"
        )
    return Protocol(trials, enrollments, {name: clip for name, clip in found.items() if clip})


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
        claims = dict.fromkeys([speaker] * (speaker in enrollments) + [models[number] for number in sorted(others)])
        rows += [(model, test, model == speaker) for model in claims]
    trials = Trials.from_rows(rows)
    warning = (
        f"{single_session} of {len(models)} speakers have no second session (a subfolder), so their"
        " tests may share a microphone and room with the enrollment, which flatters the figures"
    )
    return Protocol(
        trials, [enrollments[model] for model in trials.model_names], clips, [warning] * bool(single_session)
    )


def _sessions_by_speaker(folder: Path) -> dict[str, list[list[Utterance]]]:
    if not kaldi.is_data_folder(folder):
        return {
            speaker: [
                [Utterance(path.relative_to(folder).as_posix(), Clip(str(path.absolute()))) for path in session]
                for session in folders.sessions(folder, files)
            ]
            for speaker, files in folders.speaker_files(folder).items()
        }
    clips = kaldi.read_clips(folder)
    speakers = kaldi.read_speakers(folder)
    missing = [
        name
        for names in speakers.values()
        for name in names
        if name not in clips or not Path(clips[name].path).is_file()
    ]
    if missing:
        raise InputError(
            f"{len(missing)} utterances of {folder} have no recording; check wav.scp: {', '.join(missing)}"
        )
    return {
        speaker: _kaldi_sessions(Utterance(name, clips[name]) for name in names)
        for speaker, names in sorted(speakers.items())
    }


def _kaldi_sessions(utterances: Iterable[Utterance]) -> list[list[Utterance]]:
    """Segments of one recording are one session, and so are whole files in one folder."""
    sessions: dict[Path, list[Utterance]] = {}
    for utterance in sorted(utterances):
        path = Path(utterance.clip.path)
        sessions.setdefault(path.parent if utterance.clip.end is None else path, []).append(utterance)
    return list(sessions.values())


class _Locator:
    """Finds the clip that a list means by a name."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._absolute = root.absolute()
        self._kaldi_clips = kaldi.read_clips(root) if kaldi.is_data_folder(root) else {}

    def find(self, name: str) -> Clip | None:
        recording, channel = trial_lists.split_channel(name)
        for clip in self._candidates(recording):
            if os.path.isfile(clip.path):
                return clip._replace(channel=channel)
        return None

    def untested_by_speaker(self, trials: Trials) -> dict[str, list[str]]:
        """Without an enrollment list, a Kaldi speaker is enrolled from the utterances that no trial tests."""
        tested = set(trials.test_names)
        speakers = kaldi.read_speakers(self.root) if self._kaldi_clips else {}
        return {speaker: [name for name in names if name not in tested] for speaker, names in speakers.items()}

    def _candidates(self, name: str) -> Iterable[Clip]:
        if name in self._kaldi_clips:
            yield self._kaldi_clips[name]
        for spelling in (name, name.replace("\\", "/")):
            yield Clip(os.path.normpath(os.path.join(self._absolute, spelling)))
        if name in self._by_stem:
            yield Clip(self._by_stem[name])

    @cached_property
    def _by_stem(self) -> dict[str, str]:
        """Index files by their name or relative path without the extension, where only one file has it."""
        files = list(folders.audio_files(self._absolute))
        stems = [
            (stem, str(path))
            for path in files
            for stem in {path.stem, path.relative_to(self._absolute).with_suffix("").as_posix()}
        ]
        counts = Counter(stem for stem, _ in stems)
        return {stem: path for stem, path in stems if counts[stem] == 1}
