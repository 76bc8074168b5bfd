"""A restore keeps what physics knew about the shapes that are as they were, and only that."""

import pytest

from engine import App, Collider, Joint, Mesh, RigidBody, Transform
from support import place, python


class Range:
    """A spinning ball rolls on a mesh, and a bullet is about to strike a thin, free plate."""

    def __init__(self):
        self.app = App()
        world = self.app.world
        self.floor = world.spawn(Transform((0, -0.5, 0), scale=(60, 1, 60)), Mesh("cube"), Collider("mesh"))
        spinning = RigidBody(velocity=(0, 0, 10), angular_velocity=(20, 0, 0))
        self.ball = world.spawn(Transform((9, 0.5, -9)), Collider("sphere"), spinning)
        self.plate = world.spawn(Transform((0, 5, 0)), RigidBody(gravity_scale=0))
        self.sheet = world.spawn(Collider("box", (0.05, 2, 2)), parent=self.plate)
        flying = RigidBody(velocity=(100, 0, 0), gravity_scale=0)
        self.bullet = world.spawn(Transform((-9, 5, 0)), Collider("sphere", 0.1), flying)
        self.app.step()

    def play(self):
        self.app.step(30)
        return self.app.checksum()


EDITS = {
    "none": lambda scene, world: None,
    "a new size": lambda scene, world: setattr(world.get(scene.ball, Collider), "size", 3),
    "a new shape": lambda scene, world: setattr(world.get(scene.ball, Collider), "shape", "box"),
    "no mesh": lambda scene, world: setattr(world.get(scene.floor, Collider), "shape", "box"),
    "a sensor": lambda scene, world: setattr(world.get(scene.sheet, Collider), "sensor", True),
    "a lost part": lambda scene, world: world.despawn(scene.sheet),
    "a new part": lambda scene, world: world.spawn(Transform((0, 1, 0)), Collider(), parent=scene.ball),
    "a lost body": lambda scene, world: world.remove(scene.plate, RigidBody),
    "a lost entity": lambda scene, world: world.despawn(scene.ball),
}


@pytest.mark.parametrize("ticks", [0, 2], ids=["unseen", "seen"])
@pytest.mark.parametrize("edit", EDITS)
def test_a_restore_undoes_an_edit_to_a_shape(edit, ticks):
    scene = Range()
    snapshot = scene.app.snapshot()
    EDITS[edit](scene, scene.app.world)
    if ticks:
        scene.app.step(ticks)
    scene.app.restore(snapshot)
    assert scene.play() == Range().play()


@pytest.mark.parametrize("edit", EDITS)
def test_a_restore_brings_back_an_edit_to_a_shape(edit):
    scene = Range()
    before = scene.app.snapshot()
    EDITS[edit](scene, scene.app.world)
    after = scene.app.snapshot()
    expected = scene.play()
    scene.app.restore(before)
    scene.app.step()
    scene.app.restore(after)
    assert scene.play() == expected


def test_a_body_still_passes_through_joined_scenery_that_is_made_anew(app, world):
    post = world.spawn(Collider())
    door = world.spawn(Transform((0.2, 0, 0)), Collider(), RigidBody(gravity_scale=0))
    world.spawn(Joint("slider", post, door, axis=(1, 0, 0)))
    app.step(3)
    world.get(post, Collider).size = 1.1
    app.step(20)
    assert place(world, door)[0] == pytest.approx(0.2, abs=1e-3)


def add_a_part(world, post, loose):
    world.spawn(Transform((2, 0, 0)), Collider(), parent=post)


def adopt_a_part(world, post, loose):
    world.get(loose, Transform).position = (2, 0, 0)
    world.set_parent(loose, post)


