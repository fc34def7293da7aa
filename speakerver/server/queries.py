"""The options in the query. A misspelt one must not pass for a stricter check, so none is ignored."""

from typing import Any

from pydantic import BaseModel, Field

from speakerver.audio.pcm import Encoding
from speakerver.scoring.calibration import DEFAULT_FAR, HIGHEST_FAR, LOWEST_FAR


class Attributed(BaseModel, extra="forbid"):
    client: str | None = Field(None, description="Whom you ask for, such as an address. Each is slowed by itself.")
    reference: str | None = Field(None, description="Your own reference, for the audit trail.")

    def options(self, **more: Any) -> dict[str, Any]:
        """Return the rest, under the names that the `Verifier` has for them."""
        return self.model_dump(exclude={"client", "reference"}) | more


class Headerless(Attributed):
    rate: int | None = Field(None, description="The sample rate of headerless audio.")
    encoding: Encoding | None = Field(None, description="The samples of headerless audio.")


class OneChannel(Attributed):
    channel: int | None = Field(None, ge=1, description="Listen to this channel alone, counted from 1.")


class Rated(Attributed):
    far: float = Field(DEFAULT_FAR, ge=LOWEST_FAR, le=HIGHEST_FAR, description="The share of strangers that may pass.")


class Excluding(Attributed):
    exclude: list[str] = Field([], description="Drop this enrolled speaker's turns. It may be repeated.")


class Challenged(Attributed):
    challenge: str | None = Field(None, description="The id of the challenge that the audio answers.")
    without_challenge: bool = Field(False, description="Judge a speaker with digits by voice alone.")


class Enrolling(Attributed):
    add: bool = False
    replace: bool = False
    same_person: bool = False
    consent: str | None = Field(None, description="Where the person's consent is on record.")

    @property
    def needs_admin(self) -> bool:
        """Adding a voice unchecked opens an account as surely as replacing its voiceprint does."""
        return self.replace or (self.add and self.same_person)


class Read(Headerless, OneChannel):
    pass


class Compare(Read, Rated):
    pass


class Identify(Compare, Excluding):
    pass


class Verify(Identify, Challenged):
    pass


class Diarize(Compare):
    voices: int | None = Field(None, description="How many people speak, if you know.")


class Enroll(Read, Excluding, Enrolling):
    digits: list[str] = Field([], description="What each recording says, apart by commas or repeated.")
    watchlist: bool = False
    ignore_watchlist: bool = False


class Stream(Headerless, Rated, Excluding, Challenged, Enrolling):
    enroll: bool = Field(False, description="Enroll from the stream instead.")
