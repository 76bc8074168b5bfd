"""Timing the ticks or the frames of a game, and counting their Python calls."""

import cProfile
import os
import pstats
import sys
import time
from itertools import pairwise
from statistics import median

WINDOW = (320, 180)
"""The window is small, since Xvfb copies it in each frame."""
WARM_UP = 100
TIMED = 300
COUNTED = 60
ROUNDS = WARM_UP + TIMED + COUNTED
TICK_NANOSECONDS = 10**9 // 60 + 1


class Stopwatch:
    """Call `lap` once a round. After a warm-up it times some rounds, and then counts the calls of others.

    With PROFILE=file in the environment, it saves the profile of those for `python -m pstats`.
    `scale` multiplies the counts of rounds.
    """

    def __init__(self, scale=1.0):
        self.is_done = False
        self._first_timed = round(WARM_UP * scale)
        self._first_counted = round((WARM_UP + TIMED) * scale)
        self._rounds = round(ROUNDS * scale)
        self._stamps = []
        self._profile = cProfile.Profile()

    def lap(self):
        self._stamps.append(time.perf_counter())
        if len(self._stamps) == self._first_counted:
            self._profile.enable()
        elif len(self._stamps) == self._rounds:
            self._profile.disable()
            self.is_done = True

    def time(self, action):
        """Do every round, and return the result."""
        for _ in range(self._rounds):
            action()
            self.lap()
        return self.result()

    def result(self):
        """The median time of a round, and the calls in one, less those of the stopwatch itself."""
        stamps = self._stamps[self._first_timed : self._first_counted]
        stats = pstats.Stats(self._profile, stream=sys.stderr)
        if path := os.environ.get("PROFILE"):
            stats.dump_stats(path)
        own_calls = 0
        for (file, _, _), (_, calls, _, _, callers) in stats.stats.items():
            if file == __file__:
                own_calls += calls
            elif file == "~":
                own_calls += sum(figures[0] for caller, figures in callers.items() if caller[0] == __file__)
        return {
            "ms": median(after - before for before, after in pairwise(stamps)) * 1000,
            "calls": round((stats.total_calls - own_calls) / (self._rounds - self._first_counted)),
        }


class FrameClock:
    """A clock for `App(now=...)` that gives each frame exactly one tick."""

    def __init__(self):
        self.nanoseconds = 0

    def __call__(self):
        return self.nanoseconds


def time_frames(app, clock):
    """Play in a real window, and return the Stopwatch's result for a frame with its tick."""
    stopwatch = Stopwatch()

    def lap(world, dt):
        clock.nanoseconds += TICK_NANOSECONDS
        stopwatch.lap()
        if stopwatch.is_done:
            app.quit()

    first_tick = app.tick
    app.add_system(lap, "frame")
    app.window.vsync = False
    app.window.frame_cap = 0
    app.run()
    assert app.tick - first_tick > ROUNDS - 10, "the game did not play"
    assert app.stats.draw_calls > 0
    return stopwatch.result() | {"draws": app.stats.draw_calls}