@pytest.mark.parametrize("is_restored", [False, True], ids=["live", "restored"])
@pytest.mark.parametrize("edit", [add_a_part, adopt_a_part])
def test_a_body_passes_through_a_later_part_of_its_joined_scenery(app, world, edit, is_restored):
    post = world.spawn(Collider())
    loose = world.spawn(Transform((0, 9, 0)), Collider())
    door = world.spawn(Transform((0.2, 0, 0)), Collider(), RigidBody(gravity_scale=0, velocity=(3, 0, 0)))
    world.spawn(Joint("slider", post, door, axis=(1, 0, 0)))
    app.step(2)
    edit(world, post, loose)
    app.step()
    if is_restored:
        app.restore(app.snapshot())
    app.step(57)
    assert place(world, door)[0] == pytest.approx(3.2, abs=0.01)


PILE = """
from engine import App, Collider, RigidBody, Transform
app = App()
for x in range(-3, 4):
    app.world.spawn(Transform((2 * x, -0.5, 0), scale=(2, 1, 20)), Collider())
for count in (45, 200):
    for k in range(count):
        position = (k % 5 + 0.003 * k - 2, 0.5 + k // 25 * 1.05 + count // 100, k // 5 % 5)
        app.world.spawn(Transform(position), Collider(), RigidBody(velocity=(1, 0, 2)))
    app.step(20)
print(app.checksum())
"""


HILLSIDE = """
import numpy as np
from engine import App, Collider, Joint, Mesh, RigidBody, Terrain, Transform
app = App()
world = app.world
z, x = np.indices((33, 33))
world.spawn(Terrain(np.sin(x / 3) * np.cos(z / 4), size=(32, 32)), Collider())
world.spawn(Transform((0, 1, 6), scale=(30, 1, 3)), Mesh("cube"), Collider("mesh"))
for k in range(20):
    place = (k % 5 * 3 - 6, 3, k // 5 * 3 - 3)
    flung = RigidBody(velocity=(k, -3 * k, 0), angular_velocity=(20, 0, k))
    ball = world.spawn(Transform(place), Collider("sphere", 0.4), flung)
    box = world.spawn(Transform(np.add(place, (0, 1, 0))), Collider("box", 0.6), RigidBody())
    if k % 2:
        world.spawn(Joint("ball", ball, box))
app.step(30)
app.restore(app.snapshot())
app.step(30)
print(app.checksum())
"""


@pytest.mark.parametrize("program", [PILE, HILLSIDE], ids=["pile", "hillside"])
def test_bodies_fall_alike_on_any_count_of_threads(program):
    """Rapier sizes its shared pool of threads by this variable, or else by the machine."""
    assert python(program, RAYON_NUM_THREADS="1") == python(program, RAYON_NUM_THREADS="7")


class TiledFloor:
    """A ball is about to slide over a row of tiles. The middle one has a fixed body."""

    def __init__(self):
        self.app = App()
        world = self.app.world
        self.tiles = [world.spawn(Transform((x, -0.5, 0)), Collider()) for x in (0, 1, 2, 3, 5)]
        self.fixed = self.tiles[2]
        world.add(self.fixed, RigidBody("fixed", gravity_scale=0))
        world.spawn(Transform((0, 0.25, 0)), Collider("sphere", 0.5), RigidBody(velocity=(9, 0, 0)))
        self.app.step()

    def play(self):
        self.app.step(45)
        return self.app.checksum()


TILE_EDITS = {
    "a moved tile": lambda floor, world: world.teleport(floor.tiles[1], (1, -0.45, 0)),
    "a moved body": lambda floor, world: world.teleport(floor.fixed, (2, -0.45, 0)),
    "a freed body": lambda floor, world: setattr(world.get(floor.fixed, RigidBody), "kind", "dynamic"),
    "a lost tile": lambda floor, world: world.despawn(floor.tiles[1]),
    "a filled gap": lambda floor, world: world.spawn(Transform((4, -0.5, 0)), Collider()),
}


@pytest.mark.parametrize("edit", TILE_EDITS)
def test_a_restore_undoes_and_brings_back_an_edit_to_tiles(edit):
    floor = TiledFloor()
    before = floor.app.snapshot()
    TILE_EDITS[edit](floor, floor.app.world)
    floor.app.step()
    after = floor.app.snapshot()
    expected = floor.play()
    floor.app.restore(before)
    assert floor.play() == TiledFloor().play()
    floor.app.restore(after)
    assert floor.play() == expected
