"""Two people on one channel, and the questions that need nobody enrolled."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator
from sklearn.metrics import adjusted_rand_score

from scripts.measurements.conditions import ALL, Condition, load_condition
from scripts.measurements.readers import Call, Reader, assemble_call, read_readers, shuffled
from scripts.measurements.stores import Claims, store_of
from scripts.tables import print_table, share
from speakerver import Turn
from speakerver.engine import comparison
from speakerver.engine.voices import grouping
from speakerver.scoring.calibration import DEFAULT_FAR
from speakerver.scoring.voiceprint import Material
from speakerver.util.arrays import SAMPLE_RATE

CALLS = 62

_COMPARED_CLIPS = 150


def measure(path: Path) -> None:
    columns = [
        on_calls(path, channel) | {"`group`, adjusted Rand index": grouped(path, channel)} for channel in (None, "g711")
    ]
    rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
    print_table(f"{CALLS} assembled calls", ["", "Wide band", "G.711"], rows)

    conditions = [load_condition(path, *case) for case in ALL]
    rows = [[condition.name, _taken_for_several(condition), _compared(condition)] for condition in conditions]
    print_table("Single clips", ["", "One person taken for several", "`compare`, false accepts"], rows)


def on_calls(path: Path, channel: str | None) -> dict[str, str]:
    readers, rng = read_readers(channel), np.random.default_rng(0)
    noticed, callers, wrong_callers, unexcluded = [], [], [], []
    confused, diarized, found, spoken, false_finds, other_minutes = np.zeros(6)
    with store_of(path, [reader.first for reader in readers]) as verifier:
        for caller, agent in _pairs(readers, rng):
            call = assemble_call([caller.later, agent.later], rng)
            strangers = [other.name for other in caller.strangers_among(readers) if other is not agent]
            own, *others = Claims(verifier).of([caller.name, *strangers], call.samples)
            noticed.append(own.code == "several_voices")
            unexcluded += others
            own, *others = Claims(verifier, [agent.name]).of([caller.name, *strangers], call.samples)
            callers.append(own)
            wrong_callers += others

            recording = call.samples, SAMPLE_RATE
            turns = verifier.diarize(recording)
            diarized += _seconds(turns)
            confused += _seconds(turns) - _rightly_given(call, turns, caller.name, agent.name)
            found += sum(call.seconds_of(caller.name, t.start, t.end) for t in verifier.find(caller.name, recording))
            spoken += sum(call.seconds_of(caller.name, turn.start, turn.end) for turn in turns)
            for name in strangers[:4]:
                false_finds += bool(verifier.find(name, recording))
                other_minutes += len(call.samples) / SAMPLE_RATE / 60
        chapters = [chapter for reader in readers for chapter in (reader.first, *reader.others)]
        alone = [Claims(verifier).of([c.reader], c.speech[: 30 * SAMPLE_RATE])[0] for c in chapters]
    return {
        "Two-person calls noticed": share(noticed),
        "30 s of one person taken for several": share([result.code == "several_voices" for result in alone]),
        "A stranger's claim passes on such a call": share(unexcluded),
        "With the agent excluded, the caller passes": share(callers),
        "With the agent excluded, a wrong caller passes": share(wrong_callers),
        "`diarize`, speech given to the wrong voice": f"{confused / diarized:.1%}",
        "`find`, share of the person's speech found": f"{found / spoken:.1%}",
        "`find`, false finds a minute": f"{false_finds / other_minutes:.3f}",
    }


def grouped(path: Path, channel: str | None) -> str:
    condition = load_condition(path, "read", channel)
    tests = np.unique(condition.protocol.trials.tests[condition.lengths == 0])
    tests = tests[condition.test_numbers[tests] >= 0]
    assert condition.tests
    labels = grouping.cluster(condition.pack, condition.tests.profiles.where(condition.test_numbers[tests]))
    return f"{adjusted_rand_score(condition.test_speakers[tests], labels):.2f}"


def _pairs(readers: list[Reader], rng: Generator) -> Iterator[tuple[Reader, Reader]]:
    """Every other pair is of one sex. Both speak from a chapter that is not enrolled."""
    usable = [reader for reader in readers if reader.others]
    for number in range(CALLS):
        caller = usable[number // 2 % len(usable)]
        others = (other for other in shuffled(usable, rng) if other is not caller)
        yield caller, next(o for o in others if (o.first.is_man == caller.first.is_man) == bool(number % 2))


def _seconds(turns: list[Turn]) -> float:
    return sum(turn.end - turn.start for turn in turns)


def _rightly_given(call: Call, turns: list[Turn], first: str, second: str) -> float:
    """Each reader may have one voice, and each voice one reader."""
    seconds = np.zeros((max((turn.voice for turn in turns), default=0) + 2, 2))
    for turn in turns:
        seconds[turn.voice] += [call.seconds_of(reader, turn.start, turn.end) for reader in (first, second)]
    pairs = seconds[:, :1] + seconds[:, 1]
    np.fill_diagonal(pairs, 0)
    return float(pairs.max())


def _taken_for_several(condition: Condition) -> str:
    listed = (clip for name, clip in condition.extracted.items() if not name.endswith(" s"))
    return share([clip.problem == "several_voices" for clip in listed])


def _compared(condition: Condition) -> str:
    """Pair the clips of people whom the suite tries against each other, both ways round as `compare` does."""
    trials, scorer, rng = condition.protocol.trials, condition.pack.scorer, np.random.default_rng(0)
    models = rng.permutation(len(trials.model_names))[:_COMPARED_CLIPS]
    clips = {int(model): condition.extracted[condition.protocol.enrollments[model][0]] for model in models}
    enrolled = {model: utterance for model, clip in clips.items() if (utterance := clip.for_enrolling)}
    if len(enrolled) < 2:
        return "no scores"
    tests = scorer.tests(*filter(None, (clips[model].utterance for model in enrolled)))
    trained = (scorer.train(Material.of([utterance]))[0] for utterance in enrolled.values())
    margins = np.array([comparison.one_way(condition.pack, model, tests, DEFAULT_FAR).margins for model in trained])
    is_tried = np.zeros(
        (len(trials.model_names), condition.model_speakers.max() + condition.test_speakers.max() + 2), bool
    )
    is_tried[trials.models[~trials.is_target], condition.test_speakers[trials.tests[~trials.is_target]]] = True
    is_pair = is_tried[list(enrolled)][:, condition.model_speakers[list(enrolled)]]
    return share((margins + margins.T)[is_pair] >= 0)
