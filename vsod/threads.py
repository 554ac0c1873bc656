"""Overlapping the steps of a stream, in bounded memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import repeat, takewhile
from typing import Any, TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

LANES = 2
_END: Any = object()


def map_ahead(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    workers: int = LANES,
    depth: int = LANES,
) -> Generator[Result, None, None]:
    """Like ``map``, but compute up to ``depth`` results ahead of the reader, in threads."""
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > depth:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def prefetch(items: Iterator[Item], depth: int) -> Generator[Item, None, None]:
    """Run an iterator in a thread of its own. An error arrives in place of its item."""
    with closing(map_ahead(lambda _: next(items, _END), repeat(None), 1, depth)) as ahead:
        yield from takewhile(lambda item: item is not _END, ahead)


@contextmanager
def cores_split_into_lanes(lanes: int = LANES) -> Iterator[None]:
    """Give each thread that starts in this block a share of torch's cores.

    An operation spread over all cores stalls whenever the decoder or the encoder takes one of
    them. Two operations on half of the cores each do not.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(max(threads // lanes, 1))
    try:
        yield
    finally:
        torch.set_num_threads(threads)
