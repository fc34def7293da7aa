"""The errors that speakerver raises. Each has a `code` for programs, and one line with the cause and the remedy.

No message names a command-line flag or a query option: each interface adds its own words for a code.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

_LONGEST_QUOTE = 200
_MOST_NAMED = 10


class SpeakerverError(Exception):
    """Base of every error that speakerver raises."""

    code = "error"

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code


class InputError(SpeakerverError):
    """A name, option, list or folder cannot be used as given."""

    code = "bad_input"


class AudioError(InputError):
    """A recording cannot be read."""

    code = "bad_audio"


class TooLargeError(AudioError):
    """A recording is past a stated limit."""

    code = "too_large"


class EnrollmentError(InputError):
    """The recordings can be read, but do not make a sound voiceprint."""

    code = "bad_enrollment"
    matched: str | None = None
    """The voice on the watchlist that the recordings matched."""


class UnknownSpeakerError(InputError):
    """Nobody is enrolled under that name."""

    code = "unknown_speaker"
    name: str | None = None


class SpeakerExistsError(InputError):
    """Somebody is already enrolled under that name."""

    code = "speaker_exists"


class PackError(SpeakerverError):
    """A pack or an encoder cannot be used."""

    code = "bad_pack"


class StoreError(SpeakerverError):
    """The store cannot be read or written."""

    code = "store_unavailable"


class RetryLaterError(SpeakerverError):
    """The service is full, or the caller has failed too often."""

    def __init__(self, message: str, code: str, seconds: int) -> None:
        super().__init__(message, code)
        self.seconds = seconds


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into advice on what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f'in speakerver\'s source folder, run pip install ".[{extra}]"'
        raise SpeakerverError(f"this needs {error.name}: {advice}", "missing_extra") from error


def shortened(text: str) -> str:
    """Return no more than a line of the user's input, which may be a whole recording."""
    return text if len(text) <= _LONGEST_QUOTE else f"{text[: _LONGEST_QUOTE // 2]}...{text[-40:]}"


def quoted(value: object) -> str:
    return shortened(repr(value))


def some(names: Sequence[str]) -> str:
    """Return the first few of many, for a message."""
    shown = "; ".join(names[:_MOST_NAMED])
    return shown if len(names) <= _MOST_NAMED else f"{shown}; and {len(names) - _MOST_NAMED} more"
