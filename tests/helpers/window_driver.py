"""Playing a game in a real window on a virtual display, with real keys and clicks."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from textwrap import dedent

import forking
import numpy as np
from PIL import ImageGrab

from support import COMMAND, write

SCREEN = "1400x900x24"
_REPORTER = """
import json as _json, os as _os
def plugin(app):
    frames = vars(_os).setdefault("frames", [0])  # the editor imports this again for each play
    def send(world, dt):
        frames[0] += 1
        state = {"frames": frames[0], "tick": app.tick, **globals().get("report", lambda app: {})(app)}
        with open("status.tmp", "w") as file:
            _json.dump(state, file, default=list)
        _os.replace("status.tmp", "status.json")
    %s
    globals().get("prepare", lambda app: None)(app)
"""
"""The end of the plugin that `WindowDriver.start` writes. It leaves the state in a file after each frame."""
_SEND_EACH_FRAME = {
    "play": 'app.add_system(send, "frame")',
    "edit": "app.add_render_pass(lambda frame: send(app.world, 0))",  # while editing, it runs no systems
}


@contextmanager
def virtual_display(folder):
    """Yield a WindowDriver for a new X server.

    A server starts in a twentieth of a second, so no two tests share one, nor its held keys and its layout.
    """
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", SCREEN, "-noreset", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        driver = WindowDriver(f":{int(server.stdout.readline())}", folder)
        try:
            yield driver
        finally:
            driver.kill()
            server.terminate()


class WindowDriver:
    """Runs `ecliptic play` with a plugin that reports each frame, and works it with xdotool."""

    def __init__(self, display, folder):
        self.display = display
        self.folder = folder
        self.environment = {"DISPLAY": display, "SDL_VIDEODRIVER": "x11", "SDL_AUDIODRIVER": "dummy"}
        """The variables that put a program on this display."""
        self.process = None
        self.id = None
        """X11's number for the game's window."""

    def start(self, scene, *options, code="", command="play", reports=True, **environment):
        """`code` may define prepare(app), and report(app), which returns a dict to add to the state.

        Without `reports` there is no state, and the editor gets no render pass, which would keep it drawing.
        """
        reporter = _REPORTER % (_SEND_EACH_FRAME[command] if reports else "")
        plugin = write(self.folder / "reporter.py", "from engine import *\n" + dedent(code) + reporter)
        (self.folder / "status.json").unlink(missing_ok=True)
        window_class = {"SDL_VIDEO_X11_WMCLASS": "ecliptic"}
        self.process = forking.start(
            [COMMAND, command, scene, "--plugin", plugin, *options],
            os.environ | self.environment | window_class | environment,
            self.folder,
            stdout=os.devnull,
            stderr=self.folder / "stderr.txt",
        )

    def play(self, *arguments, **keywords):
        """As `start`, and then wait until the window is at the top left of the screen, with the focus."""
        self.start(*arguments, **keywords)
        self.take_focus()

    def take_focus(self):
        """Wait for the window of the running `process`, and put it at the top left, with the focus."""
        self.until(lambda state: state["frames"] > 2, 240)
        self.id = self.xdo("search", "--onlyvisible", "--class", "ecliptic").split()[0]
        self.xdo("windowmove", self.id, 0, 0, "windowfocus", "--sync", self.id)
        self.frames(3)

    @property
    def errors(self):
        """What the game has written to its standard error."""
        return (self.folder / "stderr.txt").read_text()

    def xdo(self, *arguments):
        """Run xdotool, and return what it printed."""
        return self.tool("xdotool", *arguments)

    def tool(self, *command):
        """Run a program on this display, and return what it printed."""
        words = [str(word) for word in command]
        return subprocess.check_output(words, env=os.environ | self.environment, text=True, timeout=60)

    def state(self):
        """What the game reported after its latest frame."""
        path = self.folder / "status.json"
        return json.loads(path.read_text()) if path.exists() else {"frames": 0}

    def until(self, condition, seconds=90):
        """Return the first state that meets the condition. It fails if the game ends or the time runs out."""
        deadline = time.monotonic() + seconds
        while not condition(state := self.state()):
            assert self.process.poll() is None, self.errors
            assert time.monotonic() < deadline, (state, self.errors)
            time.sleep(0.01)
        return state

    def frames(self, count=3):
        """Wait for this many more frames, and return the state."""
        goal = self.state()["frames"] + count
        return self.until(lambda state: state["frames"] >= goal)

    def act(self, *arguments, frames=3):
        """Run xdotool, give the game some frames to respond, and return the state."""
        self.xdo(*arguments)
        return self.frames(frames)

    def click(self, x, y):
        self.act("mousemove", round(x), round(y))
        self.act("mousedown", 1)
        self.act("mouseup", 1)

    def drag(self, start, end, button=1):
        middle = np.add(start, end) // 2
        self.act("mousemove", *start)
        self.act("mousedown", button)
        self.act("mousemove", *middle)
        self.act("mousemove", *end)
        return self.act("mouseup", button)

    def keys(self, *keys):
        """Tap each key in turn, and return the state."""
        for key in keys:
            self.act("key", key, frames=5)
        return self.state()

    def type_into(self, x, y, text):
        """Put text in one of the inspector's fields."""
        self.click(x, y)
        self.act("key", "ctrl+a")
        self.act("type", "--delay", "60", "--", text, frames=6)
        return self.act("key", "Return", frames=6)

    def screen(self):
        """The whole display as it is now, as an array of RGB."""
        return np.array(ImageGrab.grab(xdisplay=self.display).convert("RGB"))

    def picture(self):
        """The whole display, once the game has had time to draw its present state."""
        self.frames(3)
        return self.screen()

    def quit(self):
        """Press Escape, and check that the game ends well."""
        self.xdo("key", "Escape")
        assert self.process.wait(60) == 0, self.errors

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
