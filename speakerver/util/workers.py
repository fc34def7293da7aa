"""Running one function over many items: in this process, on local cores, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import batched, chain, islice
from typing import Any

from speakerver.errors import InputError, SpeakerverError, needs_extra

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_BATCHES_AHEAD_PER_WORKER = 4
_shared_in_worker: Any = None

# Takes one batch and returns a future of its results.
type Submit = Callable[[Sequence[Any]], Any]


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """Local processes. None means one for each core."""
    cluster: str | None = None
    """The address of a Dask scheduler, whose workers then do the work."""

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"jobs must be 1 or more, not {self.jobs}")

    def map[Shared, Item, Result](
        self, function: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item], *, batch_size: int
    ) -> Iterator[Result]:
        """Yield `function(shared, item)` for each item in order. `shared` goes to each worker once."""
        rest = batched(items, batch_size, strict=False)
        first = list(islice(rest, self.jobs or cores()))
        jobs, batches = len(first), chain(first, rest)
        if jobs == 0 or (jobs == 1 and not self.cluster):
            yield from (function(shared, item) for batch in batches for item in batch)
            return
        pool = _on_cluster(self.cluster, function, shared) if self.cluster else _on_cores(jobs, function, shared)
        with pool as (submit, workers):
            yield from chain.from_iterable(_in_order(submit, batches, _BATCHES_AHEAD_PER_WORKER * workers))


ALL_CORES, ONE_CORE = Workers(), Workers(1)


def on_threads[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield the results in order, for work that lets go of the interpreter's lock. Only a few items wait at a time."""
    from concurrent.futures import ThreadPoolExecutor

    count = os.process_cpu_count() or 1
    with ThreadPoolExecutor(count) as threads:
        yield from _in_order(lambda item: threads.submit(function, item), items, count + 1)


def _in_order(submit: Callable[[Any], Any], items: Iterable[Any], most_waiting: int) -> Iterator[Any]:
    """A short queue keeps memory flat however many items there are."""
    queue: deque[Any] = deque()
    for item in items:
        queue.append(submit(item))
        if len(queue) > most_waiting:
            yield queue.popleft().result()
    while queue:
        yield queue.popleft().result()


def cores() -> int:
    import loky

    return int(loky.cpu_count())


@contextmanager
def _on_cores(jobs: int, function: Callable[..., Any], shared: object) -> Iterator[tuple[Submit, int]]:
    import loky  # unlike multiprocessing, it does not run the caller's script again in each worker

    executor = loky.ProcessPoolExecutor(jobs, initializer=_keep, initargs=(shared,), env=_ONE_THREAD)
    try:
        yield partial(executor.submit, _run_with_kept, function), jobs
    except loky.BrokenProcessPool as error:
        raise SpeakerverError("a worker process died, perhaps for lack of memory: use fewer jobs") from error
    finally:
        executor.shutdown(kill_workers=True)


@contextmanager
def _on_cluster(address: str, function: Callable[..., Any], shared: object) -> Iterator[tuple[Submit, int]]:
    with needs_extra("cluster"):
        import distributed
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SpeakerverError(f"no Dask scheduler answers at {address}: start one with dask scheduler") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError as error:
            raise SpeakerverError(f"the cluster at {address} has no workers: start some with dask worker") from error
        # Scattered data would die with its worker. A task's result is made again.
        kept = client.submit(lambda: shared, pure=False)
        yield partial(client.submit, _run, function, kept, pure=False), sum(client.nthreads().values())


def _keep(shared: object) -> None:
    global _shared_in_worker
    _shared_in_worker = shared


def _run_with_kept(function: Callable[..., Any], batch: Sequence[Any]) -> list[Any]:
    return _run(function, _shared_in_worker, batch)


def _run(function: Callable[..., Any], shared: object, batch: Sequence[Any]) -> list[Any]:
    return [function(shared, item) for item in batch]
