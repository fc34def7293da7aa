"""Questions that need nobody enrolled: are these two one person, and what is this recording's embedding."""

from dataclasses import replace

import numpy as np

from speakerver.audio import recording as recordings
from speakerver.audio.recording import Reading, Recording
from speakerver.engine import verdicts
from speakerver.engine.intake import Intake, for_enrollment, take_in
from speakerver.errors import AudioError
from speakerver.packs.pack import Pack
from speakerver.results import Verification
from speakerver.scoring.calibration import check_far
from speakerver.scoring.evidence import Tests, shortness
from speakerver.scoring.scorer import Judgement
from speakerver.scoring.voiceprint import Material, Model
from speakerver.util.arrays import Floats

_WORDING = ("the two voices match", "the two voices do not match")


def compare(pack: Pack, first: Recording, second: Recording, far: float, reading: Reading) -> Verification:
    """Each is enrolled in turn and tried on the other, so their order does not matter."""
    check_far(far)
    named = zip((first, second), ("the first recording", "the second recording"), strict=True)
    intakes = [take_in(pack, recordings.load(recording, reading, unnamed)) for recording, unnamed in named]
    for intake in intakes:
        if problem := intake.problem:
            return verdicts.undecided(None, pack, far, problem._replace(text=f"{intake.name}: {problem.text}"), intake)
    both_ways = [_tried(pack, enrolled, test, far) for enrolled, test in (intakes, intakes[::-1])]
    score, threshold = np.mean(both_ways, axis=0).round(6).ravel().tolist()
    shorter = min(intakes, key=lambda intake: (intake.quality.seconds, intake.quality.clarity_db))
    shorter = replace(shorter, lost_seconds=sum(intake.lost_seconds for intake in intakes))
    return verdicts.decided(None, pack, far, shorter, score=score, threshold=threshold, wording=_WORDING)


def embed(pack: Pack, recording: Recording, reading: Reading) -> Floats:
    intake = take_in(pack, recordings.load(recording, reading))
    if intake.problem:
        raise AudioError(f"{intake.name} has no embedding: {intake.problem.text}", intake.problem.code)
    assert intake.utterance
    return intake.utterance.embedding


def _tried(pack: Pack, enrolled: Intake, test: Intake, far: float) -> Judgement:
    utterance = for_enrollment(pack, enrolled).utterance
    assert utterance and test.utterance
    model, _ = pack.scorer.train(Material.of([utterance]))
    return one_way(pack, model, pack.scorer.tests(test.utterance), far)


def one_way(pack: Pack, model: Model, tests: Tests, far: float) -> Judgement:
    """The calibration's enrollments are long. Here a likeness fades on both sides as it does in a short test."""
    scores, thresholds = pack.scorer.judge(model, tests, None, far)
    fading = pack.calibration.strictness.get("test_shortness", 0) * shortness(model.profile["seconds"])
    return Judgement(scores, thresholds + fading)
