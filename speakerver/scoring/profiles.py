"""Profiles: what a trial needs to know of either of its sides. A row each, so that many are scored at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from speakerver.audio.quality import Quality
from speakerver.scoring.background import Background
from speakerver.util.arrays import Bools, Floats, Ints

NARROW_BAND, WIDE_BAND = 1, 0


@cache
def profile_type(size: int) -> np.dtype[Any]:
    """Part of the stored format of a voiceprint."""
    measures = "seconds narrowness clarity_db clipped oddness magnitude crowding crowding_deviation novelty".split()
    return np.dtype([*((name, "<f4") for name in measures), ("embedding", "<f4", (size,))])


@dataclass(frozen=True)
class Profiles:
    rows: NDArray[np.void]

    @classmethod
    def of(cls, embedding: Floats, quality: Quality, magnitude: float, background: Background) -> Profiles:
        rows = np.zeros(1, profile_type(len(embedding)))
        rows["embedding"], rows["magnitude"], rows["novelty"] = embedding, magnitude, background.novelty(embedding)
        rows["seconds"], rows["narrowness"] = quality.seconds, quality.narrowness
        rows["clarity_db"], rows["clipped"], rows["oddness"] = quality.clarity_db, quality.clipped, quality.oddness
        rows["crowding"], rows["crowding_deviation"] = background.crowding(embedding)
        return cls(rows)

    @classmethod
    def joined(cls, parts: Sequence[Profiles]) -> Profiles:
        # NumPy's own concatenation compares the fields of every part.
        return cls(np.frombuffer(b"".join(part.rows.tobytes() for part in parts), parts[0].rows.dtype))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, field: str) -> Floats:
        """Return one of the fields of `profile_type`. Embeddings have length one."""
        return self.rows[field].astype(np.float64)

    def where(self, chosen: Ints | Bools | slice) -> Profiles:
        return Profiles(self.rows[chosen])

    @property
    def bands(self) -> Ints:
        return np.where(self.rows["narrowness"] > 0.5, NARROW_BAND, WIDE_BAND)
