"""Speaker verification with a lasting store and a false-accept rate that you choose."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from speakerver.errors import (
    AudioError,
    EnrollmentError,
    InputError,
    PackError,
    SpeakerExistsError,
    SpeakerverError,
    StoreError,
    TooLargeError,
    UnknownSpeakerError,
)

if TYPE_CHECKING:
    from speakerver.results import Challenge, Enrollment, Identification, Speaker, Turn, Verification
    from speakerver.verifier import Verifier

__version__ = "0.2.0"
__all__ = [
    "AudioError",
    "Challenge",
    "Enrollment",
    "EnrollmentError",
    "Identification",
    "InputError",
    "PackError",
    "Speaker",
    "SpeakerExistsError",
    "SpeakerverError",
    "StoreError",
    "TooLargeError",
    "Turn",
    "UnknownSpeakerError",
    "Verification",
    "Verifier",
]


def __getattr__(name: str) -> Any:
    # The command line must set NumPy's thread count before NumPy loads, so nothing here imports it up front.
    if name not in __all__:
        raise AttributeError(f"module 'speakerver' has no attribute {name!r}")
    return getattr(import_module("speakerver.verifier" if name == "Verifier" else "speakerver.results"), name)
