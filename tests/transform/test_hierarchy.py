"""Parents and children, and the poses that are drawn between ticks."""

import math

import numpy as np
import pytest

from engine import Boom, Camera, Controllable, EngineError, Orbit, Transform
from support import close, place


def test_a_cycle_or_a_dead_parent_is_refused_and_nothing_changes(world):
    a = world.spawn(Transform((1, 0, 0)))
    b = world.spawn(Transform((0, 1, 0)))
    dead = world.spawn()
    world.despawn(dead)
    world.set_parent(a, b)
    for child, parent in ((b, a), (a, a), (a, dead)):
        with pytest.raises(EngineError, match=r"cycle|despawned"):
            world.set_parent(child, parent)
    assert (world.parent_of(a), world.parent_of(b)) == (b, None)
    close(place(world, a), (1, 1, 0))


@pytest.mark.parametrize("upward", [False, True])
def test_a_chain_ten_thousand_deep(app, world, upward):
    links = world.spawn_many(10_000, Transform((1, 0, 0)))[:: -1 if upward else 1]
    pairs = list(zip(links[1:], links, strict=False))
    for child, parent in pairs[:: -1 if upward else 1]:
        world.set_parent(child, parent)
    app.step(2)
    close(world.world_matrices(links)[:, 3, 0], np.arange(1, 10_001))
    world.despawn(links[0])
    assert len(world) == 0


def test_despawning_the_middle_and_then_the_top(app, world):
    a = world.spawn()
    b = world.spawn(parent=a)
    c = world.spawn(parent=b)
    world.despawn(b)
    assert (world.children_of(a), world.exists(c)) == ([], False)
    app.step()
    newcomer = world.spawn(Transform((1, 1, 1)))
    world.despawn(a)
    app.step()
    close(place(world, newcomer), (1, 1, 1))


@pytest.mark.parametrize("scale", [2, (-1, 1, 1), (1, -2, 1)])
def test_keep_world_keeps_the_matrix_mirrors_included(world, scale):
    child = world.spawn(
        Transform((1, 2, 3), {"yaw": 0.7}), parent=world.spawn(Transform((4, 0, 0), {"roll": 1}, scale))
    )
    before = world.world_matrix(child)
    for parent in (None, world.spawn(Transform((0, 9, 0), {"pitch": 2}, -3))):
        world.set_parent(child, parent, keep_world=True)
        close(world.world_matrix(child), before)


@pytest.mark.parametrize(("scale", "cause"), [((1, 2, 3), "shear"), ((1, 0, 1), "zero")])
def test_what_keep_world_cannot_keep_is_reported(world, scale, cause):
    parent = world.spawn(Transform(scale=scale))
    child = world.spawn(Transform(rotation={"yaw": math.pi / 4}), parent=parent)
    with pytest.raises(EngineError, match=cause):
        world.set_parent(child, None, keep_world=True)
    assert world.parent_of(child) == parent


@pytest.mark.parametrize("field", ["position", "rotation", "scale"])
def test_a_non_finite_pose_is_reported_with_its_entity(app, world, field):
    ship = world.spawn(Transform(), name="ship")
    world.spawn(parent=ship)
    app.step(3)
    getattr(world.get(ship, Transform), field)[1] = math.nan
    for call in (app.step, lambda: app.screenshot((8, 8))):
        with pytest.raises(EngineError, match=r"'ship'.*not finite"):
            call()


def test_walking_far_from_the_origin(app, world):
    walker = world.spawn(Transform((1e7, 0, 1e7)), Controllable(speed=1))
    app.input.press("w")
    app.step(60)
    close(place(world, walker), (1e7, 0, 1e7 - 1), 1e-6)


def test_between_ticks_a_spinning_body_keeps_its_size_and_its_arm(app, world):
    hub = world.spawn(Transform(), Orbit(speed=120))
    tip = world.spawn(Transform((3, 0, 0)), parent=hub)
    app.advance(1.25 / 60)
    close(world.drawn_matrix(tip)[3, :3], (3 * math.cos(0.5), 0, -3 * math.sin(0.5)), 1e-6)
    close(np.linalg.det(world.drawn_matrix(hub)), 1)


def test_a_teleport_a_spawn_and_a_new_parent_do_not_smear(app, world):
    parent, adopted, walker = (world.spawn(Transform()) for _ in range(3))
    child = world.spawn(Transform((0, 1, 0)), parent=parent)
    moon = world.spawn(Transform((1, 0, 0)), Orbit(speed=0, center=child))
    camera = world.spawn(Camera(), Boom(child, length=4))
    app.step(2)

    @app.system
    def jump(world, dt):
        world.teleport(parent, (100, 0, 0))
        world.spawn(Transform((50, 0, 0)), name="new")
        world.set_parent(adopted, parent, keep_world=True)
        world.get(walker, Transform).position[0] = 10

    app.advance(1.5 / 60)
    drawn = [
        world.drawn_matrix(e)[3, 0] for e in (parent, child, moon, camera, world.find("new"), adopted, walker)
    ]
    close(drawn, (100, 100, 101, 100, 50, 0, 5), 1e-5)
