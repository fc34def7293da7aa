"""From what was heard to accept, reject or undecided."""

import numpy as np

from speakerver.encoders.listener import Hearing
from speakerver.engine import advice
from speakerver.packs.pack import Pack
from speakerver.results import Candidate, Identification, Verification
from speakerver.scoring import scorer
from speakerver.scoring.voiceprint import Models

_RUNNERS_UP = 5


def verification(pack: Pack, name: str, model: Models, hearing: Hearing, far: float) -> Verification:
    found = identification(
        pack, [name], model, hearing, far, verdicts=("the voice matches", "the voice does not match")
    )
    return Verification(
        name, found.decision, found.score, found.threshold, found.speech_seconds, found.reason, found.extrapolated
    )


def identification(
    pack: Pack,
    names: list[str],
    models: Models,
    hearing: Hearing,
    far: float,
    verdicts: tuple[str, str] = ("the voice matches", "the voice matches nobody"),
) -> Identification:
    threshold = pack.calibration.threshold(far, speakers=len(names))
    seconds = hearing.quality.seconds
    if hearing.problem:
        return Identification(
            None, "undecided", None, threshold.value, seconds, hearing.problem, threshold.extrapolated, []
        )

    scores = scorer.scores(pack, models, scorer.sample_of(pack, hearing))
    ranked = [
        Candidate(names[row], float(scores[row])) for row in np.argsort(-scores, kind="stable")[: _RUNNERS_UP + 1]
    ]
    best = ranked[0]
    note = "; the threshold for so low a false-accept rate is extrapolated, on the strict side" * threshold.extrapolated
    if best.score >= threshold.value:
        reason = verdicts[0] + note
        return Identification(
            best.speaker, "accept", best.score, threshold.value, seconds, reason, threshold.extrapolated, ranked[1:]
        )
    reason = advice.rejection_reason(verdicts[1], hearing.quality) + note
    return Identification(
        None, "reject", best.score, threshold.value, seconds, reason, threshold.extrapolated, ranked[:_RUNNERS_UP]
    )
