"""Measure the equal error rate from Python, as `speakerver evaluate` does.

python scripts/evaluate_eer.py                        # the demo's three synthetic voices
python scripts/evaluate_eer.py recordings/            # one subfolder per speaker
python scripts/evaluate_eer.py --trials trials.txt --enroll enroll.txt
"""

from pathlib import Path
from typing import Annotated

import typer

from speakerver import SpeakerverError
from speakerver.evaluation.evaluate import evaluate
from speakerver.lists import protocol
from speakerver.packs import archive
from speakerver.util import files


def main(
    folder: Annotated[Path | None, typer.Argument()] = None,
    trials: Path | None = None,
    enroll: Path | None = None,
    background: Path | None = None,
) -> None:
    try:
        plan = protocol.load(folder or (None if trials else files.CORPORA / "demo"), trials, enroll, None)
        result = evaluate(archive.load(background or files.default_pack()), plan)
    except SpeakerverError as error:
        typer.echo(error, err=True)
        raise SystemExit(2) from None
    for warning in result.warnings:
        print("Warning:", warning)
    print(f"EER {result.shown('eer')} over {len(result.trials)} trials")
    print(f"At the threshold: false accepts {result.metrics.far:.2%}, false rejects {result.metrics.frr:.2%}")


if __name__ == "__main__":
    typer.run(main)
