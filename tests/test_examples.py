"""Every example runs, and shows what geometry or the lighting formula says it should."""

import math
import os
import runpy
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from engine import App, Mesh, RigidBody, Transform, camera_view
from game import freelook, matrices
from game.flight import game as flight
from support import DATA, ROOT, at, close, linear, pixel_of, place, srgb

SIZE = (640, 360)


class Example:
    def __init__(self, name, monkeypatch, ticks=0):
        monkeypatch.setattr(App, "run", lambda app: None)
        self.app = runpy.run_path(str(ROOT / f"examples/{name}.py"))["app"]
        self.world = self.app.world
        self.step(ticks)

    def step(self, ticks):
        self.app.step(ticks)
        self.picture = self.app.screenshot(SIZE).astype(int)

    def at(self, *point):
        view = camera_view(self.world)
        return at(self.picture, pixel_of(point, view.matrix, SIZE, 2 * math.atan(1 / view.projection[1, 1])))


def solar_system(e):
    e.step(60)
    close(e.at(0, 0, 0), (255, 208, 64))
    close(
        np.linalg.norm(place(e.world, e.world.find("moon")) - (5 * math.cos(0.6), 0, -5 * math.sin(0.6))), 1.2
    )


def materials(e):
    top = e.at(
        -2.6, 0.97, -0.83
    )  # the mirror ball faces the camera a little below here, and shows blue sky through gold
    assert top[1] / top[0] > 1 and e.at(-2.6, 0.97, 1.17)[0] > 2 * e.at(-2.6, 0.97, 1.17)[1]


def texture_maps(e):
    close(e.at(1 / 3 - 0.02, 1 / 3 - 0.02, 1)[1:], (255, 255))
    assert e.at(0.17, 0, 1)[0] > e.at(-0.17, 0, 1)[0] + 30  # a stud's right side faces the light


def metal_and_roughness(e):
    def ball(row, column):
        x, y = 1.15 * (column - 3), 1.15 * (1.5 - row)
        return np.array([e.at(x + a, y + b, 0.3) for a in (-0.25, 0, 0.25) for b in (-0.25, 0, 0.25)])

    assert np.median(ball(3, 0)) < 0.8 * np.median(ball(3, 6))  # a rough ball spreads the lamps over itself
    assert (np.median(ball(0, 6), 0).argmax(), np.median(ball(1, 6), 0).argmax()) == (0, 2)


def room(e):
    red, green, blue = e.at(1.7, 1.7, -4.86)
    assert green > max(red, blue)  # the monitor
    red, green, blue = e.at(-0.9, 0, 0.6)
    assert red > 2 * max(green, blue)  # the stain
    assert e.at(0.6, 0, -1).sum() < 0.8 * e.at(0.6, 0, 0.4).sum()  # the table's shadow


def transparency(e):
    wanted, alpha = np.array((0x30, 0x38, 0x48)), 128 / 255
    close(e.at(-2.5, 0, 0), wanted)
    close(e.at(2.55, 0, 0), wanted + (192, 192, 0), 1)
    for color in np.eye(3)[::-1]:
        wanted = wanted * (1 - alpha) + 255 * color * alpha
    close(e.at(0, 0, 0), wanted, 2)


def lights(e):
    def lamp(offset, color, intensity, reach):
        distance = np.linalg.norm(offset)
        return linear(color) * intensity * offset[1] / distance**3 * (1 - (distance / reach) ** 4)

    close(e.at(-3, 0, 1), srgb(0.01 + lamp((0, 1.6, -1), (255, 128, 48), 2.4, 20)), 2)
    close(
        e.at(3, 0, 2),
        srgb(0.01 + lamp((-6, 1.6, -2), (255, 128, 48), 2.4, 20) + lamp((0, 4, -1), (64, 192, 255), 10, 30)),
        2,
    )


def shadows(e):
    close([e.at(-3.5, 0, 1), e.at(-2, 0, 3)], srgb(linear((200, 192, 176)) * [[0.25], [0.25 + 3**-0.5]]), 2)


def sky_and_fog(e):
    close(e.at(1e5, 1e5, -4e5), 255 * (0.7 + 0.3 * linear((255, 216, 176)) ** 0.5), 1)
    way = np.array((-0.7, 0.4, -1))
    haze = (1 - 0.4 / np.linalg.norm(way)) ** 4
    close(
        e.at(*way * 1e5), np.array((0x30, 0x50, 0x9C)) * (1 - haze) + np.array((0xF0, 0xB0, 0x90)) * haze, 4
    )
    assert (np.abs(e.picture[183] - (0xF0, 0xB0, 0x90)).max(axis=1) <= 1).any()


def skybox(e):
    for point, color in (
        ((0.1, 0.1, 1), (200, 160, 60)),
        ((8, 5, -9), (80, 120, 200)),
        ((-11, 1, -7), (200, 80, 80)),
    ):
        close(e.at(*point) / e.at(*point).max(), np.divide(color, max(color)), 0.03)


def bloom(e):
    assert e.at(3, 0.85, 0)[0] > 25 > 3 > e.at(-3, 0.85, 0)[0]
    assert e.at(-0.48, 0, 0)[1] > e.at(-2.48, 0, 0)[1]


