"""Trials: who is claimed, which clip is heard, and whether the claim is true."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from speakerver.errors import InputError
from speakerver.util.arrays import Bools, Ints

_NAME_PART = re.compile(r"[^/\\_.-]+")
_MOST_NAME_PARTS = 3


@dataclass(frozen=True)
class Trials:
    """`models` and `tests` number each trial's names in `model_names` and `test_names`."""

    model_names: list[str]
    test_names: list[str]
    models: Ints
    tests: Ints
    is_target: Bools
    extra: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Further columns of the list, by heading."""
    has_labels: bool = True

    @classmethod
    def of(
        cls,
        models: Sequence[str],
        tests: Sequence[str],
        is_target: Sequence[bool] | Bools | None,
        extra: Mapping[str, Sequence[str]] | None = None,
    ) -> Trials:
        (model_names, model_numbers), (test_names, test_numbers) = numbered(models), numbered(tests)
        labels = np.zeros(len(models), bool) if is_target is None else np.asarray(is_target, bool)
        return cls(model_names, test_names, model_numbers, test_numbers, labels, extra or {}, is_target is not None)

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[str, str, bool]]) -> Trials:
        models, tests, is_target = zip(*rows, strict=True)
        return cls.of(models, tests, is_target)

    def __len__(self) -> int:
        return len(self.is_target)

    def check_both_kinds(self) -> None:
        if not self.has_labels:
            raise InputError("the trials have no labels: add a column of target and nontarget", "no_labels")
        targets = int(self.is_target.sum())
        if targets in (0, len(self)):
            raise InputError(f"there are {targets} target and {len(self) - targets} impostor trials: give some of each")

    def names(self) -> list[tuple[str, str]]:
        return [
            (self.model_names[m], self.test_names[t])
            for m, t in zip(self.models.tolist(), self.tests.tolist(), strict=True)
        ]

    @cached_property
    def speakers(self) -> tuple[Ints, Ints]:
        """Number the speaker of each model and of each test, by their names if those show it."""
        return max(self._named_speakers(), key=lambda sides: sides[0].max(), default=None) or self._linked_speakers()

    def _named_speakers(self) -> Iterator[tuple[Ints, Ints]]:
        """Yield each part of the names, or of their file names, that is equal in just the target trials."""
        paths = [*self.model_names, *self.test_names]
        for names in (paths, [path.replace("\\", "/").rpartition("/")[2] for path in paths]):
            for parts in zip(*(_NAME_PART.findall(name)[:_MOST_NAME_PARTS] for name in names), strict=False):
                models, tests = np.split(numbered(parts)[1], [len(self.model_names)])
                if self._agree_with_labels(models, tests):
                    yield models, tests

    def _linked_speakers(self) -> tuple[Ints, Ints]:
        """Take whatever target trials link for one person. Someone's two sessions, tried crosswise, count as two."""
        # In a list of pairs, one clip can be both a model and a test. Elsewhere, model 7 and clip 7 are strangers.
        models, tests = self._linked(numbered([*self.model_names, *self.test_names])[1])
        if self._agree_with_labels(models, tests):
            return models, tests
        return self._linked(np.arange(len(self.model_names) + len(self.test_names)))

    def _agree_with_labels(self, model_speakers: Ints, test_speakers: Ints) -> bool:
        return np.array_equal(model_speakers[self.models] == test_speakers[self.tests], self.is_target)

    def _linked(self, nodes: Ints) -> tuple[Ints, Ints]:
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        model_nodes, test_nodes = np.split(nodes, [len(self.model_names)])
        ends = model_nodes[self.models[self.is_target]], test_nodes[self.tests[self.is_target]]
        links = coo_array((np.ones(len(ends[0])), ends), shape=(nodes.max() + 1,) * 2)
        people = connected_components(links, directed=False)[1]
        return people[model_nodes], people[test_nodes]


def numbered(values: Sequence[str]) -> tuple[list[str], Ints]:
    """Return the distinct values in order of appearance, and each value's number among them."""
    numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, values), np.int64, len(values))
