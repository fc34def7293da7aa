"""What an enrollment is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass

from speakerver.audio.recording import AS_IT_IS, Reading
from speakerver.errors import InputError
from speakerver.packs.pack import Pack
from speakerver.scoring.options import DEFAULT_OPTIONS, EnrollmentOptions
from speakerver.store.names import clean_name


@dataclass(frozen=True)
class Request:
    add: bool = False
    replace: bool = False
    same_person: bool = False
    reading: Reading = AS_IT_IS
    exclude: Sequence[str] = ()
    digits: Sequence[str] | None = None
    consent: str | None = None
    watchlist: bool = False
    ignore_watchlist: bool = False
    background: Pack | None = None
    training: EnrollmentOptions = DEFAULT_OPTIONS
    is_upgrade: bool = False
    """The recordings make the speaker's voiceprint in the store's new pack, and all else about them stays."""

    def __post_init__(self) -> None:
        if self.add and self.replace:
            raise InputError("add and replace exclude each other: choose one")
        if self.add and (self.watchlist or self.digits is not None):
            raise InputError("digits and the watchlist belong to a whole enrollment: replace the voiceprint instead")
        if self.consent is not None:
            clean_name(self.consent, "reference to a consent")
