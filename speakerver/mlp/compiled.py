"""The training loop as machine code. On rows this short, plain loops compile better than NumPy's operations."""

import os
from pathlib import Path
from typing import Any

import numba
from numba.extending import overload, register_jitable

from speakerver.mlp import kernel

_OPTIONS = {"fastmath": True, "error_model": "numpy"}
# Elsewhere numba would write to a folder that is not ours, or fail for want of one.
_MAY_CACHE = "NUMBA_CACHE_DIR" in os.environ or os.access(Path(__file__).parent, os.W_OK)


@overload(kernel.weighted_sum, jit_options=_OPTIONS, strict=False)
def _weighted_sum(inputs: Any, weights: Any) -> Any:
    def loop(inputs: Any, weights: Any) -> Any:
        total = 0.0
        for i in range(len(inputs)):
            total += inputs[i] * weights[i]
        return total

    return loop


@overload(kernel.adjust, jit_options=_OPTIONS, strict=False)
def _adjust(weights: Any, step: Any, inputs: Any, gain: Any, momentum: Any) -> Any:
    def loop(weights: Any, step: Any, inputs: Any, gain: Any, momentum: Any) -> None:
        for i in range(len(inputs)):
            step[i] = gain * inputs[i] + momentum * step[i]
            weights[i] += step[i]

    return loop


register_jitable(**_OPTIONS)(kernel.sigmoid)
try:
    run_epochs = numba.njit(cache=_MAY_CACHE, nogil=True, **_OPTIONS)(kernel.run_epochs)
except RuntimeError:  # the folder for the cache cannot be written after all
    run_epochs = numba.njit(nogil=True, **_OPTIONS)(kernel.run_epochs)
