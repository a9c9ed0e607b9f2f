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
    """Call `work` on each item in threads, and yield each item with its result, in the order of the items.

    Unlike a pool's `map`, it takes an item only when a thread is about to be free, so few are in memory at once.
    By default there is a worker for each core, up to four.
    """
    workers = workers or min(os.cpu_count() or 1, 4)
    running: deque[tuple[Item, Future[Result]]] = deque()

    def finish_oldest() -> tuple[Item, Result]:
        item, future = running.popleft()
        return item, future.result()

    remaining = iter(items)
    peeked = deque(islice(remaining, 2))
    if len(peeked) < 2:  # A lone item stays on this thread, since Polars compiles each pattern anew for a new one.
        for item in peeked:
            yield item, work(item)
        return
    first_two = (peeked.popleft() for _ in range(2))  # Popped, so that their memory is freed once they are done.
    with ThreadPoolExecutor(workers) as pool:
        for item in chain(first_two, remaining):
            running.append((item, pool.submit(work, item)))
            if len(running) > workers:
                yield finish_oldest()
        while running:
            yield finish_oldest()
