"""Making a compiled system use several threads, however few its entities and the processor's cores."""

import threading
from contextlib import contextmanager
from functools import cache
from unittest import mock

from engine.compiler.runtime import threads
from engine.ecs.each.codegen import compiled_loop

MOST_THREADS = 8
HEAVY = 1_000_000
"""A weight at which each row is worth a thread."""
_start_workers = threads._worker_inboxes.__wrapped__


@cache
def _inboxes(process_id):
    with mock.patch.object(threads, "THREADS", MOST_THREADS):
        return _start_workers(process_id)


@contextmanager
def on_threads(count):
    """Yields a list, which gets the number of threads that did some of the rows, for each run of a system."""
    thread_counts = []

    def in_parallel(run_rows, start, end, *arguments, weight):
        all_have_rows = threading.Barrier(max(1, min(count, end - start)) if weight else 1)
        workers = set()

        def run_together(*arguments):
            if threading.get_ident() not in workers:
                workers.add(threading.get_ident())
                all_have_rows.wait(timeout=30)
            return run_rows(*arguments)

        with mock.patch.multiple(threads, THREADS=count, _worker_inboxes=_inboxes):
            results = threads.in_parallel(run_together, start, end, *arguments, weight=weight and HEAVY)
        thread_counts.append(len(workers))
        return results

    with mock.patch.object(compiled_loop, "in_parallel", in_parallel):
        yield thread_counts
