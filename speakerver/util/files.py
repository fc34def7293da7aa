"""Where speakerver keeps its files."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries models/ and corpora/ inside the package; a checkout has them beside it.
_SHIPPED = _PACKAGE if (_PACKAGE / "models").is_dir() else _PACKAGE.parent
BUNDLED_PACK = _SHIPPED / "models" / "compact.pack"
CORPORA = _SHIPPED / "corpora"

# Corpora keep transcripts beside their audio, so a folder is searched by name. Decoding still goes by content.
_AUDIO_SUFFIXES = frozenset(
    ".3gp .3gpp .aac .ac3 .aif .aifc .aiff .amr .ape .au .avi .awb .caf .flac .m4a .m4b .mka .mkv .mov .mp2 .mp3 .mp4"
    " .oga .ogg .opus .rf64 .sph .spx .ts .w64 .wav .wave .weba .webm .wma .wmv .wv".split()
)

type StrPath = str | os.PathLike[str]


def has_audio_suffix(name: StrPath) -> bool:
    return os.path.splitext(name)[1].lower() in _AUDIO_SUFFIXES


def data_folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path("speakerver", appauthor=False)


def keep_font_cache_in_own_folder() -> None:
    """matplotlib reads this as it loads, and would otherwise write to a folder of its own in the user's home."""
    import platformdirs

    os.environ.setdefault("MPLCONFIGDIR", platformdirs.user_cache_dir("speakerver", appauthor=False))


def named_store() -> str | None:
    return os.environ.get("SPEAKERVER_STORE") or None


def default_store() -> Path:
    return data_folder() / "voices.db"


def setup_pack() -> Path:
    return data_folder() / "default.pack"


def default_pack() -> Path:
    """Return the pack for new stores: the one that `speakerver setup` built, or else the bundled one."""
    return setup_pack() if os.path.exists(setup_pack()) else BUNDLED_PACK
