"""Train the speech detector. Run the same command again to resume. It needs the fluidsynth program.

python -m scripts.train_detector SPEECH --noise SOUNDS --soundfont FluidR3_GM.sf2 -o detector.onnx
"""

from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from typer import Option

from scripts.running import run
from scripts.training import loop
from scripts.training.corpus import read_recordings
from scripts.training.detector_task import DetectorNetwork, DetectorTask, loud_frames
from scripts.training.export import export
from scripts.training.synthetic_sounds import random_music, random_sound
from speakerver.audio.spectrum import BANDS
from speakerver.lists import folders


def main(
    folder: Path,
    output: Annotated[Path, Option("--output", "-o", help="The ONNX file. The checkpoint goes beside it.")],
    noise: Annotated[Path, Option(help="Recordings of sounds that are not speech.")],
    soundfont: Annotated[Path, Option(help="A General MIDI sound font, for synthetic music.")],
    steps: int = 6000,
    seed: int = 0,
) -> None:
    rng = np.random.default_rng(seed)
    speech = [
        (samples.astype(np.float16), loud_frames(samples)) for samples in read_recordings(folders.audio_files(folder))
    ]
    synthetic = random_music(soundfont, 900, rng) + [random_sound(rng) for _ in range(700)]
    task = DetectorTask(speech, read_recordings(folders.audio_files(noise)), synthetic)
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    average = loop.train(DetectorNetwork(), task, steps=steps, checkpoint=output.with_suffix(".pt"), seed=seed)
    export(average, torch.ones(1, 200, BANDS), output)


if __name__ == "__main__":
    run(main, __doc__)
