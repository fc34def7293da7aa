"""The compiled training loop.

"LS" numbers the equations of the local-step paper (Lee and Choi), "EML" those of Semnani and Holt.
"""

import math

import numba
import numpy as np

from speakerver.util.arrays import Floats, Ints

_ONE, _HALF = np.float32(1), np.float32(0.5)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def run_epochs(
    patterns: Floats,
    desired: Floats,
    hidden: Floats,
    output: Floats,
    eml: bool,
    rate: np.float32,
    momentum: np.float32,
    objective: float,
    psi: float,
    longest_rest: int,
    hidden_step: Floats,
    output_step: Floats,
    activation: Floats,
    energy: Floats,
    rest: Ints,
    wakes_at: Ints,
    history: Floats,
) -> int:
    """Train `hidden` and `output` in place, and return the number of epochs.

    Each row of `patterns` includes the bias input, 1. Each epoch fills a row of `history` with its mean error energy
    and its counts of fully learned and skipped patterns. The arrays from `hidden_step` on are zeroed working space:
    allocating them here would double the time to compile.
    """
    count, inputs = patterns.shape
    nodes = len(hidden)
    activation[nodes] = _ONE
    wake_all = False
    for epoch in range(len(history)):
        total, full, skipped = 0.0, 0, 0
        for n in range(count):
            if wakes_at[n] > epoch and not wake_all:
                total += energy[n]
                continue

            net = output[nodes]
            for j in range(nodes):
                x = np.float32(0)
                for i in range(inputs):
                    x += patterns[n, i] * hidden[j, i]
                activation[j] = _ONE / (_ONE + math.exp(-x if x > -30 else np.float32(30)))  # EML 2
                net += activation[j] * output[j]
            y = _ONE / (_ONE + math.exp(-net if net > -30 else np.float32(30)))
            miss = desired[n] - y
            energy[n] = _HALF * miss * miss
            total += energy[n]

            if energy[n] < psi:  # LS 3
                skipped += 1
                # The longer a pattern stays behind the boundary, the longer it is left alone.
                rest[n] = 2 * rest[n] + 1 if 2 * rest[n] < longest_rest else longest_rest
                wakes_at[n] = epoch + 1 + rest[n]
                continue
            full += 1
            rest[n] = wakes_at[n] = 0

            delta = miss if eml else miss * y * (_ONE - y)  # EML 9, or EML 4
            for j in range(nodes):
                hidden_delta = activation[j] * (_ONE - activation[j]) * delta * output[j]  # EML 5
                for i in range(inputs):
                    hidden_step[j, i] = rate * hidden_delta * patterns[n, i] + momentum * hidden_step[j, i]  # EML 3
                    hidden[j, i] += hidden_step[j, i]
            for j in range(nodes + 1):
                output_step[j] = rate * delta * activation[j] + momentum * output_step[j]
                output[j] += output_step[j]

        history[epoch, 0] = total / count  # LS 1
        history[epoch, 1] = full
        history[epoch, 2] = skipped
        # Resting patterns gave their last known error, so only an epoch that saw them all may stop.
        wake_all = total / count < objective
        if wake_all and full + skipped == count:  # LS 2
            return epoch + 1
    return len(history)
