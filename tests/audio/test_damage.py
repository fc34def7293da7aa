"""Damaged and joined files give all the sound that they hold, and say how much was lost."""

import av
import numpy as np
import pytest

from speakerver.audio.recording import load
from tests.sounds import RATE, as_wav, encode, samples

SPEECH = samples("alice", 4)


def seconds(audio):
    return audio.channels.shape[1] / RATE


@pytest.mark.parametrize(
    ("container", "codec"), [("mp4", "aac"), ("adts", "aac"), ("matroska", "ac3"), ("caf", "alac")]
)
def test_a_damaged_packet_costs_only_its_own_stretch(verifier, tmp_path, container, codec):
    path = encode(tmp_path / "memo", SPEECH, container=container, codec=codec, rate=48_000)
    whole, content = load(path), bytearray(path.read_bytes())
    with av.open(str(path)) as opened:
        packets = [bytes(packet) for packet in opened.demux(audio=0) if packet.size]
    for packet in packets[10:20:3]:
        start = content.index(packet) + (7 if container == "adts" else 0)
        content[start : start + 24] = b"\x9e" * 24
    damaged = load(bytes(content))
    assert seconds(damaged) == pytest.approx(seconds(whole), abs=0.1)
    assert 0 < damaged.lost_seconds < 0.5 and whole.lost_seconds == 0
    result = verifier.verify("alice", bytes(content))
    assert result.accepted and result.lost_seconds > 0 and "could not be decoded" in result.reason


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        ("mp3", "libmp3lame"),
        ("adts", "aac"),
        ("ogg", "libopus"),
        ("flac", "flac"),
        ("mpegts", "aac"),
        ("wav", "pcm_s16le"),
        ("webm", "libopus"),
    ],
)
def test_joined_files_may_differ_in_rate_and_channels(tmp_path, container, codec):
    parts = [
        encode(tmp_path / layout, SPEECH, container=container, codec=codec, rate=rate, layout=layout)
        for rate, layout in ((48_000, "stereo"), (24_000, "mono"))
    ]
    joined = load(b"".join(part.read_bytes() for part in parts))
    assert seconds(joined) - joined.lost_seconds == pytest.approx(2 * len(SPEECH) / RATE, abs=0.4)
    assert joined.channels[0, -len(SPEECH) :].std() == pytest.approx(SPEECH.std(), rel=0.2)


def test_padding_after_a_wav_file_is_not_read():
    assert np.array_equal(load(as_wav(SPEECH) + bytes(20 * 2**20)).channels, load(as_wav(SPEECH)).channels)


@pytest.mark.parametrize(
    ("container", "codec", "options"),
    [
        ("mp4", "aac", {"movflags": "frag_keyframe+empty_moov+default_base_moof", "frag_duration": "1000000"}),
        ("ogg", "libopus", {}),
        ("webm", "libopus", {"live": "1"}),
    ],
    ids=["as Safari records", "as Firefox records", "as Chrome records"],
)
def test_a_browsers_recording_states_no_length_and_works(verifier, tmp_path, container, codec, options):
    path = encode(
        tmp_path / "take", SPEECH, container=container, codec=codec, rate=48_000, layout="stereo", options=options
    )
    result = verifier.verify("alice", path.read_bytes())
    assert result.accepted and result.lost_seconds == 0
