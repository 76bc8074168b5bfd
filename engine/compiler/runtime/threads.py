"""Sharing a kernel's rows between threads. Each row's result is the same however they are shared."""

import os
import threading
from collections import deque
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from queue import SimpleQueue
from typing import Generic, TypeVar

from engine.errors import require

Result = TypeVar("Result")

_ROWS_PER_THREAD = 20_000
"""With fewer, waking a thread costs more than it saves."""
_MOST_THREADS = 8
_CHUNKS_PER_THREAD = 2
_HEAVY_CHUNKS_PER_THREAD = 8
"""Heavy rows vary more in cost, so they are shared out more finely."""
_CALLER = 0
"""The number of the thread that calls `in_parallel`, which works too."""


def _thread_count() -> int:
    setting = os.environ.get("ECLIPTIC_THREADS")
    if setting:
        is_valid = setting.isdecimal() and int(setting) > 0
        require(is_valid, f"ECLIPTIC_THREADS is a whole number from 1, not {setting!r}")
        return int(setting)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


THREADS = min(_thread_count(), _MOST_THREADS)


class _ParallelJob(Generic[Result]):
    """Chunks of rows, which whoever is free takes in turn. So a thread that wakes late delays no one."""

    def __init__(
        self, kernel: Callable[..., Result], bounds: list[int], arguments: tuple[object, ...]
    ) -> None:
        self.results: dict[int, Result] = {}
        """By the first row of each chunk."""
        self.errors: list[Exception] = []
        self._kernel = kernel
        self._arguments = arguments
        self._chunks = deque(pairwise(bounds))
        self._busy = [threading.Lock() for _ in range(THREADS)]
        """Each thread holds its lock while it works."""

    def work(self, thread: int) -> None:
        """The caller takes chunks from the front and the others from the back, so each keeps to its rows."""
        take_chunk = self._chunks.popleft if thread == _CALLER else self._chunks.pop
        with self._busy[thread]:
            while self._chunks:
                try:
                    first, end = take_chunk()
                except IndexError:  # Another thread took the last.
                    return
                try:
                    self.results[first] = self._kernel(first, end, *self._arguments)
                except Exception as error:
                    self.errors.append(error)

    def finish(self) -> None:
        """Once this returns, no thread touches or holds the arrays."""
        self._chunks.clear()
        for lock in self._busy:
            with lock:
                pass
        self._arguments = ()


@cache
def _worker_inboxes(process_id: int) -> list[SimpleQueue[Callable[[int], None]]]:
    """Starts the worker threads. Each process has its own, since threads don't survive a fork."""
    inboxes = []
    for thread in range(1, THREADS):
        inbox: SimpleQueue[Callable[[int], None]] = SimpleQueue()
        threading.Thread(target=_serve, args=(inbox, thread), name=f"ecliptic-{thread}", daemon=True).start()
        inboxes.append(inbox)
    return inboxes


def _serve(inbox: SimpleQueue[Callable[[int], None]], thread: int) -> None:
    while True:
        inbox.get()(thread)  # No variable holds the job, so it is freed while the thread waits.


def in_parallel(
    kernel: Callable[..., Result], start: int, end: int, *arguments: object, weight: int = 1
) -> list[Result]:
    """Call `kernel(first, end, *arguments)` on chunks of rows that together cover start to end.

    `weight` says how many ordinary rows each is worth. The results are in the order of the chunks.
    """
    row_count = end - start
    useful_threads = row_count * weight // _ROWS_PER_THREAD
    if useful_threads <= 1 or THREADS == 1:
        return [kernel(start, end, *arguments)]
    thread_count = min(THREADS, useful_threads)
    chunks_per_thread = _CHUNKS_PER_THREAD if weight == 1 else _HEAVY_CHUNKS_PER_THREAD
    chunk_count = min(chunks_per_thread * thread_count, row_count)
    bounds = [start + row_count * chunk // chunk_count for chunk in range(chunk_count + 1)]
    job = _ParallelJob(kernel, bounds, arguments)
    try:
        for inbox in _worker_inboxes(os.getpid())[: thread_count - 1]:
            inbox.put(job.work)
        job.work(_CALLER)
    finally:
        job.finish()
    if job.errors:
        raise job.errors[0]
    return [job.results[first] for first in bounds[:-1]]
