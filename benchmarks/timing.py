"""Reading the clock and the memory in use."""

import os
import time
from pathlib import Path
from statistics import median


def timed(action, seconds=2.0, least=7):
    """Milliseconds for each call, after two to warm up."""
    times = []
    deadline = time.perf_counter() + seconds
    while len(times) < least + 2 or (time.perf_counter() < deadline and len(times) < 400):
        times.append(once(action))
    return times[2:]


def once(action):
    """Milliseconds for one call."""
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def medians(pairs):
    """The result of a benchmark, from pairs of its own time and the time that it is held against."""
    measured, against = zip(*pairs, strict=True)
    return {"measured": median(measured), "against": median(against)}


def resident():
    """Bytes of memory in use. Linux only."""
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
