"""Fast things, seams, platforms, awkward shapes, and the queries."""

import math

import numpy as np
import pytest
from tracing import trace

from engine import (
    Camera,
    Character,
    Collider,
    ContactBegan,
    EngineError,
    Mesh,
    Physics,
    RigidBody,
    Transform,
    box_cast,
    capsule_cast,
    overlap_box,
    raycast,
    raycast_many,
)
from support import cases, close, place

TURNED = (0, math.sin(math.pi / 8), 0, math.cos(math.pi / 8))
LYING = (0, 0, 0.5**0.5, 0.5**0.5)


@pytest.fixture
def no_gravity(world):
    world.resource(Physics).gravity = (0, 0, 0)


@pytest.mark.parametrize("kind", ["dynamic", "kinematic"])
@pytest.mark.parametrize("velocity", [(0, 0, 2), (-30, 0, 0), (20, 0, 0)])
@pytest.mark.parametrize("shape", ["sphere", "box"])
def test_bullets_stop_at_a_moving_plate(app, world, no_gravity, kind, velocity, shape):
    pairs = []
    for i in range(8):
        plate_body = RigidBody(kind, mass=1000, velocity=velocity)
        plate = world.spawn(Transform((0, 10 * i, 0)), Collider("box", (0.1, 4, 4)), plate_body)
        bullet_body = RigidBody(mass=0.01, velocity=(200, 0, 0))
        bullet = world.spawn(Transform((-10 - i / 3, 10 * i, 0)), Collider(shape, 0.1), bullet_body)
        pairs.append((plate, bullet))
    app.step(12)
    assert all(place(world, bullet)[0] < place(world, plate)[0] for plate, bullet in pairs)


@pytest.mark.parametrize("kind", ["dynamic", "kinematic"])
def test_a_fast_bat_hits_a_ball_at_rest(app, world, no_gravity, kind):
    ball = world.spawn(Collider("sphere", 0.08), RigidBody(mass=0.05))
    world.spawn(
        Transform((-5.3, 0, 0)), Collider("box", (0.05, 1, 1)), RigidBody(kind, mass=50, velocity=(60, 0, 0))
    )
    app.step(10)
    assert world.get(ball, RigidBody).velocity[0] > 55


