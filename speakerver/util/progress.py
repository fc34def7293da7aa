"""How long work reports its progress, without printing anything itself."""

from collections.abc import Callable, Iterable, Iterator

# Called with the stage's name, the steps done and the steps in all.
type Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """Report nothing."""


def tracked[T](items: Iterable[T], total: int, stage: str, progress: Progress) -> Iterator[T]:
    progress(stage, 0, total)
    for done, item in enumerate(items, start=1):
        yield item
        progress(stage, done, total)
