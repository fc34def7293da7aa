import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speakerver.audio.quality import Quality
from speakerver.scoring import cohort
from speakerver.scoring.background import balanced_patterns
from speakerver.scoring.utterance import Utterance
from speakerver.scoring.voiceprint import MAX_KEPT_FRAMES, Material, Model
from speakerver.util.arrays import unit_length


def utterance(pack, rng, frames=3):
    embedding = unit_length(rng.standard_normal(pack.scorer.projection.size, np.float32))
    return Utterance(
        rng.standard_normal((frames, 50), np.float32), embedding, Quality(3.0, 0.0, 30.0), 0.0, rng.bytes(8).hex()
    )


def test_the_mlp_learns_against_the_most_similar_speakers_in_balanced_classes(pack):
    background = pack.scorer.background
    nearest = background.nearest_frames(background.centres[7], 100)
    np.testing.assert_array_equal(nearest[0], background.frames[7])
    patterns, desired = balanced_patterns(np.ones((3, 50), np.float32), nearest, np.random.default_rng(0), vary=False)
    assert patterns.shape == (800, 50)
    assert desired.sum() == 400 and (patterns[desired == 1] == 1).all()


@given(st.floats(1e-9, 0.5), st.floats(1e-9, 0.5))
def test_the_threshold_never_falls_as_far_falls(pack, one, other):
    assert pack.calibration.threshold(max(one, other)) <= pack.calibration.threshold(min(one, other))


@given(st.integers(0, 100_000), st.integers(0, 100_000))
def test_a_cohort_has_the_same_size_in_any_large_store(before, after):
    taken = cohort.window(before, after)
    assert taken[0] <= before and taken[1] <= after and sum(taken) == min(cohort.SIZE, before + after)


@pytest.mark.parametrize("frames", [1, 2 * MAX_KEPT_FRAMES])
def test_a_voiceprint_reads_back_as_it_was_written(pack, frames):
    rng = np.random.default_rng(0)
    material = Material.of([utterance(pack, rng, frames)]).with_learned(utterance(pack, rng))
    assert len(material.frames) == min(frames, MAX_KEPT_FRAMES)
    assert Material.from_bytes(material.to_bytes()).to_bytes() == material.to_bytes()
    model, _ = pack.scorer.train(material)
    again = Model.from_bytes(model.to_bytes(), pack.scorer.projection.size)
    tests = pack.scorer.tests(utterance(pack, rng))
    assert pack.scorer.judge(again, tests, None, 0.01) == pack.scorer.judge(model, tests, None, 0.01)
