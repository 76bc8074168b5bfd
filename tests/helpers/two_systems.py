"""A race of `rally` over loopback between two processes, which may be of different systems.

As a program, it hosts one race and prints the code.
"""

import subprocess
import sys
import time
from contextlib import contextmanager

from driver import keys_for
from engine import App, Transform, Vehicle
from game.rally import game
from game.rally.cars import Driver

CODE_OF_LINUX = "ECLIPTIC_CODE_OF_LINUX"
"""The variable in which scripts/under_wine.py passes a Linux host's code to Wine."""
FRAME = 1 / 60


def rally():
    app = App("Rally")
    game.setup(app)
    return app


def play(app, until):
    """Drive this machine's car in real time, until a condition holds or the match is lost."""
    world = app.world
    last = time.monotonic()
    while app.net.state != "lost" and not until():
        time.sleep(FRAME)
        for _, (driver, pose, vehicle) in world.query(Driver, Transform, Vehicle):
            if app.net.state == "playing" and driver.player == app.net.player:
                keys = keys_for(world, driver.metres, pose.position, pose.forward, vehicle.speed)
                for key, is_down in keys.items():
                    press_or_release = app.input.press if is_down else app.input.release
                    press_or_release(key)
        now = time.monotonic()
        app.advance(now - last)
        last = now


@contextmanager
def hosting_elsewhere():
    """Gives the code of a host in a process of its own."""
    with subprocess.Popen([sys.executable, __file__], stdout=subprocess.PIPE, text=True) as host:
        try:
            yield host.stdout.readline().strip()
        finally:
            host.kill()


if __name__ == "__main__":
    with rally() as app:
        print(app.net.host(address="localhost", port=0), flush=True)
        play(app, until=lambda: app.net.state == "playing" and len(app.net.players) < 2)
