"""Train the screen for wrong sample rates and whispers. Run the same command again to resume.

python -m scripts.train_screen ../shared/speech/train --noise ../shared/speech/noise -o work/screen.onnx
"""

from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from typer import Option

from scripts.running import run
from scripts.training import loop
from scripts.training.channels import ChannelStock
from scripts.training.compact_network import QUANTISED_MODULES
from scripts.training.corpus import read_recordings, read_speakers, shares_of
from scripts.training.dice import CPU
from scripts.training.export import export, quantise
from scripts.training.preparation import kept
from scripts.training.screen_task import ScreenNetwork, ScreenTask
from speakerver.audio.spectrum import BANDS
from speakerver.lists import folders


def main(
    folder: Path,
    output: Annotated[Path, Option("--output", "-o", help="The ONNX file. Working files go beside it.")],
    noise: Annotated[Path, Option(help="Recordings of sounds that are not speech.")],
    steps: int = 5000,
    seed: int = 0,
) -> None:
    speakers = kept(output.with_suffix(".speech"), lambda: read_speakers(folder))
    stock = ChannelStock.of(read_recordings(folders.audio_files(noise)), [one.samples for one in speakers], CPU)
    task = ScreenTask(speakers, shares_of(speakers, {}), stock)
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    model = ScreenNetwork().to(memory_format=torch.channels_last)
    trained = loop.train(model, task, steps=steps, checkpoint=output.with_suffix(".pt"), seed=seed)
    export(trained, torch.zeros(1, 200, BANDS), output)
    quantise(output, QUANTISED_MODULES, [task.batch(step, np.random.default_rng(seed))[0] for step in range(4)])


if __name__ == "__main__":
    run(main, __doc__)
