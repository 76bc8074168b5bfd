"""The frame limit, and the choice of resolution and quality, on a clock of the test's own."""

import pytest

from engine.app.pacing import Pacer
from engine.platform import limiter


class LateClock:
    """Each sleep runs over by half a millisecond, as a real one may."""

    now = 0.0

    def perf_counter(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds + 0.0005


@pytest.mark.parametrize("cap", [30, 60, 144, 240])
def test_a_frame_limit_gives_that_many_frames(cap, monkeypatch):
    clock = LateClock()
    monkeypatch.setattr(limiter, "time", clock)
    frame_limiter = limiter.Limiter()
    for _ in range(cap):
        clock.now += 0.001
        frame_limiter.wait(cap)
    assert clock.now == pytest.approx(1, abs=0.001)


def steps_taken(frame_seconds, frames, shortest=1 / 60):
    """Yield how far the quality is lowered after each frame. `frame_seconds` has a time for each step."""
    pacer = Pacer()
    for _ in range(frames):
        seconds = frame_seconds[pacer.steps_down]
        pacer.note_frame(seconds, in_ticks=0, shortest=shortest, lowest_resolution=1, is_auto=True)
        yield pacer.steps_down


def test_a_30_hz_display_keeps_its_quality():
    assert set(steps_taken([1 / 30] * 3, 2000, shortest=1 / 30)) == {0}


def test_a_gpu_that_is_too_slow_for_high_tries_it_ever_more_seldom():
    steps = list(steps_taken([1 / 20, 1 / 60, 1 / 60], 36_000))
    assert set(steps) == {0, 1}
    assert steps[18_000:].count(0) <= 36
