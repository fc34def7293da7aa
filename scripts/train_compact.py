"""Train the compact front end on a folder of speakers, on two cores. Run the same command again to resume.

python -m scripts.train_compact ../shared/speech/train --noise ../shared/speech/noise -o compact.onnx
"""

from functools import partial
from pathlib import Path

import click
import numpy as np
import torch
from torch import nn

from scripts.training import loop
from scripts.training.compact_network import QUANTISED_MODULES, Branch, CompactNetwork
from scripts.training.corpus import read_recordings, without_pauses
from scripts.training.export import export, quantise
from scripts.training.speaker_task import SpeakerClassifier, SpeakerTask
from speakerver.audio.spectrum import BANDS
from speakerver.lists import folders
from speakerver.util.workers import ALL_CORES


def train_branch(task: SpeakerTask, number: int, *, output: Path, steps: int, seed: int) -> nn.Module:
    seed = 2 * seed + number
    torch.manual_seed(seed)
    model = SpeakerClassifier(Branch(spectral=number == 0), len(task.speakers))
    checkpoint = output.with_name(f"{output.stem}-{seed}.pt")
    return loop.train(model, task.loss, steps=steps, checkpoint=checkpoint, seed=seed).get_submodule("branch")


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.option("--output", "-o", type=Path, required=True, help="The ONNX file. The checkpoints go beside it.")
@click.option("--noise", type=Path, help="Recordings of sounds that are not speech.")
@click.option("--steps", default=20_000, help="Batches of 64 crops, for each of the two branches.")
@click.option("--bfloat16", is_flag=True, help="Faster on processors that have it, and far slower on others.")
@click.option("--seed", default=0)
def main(folder: Path, output: Path, noise: Path | None, steps: int, bfloat16: bool, seed: int) -> None:
    recordings = (read_recordings(paths) for paths in folders.speaker_files(folder).values())
    joined = (np.concatenate([without_pauses(samples) for samples in speaker]) for speaker in recordings if speaker)
    speakers = [speech.astype(np.float16) for speech in joined if len(speech)]
    task = SpeakerTask(speakers, read_recordings(folders.audio_files(noise)) if noise else [], bfloat16)
    branches = ALL_CORES.map(partial(train_branch, output=output, steps=steps, seed=seed), task, [0, 1], batch_size=1)
    export(CompactNetwork(list(branches)).eval(), torch.zeros(1, 200, BANDS), output)
    rng = np.random.default_rng(seed)
    quantise(output, QUANTISED_MODULES, [task.batch(frames, rng)[0] for frames in (64, 300)])


if __name__ == "__main__":
    main()
