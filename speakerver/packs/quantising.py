"""Running a network's heavy layers in 8 bits, which takes about half the time."""

import math
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import onnx

from speakerver.audio.speech import Speech
from speakerver.encoders.front_end import FrontEnd
from speakerver.util.arrays import Floats
from speakerver.util.onnx import OnnxNetwork

# A smaller layer gains less than converting its input and output costs.
_LEAST_WEIGHTS = 9000


def with_quantised_encoder(front_end: FrontEnd, clips: Sequence[Floats]) -> FrontEnd | None:
    """Return None if the encoder has no such layers, or cannot be converted. `clips` are typical speech."""
    encoder = front_end.encoder
    assert encoder.network
    examples = (
        encoder.features.logs(encoder.features.power(speech, frames))
        for speech in (Speech.find(front_end.detector, clip) for clip in clips)
        if speech.is_enough
        for frames in front_end.segmentation.cut(speech.frames)
    )
    try:
        content = quantised(encoder.network.content, _heavy_convolutions, examples)
    except Exception:  # onnxruntime's errors share no narrower base, and the encoder works as it is
        return None
    return replace(front_end, encoder=replace(encoder, network=OnnxNetwork(content))) if content else None


def quantised(
    content: bytes, choose: Callable[[onnx.GraphProto], list[str]], examples: Iterable[Floats]
) -> bytes | None:
    """Convert the chosen nodes, with each activation's range taken from `examples`, each `(time, bands)`."""
    from onnxruntime import quantization  # only after `util.onnx` has turned telemetry off

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "network.onnx")
        path.write_bytes(content)
        quantization.quant_pre_process(path, path, skip_symbolic_shape=True)
        graph = onnx.load(path).graph
        if not (nodes := choose(graph)):
            return None
        quantization.quantize_static(
            path,
            path,
            _Inputs({graph.input[0].name: features[None]} for features in examples),
            quant_format=quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "MatMul", "Relu", "Add"],
            nodes_to_quantize=nodes,
            per_channel=True,
            # With weights of seven bits, x86 processors without VNNI do not saturate, and so compute the same.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        return path.read_bytes()


def _heavy_convolutions(graph: onnx.GraphProto) -> list[str]:
    """The first and the last stay as they are. A rectifier goes with the layer before it."""
    sizes = {weights.name: math.prod(weights.dims) for weights in graph.initializer}
    inner = [node for node in graph.node if node.op_type == "Conv"][1:-1]
    heavy = [node for node in inner if sizes.get(node.input[1], 0) > _LEAST_WEIGHTS]
    outputs = {node.output[0] for node in heavy}
    rectifiers = [node for node in graph.node if node.op_type == "Relu" and node.input[0] in outputs]
    return [node.name for node in heavy + rectifiers]


class _Inputs:
    def __init__(self, inputs: Iterable[dict[str, Floats]]) -> None:
        self._left = iter(inputs)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._left, None)
