"""Cutting a stream into lists, so that each step of the work can take many items at once."""

from collections.abc import Iterable, Iterator
from time import perf_counter
from typing import TypeVar

T = TypeVar("T")

_MOST_ITEMS = 1024
_MOST_SECONDS = 0.003


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    """Yield the items in order. If reading one fails, those before it are yielded first.

    A sample may be huge, and weighing each would cost what batches save. But a large one is slow
    to read, so a batch also ends after a few milliseconds. Nothing stored may depend on where.
    """
    batch: list[T] = []
    deadline = perf_counter() + _MOST_SECONDS
    try:
        for item in items:
            batch.append(item)
            if len(batch) == _MOST_ITEMS or perf_counter() > deadline:
                yield batch
                batch, deadline = [], perf_counter() + _MOST_SECONDS
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch
