"""Train the compact front end on a folder of speakers. Run the same command again to resume.

python -m scripts.train_compact ../shared/speech/train --noise ../shared/speech/noise -o compact.onnx
"""

from pathlib import Path

import click
import numpy as np
import torch

from scripts.training import loop
from scripts.training.corpus import read_recordings, without_pauses
from scripts.training.speaker_task import SpeakerClassifier, SpeakerTask
from speakerver import folders
from speakerver.frontend.spectrum import BANDS


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.option("--output", "-o", type=Path, required=True, help="The ONNX file. The checkpoint goes beside it.")
@click.option("--noise", type=Path, help="Recordings of sounds that are not speech.")
@click.option("--steps", default=10_750)
@click.option("--batches", default=2, help="Batches of 32 crops in each step, one thread each.")
@click.option("--seed", default=0)
def main(folder: Path, output: Path, noise: Path | None, steps: int, batches: int, seed: int) -> None:
    recordings = (read_recordings(paths) for paths in folders.speaker_files(folder).values())
    joined = (np.concatenate([without_pauses(samples) for samples in speaker]) for speaker in recordings if speaker)
    speakers = [speech.astype(np.float16) for speech in joined if len(speech)]
    task = SpeakerTask(speakers, read_recordings(folders.audio_files(noise)) if noise else [])
    torch.manual_seed(seed)
    model = SpeakerClassifier(len(speakers))
    average = loop.train(
        model, task.loss, steps=steps, checkpoint=output.with_suffix(".pt"), seed=seed, batches=batches
    )
    loop.export(average.get_submodule("network"), torch.zeros(1, 200, BANDS), output)


if __name__ == "__main__":
    main()
