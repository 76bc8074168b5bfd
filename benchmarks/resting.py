"""The share of one core that a window uses while nothing happens in it. These need a display."""

import threading
import time
from pathlib import Path

import pygame
from small import set_up_sample

from engine import App

SCENE = Path(__file__).parents[1] / "assets/rally/rally.toml"
SETTLING_SECONDS = 8
"""Long enough for the hint about F1 to go, and for the editor to draw its thumbnails."""
MEASURED_SECONDS = 5


def while_open(run):
    """Measure from another thread, which then closes the window."""
    result = {}

    def measure():
        while not pygame.display.get_init():
            time.sleep(0.1)
        time.sleep(SETTLING_SECONDS)
        before = time.process_time()
        time.sleep(MEASURED_SECONDS)
        result["percent"] = (time.process_time() - before) / MEASURED_SECONDS * 100
        pygame.event.post(pygame.event.Event(pygame.QUIT))

    threading.Thread(target=measure, daemon=True).start()
    run()
    return result


def idle_editor():
    from engine.tools.editor import editor

    return while_open(lambda: editor.edit(SCENE, App, ()))


def paused_sample(name):
    """Behind its title screen, if it has one. Xvfb has no vertical sync, so a frame cap stands in for it."""
    app = App(quality="high")
    set_up_sample(app, name)
    app.step(60)
    app.clock.paused = True
    app.window.frame_cap = 60
    app.window.on_close = app.quit
    return while_open(app.run)


def resting(case):
    """`case` is "editor", or the name of a sample."""
    return idle_editor() if case == "editor" else paused_sample(case)
