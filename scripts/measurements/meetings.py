"""The diarization error on real meetings. It needs: pip install pyannote.metrics"""

from pathlib import Path

from scripts.measurements.stores import store_of
from scripts.suites import SPEECH
from scripts.tables import print_table
from speakerver.lists import folders

_ERRORS = ("missed detection", "false alarm", "confusion")


def measure(path: Path) -> None:
    from pyannote.core import Annotation, Segment, Timeline
    from pyannote.database.util import load_rttm
    from pyannote.metrics.diarization import DiarizationErrorRate

    metrics = {
        "All speech, no collar": DiarizationErrorRate(),
        "Without overlaps, 0.25 s to either side of a change": DiarizationErrorRate(collar=0.5, skip_overlap=True),
    }
    with store_of(path) as verifier:
        for recording in folders.audio_files(SPEECH / "meetings"):
            (reference,), found = load_rttm(recording.with_suffix(".rttm")).values(), Annotation()
            for turn in verifier.diarize(recording):
                found[Segment(turn.start, turn.end)] = turn.voice
            for metric in metrics.values():
                metric(reference, found, uem=Timeline([Segment(0, 30)]))
    rows = [
        [name, f"{abs(metric):.1%}", *(f"{metric[error] / metric['total']:.1%}" for error in _ERRORS)]
        for name, metric in metrics.items()
    ]
    print_table("Meetings", ["", "Diarization error", "Missed", "False alarm", "Wrong voice"], rows)
