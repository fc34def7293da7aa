import tracemalloc

import numpy as np
import pytest
import soundfile

from speakerver import InputError, Verifier
from tests.sounds import RATE, VOICES, call, clip, hiss, samples, stereo

MEETING, SPANS = call(*[(voice, number) for number in (4, 1, 2, 3) for voice in VOICES] * 2)


def who_speaks(turns):
    """Return the real voice in the middle of each turn of a second or more."""
    middles = [(turn, (turn.start + turn.end) / 2) for turn in turns if turn.end - turn.start > 1]
    return [(turn, next(voice for start, end, voice in SPANS if start <= middle < end)) for turn, middle in middles]


@pytest.mark.parametrize("voices", [None, 3])
def test_diarize_tells_the_voices_apart_and_names_the_enrolled(verifier, voices):
    turns = verifier.diarize((MEETING, RATE), voices)
    assert {(turn.voice, turn.speaker, voice) for turn, voice in who_speaks(turns)} == {
        (0, "alice", "alice"),
        (1, None, "bob"),
        (2, None, "carol"),
    }
    assert sum(turn.end - turn.start for turn in turns) > 0.8 * len(MEETING) / RATE


def test_diarize_needs_no_store_and_takes_one_voice_silence_or_two_channels(tmp_path):
    verifier = Verifier(tmp_path / "none.db")
    assert {turn.voice for turn in verifier.diarize(clip("bob", 1))} == {0}
    assert verifier.diarize((hiss(3), RATE)) == []
    assert len(verifier.diarize(clip("bob", 4), 5)) >= 1
    both = stereo(samples("alice", 1), np.append(np.zeros(3 * RATE), samples("bob", 2)))
    assert [turn.voice for turn in verifier.diarize((both, RATE))] == [0, 1]
    with pytest.raises(InputError, match="number of voices"):
        verifier.diarize(clip("bob", 1), 0)
    assert not list(tmp_path.iterdir())


def test_find_gives_one_persons_turns_alone(verifier):
    turns = verifier.find("alice", (MEETING, RATE))
    assert {voice for _, voice in who_speaks(turns)} == {"alice"}
    spoken = sum(end - start for start, end, voice in SPANS if voice == "alice")
    assert 0.8 * spoken < sum(turn.end - turn.start for turn in turns) < 1.05 * spoken
    assert verifier.find("alice", clip("carol", 1)) == []


def test_a_search_takes_more_than_a_claim_may_hold_in_flat_memory(verifier, tmp_path):
    with soundfile.SoundFile(tmp_path / "long.flac", "w", RATE, 1) as file:
        for _ in range(40):
            file.write(np.zeros(60 * RATE, np.int16))
        file.write(samples("alice", 4))
    tracemalloc.start()
    (turn,) = verifier.find("alice", tmp_path / "long.flac")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert turn.start == pytest.approx(2400, abs=0.5)
    assert peak < 2400 * RATE * 4 / 2


def test_group_sorts_clips_by_speaker(verifier):
    recordings = [clip(voice, number) for number in (1, 2, 3, 4) for voice in VOICES]
    assert verifier.group([*recordings, (hiss(2), RATE)]) == [0, 1, 2] * 4 + [None]
    assert verifier.group([clip("bob", number) for number in (1, 2, 3, 4)]) == [0] * 4
    assert verifier.group([clip("alice", 1), clip("carol", 1)]) == [0, 1]
    assert (verifier.group([]), verifier.group([clip("bob", 1)])) == ([], [0])
