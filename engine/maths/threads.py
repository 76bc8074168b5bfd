"""Sharing a kernel's rows between threads. Each row's result is the same however they are shared."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numba

T = TypeVar("T")
ROWS_PER_THREAD = 20_000
"""With fewer, waking a thread costs more than it saves."""
THREADS = min(numba.config.NUMBA_NUM_THREADS, 8)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads don't survive a fork."""
    return ThreadPoolExecutor(THREADS - 1, "ecliptic")


def shares(start: int, end: int) -> int:
    return max(1, min(THREADS, (end - start) // ROWS_PER_THREAD))


def in_parallel(kernel: Callable[..., T], start: int, end: int, *arguments: Any) -> list[T]:
    """Call `kernel(first, end, *arguments)` on runs of rows that together cover start to end."""
    count = shares(start, end)
    if count == 1:
        return [kernel(start, end, *arguments)]
    own, *others = pairwise(start + (end - start) * i // count for i in range(count + 1))
    started = [_pool(os.getpid()).submit(kernel, *run, *arguments) for run in others]
    return [kernel(*own, *arguments), *(each.result() for each in started)]
