"""From what was typed to a store and to recordings."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from speakerver.audio.recording import Recording
from speakerver.errors import InputError, StoreError, UnknownSpeakerError
from speakerver.util import files
from speakerver.verifier import Verifier


@contextmanager
def using(store: str | None, *, background: Path | None = None, may_be_new: bool = False) -> Iterator[Verifier]:
    """A store that was named must be there, unless the command makes one or needs none."""
    verifier = Verifier(store, background=background)
    opened = verifier.context.store
    if not may_be_new and (store or files.named_store()) and not opened.exists():
        raise StoreError(
            f"there is no store at {opened.label}: check its name, or enroll someone first", "missing_store"
        )
    try:
        yield verifier
    except UnknownSpeakerError as error:
        # Only here, where whoever asks can list the store anyway.
        if error.name and (close := _spelt_alike(error.name, [speaker.name for speaker in verifier.list()])):
            raise UnknownSpeakerError(f"nobody is enrolled as {error.name!r}: did you mean {close}?") from None
        raise
    finally:
        opened.close()


def recording(given: str) -> Recording:
    if given != "-":
        return given
    if sys.stdin.isatty():
        raise InputError("audio is read from standard input, which is a terminal: pipe some in")
    return sys.stdin.buffer


def _spelt_alike(name: str, enrolled: list[str]) -> str:
    import difflib
    import unicodedata

    def spelling(text: str) -> str:
        return unicodedata.normalize("NFKC", text).casefold()

    by_spelling = {spelling(other): other for other in enrolled}
    return " or ".join(repr(by_spelling[match]) for match in difflib.get_close_matches(spelling(name), by_spelling))
