"""A scene's road, fence and follower, through a hot reload and a cut-scene."""

import pytest
from PIL import Image

from engine import Cutscene, raycast, terrain_height
from engine.persistence.scenes.reload import reload_scenes
from support import close, place, write

SCENE = """
[entities.land]
Terrain = { heights = "land.png", size = [64, 64] }

[entities.road]
Spline = { points = [[-20, 1, 0], [20, 1, 0]] }
Road = { width = 6 }

[entities.fence]
Fence = { spline = "road", side = 2 }
Collider = {}

[entities.cart]
FollowSpline = { spline = "road", speed = 6 }
"""
FLIGHT = """
[entities.camera]
Camera = {}
FollowSpline = { spline = "road", speed = 0, offset = [0, 2, 0] }

[entities.intro.Cutscene]
steps = [
  { camera = "camera" },
  { tween.FollowSpline.distance = 30, on = "camera", seconds = 1, ease = "linear" },
]
"""
MOVED = ("[[-20, 1, 0], [20, 1, 0]]", "[[-20, 1, 20], [20, 1, 20]]")


@pytest.fixture(autouse=True)
def level_ground():
    Image.new("L", (65, 65), 0).save("land.png")


@pytest.fixture
def edit(app, world):
    """A function that changes the file, half a second into play, and reloads it."""
    app.load_scene(write("level.toml", SCENE))
    app.step(30)

    def replace(old, new):
        write("level.toml", SCENE.replace(old, new))
        reload_scenes(world)
        app.step(30)

    return replace


def test_a_reload_moves_the_roads_bed(world, edit):
    edit(*MOVED)
    close(terrain_height(world, world.find("land"), [(0, 0), (0, 20)]), [0, 1], 1e-3)


def test_a_reload_widens_the_roads_bed(world, edit):
    edit("width = 6", "width = 30")
    close(terrain_height(world, world.find("land"), (0, 14)), 1, 1e-3)


@pytest.mark.parametrize(("change", "z"), [(MOVED, 22), (("side = 2", "side = 1"), 1)])
def test_a_reload_moves_a_solid_fence(world, edit, change, z):
    edit(*change)
    close(raycast(world, (1, 1.5, -9), (0, 0, 1)).point[2], z, 0.1)


def test_a_follower_goes_on_along_a_reloaded_curve(world, edit):
    edit(*MOVED)
    close(place(world, world.find("cart")), (-14, 1, 20), 1e-3)


def test_an_edited_follower_starts_again_as_the_file_has_it(world, edit):
    edit("speed = 6", "speed = 12, distance = 10")
    close(place(world, world.find("cart")), (-4, 1, 0), 1e-3)


def test_a_cutscene_flies_a_camera_along_a_spline(app, world):
    app.load_scene(write("level.toml", SCENE + FLIGHT))
    app.step(30)
    close(place(world, world.find("camera")), (-5, 3, 0), 1.1)


def test_skipping_a_cutscene_puts_its_camera_at_the_end_of_the_flight(app, world):
    app.load_scene(write("level.toml", SCENE + FLIGHT))
    app.step(5)
    world.get(world.find("intro"), Cutscene).skip()
    app.step(2)
    close(place(world, world.find("camera")), (10, 3, 0), 1e-3)
