"""From a front end's vectors to the 50-dimensional frames and the embedding that are scored."""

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

    def apply(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Return the frames, `(vectors, 50)`, and one embedding."""
        # Rounding from double precision hides the last bit, which depends on the number of threads.
        projected = ((vectors - self.mean).astype(np.float64) @ self.transform).astype(np.float32)
        frames = unit_length(projected[:, :FRAME_SIZE]) * self.frame_length
        return frames, projected.mean(axis=0)
