"""From a front end's name or file to a listener that is known to run."""

import os
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from speakerver.audio.spectrum import BANDS
from speakerver.encoders.front_ends import ENCODER_BANDS, FILTERBANK, Encoder, FrontEnd
from speakerver.encoders.listener import Listener
from speakerver.errors import PackError
from speakerver.packs.pack import Pack
from speakerver.util import files, onnx
from speakerver.util.progress import Progress, silent


class HubFile(NamedTuple):
    path: str
    sha256: str
    family: str


NAMED_ENCODERS = {
    "wespeaker-resnet34": HubFile(
        "Wespeaker/wespeaker-voxceleb-resnet34-LM/resolve/f0c48c298fd835726c27956a5d617bad7115627e/voxceleb_resnet34_LM.onnx",
        "7bb2f06e9df17cdf1ef14ee8a15ab08ed28e8d0ef5054ee135741560df2ec068",
        "wespeaker",
    ),
}


def listener_for(front_end: str, *, family: str | None = None, progress: Progress = silent) -> Listener:
    """Every front end gets the bundled speech detector."""
    bundled = Pack.load(files.BUNDLED_PACK).listener
    if front_end == "compact":
        return bundled
    if front_end == FILTERBANK.name:
        return Listener(bundled.detector, FILTERBANK)
    if front_end in NAMED_ENCODERS:
        encoder = _downloaded(NAMED_ENCODERS[front_end], progress)
    elif Path(front_end).is_file():
        encoder = load_encoder(Path(front_end), family)
    else:
        raise PackError(
            f"no front end {front_end!r}: choose filterbank, compact, {', '.join(NAMED_ENCODERS)} or an ONNX file"
        )
    return Listener(bundled.detector, FrontEnd(Path(front_end).name, encoder))


def load_encoder(path: Path, family: str | None = None) -> Encoder:
    network = path.read_bytes()
    try:
        return Encoder(_recipe(network, family), network)
    except PackError as error:
        raise PackError(f"cannot use {path}: {error}") from error


def _recipe(network: bytes, family: str | None) -> str:
    inputs, outputs = onnx.signature(network)
    shape = inputs[0].shape if len(inputs) == 1 and inputs[0].type == "tensor(float)" else []
    if len(shape) != 3 or shape[2] not in (ENCODER_BANDS, BANDS):
        found = ", ".join(f"{tensor.type} {tensor.shape}" for tensor in inputs)
        raise PackError(f"its inputs are {found}; an encoder has one float input, [batch, frames, {ENCODER_BANDS}]")
    if isinstance(shape[1], int) and shape[1] > 0:
        raise PackError(f"it takes a fixed length of {shape[1]} frames: export it with a dynamic time axis")
    for frames in (40, 333):
        embedding = onnx.run(network, np.random.default_rng(0).standard_normal((frames, shape[2]), np.float32))
        if embedding.ndim != 1:
            raise PackError(
                f"its output has the shape {[1, *embedding.shape]}; an encoder gives one embedding, [batch, size]"
            )
    if shape[2] == BANDS:
        return "compact"
    return family or ("wespeaker" if outputs[-1].name == "embs" else "3d-speaker")


def _downloaded(file: HubFile, progress: Progress) -> Encoder:
    from speakerver.packs.downloads import download

    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    with tempfile.TemporaryDirectory() as folder:
        return load_encoder(download(f"{hub}/{file.path}", file.sha256, Path(folder), progress), file.family)
