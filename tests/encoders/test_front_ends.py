import kaldi_native_fbank
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speakerver.audio import detector
from speakerver.audio.spectrum import frame_count, mel_power
from speakerver.audio.speech import Speech
from speakerver.encoders.front_ends import FILTERBANK, RECIPES
from speakerver.encoders.listener import Listener
from speakerver.engine import advice
from tests.sounds import RATE, hiss, over_the_phone, samples, tone


@pytest.mark.parametrize(("family", "window", "scale"), [("wespeaker", "hamming", 32768), ("3d-speaker", "povey", 1)])
def test_encoder_features_match_kaldi(family, window, scale):
    speech = samples("bob", 1) + hiss(10, 0.01)[: len(samples("bob", 1))] + 0.01
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, window, 80
    reference = kaldi_native_fbank.OnlineFbank(options)
    reference.accept_waveform(RATE, (speech * scale).tolist())
    expected = np.array([reference.get_frame(number) for number in range(reference.num_frames_ready)])

    features = RECIPES[family](Speech(speech, mel_power(speech), np.arange(0)), np.arange(frame_count(speech)))
    assert np.quantile(np.abs(features - (expected - expected.mean(axis=0))), 0.9999) < 5e-3


@given(st.floats(-100, 90))
def test_the_filterbank_gives_fifty_values_whatever_the_loudness(pack, decibels):
    listener, speech = Listener(pack.listener.detector, FILTERBANK), samples("bob", 4)[:RATE]
    frames = listener.hear((speech, RATE)).vectors
    assert frames.shape[1] == 50
    np.testing.assert_allclose(listener.hear((speech * 10 ** (decibels / 20), RATE)).vectors, frames, atol=1e-2)


def test_windows_do_not_show_in_the_detectors_result(pack, monkeypatch):
    power = mel_power(np.concatenate([samples("alice", 1), hiss(1), samples("bob", 2)]))
    whole = detector.speech_logits(pack.listener.detector, power)
    monkeypatch.setattr(detector, "_WINDOW_FRAMES", 200)
    np.testing.assert_allclose(detector.speech_logits(pack.listener.detector, power), whole, atol=1e-3)


def melody():
    notes = [
        sum(tone(pitch * n, 0.3, 0.3 / n) for n in range(1, 7)) for pitch in (220, 247, 262, 330, 294, 196, 220, 165)
    ]
    return np.concatenate([note * np.exp(-np.arange(len(note)) / 2000) for note in notes])


NOT_SPEECH = {
    "nothing": np.zeros(0),
    "silence": np.zeros(3 * RATE),
    "offset": np.full(3 * RATE, 0.3),
    "hiss": hiss(3),
    "hum": sum(tone(50 * n, 3, 0.2 / n) for n in range(1, 12)),
    "tone": tone(1000, 3),
    "dialling": np.tile(np.append(tone(697, 0.15) + tone(1209, 0.15), np.zeros(1500)), 8),
    "clicks": np.tile(np.append(1.0, np.zeros(4000)), 12),
    "melody": melody(),
    "blip": samples("alice", 1)[8000:8800],
}


@pytest.mark.parametrize("kind", NOT_SPEECH)
def test_what_is_not_speech_is_undecided(verifier, kind):
    result = verifier.verify("alice", (NOT_SPEECH[kind], RATE))
    assert (result.decision, result.score, bool(result)) == ("undecided", None, False)
    assert "too little speech" in result.reason


def stereo(left, right):
    length = max(len(left), len(right))
    return np.stack([np.pad(channel, (0, length - len(channel))) for channel in (left, right)])


SAME_SPEECH = {
    "quiet": lambda x: x * 1e-4,
    "offset": lambda x: x + 0.3,
    "pauses": lambda x: np.concatenate([np.zeros(5 * RATE + 37), x, hiss(4, 1e-4)]),
    "beep first": lambda x: np.concatenate([tone(1000, 0.5, 1), np.zeros(800), x * 0.02]),
    "click first": lambda x: np.concatenate([[1.0, -1.0] * 8, np.zeros(800), x * 0.01]),
    "inverted channel": lambda x: stereo(x, -x),
    "right only": lambda x: stereo(0 * x, x),
    "hiss on the left": lambda x: stereo(hiss(3, 0.3), x),
    "spaced microphones": lambda x: stereo(x, np.append(np.zeros(40), 0.5 * x)),
    "noisy second microphone": lambda x: stereo(x + hiss(9, 0.02)[: len(x)], x),
}


@pytest.mark.parametrize("change", SAME_SPEECH)
def test_level_offset_pauses_and_layout_do_not_move_the_score(verifier, change):
    clean = verifier.verify("alice", (samples("alice", 4), RATE))
    changed = verifier.verify("alice", (SAME_SPEECH[change](samples("alice", 4)), RATE))
    assert changed.accepted
    assert changed.score == pytest.approx(clean.score, abs=1.0, rel=0.15)


@pytest.mark.parametrize("crosstalk", [0, 0.1])
@pytest.mark.parametrize("delay", [0, 4 * RATE])
def test_a_call_with_a_person_on_each_channel_is_never_mixed(verifier, crosstalk, delay):
    call = stereo(samples("alice", 4), np.append(np.zeros(delay), samples("carol", 2)))
    call += crosstalk * call[::-1]
    result = verifier.verify("alice", (call, RATE))
    assert result.decision == "undecided"
    assert "--channel" in result.reason
    if not crosstalk:
        assert [verifier.verify("alice", (call, RATE), channel=n).decision for n in (1, 2)] == ["accept", "reject"]


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda x: x, []),
        (lambda x: np.clip(8 * x, -1, 1), ["clipped"]),
        (lambda x: x + hiss(9, x.std() / 2)[: len(x)], ["noisy"]),
        (over_the_phone, ["phone band"]),
    ],
)
def test_flaws_are_read_from_the_signal(pack, spoil, expected):
    quality = pack.listener.hear((spoil(samples("alice", 1)), RATE)).quality
    assert [problem.partition(":")[0] for problem in advice.problems(quality)] == expected
