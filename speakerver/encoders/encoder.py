"""An encoder: from the features of some speech to the vectors that describe its voice."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from speakerver.encoders.features import COMPACT, FILTERBANK, Features
from speakerver.errors import PackError
from speakerver.util.arrays import FRAME_SIZE, Floats, unit_length
from speakerver.util.onnx import OnnxNetwork

Kind = Literal["filterbank", "compact", "pretrained"]


@dataclass(frozen=True)
class Encoder:
    name: str
    features: Features
    network: OnnxNetwork | None = None
    """With none, the features themselves are the vectors, as in the paper."""

    @property
    def kind(self) -> Kind:
        if not self.network:
            return "filterbank"
        return "compact" if self.features == COMPACT else "pretrained"

    def vectors(self, power: Floats) -> Floats:
        """Return `(vectors, size)`: one embedding from a network, or one vector per 10 ms from the filter bank."""
        logs = self.features.logs(power)
        if not self.network:
            return logs
        embedding = self.network.run(logs)
        if embedding.ndim != 1 or len(embedding) < FRAME_SIZE or not np.isfinite(embedding).all():
            wanted = f"one finite embedding of {FRAME_SIZE} values or more"
            raise PackError(f"the encoder must give {wanted}; it gave {embedding.shape}")
        return unit_length(embedding)[None]


PAPERS_FILTERBANK = Encoder("filterbank", FILTERBANK)
