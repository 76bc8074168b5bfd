"""What the tests share: files, processes, and formulas that owe nothing to the engine's."""

import cProfile
import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import forking
import numpy as np
import pytest

from engine import App, Camera, Material, Transform

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests/data"
COMMAND = str(Path(sys.executable).with_name("ecliptic"))
UNLIT = Material(unlit=True)
HAS_SHORT_SWEEPS = os.environ.get("ECLIPTIC_SWEEPS") == "short"
"""Whether properties and sweeps try fewer cases, as in `scripts/test`. `.ci/run` tries them all."""


def close(actual, expected, tolerance=1e-9):
    """Assert that no number differs from its counterpart by more than the tolerance."""
    np.testing.assert_allclose(np.asarray(actual, float), expected, rtol=0, atol=tolerance)


def cases(names, **values):
    """Parametrize a test, with each keyword as a case's id. A "control" lacks whatever triggers the fault."""
    return pytest.mark.parametrize(names, list(values.values()), ids=list(values))


def write(name, text):
    """Write a file without its common indent, making its folders, and return its absolute path."""
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text), encoding="utf-8")
    return path


def _run(command, variables, timeout):
    return subprocess.run(command, capture_output=True, text=True, env=variables, timeout=timeout)


def ecliptic(*arguments, status=0, timeout=300, **environment):
    """Run the command, check its exit status, and return the finished process. It is forked if it can be."""
    command = [COMMAND, *map(str, arguments)]
    variables = os.environ | environment
    run = forking.run if forking.can_fork(variables) else _run
    done = run(command, variables, timeout)
    assert done.returncode == status, f"exit status {done.returncode:#x}\n{done.stderr}"
    return done


def python(code, **environment):
    """What a program prints in a fresh interpreter. `code` is its text, or the Path of its file."""
    arguments = [code] if isinstance(code, Path) else ["-c", dedent(code)]
    done = _run([sys.executable, *arguments], os.environ | environment, 300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def forked_python(path, *arguments, **environment):
    """What a Python file prints in a process of its own. It is quicker than `python`.

    The process may have imported the engine already, so this is not for a test of what gets imported.
    """
    command = [str(path), *map(str, arguments)]
    variables = os.environ | environment
    if forking.can_fork(variables):
        done = forking.run(command, variables, 300)
    else:
        done = _run([sys.executable, *command], variables, 300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def place(world, entity):
    """An entity's position in the world."""
    return world.world_matrix(entity)[3, :3]


def turn_y(angle):
    """The matrix that turns row vectors about Y."""
    cosine = np.cos(angle)
    sine = np.sin(angle)
    return np.array([[cosine, 0, -sine], [0, 1, 0], [sine, 0, cosine]])


def srgb(linear):
    """Linear light from 0 to 1, as sRGB values from 0 to 255."""
    linear = np.clip(linear, 0, 1)
    return 255 * np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def linear(byte):
    """sRGB values from 0 to 255, as linear light from 0 to 1."""
    value = np.asarray(byte) / 255
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def pixel_of(point, view, size, fov=np.pi / 4):
    """Where a point shows, by similar triangles."""
    x, y, z, _ = np.append(point, 1) @ view
    width, height = size
    focal_length = height / 2 / np.tan(fov / 2)
    return width / 2 + focal_length * x / -z, height / 2 - focal_length * y / -z


def at(picture, pixel):
    """The color at (x, y), as signed integers that can be subtracted."""
    return picture[int(pixel[1]), int(pixel[0])].astype(int)


def red_ink(app, size=(1280, 720)):
    """A mask of the pixels of a screenshot that are plainly red."""
    picture = app.screenshot(size)
    return (picture[..., 0] > 180) & (picture[..., 1:].max(axis=2) < 70)


def stage(background="black", position=(0, 0, 5), rotation=(0, 0, 0, 1), quality="medium", **lens):
    """An app with a plain background, and a camera that looks down -Z."""
    app = App(background=background, quality=quality, size=(200, 200))
    app.world.spawn(Transform(position, rotation), Camera(**lens), name="camera")
    return app


def tap(app, *keys):
    """Press each key in turn for one frame, and release it for one."""
    for key in keys:
        app.input.press(key)
        app.advance(1 / 60)
        app.input.release(key)
        app.advance(1 / 60)


def calls_in_a_picture(app):
    """How many Python calls it takes to draw the next tick, once the caches are warm."""
    app.screenshot()
    app.step()
    profile = cProfile.Profile()
    profile.runcall(app.screenshot)
    return sum(entry.callcount for entry in profile.getstats())
