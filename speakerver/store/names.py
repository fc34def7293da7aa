"""Speakers' names, which may be in any script."""

import unicodedata

from speakerver.errors import InputError, UnknownSpeakerError, quoted

MAX_NAME_LENGTH = 200

# Line breaks and direction overrides would let a name forge or reorder the text around it.
_FORBIDDEN_CATEGORIES = {"Cc", "Cs", "Zl", "Zp"}
_DIRECTION_OVERRIDES = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def clean_name(name: str, what: str = "name") -> str:
    """Return the name as it is stored and shown. Two names are one only if they are canonically equal."""
    if not isinstance(name, str):
        raise InputError(f"a {what} must be text, not {type(name).__name__}", "bad_name")
    cleaned = unicodedata.normalize("NFC", name.strip())
    if not 0 < len(cleaned) <= MAX_NAME_LENGTH:
        raise InputError(f"a {what} needs 1 to {MAX_NAME_LENGTH} characters, not {len(cleaned)}", "bad_name")
    for character in cleaned:
        if (
            unicodedata.category(character) in _FORBIDDEN_CATEGORIES
            or unicodedata.bidirectional(character) in _DIRECTION_OVERRIDES
        ):
            problem = f"the {what} {quoted(name)} holds the control character U+{ord(character):04X}"
            raise InputError(f"{problem}: leave it out", "bad_name")
    return cleaned


def unknown_speaker(name: str) -> UnknownSpeakerError:
    error = UnknownSpeakerError(f"nobody is enrolled as {name!r}: enroll them first, or check which store is in use")
    error.name = name
    return error
