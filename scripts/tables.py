"""Printing results as Markdown tables."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def spread(values: ArrayLike, form: str) -> str:
    """Return the mean and the standard deviation."""
    array = np.asarray(values, float)
    return f"{array.mean():{form}} ± {array.std(ddof=min(1, len(array) - 1)):{form}}"


def share(outcomes: Iterable[object]) -> str:
    """Return how many are truthy, in percent, with their number."""
    values = [bool(outcome) for outcome in outcomes]
    return f"{np.mean(values):.1%} of {len(values):,}"
