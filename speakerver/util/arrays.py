"""Array types, constants and small helpers that every layer shares."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]

SAMPLE_RATE = 16_000
FRAME_SIZE = 50


def unit_length(vectors: Floats) -> Floats:
    """Scale each vector along the last axis to length one. A zero vector stays zero."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def groups(labels: Ints) -> Iterator[tuple[int, Ints]]:
    """Yield each distinct label with the positions that hold it."""
    order = np.argsort(labels, kind="stable")
    values, starts = np.unique(labels[order], return_index=True)
    yield from zip(values.tolist(), np.split(order, starts[1:]), strict=False)
