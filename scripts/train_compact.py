"""Train the compact network on a folder of speakers, on a GPU if there is one. Run the same command again to resume.

python -m scripts.train_compact ../shared/speech/train --noise ../shared/speech/noise -o work/compact.onnx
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
from scripts.training.export import export, quantise
from scripts.training.preparation import kept
from scripts.training.speaker_task import SpeakerClassifier, SpeakerTask
from scripts.training.tape import Tape
from scripts.training.teacher import Teacher
from speakerver.audio.spectrum import BANDS
from speakerver.lists import folders

# Home microphones far outnumber clean read speech.
_CORPUS_WEIGHTS = {"libri-": 2.5}
_QUANTISING_CROPS = 96


def main(
    folder: Path,
    output: Annotated[Path, Option("--output", "-o", help="The ONNX file. Working files go beside it.")],
    noise: Annotated[Path | None, Option(help="Recordings of sounds that are not speech.")] = None,
    steps: int = 20_000,
    channels: Annotated[int, Option(min=16, help="In each batch, with six crops each. Give 16 without a GPU.")] = 128,
    bfloat16: Annotated[bool, Option(help="Faster on processors that have it, and far slower on others.")] = False,
    seed: int = 0,
    so_far: Annotated[
        Path | None, Option(help="Only write the network as the checkpoint has it, to this file.")
    ] = None,
) -> None:
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.backends.cudnn.benchmark = torch.backends.cuda.matmul.allow_tf32 = True
    speakers = kept(output.with_suffix(".speech"), lambda: read_speakers(folder))
    noises = read_recordings(folders.audio_files(noise)) if noise else []
    task = SpeakerTask(
        Tape.of([version for speaker in speakers for version in speaker.versions], device),
        torch.tensor(shares_of(speakers, _CORPUS_WEIGHTS), dtype=torch.float32, device=device),
        ChannelStock.of(noises, [speaker.samples for speaker in speakers], device),
        Teacher(device),
        channels=channels,
        bfloat16=bfloat16,
    )

    torch.manual_seed(seed)
    model, checkpoint = SpeakerClassifier(len(speakers)).to(device), output.with_suffix(".pt")
    trained = loop.train(
        model, task, steps=steps, checkpoint=checkpoint, seed=seed, bfloat16=bfloat16, stop_now=bool(so_far)
    )
    network = trained.get_submodule("network").cpu()
    network.fold()
    export(network, torch.zeros(1, 200, BANDS), so_far or output)
    batches = (task.batch(step, np.random.default_rng(seed))[0] for step in (0, 5))
    quantise(
        so_far or output, QUANTISED_MODULES, [crops[:: len(crops) // _QUANTISING_CROPS].cpu() for crops in batches]
    )


if __name__ == "__main__":
    run(main, __doc__)
