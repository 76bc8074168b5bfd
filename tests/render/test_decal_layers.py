"""`Decal.layers`."""

import math

import numpy as np
import pytest

from engine import App, Decal, EngineError, Material, Mesh, Texture, Transform
from engine.plugin import add_draws
from support import at, cases, close, stage, write

DOWN = {"pitch": -math.pi / 2}
UNLIT = Material(unlit=True)
PAINT = Material(texture=Texture([[(255, 0, 0)]]), unlit=True)
ON_FLOOR, ON_BOX = (50, 100), (150, 100)


def room(box_layer=1):
    """A white floor on layer 0, with a low box on its right half."""
    app = stage(position=(0, 10, 0), rotation=DOWN, height=4)
    app.world.spawn(Transform(scale=10), Mesh("plane", material=UNLIT))
    app.world.spawn(
        Transform((1, 0, 0), scale=(1, 0.5, 1)), Mesh(material=UNLIT, layer=box_layer), name="box"
    )
    return app


def stain(app, layers, x=0, width=4):
    return app.world.spawn(Transform((x, 0, 0), DOWN, (width, 4, 1)), Decal(material=PAINT, layers=layers))


def painted(app):
    """Whether the floor is, and whether the box is."""
    picture = app.screenshot()
    return [at(picture, pixel)[1] < 128 for pixel in (ON_FLOOR, ON_BOX)]


@pytest.mark.parametrize(
    ("layers", "box_layer", "expected"),
    [
        (None, 1, [True, True]),
        ([0], 1, [True, False]),
        ([1], 1, [False, True]),
        ([63, 17], 63, [False, True]),
        ([0], 64, [True, False]),
        ([], 1, [False, False]),
    ],
)
def test_it_paints_only_its_layers(layers, box_layer, expected):
    app = room(box_layer)
    stain(app, layers)
    assert painted(app) == expected


def test_one_with_no_limit_may_share_a_draw_with_one_that_has():
    app = room(box_layer=-5)
    stain(app, [1], x=-1, width=1)
    stain(app, None, x=1, width=1)
    assert painted(app) == [False, True]


def test_it_follows_edits_of_either_layer():
    app = room()
    decal = stain(app, [0])
    for _ in range(3):  # until the draws are kept
        painted(app)
    app.world.get(app.world.find("box"), Mesh).layer = 0
    assert painted(app) == [True, True]
    app.world.get(decal, Decal).layers = [2]
    assert painted(app) == [False, False]


def test_what_a_plugin_draws_has_its_layer():
    app = room(box_layer=0)
    raised = np.eye(4)
    raised[3, :3] = -1, -0.25, 0
    add_draws(app.world, lambda draws: draws.mesh("cube", raised, material=UNLIT, layer=3))
    stain(app, [0])
    assert painted(app) == [False, True]


def test_a_capture_still_tells_entities():
    app = room()
    stain(app, [0])
    images = app.capture(app.world.find("camera"), (200, 200), ("color", "entity"))
    close(at(images["color"], ON_FLOOR), (255, 0, 0), 1)
    assert images["entity"][100, 150] == app.world.find("box")


@pytest.mark.parametrize("layers", [None, (), (0, 2)])
def test_they_go_through_a_scene_file(app, layers):
    app.world.spawn(Decal(layers=layers), name="stain")
    app.save_scene("level.toml")
    with App() as other:
        other.load_scene("level.toml")
        assert other.world.get(other.world.find("stain"), Decal).layers == layers


@cases("typed", high="[64]", negative="[-1]", fraction="[0.5]", name='["floor"]', bare="0")
def test_a_mistake_is_refused_by_line(app, typed):
    write("level.toml", f"[entities.stain]\nDecal.layers = {typed}")
    with pytest.raises(EngineError, match=r"level.toml:2.*layers"):
        app.load_scene("level.toml")
