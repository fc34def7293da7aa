"""From an encoder's vectors to the space that is scored."""

from dataclasses import dataclass

import numpy as np

from speakerver.util.arrays import FRAME_SIZE, Floats, unit_length


@dataclass(frozen=True)
class Projection:
    """Damps the directions in which one speaker varies, and puts first those in which speakers differ."""

    mean: Floats
    transform: Floats
    """`(vector size, embedding size)`, scaled so that a usual clip's embedding has length one."""
    frame_length: Floats
    """One number, which sets the size of the MLP's inputs."""

    @property
    def size(self) -> int:
        return int(self.transform.shape[1])

    def apply(self, vectors: Floats) -> Floats:
        # Rounding from double precision hides the last bit, which depends on the number of threads.
        return np.asarray((vectors - self.mean).astype(np.float64) @ self.transform, np.float32)

    def frames(self, projected: Floats) -> Floats:
        """Return the MLP's inputs, `(..., 50)`."""
        return np.asarray(unit_length(projected[..., :FRAME_SIZE]) * self.frame_length, np.float32)
