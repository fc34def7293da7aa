"""Twilio Media Streams: JSON messages that carry a call's audio, as 8 kHz mu-law in base64."""

import base64
from typing import Any

from speakerver.audio.pcm import Pcm
from speakerver.errors import InputError

PCM = Pcm(8000, "mulaw")

_BYTES_A_MILLISECOND = 8
_SILENCE = b"\xff"
# Timestamps jitter by less than a packet. To the detector, a longer gap is no different from this one.
_LEAST_GAP_MILLISECONDS, _LONGEST_GAP_MILLISECONDS = 20, 5000


class CallerTrack:
    """The inbound track. The outbound one is whoever answered the call."""

    def __init__(self) -> None:
        self._expected_at: float | None = None

    def audio_of(self, message: dict[str, Any]) -> bytes:
        """Return the caller's audio in a message, after silence for any that went missing before it."""
        try:
            if message["event"] == "start":
                _check_start(message["start"])
            if message["event"] != "media" or message["media"].get("track", "inbound") != "inbound":
                return b""
            audio = base64.b64decode(message["media"]["payload"], validate=True)
            starts_at = int(message["media"].get("timestamp", self._expected_at or 0))
        except KeyError, TypeError, ValueError, AttributeError, OverflowError:
            raise InputError(
                "a text message is not one of Twilio Media Streams: send audio as binary messages"
            ) from None
        gap = 0 if self._expected_at is None else starts_at - self._expected_at
        if gap <= -_LEAST_GAP_MILLISECONDS:
            return b""  # it came twice, or too late
        self._expected_at = starts_at + len(audio) / _BYTES_A_MILLISECOND
        missing = min(gap, _LONGEST_GAP_MILLISECONDS) if gap >= _LEAST_GAP_MILLISECONDS else 0
        return _SILENCE * round(missing * _BYTES_A_MILLISECOND) + audio


def _check_start(start: dict[str, Any]) -> None:
    given = start.get("mediaFormat", {})
    if (given.get("encoding", "audio/x-mulaw"), int(given.get("sampleRate", PCM.rate))) != ("audio/x-mulaw", PCM.rate):
        raise InputError("the media format is not Twilio's audio/x-mulaw at 8000 Hz")
    if "inbound" not in start.get("tracks", ["inbound"]):
        raise InputError('the stream has no inbound track: give it track="inbound_track"')
