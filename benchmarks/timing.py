"""Reading the clock and the memory in use."""

import os
import sys
import time
from pathlib import Path
from statistics import median

import numpy as np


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


def outside_the_driver(draw):
    """Milliseconds a frame, less the time inside moderngl's C calls. Watching for those only adds to it."""
    driver_ms = []

    def watch(frame, event, function):
        if event.startswith("c_") and type(getattr(function, "__self__", None)).__module__ == "mgl":
            driver_ms[-1] += time.perf_counter() * (-1000 if event == "c_call" else 1000)

    def watched():
        driver_ms.append(0.0)
        sys.setprofile(watch)
        draw()
        sys.setprofile(None)

    return float(np.median(np.subtract(timed(watched, 0, 20), driver_ms[2:])))
