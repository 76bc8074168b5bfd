"""Sharing a kernel's rows between threads. Each row's result is the same however they are shared."""

import os
import threading
from collections import deque
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from queue import SimpleQueue
from typing import Any, TypeVar

from engine.errors import require

T = TypeVar("T")
ROWS_PER_THREAD = 20_000
"""With fewer, waking a thread costs more than it saves."""
_MOST_THREADS = 8


def _thread_count() -> int:
    chosen = os.environ.get("ECLIPTIC_THREADS")
    if not chosen:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    require(
        chosen.isdecimal() and int(chosen) > 0, f"ECLIPTIC_THREADS is a whole number from 1, not {chosen!r}"
    )
    return int(chosen)


THREADS = min(_thread_count(), _MOST_THREADS)


class _Job:
    """Runs of rows, which whoever is free takes in turn. So a thread that wakes late delays no one."""

    def __init__(
        self, kernel: Callable[..., Any], runs: list[tuple[int, int]], arguments: tuple[Any, ...]
    ) -> None:
        self.results: list[Any] = [None] * len(runs)
        self.errors: list[BaseException] = []
        self._kernel, self._arguments, self._waiting = kernel, arguments, deque(enumerate(runs))
        self._busy = [threading.Lock() for _ in range(THREADS)]

    def work(self, worker: int) -> None:
        """The caller takes runs from the front, and the others from the back, so each keeps its own rows."""
        with self._busy[worker]:
            while self._waiting:
                try:
                    number, run = self._waiting.pop() if worker else self._waiting.popleft()
                except IndexError:  # another thread took the last
                    return
                try:
                    self.results[number] = self._kernel(*run, *self._arguments)
                except Exception as error:
                    self.errors.append(error)

    def finish(self) -> None:
        """Once this returns, no thread touches or holds the arrays."""
        self._waiting.clear()
        for lock in self._busy:
            with lock:
                pass
        self._arguments = ()


@cache
def _helpers(process: int) -> list[SimpleQueue[_Job]]:
    """Threads for each process, since they don't survive a fork."""

    def serve(inbox: SimpleQueue[_Job], worker: int) -> None:
        while True:
            inbox.get().work(worker)

    inboxes: list[SimpleQueue[_Job]] = [SimpleQueue() for _ in range(THREADS - 1)]
    for worker, inbox in enumerate(inboxes, 1):
        threading.Thread(target=serve, args=(inbox, worker), name=f"ecliptic-{worker}", daemon=True).start()
    return inboxes


def in_parallel(kernel: Callable[..., T], start: int, end: int, *arguments: Any, weight: int = 1) -> list[T]:
    """Call `kernel(first, end, *arguments)` on runs of rows that together cover start to end.

    `weight` says how many ordinary rows each is worth.
    """
    threads = min(THREADS, (end - start) * weight // ROWS_PER_THREAD)
    if threads <= 1:
        return [kernel(start, end, *arguments)]
    count = min((2 if weight == 1 else 8) * threads, end - start)
    job = _Job(
        kernel, list(pairwise(start + (end - start) * i // count for i in range(count + 1))), arguments
    )
    try:
        for inbox in _helpers(os.getpid())[: threads - 1]:
            inbox.put(job)
        job.work(0)
    finally:
        job.finish()
    if job.errors:
        raise job.errors[0]
    return job.results
