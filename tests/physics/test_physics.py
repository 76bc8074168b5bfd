"""Bodies, colliders and queries, against what the formulas say."""

import math
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from engine import (
    App,
    Boom,
    Camera,
    Collider,
    ContactBegan,
    ContactEnded,
    EngineError,
    Follow,
    Mesh,
    Physics,
    RigidBody,
    Transform,
    draw_colliders,
    overlap_sphere,
    pick,
    raycast,
    sphere_cast,
)
from support import close, place, stage, write


def ground(world):
    return world.spawn(Transform(scale=100), Mesh("plane"), Collider())


def contacts(app):
    """A list that gains ("Began" or "Ended", a, b) for each contact event."""
    log = []

    def note_contacts(world, dt):
        log.extend(("Began", event.a, event.b) for event in world.events(ContactBegan))
        log.extend(("Ended", event.a, event.b) for event in world.events(ContactEnded))

    app.add_system(note_contacts)
    return log


def test_rapier_and_opengl_load_only_when_used():
    code = (
        "import sys, engine; engine.App().step(); print([m for m in ('rapier3d', 'moderngl', "
        "'pygame', 'slimgui') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_free_fall(app, world):
    ball = world.spawn(Transform((0, 100, 0)), Collider("sphere"), RigidBody())
    app.step(120)
    close(place(world, ball), (0, 100 - 9.81 * 2, 0), 0.05)
    close(world.get(ball, RigidBody).velocity, (0, -19.62, 0), 1e-3)


@pytest.fixture(scope="module")
def stack():
    """Where six boxes are after resting on a floor, and where the top one is a second after that goes."""
    with App() as app:
        world = app.world
        floor = ground(world)
        poses = [Transform((0, 0.5 + i, 0)) for i in range(6)]
        boxes = [world.spawn(pose, Mesh("cube"), Collider(), RigidBody()) for pose in poses]
        app.step(300)
        at_rest = [place(world, box) for box in boxes]
        world.despawn(floor)
        app.step(60)
        return SimpleNamespace(at_rest=at_rest, top_without_floor=place(world, boxes[-1]))


def test_a_stack_rests(stack):
    close(stack.at_rest, [(0, 0.5 + i, 0) for i in range(6)], 0.02)


def test_a_stack_falls_when_its_floor_goes(stack):
    assert stack.top_without_floor[1] < 2


def test_a_bounce_reaches_the_square_of_its_bounciness(app, world):
    ground(world)
    ball = world.spawn(Transform((0, 5.5, 0)), Collider("sphere"), RigidBody(bounce=0.6))
    heights = []
    app.add_system(lambda world, dt: heights.append(place(world, ball)[1]))
    app.step(130)
    close(max(heights[70:]) - 0.5, 5 * 0.36, 0.12)


def test_friction_stops_a_box_where_it_should(app, world):
    ground(world)
    box = world.spawn(Transform((0, 0.5, 0)), Collider(), RigidBody(velocity=(4, 0, 0), friction=0.3))
    app.step(120)
    close(place(world, box)[0], 16 / (2 * 0.4 * 9.81), 0.08)


def test_a_force_accelerates_a_body_by_its_mass(app, world):
    world.resource(Physics).gravity = (0, 0, 0)
    body = RigidBody(mass=2)
    world.spawn(Transform(), Collider(), body)

    @app.system
    def push(world, dt):
        if world.tick < 60:
            body.apply_force((0, 4, 0))

    app.step(90)
    close(body.velocity, (0, 2, 0), 1e-3)


def test_an_impulse_at_a_point_adds_its_turn_to_a_torque(app, world):
    world.resource(Physics).gravity = (0, 0, 0)
    body = RigidBody(mass=6, angular_drag=0)
    world.spawn(Transform((10, 0, 0)), Collider(), body)
    body.apply_impulse((0, 0, -3), at=(10.5, 0, 0))

    @app.system
    def twist(world, dt):
        if world.tick < 60:
            body.apply_torque((0, 1, 0))

    app.step(90)
    close(body.velocity, (0, 0, -0.5), 1e-3)
    close(body.angular_velocity, (0, 2.5, 0), 1e-3)


@pytest.mark.parametrize("body", [(), ("kinematic",), ("dynamic",)])
def test_a_sensor_reports_entering_and_leaving(app, world, body):
    sensor = world.spawn(Collider(sensor=True, size=2))
    log = contacts(app)
    mover = world.spawn(
        Transform((-3, 0, 0)), Collider("sphere"), *(RigidBody(kind, gravity_scale=0) for kind in body)
    )
    app.add_system(lambda world, dt: world.get(mover, Transform).move((6 * dt, 0, 0)))
    app.step(30)
    assert log == [("Began", sensor, mover)]
    app.step(30)
    assert log[1:] == [("Ended", sensor, mover)]
    close(place(world, mover), (3, 0, 0), 1e-4)


def test_despawning_ends_a_contact(app, world):
    floor = ground(world)
    log = contacts(app)
    box = world.spawn(Transform((0, 0.5, 0)), Collider(), RigidBody())
    app.step(30)
    world.despawn(box)
    app.step(30)
    assert log == [("Began", floor, box), ("Ended", floor, box)]


def test_an_ignored_layer_makes_no_contact(app, world):
    ground(world)
    log = contacts(app)
    ghost = world.spawn(Transform((5, 0.5, 0)), Collider(layer=3, ignores=[0]), RigidBody())
    app.step(60)
    assert log == []
    assert place(world, ghost)[1] < -3


@pytest.mark.parametrize("shape", ["box", "mesh"])
@pytest.mark.parametrize("speed", [50, 900, 3000])
def test_a_fast_bullet_stops_at_a_thin_wall(app, world, shape, speed):
    wall = world.spawn(Transform((0, 0, -20.3), scale=(9, 9, 0.02)), Mesh("cube"), Collider(shape))
    log = contacts(app)
    bullet = world.spawn(Collider("sphere", 0.05), RigidBody(velocity=(0, 0, -speed), gravity_scale=0))
    app.step(40)
    assert place(world, bullet)[2] > -20.3
    assert log[0] == ("Began", wall, bullet)


@pytest.fixture
def family(world):
    """A parent, and its child's collider, which Rapier has already been told of."""
    parent = world.spawn(Transform((0, 0, -10), scale=2))
    child = world.spawn(Transform((0, 0, -1)), Collider(), parent=parent)
    first_hit_ahead(world)
    return parent, child


def first_hit_ahead(world):
    hit = raycast(world, (0, 0, 0), (0, 0, -5))
    return (hit.entity, round(hit.distance, 3)) if hit else None


def test_a_collider_is_placed_by_its_parent(world, family):
    _, child = family
    assert first_hit_ahead(world) == (child, 11)


def test_a_collider_follows_its_parents_scale(world, family):
    parent, child = family
    world.get(parent, Transform).scale = 4
    assert first_hit_ahead(world) == (child, 12)


def test_a_collider_follows_its_parents_teleport(app, world, family):
    parent, child = family
    world.get(parent, Transform).scale = 4
    first_hit_ahead(world)
    world.teleport(parent, (0, 0, -20), {"yaw": math.pi})
    app.step()
    assert first_hit_ahead(world) == (child, 14)


def test_a_collider_goes_when_its_parent_is_despawned(world, family):
    parent, _ = family
    world.despawn(parent)
    assert first_hit_ahead(world) is None


@pytest.mark.parametrize("scale", [1, (1, -1, 1)])
def test_children_make_a_compound_body_even_under_a_parent(app, world, scale):
    ground(world)
    table = world.spawn(
        Transform((0, 3, 0), scale=scale), RigidBody(), parent=world.spawn(Transform((5, 0, 0), {"yaw": 1}))
    )
    for x in (-2, 2):
        world.spawn(Transform((x, -np.broadcast_to(scale, 3)[1], 0)), Collider(), parent=table)
    app.step(150)
    close(place(world, table), (5, 1.5, 0), 0.02)
    close(world.get(table, Transform).up, (0, 1, 0), 0.01)


@pytest.mark.parametrize(
    ("model", "shape", "top"),
    [
        ("torus", "mesh", None),
        ("torus", "hull", 0.125),
        ("capsule", "fit", 1),
        ("cone", "fit", 0.5),
        ("sphere", "fit", 0.5),
    ],
)
def test_a_ray_finds_the_top_of_each_shape(world, model, shape, top):
    world.spawn(Transform(scale=(1, 2, 1)), Mesh(model), Collider(shape))
    hit = raycast(world, (1e-4, 9, 0), (0, -1, 0))
    if top is None:
        assert hit is None
    else:
        assert hit.point[1] == pytest.approx(2 * top, abs=0.01)


@pytest.fixture
def targets():
    """A sensor, a ball in layer 1 and a box, in that order along a camera's line of sight."""
    with stage() as app:
        world = app.world
        near = world.spawn(Collider("sphere", 2, layer=1))
        far = world.spawn(Transform((0, 0, -5)), Collider())
        sensor = world.spawn(Transform((0, 0, 3)), Collider(sensor=True))
        yield SimpleNamespace(world=world, near=near, far=far, sensor=sensor)


def test_a_sphere_cast_passes_sensors(targets):
    hit = sphere_cast(targets.world, (0, 0, 9), (0, 0, -1), radius=0.5)
    assert hit.entity == targets.near
    close([hit.distance, *hit.point, *hit.normal], (7.5, 0, 0, 1, 0, 0, 1), 1e-3)


def test_a_ray_keeps_to_its_layers(targets):
    assert raycast(targets.world, (0, 0, 9), (0, 0, -1), layers=[0]).entity == targets.far


def test_a_ray_passes_what_it_ignores(targets):
    assert raycast(targets.world, (0, 0, 9), (0, 0, -1), ignore=targets.near).entity == targets.far


def test_a_ray_ends_at_its_distance(targets):
    assert raycast(targets.world, (0, 0, 9), (0, 0, -1), 7) is None


def test_an_overlap_includes_sensors(targets):
    assert overlap_sphere(targets.world, (0, 0, 2), 1.2) == [targets.near, targets.sensor]


def test_pick_finds_the_collider_under_a_pixel(targets):
    assert pick(targets.world, (100, 100)).entity == targets.near
    assert pick(targets.world, (1, 1)) is None


@pytest.mark.parametrize(
    "rig", [lambda hero: Boom(hero, length=4, shoulder=3), lambda hero: Follow(hero, (3, 0, 4))]
)
def test_a_camera_beside_a_wall_sweeps_to_its_true_position(app, world, rig):
    hero = world.spawn(Collider(), RigidBody("kinematic"))
    wall = world.spawn(Transform((2.2, 0, 0), scale=(1, 9, 30)), Collider())
    camera = world.spawn(Camera(), rig(hero))
    app.step()
    close(place(world, camera), (1.5, 0, 2), 2e-3)
    world.despawn(wall)
    app.step(9)
    close(place(world, camera), (2.25, 0, 3), 2e-3)


def test_physics_from_a_scene_file_drawn_for_debugging():
    app = stage()
    app.load_scene(
        write(
            "s.toml",
            (
                '[entities.ball]\nCollider = { shape = "sphere", ignores = [2] }\n'
                "RigidBody.velocity = [0, 4.9, 0]"
            ),
        )
    )
    app.add_system(draw_colliders, "frame")
    app.step(60)
    rows, columns = np.nonzero(app.screenshot()[..., 1] > 60)
    close((columns.mean(), rows.mean()), (100, 100), 3)


def test_a_bad_collider_is_named(app, world):
    world.spawn(Collider("hull"), name="blob")
    with pytest.raises(EngineError, match=r"'blob'.*needs a model"):
        app.step()


def test_a_bad_body_is_named_after_an_earlier_error_was_mended(app, world):
    blob = world.spawn(Collider("hull"), name="blob")
    with pytest.raises(EngineError):
        app.step()
    world.add(blob, Collider(), RigidBody(mass=0))
    with pytest.raises(EngineError, match=r"'blob'.*mass"):
        app.step()


def test_a_sleeping_body_falls_when_its_table_shrinks(app, world):
    table = world.spawn(Transform(scale=4), Collider())
    box = world.spawn(Transform((0, 2.5, 0)), Collider(), RigidBody())
    app.step(300)
    world.get(table, Transform).scale = 2
    app.step(90)
    close(place(world, box), (0, 1.5, 0), 0.02)


def test_locking_a_spinning_body_stops_it(app, world):
    top = RigidBody(angular_velocity=(0, 5, 0))
    world.spawn(Collider(), top)
    app.step(5)
    top.no_turn = "xyz"
    app.step(5)
    close(top.angular_velocity, (0, 0, 0), 0.02)


def test_a_force_that_is_not_finite_is_refused(app, world):
    body = RigidBody()
    world.spawn(Collider(), body)
    app.step()
    body.apply_force((math.nan, 0, 0))
    with pytest.raises(EngineError, match="not finite"):
        app.step()


def test_a_growing_sensor_reports_one_contact(app, world):
    sensor = world.spawn(Collider("sphere", sensor=True))
    log = contacts(app)
    rock = world.spawn(Transform((3, 0, 0)), Collider())
    app.add_system(lambda world, dt: setattr(world.get(sensor, Transform), "scale", 1 + world.tick / 5))
    app.step(60)
    assert log == [("Began", sensor, rock)]
