"""Rebuild models/compact.pack from ../shared/speech, and check its calibration on what the fit left out.

python -m scripts.build_bundled_pack [--encoder compact.onnx] [--detector detector.onnx] [--screen screen.onnx]

The networks default to those in the current pack. The projection and the background come from `train` alone. The
encoder has learned those speakers, so their scores would flatter it, and the calibration is fitted on the suites.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from scripts.running import run
from scripts.suites import SPEECH, SUITES, load_suite, suite_folder
from scripts.tables import print_table
from speakerver.audio.deployments import AS_RECORDED
from speakerver.cli.output import progress_bars
from speakerver.encoders.encoder import Encoder
from speakerver.encoders.features import COMPACT
from speakerver.encoders.front_end import FrontEnd
from speakerver.evaluation.recalibrate import observe_protocol
from speakerver.packs import archive, calibrating
from speakerver.packs.conditions import CHANNELS, CONDITIONS
from speakerver.packs.corpus import CorpusSpeaker, read_corpus
from speakerver.packs.fitting import TUNINGS, fit_background, fit_projection
from speakerver.packs.observations import Observations
from speakerver.packs.pack import Pack, Sources
from speakerver.scoring.calibration import DEFAULT_FAR
from speakerver.scoring.scorer import Scorer
from speakerver.util import files
from speakerver.util.arrays import Bools
from speakerver.util.onnx import OnnxNetwork
from speakerver.util.progress import Progress
from speakerver.util.workers import ALL_CORES

# The suites have real short trials, and so many conditions that the very worst is partly chance.
FIT = calibrating.FitOptions(TUNINGS["compact"].crowding_weight, least_shortness_weight=-0.4, tolerance=1.5)
# Mozilla asks that nobody try to find out who Common Voice's speakers are, so no embedding of one is shipped.
_ANONYMOUS = "cv-"
_SPEAKERS = 2000


def uncalibrated_pack(front_end: FrontEnd, speakers: list[CorpusSpeaker]) -> Pack:
    projection = fit_projection(speakers, front_end.encoder)
    named = [speaker for speaker in speakers if not speaker.name.startswith(_ANONYMOUS)]
    background = fit_background(named, front_end.encoder, projection, seed=0)
    scorer = Scorer(projection, background, calibrating.unfitted(FIT.crowding_weight), has_encoder=True)
    sources = Sources([speaker.name for speaker in named], [digest for one in named for digest in one.digests])
    return archive.assemble(front_end, scorer, sources)


def observe_suites(pack: Pack, progress: Progress) -> tuple[Observations, set[str]]:
    parts, digests = [], set[str]()
    for number, suite in enumerate(SUITES):
        channels = (AS_RECORDED,) if suite == "rough" else CHANNELS  # it is degraded already
        protocol = load_suite(suite_folder(suite))
        seen = observe_protocol(pack, protocol, seed=number, workers=ALL_CORES, progress=progress, channels=channels)
        parts.append(replace(seen.observations, corpus=np.full(len(seen.observations.corpus), number)))
        digests.update(seen.digests.values())
    return Observations.joined(parts), digests


def left_out_parts(observed: Observations) -> Iterator[tuple[str, Bools]]:
    # `rough` has the speakers of `read`.
    for suites in (("read", "rough"), ("word",), ("phrase",), ("tongues",)):
        yield " and ".join(suites), np.isin(observed.corpus, [SUITES.index(suite) for suite in suites])
    for channel in CHANNELS[1:]:
        conditions = [number for number, sides in enumerate(CONDITIONS.values()) if channel in sides]
        yield channel, np.isin(observed.condition, conditions)


def print_left_out(observed: Observations) -> None:
    rows = []
    for name, is_left_out in left_out_parts(observed):
        calibration = calibrating.fit(observed.where(~is_left_out), FIT)
        strangers = observed.where(is_left_out & ~observed.is_target)
        evidence = strangers.evidence
        passes = calibration.scores(evidence) >= calibration.thresholds_alone(evidence, DEFAULT_FAR)
        rows.append([name, f"{passes.mean():.2%}", f"{max(passes[cell].mean() for cell in strangers.cells()):.2%}"])
    header = ["Left out of the fit", "False accepts on it", "In its worst condition and length"]
    print_table(f"Each speaker alone in a store, at a rate of {DEFAULT_FAR}", header, rows)


def main(
    encoder: Path | None = None,
    detector: Path | None = None,
    screen: Path | None = None,
    output: Path = files.BUNDLED_PACK,
) -> None:
    def network(path: Path | None, current: OnnxNetwork | None) -> OnnxNetwork:
        found = OnnxNetwork(path.read_bytes()) if path else current
        assert found
        return found

    current = archive.load(files.BUNDLED_PACK).front_end
    front_end = FrontEnd(
        network(detector, current.detector),
        Encoder("compact", COMPACT, network(encoder, current.encoder.network)),
        screen=network(screen, current.screen),
        augments_enrollment=True,
    )
    with progress_bars() as progress:
        corpus = read_corpus(front_end, SPEECH / "train", seed=0, workers=ALL_CORES, progress=progress, most=_SPEAKERS)
        pack = uncalibrated_pack(front_end, [speaker for speaker in corpus if speaker.enrollment and speaker.tests])
        observed, digests = observe_suites(pack, progress)
    archive.save(pack.calibrated(calibrating.fit(observed, FIT), digests), output)
    output.chmod(0o644)
    print_left_out(observed)


if __name__ == "__main__":
    run(main, __doc__)
