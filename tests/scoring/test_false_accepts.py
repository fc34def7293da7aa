"""A quick version of the table of false accepts in docs/accuracy.md."""

import shutil

import pytest

from scripts.measurements import conditions, false_accepts
from speakerver.util import files

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg program")


@pytest.fixture(autouse=True)
def own_cache(shared, tmp_path, monkeypatch):
    monkeypatch.setattr(conditions, "CACHE", tmp_path)


@pytest.mark.parametrize(("suite", "channel"), [("read", "g711"), ("phrase", "room")])
def test_the_false_accept_rate_holds_with_one_real_channel_on_both_sides(suite, channel):
    rates = false_accepts.rates_in(conditions.load_condition(files.BUNDLED_PACK, suite, channel), models=80)
    assert rates.few <= 0.03 and rates.twenty_strict <= 0.002
    assert max(rates.ten, rates.twenty, rates.identified_among_12, rates.identified_among_40) <= 0.015


def test_a_majority_of_other_speakers_does_not_loosen_the_threshold_of_a_few():
    few = conditions.load_condition(files.BUNDLED_PACK, "phrase", "room")
    majority = conditions.load_condition(files.BUNDLED_PACK, "tongues", None)
    assert false_accepts.rate_beside(few, 3, false_accepts.drawn_from(majority)) <= 0.035
