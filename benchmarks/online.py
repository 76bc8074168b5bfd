"""`rally` for two, over QUIC on loopback, on a line of 100 ms each way that loses 5%.

One player has a real window, and is timed. The other has none, and takes a turn between its frames. Each
frame counts as a sixtieth of a second on both. The input delay goes by real time, so a busy machine raises
it. Both follow the road with the keys, so their input keeps changing.
"""

import sys
import time
from pathlib import Path

import numpy as np
from rounds import TICK_NANOSECONDS, WINDOW, FrameClock

from engine import App, Transform, Vehicle, shown_players
from game.rally.cars import Driver
from game.rally.game import setup
from game.rally.race import Restart

sys.path.append(str(Path(__file__).parents[1] / "tests/helpers"))
from driver import keys_for

LINE = {"latency": 0.1, "loss": 0.05}
RATE = 60
RESTART_TICK = 20 * RATE
"""The first start is a warm-up, in which shaders and kernels are loaded. The second is timed."""
FIRST_TICK = RESTART_TICK + 4 * RATE
LAST_TICK = 2 * RESTART_TICK


def steer(app):
    """Press the keys that keep this machine's car on the road."""
    if app.tick < RATE:  # The screen that waits for the other player would take the keys, and keep them.
        return
    world = app.world
    for _, (driver, pose, vehicle) in world.query(Driver, Transform, Vehicle):
        if driver.player == shown_players(world)[0]:
            pace = 1 - 0.05 * driver.player
            keys = keys_for(world, driver.metres, pose.position, pose.forward, vehicle.speed, pace)
            for key, is_down in keys.items():
                app.input.press(key, float(is_down))


def time_frames(app, clock, between_frames):
    """Play in a window, and return figures for the CPU time of a frame, and what `between_frames` gave."""
    spans = []
    readings = []
    began = 0.0
    has_restarted = False

    def lap(world, dt):
        nonlocal began, has_restarted
        span = time.process_time() - began
        clock.nanoseconds += TICK_NANOSECONDS
        reading = between_frames()
        steer(app)
        if world.tick >= RESTART_TICK and not has_restarted:
            app.input.send(Restart())
            has_restarted = True
        if world.tick >= FIRST_TICK:
            spans.append(span * 1000)
            readings.append(reading)
        if world.tick >= LAST_TICK:
            assert min(driver.metres for _, (driver,) in world.query(Driver)) > 200, "a car did not race"
            app.quit()
        began = time.process_time()

    app.add_system(lap, "frame")
    app.window.vsync = False
    app.window.frame_cap = 0
    app.run()
    figures = np.percentile(spans, (50, 99, 100)).tolist()
    return dict(zip(("ms", "p99", "worst"), figures, strict=True)), readings


def online(case):
    """`case` says who is timed: the "host", the "guest", or a player who is alone and "offline"."""
    clock = FrameClock()
    app = App(now=clock, quality="high", size=WINDOW)
    setup(app)
    if case == "offline":
        figures, _ = time_frames(app, clock, lambda: None)
        return figures

    other = App()
    setup(other)
    host, guest = (app, other) if case == "host" else (other, app)
    host.net.simulate(**LINE)
    guest.net.simulate(**LINE)
    guest.net.join(host.net.host(address="127.0.0.1", port=0))

    def play_the_other():
        other.advance(1 / RATE)
        steer(other)
        stats = app.net.stats
        assert app.net.state != "lost", app.net.reason
        assert stats.repairs == 0, stats.last_repair
        return stats.bytes_sent, stats.bytes_received, stats.corrections, stats.delay

    figures, readings = time_frames(app, clock, play_the_other)
    *totals, delays = np.transpose(readings)
    for name, total in zip(("sent", "received", "corrections"), totals, strict=True):
        figures[name] = float(total[-1] - total[0]) / len(total) * RATE
    return figures | {"delay": float(np.median(delays))}