def sprites(e):
    for _ in range(2):
        close([e.at(0, 1, 0), e.at(0, 0.2, 0)], [(30, 110, 60), (110, 70, 40)], 1)
        e.step(700)


def particles(e):
    e.step(120)
    assert e.at(-2, 2.2, 0)[2] > 150 and e.at(2, 0.4, 0)[0] > 200
    close(e.at(-2, 3.5, 0), (0x14, 0x18, 0x24))  # above (7 + 1)^2 / 2g


def hud(e):
    e.step(121)
    close([at(e.picture, p) for p in ((18, 18), (34 + 70, 18))], [(255, 60, 90)] * 2, 1)
    assert at(e.picture, (34 + 80, 18))[0] < 100
    label = camera_view(e.world, size=SIZE).world_to_screen(
        place(e.world, e.world.find("walker")) + (0, 1.2, 0)
    )
    assert at(e.picture, label - (0, 2)).max() < 110


def custom_material(e):
    colors = [e.at(0, math.cos(v * math.pi), math.sin(v * math.pi)) for v in (0.3, 0.4, 0.5)]
    assert [red > 2 * green for red, green, _ in colors] == [True, False, True]
    assert not np.array_equal(e.picture, e.step(20) or e.picture)


def custom_pass(e):
    close(e.picture[5, -6], e.picture[5, 5] @ (0.3, 0.6, 0.1) * np.array((1, 0.85, 0.6)), 1)


def quality(e):
    def shades():
        return len(np.unique(e.app.screenshot(SIZE)[60:150].reshape(-1, 3), axis=0))

    low, e.app.quality = shades(), "high"
    assert shades() > low + 10


def split_screen(e):
    assert (at(e.picture, (160, 180)).argmax(), at(e.picture, (480, 180)).argmax()) == (0, 2)


def tumbling_stack(e):
    e.step(400)
    assert max(pose.position[1] for _, (pose, _) in e.world.query(Transform, RigidBody)) < 3


def third_person(e):
    e.app.input.press("w")
    e.step(175)
    close(place(e.world, e.world.find("hero"))[1], 2.5, 0.03)


def ripples(e):
    e.step(31)
    x, y, z = place(e.world, 5000)
    close(y, 3 * math.sin(0.25 * math.hypot(x, z) - 1))


def rewind(e):
    first = e.picture
    e.step(40)
    e.app.input.press("r")
    assert not np.array_equal(e.picture, first)
    e.step(20)
    close(e.picture, first)


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "examples").glob("*.py")))
def test_example(name, monkeypatch):
    globals()[name](Example(name, monkeypatch))


def test_the_physics_examples_are_short():
    assert (
        max(
            len((ROOT / f"examples/{name}.py").read_text().splitlines())
            for name in ("tumbling_stack", "third_person")
        )
        < 60
    )


@pytest.mark.long
def test_the_examples_pass_strict_mypy(tmp_path):
    files = [
        *(ROOT / "examples").glob("*.py"),
        ROOT / "examples/collector/main.py",
        ROOT / "examples/rope/ecliptic_rope",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--cache-dir", tmp_path, *files],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout


def test_the_tutorials_game_passes_its_own_test():
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-c", os.devnull, "-p", "no:cacheprovider", "."],
        cwd=ROOT / "examples/collector",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout


def posed(name, monkeypatch):
    sample = {"matrices": matrices, "freelook": freelook, "flight": flight}.get(name)
    app = App() if sample else Example(name, monkeypatch).app
    if sample:
        sample.setup(app)
    app.quality = "high"
    app.step(20)
    return app


def check_look(app, name):
    """The whole picture must match closely, and so must each tile, or a small thing could go missing."""
    picture = np.array(Image.fromarray(app.screenshot(SIZE)).reduce(2), int)
    difference = np.abs(picture - np.array(Image.open(DATA / f"pictures/{name}.png")))
    Image.fromarray(difference.astype(np.uint8)).save("difference.png")
    tiles = difference.reshape(18, 10, 32, 10, 3).mean(axis=(1, 3, 4))
    assert difference.mean() < 1 and tiles.max() < 6, f"see {os.path.abspath('difference.png')}"


@pytest.mark.parametrize("name", ["matrices", "freelook", "flight", "materials", "shadows"])
def test_the_overall_look(name, monkeypatch):
    app = posed(name, monkeypatch)
    if os.environ.get("ECLIPTIC_ACCEPT_PICTURES"):
        Image.fromarray(app.screenshot(SIZE)).reduce(2).save(DATA / f"pictures/{name}.png")
    check_look(app, name)


@pytest.mark.parametrize(("name", "thing"), [("flight", "aircraft"), ("matrices", "cube")])
def test_the_look_is_wrong_when_one_thing_is_hidden(name, thing, monkeypatch):
    app = posed(name, monkeypatch)
    app.world.get(app.world.find(thing), Mesh).visible = False
    with pytest.raises(AssertionError, match=r"difference\.png"):
        check_look(app, name)
