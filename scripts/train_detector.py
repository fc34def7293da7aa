"""Train the speech detector. Run the same command again to resume. It needs the fluidsynth program.

python -m scripts.train_detector SPEECH --noise SOUNDS --soundfont FluidR3_GM.sf2 -o detector.onnx
"""

from pathlib import Path

import click
import numpy as np
import torch

from scripts.training import loop
from scripts.training.corpus import loud_frames, read_recordings
from scripts.training.detector_task import DetectorNetwork, DetectorTask
from scripts.training.export import export
from scripts.training.synthetic_sounds import random_music, random_sound
from speakerver.audio.spectrum import BANDS
from speakerver.lists import folders


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.option("--output", "-o", type=Path, required=True, help="The ONNX file. The checkpoint goes beside it.")
@click.option("--noise", type=Path, required=True, help="Recordings of sounds that are not speech.")
@click.option("--soundfont", type=Path, required=True, help="A General MIDI sound font, for synthetic music.")
@click.option("--steps", default=6000)
@click.option("--seed", default=0)
def main(folder: Path, output: Path, noise: Path, soundfont: Path, steps: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    speech = [
        (samples.astype(np.float16), loud_frames(samples)) for samples in read_recordings(folders.audio_files(folder))
    ]
    synthetic = random_music(soundfont, 900, rng) + [random_sound(rng) for _ in range(700)]
    task = DetectorTask(speech, read_recordings(folders.audio_files(noise)), synthetic)
    torch.manual_seed(seed)
    average = loop.train(DetectorNetwork(), task.loss, steps=steps, checkpoint=output.with_suffix(".pt"), seed=seed)
    export(average, torch.ones(1, 200, BANDS), output)


if __name__ == "__main__":
    main()
