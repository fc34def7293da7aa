import io
import socket

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from speakerver import AudioError, TooLargeError
from speakerver.audio import limits
from speakerver.audio.recording import load
from tests.sounds import RATE, clip, encode, headerless, samples, tone


@pytest.mark.parametrize(
    ("container", "codec", "rate", "with_video"),
    [
        ("wav", "pcm_s24le", 96_000, False),
        ("wav", "pcm_u8", 22_050, False),
        ("wav", "pcm_alaw", 8_000, False),
        ("wav", "adpcm_ima_wav", 22_050, False),
        ("aiff", "pcm_s16be", 44_100, False),
        ("caf", "alac", 48_000, False),
        ("mp3", "libmp3lame", 44_100, False),
        ("adts", "aac", 48_000, False),
        ("webm", "libopus", 48_000, False),
        ("mp4", "aac", 44_100, True),
        ("mpegts", "aac", 48_000, True),
        ("mpeg", "mp2", 44_100, False),
        ("asf", "wmav2", 44_100, False),
        ("matroska", "flac", 32_000, True),
    ],
)
def test_a_recording_is_judged_by_content_not_by_name(verifier, tmp_path, container, codec, rate, with_video):
    path = encode(
        tmp_path / "misnamed.ul",
        samples("alice", 4),
        container=container,
        codec=codec,
        rate=rate,
        with_video=with_video,
    )
    assert load(path).channels.shape[1] == pytest.approx(len(samples("alice", 4)), abs=0.15 * RATE)
    assert verifier.verify("alice", path).accepted


@given(st.sampled_from([8000, 11_025, 16_000, 44_100, 192_000]), st.integers(1, 9), st.booleans())
def test_samples_at_any_rate_and_in_either_axis_order_keep_pitch_and_length(rate, channels, time_first):
    wave = np.tile(np.sin(2 * np.pi * 440 * np.arange(rate // 2) / rate), (channels, 1))
    loaded = load((wave.T if time_first else wave, rate)).channels
    assert loaded.shape == (channels, pytest.approx(RATE // 2, abs=1))
    np.testing.assert_allclose(loaded[-1, 500:7500], tone(440, 0.5, 1)[500:7500], atol=1e-2)


@pytest.mark.parametrize("channels", [2, 6, 8, 12])
def test_channels_stay_apart(tmp_path, channels):
    wave = np.stack([tone(200 + 50 * number, 0.3) for number in range(channels)])
    soundfile.write(tmp_path / "many.wav", wave.T, RATE, "FLOAT")
    np.testing.assert_array_equal(load(tmp_path / "many.wav").channels, wave)


def test_a_recording_that_was_cut_off_keeps_what_it_has(tmp_path):
    soundfile.write(tmp_path / "whole.flac", samples("alice", 1), RATE)
    content = (tmp_path / "whole.flac").read_bytes()
    assert load(io.BytesIO(content[: len(content) // 2])).channels.shape[1] > len(samples("alice", 1)) / 3


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "is empty"), (b"not sound", "is not audio"), (b"RIFF\x24\0\0\0WAVEfmt ", "damaged")]
)
def test_an_unreadable_file_is_named_with_the_cause(tmp_path, content, cause):
    (tmp_path / "bad.wav").write_bytes(content)
    with pytest.raises(AudioError, match=rf"bad\.wav .*{cause}"):
        load(tmp_path / "bad.wav")


@pytest.mark.parametrize(
    "recording",
    [
        ([np.nan] * 99, RATE),
        ([0.0] * 99, 0),
        (np.zeros((2, 2, 99)), RATE),
        ("words", RATE),
        np.zeros(99),
        b"bytes",
        "no/such.wav",
        ".",
    ],
)
def test_what_is_not_a_recording_is_refused(recording):
    with pytest.raises(AudioError):
        load(recording)


@given(
    st.lists(st.tuples(st.integers(0, 120), st.integers(0, 255)), min_size=1, max_size=6),
    st.sampled_from(["WAV", "FLAC", "OGG"]),
)
def test_a_damaged_header_gives_audio_or_a_clear_error(changes, kind):
    file = io.BytesIO()
    soundfile.write(file, tone(300, 0.2), RATE, format=kind)
    content = bytearray(file.getvalue())
    for position, value in changes:
        content[position] = value
    try:
        assert np.isfinite(load(io.BytesIO(content)).channels).all()
    except AudioError as error:
        assert "the recording" in str(error)


def test_a_playlist_opens_no_other_file_or_url(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.ogg").write_bytes(clip("alice", 1).read_bytes())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts"
        for playlist in (
            "ffconcat version 1.0\nfile other.ogg\n",
            f"#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\n{url}\n#EXT-X-ENDLIST\n",
        ):
            (tmp_path / "list.m3u8").write_text(playlist)
            with pytest.raises(AudioError):
                load("list.m3u8")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("header_tells", [True, False])
def test_a_small_file_that_expands_past_the_limit_is_refused(tmp_path, header_tells):
    path = tmp_path / "long.flac"
    soundfile.write(path, np.zeros(8000 * 60 * (limits.MAX_MINUTES + 1), np.int16), 8000)
    if not header_tells:
        content = bytearray(path.read_bytes())
        content[22:26] = bytes(4)
        path.write_bytes(content)
    assert path.stat().st_size < 100_000
    with pytest.raises(TooLargeError, match="30 minutes"):
        load(path)


@pytest.mark.parametrize(("rate", "encoding"), [(8000, "mulaw"), (8000, "alaw"), (16_000, "s16le"), (48_000, "f32le")])
def test_headerless_audio_needs_its_rate_and_encoding(verifier, rate, encoding):
    content = headerless(samples("alice", 4), encoding, rate)
    assert verifier.verify("alice", content, rate=rate, encoding=encoding)
    with pytest.raises(AudioError, match="its rate and its encoding"):
        verifier.verify("alice", content)
    with pytest.raises(AudioError, match="has a header"):
        verifier.verify("alice", clip("alice", 4), rate=rate, encoding=encoding)


@pytest.mark.parametrize("size", [160, 320, 1024, 8000])
@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_a_list_of_a_callbacks_frames_is_one_channel(size, shape):
    speech = samples("alice", 4)[: 3 * RATE // size * size]
    frames = [frame.reshape(shape) for frame in speech.reshape(-1, size)]
    np.testing.assert_array_equal(load((frames, RATE)).channels, speech[None])


@pytest.mark.parametrize("recording", [(bytes(10**5), 8000), (["word"] * 10**4, 8000), "x" * 10**5])
def test_no_message_quotes_more_than_a_line_of_input(recording):
    with pytest.raises(AudioError) as refusal:
        load(recording)
    assert len(str(refusal.value)) < 400
