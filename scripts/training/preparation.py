"""Keeping what takes minutes to prepare, so that training resumes at once."""

import pickle
from collections.abc import Callable
from pathlib import Path

from speakerver.util import outputs


def kept[T](path: Path, make: Callable[[], T]) -> T:
    """The file is this script's own, and is never shared."""
    if not path.exists():
        made = make()
        with outputs.writing(path, private=True) as file:
            pickle.dump(made, file)
        return made
    with path.open("rb") as file:
        return pickle.load(file)
