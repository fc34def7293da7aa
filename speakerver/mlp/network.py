"""The network: one hidden layer of sigmoid nodes and one sigmoid output."""

from dataclasses import dataclass

import numpy as np

from speakerver.util.arrays import Floats

HIDDEN_NODES = 2


@dataclass(frozen=True)
class Network:
    """Each node's last weight is its bias."""

    hidden: Floats
    """`(nodes, inputs + 1)`"""
    output: Floats
    """`(nodes + 1)`"""

    @classmethod
    def random(cls, inputs: int, rng: np.random.Generator, *, spread: float = 0.1) -> Network:
        hidden = rng.uniform(-spread, spread, (HIDDEN_NODES, inputs + 1))
        output = rng.uniform(-spread, spread, HIDDEN_NODES + 1)
        return cls(hidden.astype(np.float32), output.astype(np.float32))

    @classmethod
    def silent(cls, inputs: int) -> Network:
        """Return a network that answers one half to everything."""
        return cls(np.zeros((HIDDEN_NODES, inputs + 1), np.float32), np.zeros(HIDDEN_NODES + 1, np.float32))

    def logits(self, patterns: Floats) -> Floats:
        """Return the output node's input, `(patterns,)`, for patterns `(patterns, inputs)`."""
        hidden = sigmoid(self.hidden[:, :-1] @ patterns.T.astype(np.float64) + self.hidden[:, -1:])
        logits: Floats = self.output[:-1] @ hidden + self.output[-1]
        return logits

    def outputs(self, patterns: Floats) -> Floats:
        return sigmoid(self.logits(patterns))


def sigmoid(values: Floats) -> Floats:
    # The tanh form cannot overflow.
    return 0.5 + 0.5 * np.tanh(0.5 * values)
