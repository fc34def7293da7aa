"""An ONNX network with one input and one output, and the session that runs it."""

import os
from typing import Any

import numpy as np

from speakerver.errors import PackError
from speakerver.util.arrays import Floats

# onnxruntime reads this as it loads. Without it, it keeps a device id and sends events to its makers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

# An application that loaded onnxruntime first is past that switch, and this is all that can still be turned off.
onnxruntime.disable_telemetry_events()


class OnnxNetwork:
    """The session starts with the first run. Threads may share it."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self._session: onnxruntime.InferenceSession | None = None

    def __reduce__(self) -> tuple[type[OnnxNetwork], tuple[bytes]]:
        return OnnxNetwork, (self.content,)

    def run(self, features: Floats) -> Floats:
        """Return the last output for one sequence of features, `(time, bands)`."""
        session = self._started()
        try:
            outputs = session.run(None, {session.get_inputs()[0].name: features[None]})
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise PackError(f"the network fails on {len(features)} frames: {_first_line(error)}") from error
        return np.asarray(outputs[-1][0], np.float32)

    def signature(self) -> tuple[list[Any], list[Any]]:
        """Return the inputs and the outputs, each with a `name`, `type` and `shape`."""
        return self._started().get_inputs(), self._started().get_outputs()

    def metadata(self) -> dict[str, str]:
        return dict(self._started().get_modelmeta().custom_metadata_map)

    def close(self) -> None:
        self._session = None

    def _started(self) -> onnxruntime.InferenceSession:
        session = self._session = self._session or _new_session(self.content)
        return session


def _new_session(content: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # One thread gives the same result on any number of cores, and leaves the others to other recordings.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # A memory plan is kept for every input length, and recordings have ever new lengths.
    options.enable_mem_pattern = False
    try:
        return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise PackError(f"not an ONNX model that onnxruntime can load: {_first_line(error)}") from error


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:200]
