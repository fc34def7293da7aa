"""Speakers' names, which may be in any script."""

import unicodedata
from collections.abc import Iterable

from speakerver.errors import InputError, UnknownSpeakerError

MAX_NAME_LENGTH = 200

# Line breaks and direction overrides would let a name forge or reorder the text around it.
_FORBIDDEN_CATEGORIES = {"Cc", "Cs", "Zl", "Zp"}
_DIRECTION_OVERRIDES = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def clean_name(name: str) -> str:
    """Return the name as it is stored and shown."""
    if not isinstance(name, str):
        raise InputError(f"a name must be text, not {type(name).__name__}")
    cleaned = unicodedata.normalize("NFC", name.strip())
    if not 0 < len(cleaned) <= MAX_NAME_LENGTH:
        raise InputError(f"a name needs 1 to {MAX_NAME_LENGTH} characters, not {len(cleaned)}")
    for character in cleaned:
        if (
            unicodedata.category(character) in _FORBIDDEN_CATEGORIES
            or unicodedata.bidirectional(character) in _DIRECTION_OVERRIDES
        ):
            raise InputError(f"the name {name!r} holds the control character U+{ord(character):04X}: leave it out")
    return cleaned


def name_key(name: str) -> str:
    """Return what all Unicode forms of a name have in common."""
    return unicodedata.normalize("NFKC", clean_name(name))


def unknown_speaker(name: str, enrolled: Iterable[str]) -> UnknownSpeakerError:
    import difflib

    by_spelling = {name_key(other).casefold(): other for other in enrolled}
    close = [repr(by_spelling[match]) for match in difflib.get_close_matches(name_key(name).casefold(), by_spelling)]
    remedy = f"did you mean {' or '.join(close)}?" if close else "enroll them first, or check which store is in use"
    return UnknownSpeakerError(f"nobody is enrolled as {name!r}: {remedy}")
