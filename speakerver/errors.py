"""The errors that speakerver raises. Each message is one line with the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class SpeakerverError(Exception):
    """Base of every error that speakerver raises."""


class InputError(SpeakerverError):
    """A name, option, list or folder cannot be used as given."""


class AudioError(InputError):
    """A recording cannot be read."""


class TooLargeError(AudioError):
    """A recording is past a stated limit."""


class EnrollmentError(InputError):
    """The recordings can be read, but do not make a sound voiceprint."""


class UnknownSpeakerError(InputError):
    """Nobody is enrolled under that name."""


class SpeakerExistsError(InputError):
    """Somebody is already enrolled under that name."""


class PackError(SpeakerverError):
    """A background pack or an encoder cannot be used."""


class StoreError(SpeakerverError):
    """The store cannot be read or written."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into advice on what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SpeakerverError(
            f'this needs {error.name}: in speakerver\'s source folder, run pip install ".[{extra}]"'
        ) from error


def some(names: list[str]) -> str:
    """Return the first few of many, for a message."""
    return "; ".join(names[:5]) + "; ..." * (len(names) > 5)
