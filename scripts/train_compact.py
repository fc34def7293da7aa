"""Train the compact network on a folder of speakers. Run the same command again to resume.

python -m scripts.train_compact ../shared/speech/train --noise ../shared/speech/noise -o work/compact.onnx
"""

from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from typer import Option

from scripts.running import run
from scripts.training import loop, teacher
from scripts.training.channels import Channels
from scripts.training.compact_network import QUANTISED_MODULES
from scripts.training.corpus import read_recordings, read_speakers, shares_of
from scripts.training.export import export, quantise
from scripts.training.preparation import kept
from scripts.training.speaker_task import SpeakerClassifier, SpeakerTask
from speakerver.audio.spectrum import BANDS
from speakerver.lists import folders

# Home microphones far outnumber clean read speech.
_CORPUS_WEIGHTS = {"libri-": 2.5}


def main(
    folder: Path,
    output: Annotated[Path, Option("--output", "-o", help="The ONNX file. Working files go beside it.")],
    noise: Annotated[Path | None, Option(help="Recordings of sounds that are not speech.")] = None,
    steps: Annotated[int, Option(help="Batches of 96 crops.")] = 90_000,
    bfloat16: Annotated[bool, Option(help="Faster on processors that have it, and far slower on others.")] = False,
    threads: int = 2,
    seed: int = 0,
    so_far: Annotated[
        Path | None, Option(help="Only write the network as the checkpoint has it, to this file.")
    ] = None,
) -> None:
    speakers = kept(output.with_suffix(".speech"), lambda: read_speakers(folder))
    embeddings = kept(output.with_suffix(".teacher"), lambda: teacher.teacher_embeddings(speakers, bfloat16=bfloat16))
    shares = shares_of(speakers, _CORPUS_WEIGHTS)
    channels = Channels.of(read_recordings(folders.audio_files(noise)) if noise else [], [s.samples for s in speakers])
    task = SpeakerTask(speakers, shares, channels, torch.from_numpy(teacher.as_targets(embeddings, shares)), bfloat16)

    torch.set_num_threads(threads)
    torch.manual_seed(seed)
    model, checkpoint = SpeakerClassifier(len(speakers)), output.with_suffix(".pt")
    trained = loop.train(
        model, task, steps=steps, checkpoint=checkpoint, seed=seed, bfloat16=bfloat16, stop_now=bool(so_far)
    )
    export(trained.get_submodule("network"), torch.zeros(1, 200, BANDS), so_far or output)
    rng = np.random.default_rng(seed)
    quantise(so_far or output, QUANTISED_MODULES, [task.batch(step, rng)[0] for step in (0, 5)])


if __name__ == "__main__":
    run(main, __doc__)
