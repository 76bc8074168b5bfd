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


def moved_by_view(world, wall):
    world.get(wall, Transform).position[1] = 1


def with_parent_moved(world, wall):
    world.get(world.parent_of(wall), Transform).position = (0, 1, 0)


def with_grandparent_stretched(world, wall):
    world.get(world.parent_of(world.parent_of(wall)), Transform).scale = (1, 3, 1)


def replaced_under_another_parent(world, wall):
    world.despawn(wall)
    world.spawn(Collider(), parent=world.spawn(Transform((0, 1, 0))))


def with_collider(**fields):
    def edit(world, wall):
        for name, value in fields.items():
            setattr(world.get(wall, Collider), name, value)

    return edit


@pytest.mark.parametrize(
    ("edit", "top"),
    [
        (moved_by_view, 1.5),
        (with_parent_moved, 1.5),
        (with_grandparent_stretched, 1.5),
        (replaced_under_another_parent, 1.5),
        (with_collider(size=3), 1.5),
        (with_collider(center=(0, 1, 0)), 1.5),
        (with_collider(model="capsule"), 1),
        (lambda world, wall: world.add(wall, Mesh("capsule")), 1),
    ],
)
def test_scenery_that_has_long_stood_still_takes_an_edit(app, world, edit, top):
    wall = world.spawn(Collider(), parent=world.spawn(Transform(), parent=world.spawn(Transform())))
    app.step(3)
    edit(world, wall)
    close(top_at(world, 0), top, 1e-3)


def test_still_scenery_can_become_a_sensor_or_change_its_layer(app, world):
    wall = world.spawn(Collider())
    app.step(3)
    world.get(wall, Collider).layer = 2
    assert raycast(world, (0, 9, 0), (0, -1, 0), layers=[2]).entity == wall
    app.step(3)
    world.get(wall, Collider).sensor = True
    assert top_at(world, 0) is None


def test_scenery_that_is_put_back_is_found_there(app, world):
    wall = world.spawn(Collider())
    app.step(3)
    world.get(wall, Transform).position = (0, 1, 0)
    close(top_at(world, 0), 1.5, 1e-4)
    world.get(wall, Transform).position = (0, 0, 0)
    close(top_at(world, 0), 0.5, 1e-4)


def test_a_body_that_is_put_back_where_the_tick_began_stays_there(app, world):
    box = world.spawn(Collider(), RigidBody(velocity=(60, 0, 0)))

    @app.system(phase="late")
    def hold_back(world, dt):
        world.get(box, Transform).position = (0, 0, 0)

    app.step(3)
    close(top_at(world, 0), 0.5, 1e-4)


def test_an_edit_arrives_as_the_world_becomes_large(app, world):
    wall = world.spawn(Collider())
    app.step(3)
    world.get(wall, Transform).position = (0, 1, 0)
    world.spawn_many(1100, Transform.many(position=[(3 * i, 0, 99) for i in range(1100)]), Collider())
    close(top_at(world, 0), 1.5, 1e-4)


def test_the_first_body_to_become_kinematic_is_moved_by_its_velocity(app, world):
    body = world.spawn(Collider(), RigidBody("fixed", velocity=(6, 0, 0)))
    app.step(2)
    world.get(body, RigidBody).kind = "kinematic"
    app.step(10)
    assert world.get(body, Transform).position[0] == pytest.approx(1, abs=1e-4)


def test_a_body_goes_on_falling_when_its_row_is_renumbered(app, world):
    clutter = world.spawn_many(3000, Transform())
    body = world.spawn(Collider(), RigidBody(gravity_scale=0, velocity=(0, -6, 0)))
    app.step(5)
    world.despawn_many(clutter)
    app.step(5)
    assert world.get(body, Transform).position[1] == pytest.approx(-1, abs=1e-4)
