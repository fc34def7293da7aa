from itertools import combinations

import numpy as np
import pytest

from speakerver import AudioError, Verifier
from tests.sounds import RATE, VOICES, clip, hiss


@pytest.fixture
def verifier(tmp_path):
    yield Verifier(tmp_path / "none.db")
    assert not list(tmp_path.iterdir())


def test_compare_tells_one_person_from_two_in_either_order(verifier):
    for first, second in combinations([(voice, number) for voice in VOICES for number in (3, 4)], 2):
        result = verifier.compare(clip(*first), clip(*second))
        assert result.accepted == (first[0] == second[0]), (first, second)
        assert result == verifier.compare(clip(*second), clip(*first))


def test_a_side_without_speech_is_named(verifier):
    result = verifier.compare(clip("bob", 1), (hiss(2), RATE))
    assert (result.decision, result.code) == ("undecided", "too_little_speech")
    assert "the second recording" in result.reason
    with pytest.raises(AudioError, match="too little speech"):
        verifier.embed((hiss(2), RATE))


def test_the_bundled_encoder_sets_the_demos_voices_far_apart(verifier):
    embeddings = np.array([verifier.embed(clip(voice, number)) for voice in VOICES for number in (1, 2, 3, 4)])
    assert embeddings.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(embeddings, axis=1), 1, atol=1e-5)
    cosines, is_same = embeddings @ embeddings.T, np.kron(np.eye(3), np.ones((4, 4))) > 0
    assert cosines[is_same].min() > cosines[~is_same].max() + 0.25


def test_a_stores_pack_is_used_if_there_is_one(other_pack, tmp_path_factory):
    store = tmp_path_factory.mktemp("store") / "voices.db"
    Verifier(store, background=other_pack).enroll("bob", clip("bob", 1))
    assert Verifier(store).pack_id == "0123456789abcdef"
