import numpy as np
import pytest
import soxr

from speakerver.audio import detector, quality
from speakerver.audio.spectrum import mel_power
from speakerver.audio.speech import Speech
from speakerver.engine import advice
from tests.sounds import RATE, hiss, melody, over_the_phone, samples, stereo, tone


def test_windows_do_not_show_in_the_detectors_result(pack, monkeypatch):
    power = mel_power(np.concatenate([samples("alice", 1), hiss(1), samples("bob", 2)]))
    whole = detector.speech_logits(pack.front_end.detector, power)
    monkeypatch.setattr(detector, "_WINDOW_FRAMES", 200)
    np.testing.assert_allclose(detector.speech_logits(pack.front_end.detector, power), whole, atol=1e-3)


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


@pytest.mark.parametrize("true_rate", [8000, 32_000, 44_100])
def test_speech_at_a_wrong_declared_rate_gets_no_score(verifier, true_rate):
    result = verifier.verify("alice", (soxr.resample(samples("alice", 1), RATE, true_rate), RATE))
    assert (result.decision, result.score) == ("undecided", None)
    assert result.code in ("wrong_rate", "too_little_speech")


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda x: x, []),
        (lambda x: np.clip(8 * x, -1, 1), ["clipped"]),
        (lambda x: x + hiss(9, x.std() / 2)[: len(x)], ["noisy"]),
        (over_the_phone, ["phone band"]),
    ],
)
def test_quality_problems_are_read_from_the_signal(pack, spoil, expected):
    measured = quality.measure(Speech.find(pack.front_end.detector, spoil(samples("alice", 1))))
    assert [problem.partition(":")[0] for problem in advice.problems(measured)] == expected
