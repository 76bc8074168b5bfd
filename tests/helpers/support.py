"""What the tests share: independent formulas, the command, and a driver for real windows."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest
from PIL import ImageGrab

from engine import App, Camera, Material, Transform

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests/data"
COMMAND = str(Path(sys.executable).with_name("ecliptic"))
UNLIT = Material(unlit=True)


def close(actual, expected, tolerance=1e-9):
    np.testing.assert_allclose(np.asarray(actual, float), expected, rtol=0, atol=tolerance)


def write(name, text):
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text), encoding="utf-8")
    return path


def ecliptic(*arguments, status=0, timeout=300, **environment):
    done = subprocess.run(
        [COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | environment,
        timeout=timeout,
    )
    assert done.returncode == status, f"exit status {done.returncode:#x}\n{done.stderr}"
    return done


def python(code, **environment):
    """What a program prints in a process of its own. `code` may be a file."""
    command = [sys.executable, *([code] if isinstance(code, Path) else ["-c", dedent(code)])]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def place(world, entity):
    return world.world_matrix(entity)[3, :3]


def turn_y(angle):
    c, s = np.cos(angle), np.sin(angle)
    return np.array([[c, 0, -s], [0, 1, 0], [s, 0, c]])


def srgb(linear):
    linear = np.clip(linear, 0, 1)
    return 255 * np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def linear(byte):
    value = np.asarray(byte) / 255
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def pixel_of(point, view, size, fov=np.pi / 4):
    """Where a point shows, by similar triangles."""
    x, y, z, _ = np.append(point, 1) @ view
    reach = size[1] / 2 / np.tan(fov / 2)
    return size[0] / 2 + reach * x / -z, size[1] / 2 - reach * y / -z


def at(picture, pixel):
    return picture[int(pixel[1]), int(pixel[0])].astype(int)


def stage(background="black", position=(0, 0, 5), rotation=(0, 0, 0, 1), quality="medium", **lens):
    """An app with a plain background, and a camera that looks down -Z."""
    app = App(background=background, quality=quality, size=(200, 200))
    app.world.spawn(Transform(position, rotation), Camera(**lens), name="camera")
    return app


_REPORTER = """
import json as _json, os as _os
def _reporter(app):
    frames = vars(_os).setdefault("frames", [0])  # the editor imports this again for each play
    def send(world, dt):
        frames[0] += 1
        state = {"frames": frames[0], "tick": app.tick, **globals().get("report", lambda app: {})(app)}
        with open("status.tmp", "w") as file:
            _json.dump(state, file, default=list)
        _os.replace("status.tmp", "status.json")
    app.add_system(send, "frame")
    globals().get("prepare", lambda app: None)(app)
plugin = _reporter
"""
_FOR_THE_EDITOR = 'app.add_system(send, "frame")', "app.add_render_pass(lambda frame: send(app.world, 0))"


class WindowDriver:
    """Runs `ecliptic play` with a plugin that reports each frame, and works it with xdotool."""

    def __init__(self, display, folder):
        self.display, self.folder, self.process = display, folder, None
        self.environment = {"DISPLAY": display, "SDL_VIDEODRIVER": "x11", "SDL_AUDIODRIVER": "dummy"}

    def start(self, scene, *options, code="", command="play", **environment):
        """`code` may define prepare(app), and report(app), which returns a dict."""
        reporter = _REPORTER if command == "play" else _REPORTER.replace(*_FOR_THE_EDITOR)
        plugin = write(self.folder / "reporter.py", "from engine import *\n" + dedent(code) + reporter)
        (self.folder / "status.json").unlink(missing_ok=True)
        with open(self.folder / "stderr.txt", "w") as errors:
            self.process = subprocess.Popen(
                [COMMAND, command, str(scene), "--plugin", plugin, *map(str, options)],
                env=os.environ | self.environment | environment,
                cwd=self.folder,
                stderr=errors,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's `&` ignores it
            )

    def play(self, *arguments, **keywords):
        self.start(*arguments, **keywords)
        self.until(lambda state: state["frames"] > 2, 240)
        self.id = self.xdo("search", "--onlyvisible", "--class", "ecliptic").split()[0]
        self.xdo("windowmove", self.id, 0, 0, "windowfocus", "--sync", self.id)
        self.frames(3)

    @property
    def errors(self):
        return (self.folder / "stderr.txt").read_text()

    def xdo(self, *arguments):
        return self.tool("xdotool", *arguments)

    def tool(self, *command):
        return subprocess.check_output(
            list(map(str, command)), env=os.environ | self.environment, text=True, timeout=60
        )

    def state(self):
        path = self.folder / "status.json"
        return json.loads(path.read_text()) if path.exists() else {"frames": 0}

    def until(self, condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not condition(state := self.state()):
            assert self.process.poll() is None, self.errors
            assert time.monotonic() < deadline, (state, self.errors)
            time.sleep(0.01)
        return state

    def frames(self, count=3):
        goal = self.state()["frames"] + count
        return self.until(lambda state: state["frames"] >= goal)

    def click(self, x, y):
        for step in (("mousemove", round(x), round(y)), ("mousedown", 1), ("mouseup", 1)):
            self.xdo(*step)
            self.frames(3)

    def drag(self, start, end, button=1):
        middle = np.add(start, end) // 2
        for step in (
            ("mousemove", *start),
            ("mousedown", button),
            ("mousemove", *middle),
            ("mousemove", *end),
        ):
            self.xdo(*step)
            self.frames(3)
        self.xdo("mouseup", button)
        return self.frames(3)

    def keys(self, *keys):
        for key in keys:
            self.xdo("key", key)
            self.frames(5)
        return self.state()

    def type_into(self, x, y, text):
        """Put text in one of the inspector's fields."""
        self.click(x, y)
        self.xdo("key", "ctrl+a")
        self.frames(3)
        self.xdo("type", "--delay", "60", "--", text)
        self.frames(6)
        self.xdo("key", "Return")
        return self.frames(6)

    def picture(self):
        self.frames(3)
        return np.array(ImageGrab.grab(xdisplay=self.display).convert("RGB"))

    def quit(self):
        self.xdo("key", "Escape")
        assert self.process.wait(60) == 0, self.errors

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


def cases(names, **values):
    """Parametrize a test, with each keyword as a case's id. A "control" lacks whatever triggers the fault."""
    return pytest.mark.parametrize(names, list(values.values()), ids=list(values))


def tap(app, *keys):
    for key in keys:
        app.input.press(key)
        app.advance(1 / 60)
        app.input.release(key)
        app.advance(1 / 60)


def red_ink(app, size=(1280, 720)):
    picture = app.screenshot(size)
    return (picture[..., 0] > 180) & (picture[..., 1:].max(axis=2) < 70)
