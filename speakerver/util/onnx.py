"""Running an ONNX network with one input and one output."""

from functools import lru_cache
from typing import Any

import numpy as np
import onnxruntime

from speakerver.errors import PackError
from speakerver.util.arrays import Floats


def run(network: bytes, features: Floats) -> Floats:
    """Return the last output for one sequence of features, `(time, bands)`."""
    session = _session(network)
    try:
        outputs = session.run(None, {session.get_inputs()[0].name: features[None]})
    except Exception as error:  # onnxruntime's errors share no narrower base
        raise PackError(f"the network fails on {len(features)} frames: {_first_line(error)}") from error
    return np.asarray(outputs[-1][0], np.float32)


def signature(network: bytes) -> tuple[list[Any], list[Any]]:
    """Return the inputs and the outputs, each with a `name`, `type` and `shape`."""
    return _session(network).get_inputs(), _session(network).get_outputs()


@lru_cache(maxsize=6)
def _session(network: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # One thread gives the same result on any number of cores, and leaves the others to other recordings.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # A memory plan is kept for every input length, and recordings have ever new lengths.
    options.enable_mem_pattern = False
    try:
        return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise PackError(f"not an ONNX model that onnxruntime can load: {_first_line(error)}") from error


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:200]
