"""The training loop. Python runs it as it stands, and `compiled.py` has numba compile the same lines.

"LS" numbers the equations of the local-step paper (Lee and Choi), "EML" those of Semnani and Holt.
"""

import math

from speakerver.util.arrays import Floats, Ints


def weighted_sum(inputs: Floats, weights: Floats) -> float:
    return float(inputs.dot(weights))


def adjust(weights: Floats, step: Floats, inputs: Floats, gain: float, momentum: float) -> None:
    step[:] = gain * inputs + momentum * step  # EML 3
    weights += step


def sigmoid(net: float) -> float:
    return 1 / (1 + math.exp(-net if net > -30 else 30))  # EML 2


def run_epochs(
    patterns: Floats,
    desired: Floats,
    hidden: Floats,
    output: Floats,
    eml: bool,
    rate: float,
    momentum: float,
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
    count, nodes = len(patterns), len(hidden)
    activation[nodes] = 1
    wake_all = False
    for epoch in range(len(history)):
        total, full, skipped = 0.0, 0, 0
        for n in range(count):
            if wakes_at[n] > epoch and not wake_all:
                total += energy[n]
                continue

            pattern = patterns[n]
            for j in range(nodes):
                activation[j] = sigmoid(weighted_sum(pattern, hidden[j]))
            y = sigmoid(weighted_sum(activation, output))
            miss = desired[n] - y
            energy[n] = miss * miss / 2
            total += energy[n]

            if energy[n] < psi:  # LS 3
                skipped += 1
                # The longer a pattern stays behind the boundary, the longer it is left alone.
                rest[n] = min(2 * rest[n] + 1, longest_rest)
                wakes_at[n] = epoch + 1 + rest[n]
                continue
            full += 1
            rest[n] = wakes_at[n] = 0

            delta = miss if eml else miss * y * (1 - y)  # EML 9, or EML 4
            for j in range(nodes):
                hidden_delta = activation[j] * (1 - activation[j]) * delta * output[j]  # EML 5
                adjust(hidden[j], hidden_step[j], pattern, rate * hidden_delta, momentum)
            adjust(output, output_step, activation, rate * delta, momentum)

        history[epoch, 0] = total / count  # LS 1
        history[epoch, 1] = full
        history[epoch, 2] = skipped
        # Resting patterns gave their last known error, so only an epoch that saw them all may stop.
        wake_all = total / count < objective
        if wake_all and full + skipped == count:  # LS 2
            return epoch + 1
    return len(history)
