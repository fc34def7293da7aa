"""From a front end's name or file to one that is known to run."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from speakerver.encoders import features
from speakerver.encoders.encoder import PAPERS_FILTERBANK, Encoder
from speakerver.encoders.features import Features
from speakerver.encoders.front_end import FrontEnd
from speakerver.encoders.segments import UNCUT
from speakerver.errors import PackError, quoted
from speakerver.packs import archive
from speakerver.util import files
from speakerver.util.onnx import OnnxNetwork
from speakerver.util.progress import Progress, silent

Family = Literal["wespeaker", "3d-speaker", "compact"]

_FEATURES: dict[tuple[Family, int], Features] = {
    ("wespeaker", 80): features.WESPEAKER,
    ("wespeaker", 64): features.WESPEAKER_8K,
    ("3d-speaker", 80): features.THREE_D_SPEAKER,
    ("compact", 64): features.COMPACT,
}


class HubFile(NamedTuple):
    path: str
    sha256: str
    family: Family


NAMED_ENCODERS = {
    "wespeaker-resnet34": HubFile(
        "Wespeaker/wespeaker-voxceleb-resnet34-LM/resolve/f0c48c298fd835726c27956a5d617bad7115627e/voxceleb_resnet34_LM.onnx",
        "7bb2f06e9df17cdf1ef14ee8a15ab08ed28e8d0ef5054ee135741560df2ec068",
        "wespeaker",
    ),
}


def front_end_for(name: str, *, family: Family | None = None, progress: Progress = silent) -> FrontEnd:
    """Every front end gets the bundled speech detector and screen."""
    bundled = archive.load(files.BUNDLED_PACK).front_end
    if name == PAPERS_FILTERBANK.name:
        return FrontEnd(bundled.detector, PAPERS_FILTERBANK, UNCUT, bundled.screen)
    if name == "compact":
        encoder = bundled.encoder
    elif name in NAMED_ENCODERS:
        encoder = _downloaded(name, progress)
    elif os.path.isfile(name):
        encoder = load_encoder(Path(name), family)
    else:
        choices = f"filterbank, compact, {', '.join(NAMED_ENCODERS)} or an ONNX file"
        raise PackError(f"no front end {quoted(name)}: choose {choices}")
    return FrontEnd(bundled.detector, encoder, screen=bundled.screen, augments_enrollment=True)


def load_encoder(path: Path, family: Family | None = None) -> Encoder:
    network = OnnxNetwork(path.read_bytes())
    try:
        return Encoder(path.name, _features_of(network, family), network)
    except PackError as error:
        raise PackError(f"cannot use {path}: {error}", error.code) from error


def _features_of(network: OnnxNetwork, family: Family | None) -> Features:
    inputs, outputs = network.signature()
    shape = inputs[0].shape if len(inputs) == 1 and inputs[0].type == "tensor(float)" else []
    if len(shape) != 3 or shape[2] not in (64, 80):
        found = ", ".join(f"{tensor.type} {tensor.shape}" for tensor in inputs)
        raise PackError(f"its inputs are {found}; an encoder has one float input, [batch, frames, 80 or 64]")
    if isinstance(shape[1], int) and shape[1] > 0:
        raise PackError(f"it takes a fixed length of {shape[1]} frames: export it with a dynamic time axis")
    for frames in (40, 333):
        embedding = network.run(np.random.default_rng(0).standard_normal((frames, shape[2]), np.float32))
        if embedding.ndim != 1:
            found = str([1, *embedding.shape])
            raise PackError(f"its output has the shape {found}; an encoder gives one embedding, [batch, size]")
    family = family or _family_by_names(inputs[0].name, outputs[-1].name, shape[2])
    if (family, shape[2]) not in _FEATURES:
        raise PackError(f"it takes {shape[2]} bands, and {family} encoders do not: name its family", "wrong_family")
    return _FEATURES[family, shape[2]]


def _family_by_names(input_name: str, output_name: str, bands: int) -> Family:
    """Each family's exporter has its own names for the tensors."""
    if output_name == "embs":
        return "wespeaker"
    return "compact" if (input_name, bands) == ("features", 64) else "3d-speaker"


def _downloaded(name: str, progress: Progress) -> Encoder:
    from speakerver.packs.downloads import download

    file, hub = NAMED_ENCODERS[name], os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    encoder = load_encoder(download(f"{hub}/{file.path}", file.sha256, progress), file.family)
    return Encoder(name, encoder.features, encoder.network)
