import kaldi_native_fbank
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speakerver.audio.spectrum import frame_count, mel_power
from speakerver.audio.speech import Speech
from speakerver.encoders import features, segments
from speakerver.packs import archive
from speakerver.util import files
from tests.sounds import RATE, hiss, samples


def logs(declared, sound):
    return declared.logs(declared.power(Speech(sound, mel_power(sound), np.arange(0)), np.arange(frame_count(sound))))


@pytest.mark.parametrize("declared", [features.WESPEAKER, features.THREE_D_SPEAKER])
def test_a_pretrained_encoders_features_match_kaldi(declared):
    speech = samples("bob", 1) + hiss(10, 0.01)[: len(samples("bob", 1))] + 0.01
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, declared.taper, 80
    reference = kaldi_native_fbank.OnlineFbank(options)
    reference.accept_waveform(RATE, (speech * declared.sample_scale).tolist())
    expected = np.array([reference.get_frame(number) for number in range(reference.num_frames_ready)])
    assert np.quantile(np.abs(logs(declared, speech) - (expected - expected.mean(axis=0))), 0.9999) < 5e-3


@given(st.floats(-100, 90), st.sampled_from([features.FILTERBANK, features.COMPACT, features.WESPEAKER]))
def test_features_do_not_depend_on_the_level(decibels, declared):
    speech = samples("bob", 4)[:RATE] + hiss(1, 1e-3)
    np.testing.assert_allclose(
        logs(declared, speech * np.float32(10 ** (decibels / 20))), logs(declared, speech), atol=2e-2
    )


@given(st.lists(st.integers(1, 40), min_size=1, max_size=30), st.integers(1, 100))
def test_segments_hold_every_frame_once_and_in_order(gaps, repeats):
    frames = np.cumsum(np.tile(gaps, repeats))
    parts = segments.Segmentation().cut(frames)
    np.testing.assert_array_equal(np.concatenate(parts), frames)
    assert len(parts) == 1 or all(50 <= len(part) <= 1.5 * segments.SHORT_FRAMES for part in parts)


def test_segments_keep_their_times_and_closing_frees_the_session():
    front_end = archive.load(files.BUNDLED_PACK).front_end
    speech = Speech.find(front_end.detector, np.concatenate([np.zeros(7 * RATE, np.float32), samples("bob", 4)]))
    found = front_end.segments(speech)
    assert found[0].start == pytest.approx(7, abs=0.4) and found[-1].end <= len(speech.samples) / RATE
    front_end.close()
    assert front_end.encoder.network._session is None
