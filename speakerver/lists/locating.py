"""Finding the clip that a list means by a name."""

import os
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from speakerver.lists import folders, kaldi, speechbrain, trial_lists
from speakerver.lists.clips import Clip
from speakerver.lists.trials import Trials


def utterance_table(path: Path, audio_root: Path | None) -> tuple[dict[str, Clip], dict[str, list[str]]]:
    """Return the clips and the speakers of a Kaldi data folder or a SpeechBrain manifest, or nothing."""
    if kaldi.is_data_folder(path):
        return kaldi.read_clips(path), kaldi.read_speakers(path)
    return speechbrain.read(path, audio_root) if path.is_file() else ({}, {})


class Locator:
    def __init__(self, root: Path, audio_root: Path | None = None) -> None:
        self.root = root
        self._absolute = (root.parent if root.is_file() else root).absolute()
        self._listed_clips, self.speakers = utterance_table(root, audio_root)

    def find(self, name: str) -> Clip | None:
        recording, channel = trial_lists.split_channel(name)
        for clip in self._candidates(recording):
            if os.path.isfile(clip.path):
                return clip._replace(channel=channel)
        return None

    def untested_by_speaker(self, trials: Trials) -> dict[str, list[str]]:
        """Without an enrollment list, a listed speaker is enrolled from the utterances that no trial tests."""
        tested = set(trials.test_names)
        return {speaker: [name for name in names if name not in tested] for speaker, names in self.speakers.items()}

    def _candidates(self, name: str) -> Iterable[Clip]:
        if name in self._listed_clips:
            yield self._listed_clips[name]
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