@pytest.mark.parametrize("shape", ["sphere", "box", "capsule", "cylinder"])
def test_flush_tiles_are_as_smooth_as_a_slab(app, world, shape):
    tiles = np.column_stack([np.arange(60) // 3, np.full(60, -0.5), np.arange(60) % 3 - 1])
    world.spawn_many(60, Transform.many(position=tiles), Collider(), RigidBody("fixed", friction=0))
    puck = world.spawn(Transform((0, 0.25, -0.6)), Collider(shape, 0.5), RigidBody(friction=0))
    app.step(20)
    world.get(puck, RigidBody).velocity = (6, 0, 0.4)
    assert trace(app, lambda: place(world, puck)[1], 150).max() < 0.255
    close(world.get(puck, RigidBody).velocity, (6, 0, 0.4), 0.05)


@pytest.mark.parametrize("step", [1, 2], ids=["all before", "every other one after"])
def test_tiles_are_smooth_after_a_restore(app, world, step):
    def lay(columns):
        for x in columns:
            world.spawn(Transform((x, -0.5, 0)), Collider("box", (1, 1, 3)), RigidBody("fixed", friction=0))

    lay(range(0, 16, step))
    puck = world.spawn(Transform((0, 0.25, 0)), Collider("sphere", 0.5), RigidBody(friction=0))
    app.step(20)
    moment = app.snapshot()
    for entity, _ in world.query(Collider):
        world.get(entity, Transform).position += (0, 0, 50)
    app.step()
    app.restore(moment)
    lay(x for x in range(16) if x % step)
    world.get(puck, RigidBody).velocity = (6, 0, 0)
    assert trace(app, lambda: place(world, puck)[1], 140).max() < 0.255
    close(world.get(puck, RigidBody).velocity, (6, 0, 0), 0.05)


@pytest.mark.parametrize("velocity", [(0, 4, 0), (0, -3, 0), (5, 0, 0)])
def test_a_jump_on_a_steady_platform_is_as_on_the_ground(app, world, velocity):
    lift = world.spawn(Transform((0, -0.25, 0)), Collider("box", (3, 0.5, 3)), RigidBody("kinematic"))
    hero = world.spawn(Transform((0, 0.92, 0)), Collider("capsule", (0.8, 1.8, 0.8)), Character())
    app.step(10)
    world.get(lift, RigidBody).velocity = velocity
    app.step(20)
    world.get(hero, Character).jump(4)
    gaps = trace(app, lambda: place(world, hero) - place(world, lift), 70)
    close(gaps[:, 1].max() - 1.16, 16 / (2 * 9.81), 0.06)
    close(gaps[-1], (0, 1.16, 0), 0.1)


@pytest.mark.parametrize("model", ["sphere", "capsule", "cylinder", "cone", "cube"])
def test_a_sheared_and_stretched_collider_is_where_its_mesh_is(app, world, model):
    parent = world.spawn(Transform(scale=(3, 1, 2)))
    world.spawn(
        Transform(rotation={"roll": 0.6, "yaw": 0.4}, scale=(1, 0.7, 1.3)),
        Mesh(model),
        Collider(),
        parent=parent,
    )
    world.spawn(Transform((0, 0, 9)), Camera(height=4))
    drawn = app.capture(size=(30, 30), channels=("depth",))["depth"].ravel()
    y, x = (np.mgrid[:30, :30].reshape(2, -1) - 14.5) * 4 / 30
    felt = raycast_many(world, np.column_stack([x, -y, 0 * x + 9]), (0, 0, -1)).distance
    both = np.isfinite(drawn + felt)
    assert both.sum() > 40
    assert (np.isfinite(drawn) != np.isfinite(felt)).sum() < both.sum() / 10
    tolerance = 0.08 if model == "sphere" else 0.02  # A sphere's hull has 16 sides, and this is 4 m wide.
    assert np.median(abs(drawn[both] - felt[both])) < tolerance


@pytest.mark.parametrize(("shape", "tops"), [("cylinder", (2, 2)), ("cone", (2, 0))])
def test_a_round_shape_fills_its_box_but_for_the_corners(world, shape, tops):
    world.spawn(Collider(shape, (2, 4, 2)))
    hits = raycast_many(world, [(1e-4, 9, 0), (0, 9, 0.5), (0.8, 9, 0.8)], (0, -1, 0))
    close(hits.point[:2, 1], tops, 0.01)
    assert hits.entity[2] == 0


def test_a_force_at_a_point_also_turns_from_a_compiled_system(app, world, no_gravity):
    @app.each
    def push(transform: Transform, body: RigidBody) -> None:
        body.apply_force((0, 0, -6), at=transform.position + (0.5, 0, 0))

    box = world.spawn(Transform((40, 7, 0)), Collider(), RigidBody(mass=6, angular_drag=0))
    app.step(30)
    close(world.get(box, RigidBody).velocity, (0, 0, -0.5), 0.001)
    close(world.get(box, RigidBody).angular_velocity, (0, 3 / 1 * 0.5, 0), 0.02)


def test_single_axes_lock(app, world):
    body = RigidBody(
        no_move="y", no_turn="xz", velocity=(1, 1, 1), angular_velocity=(1, 1, 1), angular_drag=0
    )
    box = world.spawn(Collider(), body)
    app.step(30)
    world.get(box, RigidBody).apply_impulse((0, 5, 0), at=place(world, box) + (1, 0, 1))
    app.step(30)
    close(place(world, box), (1, 0, 1), 1e-4)
    close(world.get(box, Transform).rotation, (0, math.sin(0.5), 0, math.cos(0.5)), 1e-3)


def test_a_contact_says_where_and_how_hard(app, world, no_gravity):
    wall = world.spawn(Transform((3, 0, 0)), Collider("box", (2, 9, 9)))
    heard = []
    world.spawn(Transform((0, 1, 2)), Collider("sphere"), RigidBody(mass=2, velocity=(4, 0, 0)))
    app.add_system(lambda world, dt: heard.extend(world.events(ContactBegan)))
    app.step(40)
    (contact,) = heard
    assert contact.a == wall
    close((*contact.point, *contact.normal, contact.speed), (2, 1, 2, -1, 0, 0, 4), 0.06)
    close(contact.impulse, 8, 0.1)


@pytest.fixture
def wall(world):
    return world.spawn(Transform((5, 0, 0)), Collider("box", (2, 9, 9)))


@pytest.fixture
def zone(world):
    return world.spawn(Transform((0, 3, 0)), Collider(sensor=True, layer=2))


@cases(
    "cast, origin, shape, distance",
    box_through_a_sensor=(box_cast, (0, 3, 0), {"size": 2}, 3),
    turned_box=(box_cast, (0, 0, 0), {"size": 2, "rotation": TURNED}, 4 - 2**0.5),
    capsule=(capsule_cast, (0, 0, 0), {"radius": 0.5, "height": 4}, 3.5),
    lying_capsule=(capsule_cast, (0, 0, 0), {"radius": 0.5, "height": 4, "rotation": LYING}, 2),
)
def test_a_cast_shape_stops_at_a_wall(world, wall, zone, cast, origin, shape, distance):
    hit = cast(world, origin, (1, 0, 0), **shape)
    close(hit.distance, distance, 0.01)
    close((hit.point[0], *hit.normal), (4, -1, 0, 0), 0.01)


def test_a_box_cast_ends_at_its_distance(world, wall, zone):
    assert box_cast(world, (0, 0, 0), (1, 0, 0), 2.9, size=2) is None


def test_a_box_overlaps_only_what_it_reaches(world, wall, zone):
    assert overlap_box(world, (0, 0, 0), (7.9, 4.9, 1)) == []
    assert overlap_box(world, (0, 0, 0), (8.1, 5.1, 1)) == [wall, zone]


def test_a_turned_box_overlaps_what_is_in_its_layers(world, wall, zone):
    assert overlap_box(world, (0, 0, 0), (8.1, 1, 1), LYING, layers=[2]) == [zone]


def test_many_rays_are_the_same_as_each(world):
    random = np.random.default_rng(0)
    world.spawn_many(40, Transform.many(position=random.uniform(-4, 4, (40, 3))), Collider())
    origins = random.uniform(-4, 4, (99, 3))
    directions = random.normal(size=(99, 3))
    limits = random.uniform(0, 9, 99)
    hits = raycast_many(world, origins, directions, limits)
    assert 10 < np.count_nonzero(hits.entity) < 90
    for i, hit in enumerate(map(raycast, [world] * 99, origins, directions, limits)):
        assert hits.entity[i] == (hit.entity if hit else 0)
        if hit:
            close(
                (*hits.point[i], *hits.normal[i], hits.distance[i]),
                (*hit.point, *hit.normal, hit.distance),
                1e-5,
            )


def test_many_rays_need_a_direction_for_each_origin(world, wall):
    with pytest.raises(EngineError, match="shape"):
        raycast_many(world, np.zeros((99, 3)), np.ones((5, 3)))


def test_an_edit_through_columns_reaches_one_of_many_still_colliders(app, world):
    ids = world.spawn_many(999, Transform.many(position=np.arange(999)[:, None] * (2, 0, 0)), Collider())
    app.step(3)
    with world.columns(Transform, Collider) as (poses, colliders):
        poses.position[500, 1] = 7
        colliders.size[700] = (1, 5, 1)
    app.step()
    hits = raycast_many(world, [(1000, 20, 0), (1400, 20, 0)], (0, -1, 0))
    assert hits.entity.tolist() == [ids[500], ids[700]]
    close(hits.point[:, 1], (7.5, 2.5), 1e-4)


def test_a_motion_that_overflows_is_named(app, world):
    body = world.get(world.spawn(Collider(), RigidBody(angular_velocity=(0, 1, 0)), name="top"), RigidBody)
    with pytest.raises(EngineError, match="top"):
        for _ in range(200):
            body.apply_torque(-100 * body.angular_velocity)
            app.step()
