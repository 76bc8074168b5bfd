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


def test_a_pile_falls_alike_on_any_count_of_threads():
    """Rapier sizes its shared pool of threads by this variable, or else by the machine."""
    assert python(PILE, RAYON_NUM_THREADS="1") == python(PILE, RAYON_NUM_THREADS="7")
