import base64
import json

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from speakerver.server import twilio
from speakerver.server.live import MAX_MESSAGE_BYTES
from tests.sounds import call, headerless

BINARY = "rate=16000&encoding=s16le"


def speech(voice, *numbers, encoding="s16le", rate=16_000):
    return headerless(call(*[(voice, number) for number in numbers])[0], encoding, rate)


def ticket(client, query, name="alice"):
    return client.post(f"/v1/speakers/{name}/streams?{query}").json()


def talk(url, messages):
    """Send the messages and a stop, and return all that came back."""
    replies = []
    with connect(url, proxy=None, max_queue=None) as socket:
        try:
            for message in [*messages, json.dumps({"event": "stop"})]:
                socket.send(message)
        except ConnectionClosed:
            pass  # the result was final
        try:
            while True:
                replies.append(json.loads(socket.recv(60)))
        except ConnectionClosed:
            return replies


def chunks(content, size=641):
    return [content[start : start + size] for start in range(0, len(content), size)]


def media(track, milliseconds, content):
    fields = {
        "track": track,
        "chunk": "1",
        "timestamp": str(milliseconds),
        "payload": base64.b64encode(content).decode(),
    }
    return {"event": "media", "sequenceNumber": "3", "streamSid": "MZ0", "media": fields}


def twilio_call(inbound, outbound):
    """The messages of Twilio's documentation, for a call with both tracks."""
    media_format = {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1}
    start = {"streamSid": "MZ0", "callSid": "CA0", "tracks": ["inbound", "outbound"], "mediaFormat": media_format}
    yield {"event": "connected", "protocol": "Call", "version": "1.0.0"}
    yield {"event": "start", "sequenceNumber": "1", "streamSid": "MZ0", "start": start}
    for number, pair in enumerate(zip(chunks(inbound, 160), chunks(outbound, 160), strict=False)):
        yield from (media(track, 20 * number, part) for track, part in zip(start["tracks"], pair, strict=True))
    yield {"event": "dtmf", "streamSid": "MZ0", "dtmf": {"track": "inbound_track", "digit": "1"}}


def test_the_far_end_gets_each_change_and_no_score_and_the_ticket_works_once(client):
    stream = ticket(client, BINARY)
    assert client.get(f"/v1/streams/{stream['id']}").json()["decision"] == "undecided"
    replies = talk(stream["url"], chunks(speech("alice", 4)))
    assert [(reply["decision"], reply["finished"]) for reply in replies] == [("accept", False), ("accept", True)]
    assert not {"score", "threshold"} & replies[0].keys()
    result = client.get(f"/v1/streams/{stream['id']}").json()
    assert result["finished"] and result["score"] > result["threshold"]
    with pytest.raises(InvalidStatus):
        talk(stream["url"], [])


@pytest.mark.parametrize("path", ["/v1/live/guess", "/v1/speakers", "/health", "/"])
def test_no_other_socket_opens(service, path):
    with pytest.raises(InvalidStatus):
        talk(service.url.replace("http", "ws") + path, [])


@pytest.mark.parametrize(("caller", "agent", "decision"), [("carol", "bob", "accept"), ("bob", "carol", "reject")])
def test_twilio_is_judged_on_the_inbound_track_and_is_sent_nothing(client, caller, agent, decision):
    enrolling = ticket(client, "rate=8000&encoding=mulaw&enroll=true&replace=true", "carol")
    progress = talk(enrolling["url"], chunks(speech("carol", 1, 2, 3, encoding="mulaw", rate=8000)))
    assert len(progress) > 5 and progress[-1]["code"] == "enrolled"
    stream = ticket(client, "", "carol")
    tracks = (speech(voice, 4, encoding="mulaw", rate=8000) for voice in (caller, agent))
    assert talk(stream["url"], map(json.dumps, twilio_call(*tracks))) == []
    assert client.get(f"/v1/streams/{stream['id']}").json()["decision"] == decision


def test_a_gap_in_twilios_timestamps_becomes_silence_and_a_repeat_is_dropped():
    track, packet = twilio.CallerTrack(), bytes(160)
    audio = [track.audio_of(media("inbound", milliseconds, packet)) for milliseconds in (5, 25, 25, 105)]
    assert audio == [packet, packet, b"", b"\xff" * 480 + packet]


@pytest.mark.parametrize(
    "message", ["words", '{"event": "media"}', bytes(MAX_MESSAGE_BYTES + 1)], ids=["text", "json", "large"]
)
def test_a_bad_message_ends_the_stream_and_accepts_nobody(client, message):
    stream = ticket(client, BINARY)
    talk(stream["url"], [message, *chunks(speech("alice", 4))])
    assert client.get(f"/v1/streams/{stream['id']}").json()["decision"] == "undecided"
