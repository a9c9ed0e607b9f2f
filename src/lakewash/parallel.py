"""Work on several things at once, and take the results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_order(work: Callable[[Item], Result], items: Iterable[Item], workers: int = 0) -> Iterator[tuple[Item, Result]]:
    """Each item with its result. Unlike a pool's `map`, it takes an item only when a thread is about to be free."""
    workers = workers or min(os.cpu_count() or 1, 4)
    running: deque[tuple[Item, Future[Result]]] = deque()

    def oldest() -> tuple[Item, Result]:
        item, future = running.popleft()
        return item, future.result()

    first = [*islice(items := iter(items), 2)]
    if len(first) < 2:  # Polars compiles each pattern anew for a new thread.
        yield from ((item, work(item)) for item in first)
        return
    with ThreadPoolExecutor(workers) as pool:
        for item in chain((first.pop(0) for _ in range(2)), items):
            running.append((item, pool.submit(work, item)))
            if len(running) > workers:
                yield oldest()
        while running:
            yield oldest()
