"""Edits reach Rapier, both in a small world and in one so large that its columns are compared."""

import pytest

from engine import Collider, EngineError, Mesh, Physics, RigidBody, Transform, raycast
from engine.plugin import ChangeDetector
from support import close, place


@pytest.fixture(params=[0, 210], ids=["few", "many"], autouse=True)
def bystanders(request, app, world):
    """Bodies that stand far from the test's own."""
    world.resource(Physics).gravity = (0, 0, 0)
    for i in range(request.param):
        world.spawn(Transform((3 * i, 0, 50)), Collider(), RigidBody("fixed"))


def top_at(world, x):
    hit = raycast(world, (x, 9, 0), (0, -1, 0))
    return hit.point[1] if hit else None


def test_a_new_velocity_moves_a_still_body(app, world):
    box = world.spawn(Collider(), RigidBody())
    app.step(3)
    world.get(box, RigidBody).velocity = (6, 0, 0)
    app.step(10)
    close(place(world, box), (1, 0, 0), 1e-4)


def test_a_fitted_collider_follows_its_mesh(app, world):
    prop = world.spawn(Mesh("cube"), Collider())
    app.step(3)
    world.get(prop, Mesh).model = "capsule"
    close(top_at(world, 0), 1, 1e-3)


def test_a_body_that_is_added_takes_the_colliders_below_it(app, world):
    parent = world.spawn(Transform())
    world.spawn(Transform((2, 0, 0)), Collider(), parent=parent)
    app.step(3)
    body = RigidBody()
    world.add(parent, body)
    body.apply_impulse((0, 0, 1), at=(2, 0, 0))
    app.step()
    close(body.velocity, (0, 0, 1), 1e-3)
    close(body.angular_velocity, (0, 0, 0), 1e-3)


def test_a_body_that_is_removed_leaves_the_colliders_below_it(app, world):
    parent = world.spawn(RigidBody())
    world.spawn(Transform((2, 0, 0)), Collider(), parent=parent)
    app.step(3)
    world.remove(parent, RigidBody)
    close(top_at(world, 2), 0.5, 1e-4)


def test_the_edits_after_a_bad_one_arrive_once_it_is_mended(app, world):
    bad = world.spawn(Transform((-5, 0, 0)), Collider())
    good = world.spawn(Collider())
    app.step(3)
    world.get(bad, Collider).size = 1e20
    world.get(good, Collider).size = 4
    with pytest.raises(EngineError, match="too large"):
        top_at(world, 0)
    world.get(bad, Collider).size = 1
    close(top_at(world, 0), 2, 1e-4)


def test_a_move_is_shared_with_another_detector(app, world):
    wall = world.spawn(Collider())
    detector = ChangeDetector(world)
    detector.watch_poses()
    app.step(3)
    detector.changed_rows()
    world.get(wall, Transform).position = (0, 1, 0)
    close(top_at(world, 0), 1.5, 1e-4)
    assert len(detector.changed_rows()) == 1
    world.get(wall, Transform).position = (0, 2, 0)
    assert len(detector.changed_rows()) == 1
    close(top_at(world, 0), 2.5, 1e-4)
