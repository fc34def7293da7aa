"""Writing a trained network as ONNX, and quantising its heavy layers to 8 bits."""

import warnings
from collections.abc import Collection, Iterable
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from speakerver.util.arrays import Floats


def export(network: nn.Module, example: Tensor, path: Path) -> None:
    """Write a network whose input is `(1, time, bands)`."""
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network, (example,), path, input_names=["features"], dynamic_axes={"features": {1: "time"}}, dynamo=False
        )


def quantise(path: Path, modules: Collection[str], examples: Iterable[Tensor]) -> None:
    """Rewrite the named modules in the file, with each activation's range taken from batches of typical input."""
    quantization.quant_pre_process(path, path, skip_symbolic_shape=True)
    nodes = [node.name for node in onnx.load(path).graph.node if set(node.name.split("/")).intersection(modules)]
    quantization.quantize_static(
        path,
        path,
        _Reader(examples),
        quant_format=quantization.QuantFormat.QOperator,
        op_types_to_quantize=["Conv", "MatMul", "Relu", "Add"],
        nodes_to_quantize=nodes,
        per_channel=True,
        # With weights of seven bits, x86 processors without VNNI do not saturate, and so compute the same.
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
    )


class _Reader(quantization.CalibrationDataReader):
    def __init__(self, batches: Iterable[Tensor]) -> None:
        self._inputs = ({"features": features[None].numpy()} for batch in batches for features in batch)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._inputs, None)
