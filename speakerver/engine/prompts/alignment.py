"""Time warping: the cheapest way to hear a sound as given digits, and as any digits at all.

A step stays in its state, moves to the next or skips one. Between digits there may be a pause, which also takes a
cough or an "um", at a price.
"""

from typing import NamedTuple

import numpy as np

from speakerver.engine.prompts.templates import Costs, Templates
from speakerver.util.arrays import Floats, Ints

PAUSE = -1

_SKIP_COST = 0.6


class Alignment(NamedTuple):
    cost: float
    places: Ints
    """For each step, the place of its digit in the string, or `PAUSE`."""
    states: Ints
    """For each step, its state in the templates."""


def align(templates: Templates, costs: Costs, digits: str) -> Alignment:
    states, places = [PAUSE], [PAUSE]
    for place, digit in enumerate(map(int, digits)):
        states += [*range(templates.starts[digit], templates.starts[digit] + templates.lengths[digit]), PAUSE]
        places += [place] * templates.lengths[digit] + [PAUSE]
    step_costs = np.column_stack([costs.states, costs.pause])[:, states]
    # Skipping a pause is free.
    skip_costs = np.where(np.roll(states, 1) == PAUSE, 0, _SKIP_COST)

    totals = np.full((len(step_costs) + 1, len(states) + 2), np.inf)
    totals[0, 2] = 0
    for before, after, own in zip(totals, totals[1:], step_costs, strict=False):
        after[2:] = own + np.minimum(np.minimum(before[2:], before[1:-1]), before[:-2] + skip_costs)
    path = _traced_back(totals, skip_costs)
    return Alignment(float(totals[-1, -2:].min()), np.array(places)[path], np.array(states)[path])


def best_free_cost(templates: Templates, costs: Costs, most_digits: int) -> float:
    """Return the cost of the best string of any digits. One with more of them would hear a digit in every cough."""
    firsts = templates.starts
    lasts, is_inner = firsts + templates.lengths - 1, np.ones(costs.states.shape[1], bool)
    is_inner[firsts] = False
    skip_costs = np.where(is_inner & np.roll(is_inner, 1), _SKIP_COST, np.inf)
    # One row for each place in the string, and one pause before, between and after them.
    totals, pauses = np.full((most_digits, len(is_inner) + 2), np.inf), np.append(0, np.full(most_digits, np.inf))
    within = totals[:, 2:]
    for own, as_pause in zip(costs.states, costs.pause.tolist(), strict=True):
        pauses[1:] = np.minimum(pauses[1:], within[:, lasts].min(axis=1))
        moved = totals[:, 1:-1].copy()
        moved[:, firsts] = pauses[:-1, None]
        within[:] = own + np.minimum(np.minimum(within, moved), totals[:, :-2] + skip_costs)
        pauses += as_pause
    return float(min(pauses.min(), within[:, lasts].min()))


def _traced_back(totals: Floats, skip_costs: Floats) -> list[int]:
    column = totals.shape[1] - 1 - int(totals[-1, -2] < totals[-1, -1])
    path = []
    for before in totals[-2::-1].tolist():
        path.append(column - 2)
        stay, move, skip = before[column], before[column - 1], before[column - 2] + skip_costs[column - 2]
        if stay > min(move, skip):
            column -= 1 if move <= skip else 2
    return path[::-1]
