"""Writing a trained network as ONNX, and quantising its heavy layers to 8 bits."""

import warnings
from collections.abc import Collection, Iterable
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from speakerver.packs.quantising import quantised


def export(network: nn.Module, example: Tensor, path: Path) -> None:
    """Write a network whose input is `(1, time, bands)`."""
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network, (example,), path, input_names=["features"], dynamic_axes={"features": {1: "time"}}, dynamo=False
        )


def quantise(path: Path, modules: Collection[str], examples: Iterable[Tensor]) -> None:
    """Rewrite the named modules in the file, with each activation's range taken from batches of typical input."""

    def chosen(graph: onnx.GraphProto) -> list[str]:
        return [node.name for node in graph.node if set(node.name.split("/")).intersection(modules)]

    content = quantised(path.read_bytes(), chosen, (features.numpy() for batch in examples for features in batch))
    assert content
    path.write_bytes(content)
