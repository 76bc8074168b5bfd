import math
import subprocess
import sys

import numpy as np
import pytest

from engine import (
    Boom,
    Camera,
    Character,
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
    log = []
    app.add_system(
        lambda world, dt: log.extend(
            (type(e).__name__[7:], e.a, e.b) for c in (ContactBegan, ContactEnded) for e in world.events(c)
        )
    )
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


def test_a_stack_rests_and_falls_when_its_floor_goes(app, world):
    floor = ground(world)
    boxes = [world.spawn(Transform((0, 0.5 + i, 0)), Mesh("cube"), Collider(), RigidBody()) for i in range(6)]
    app.step(300)
    close([place(world, box) for box in boxes], [(0, 0.5 + i, 0) for i in range(6)], 0.02)
    world.despawn(floor)
    app.step(60)
    assert place(world, boxes[-1])[1] < 2


def test_a_bounce_reaches_the_square_of_its_bounciness(app, world):
    ground(world)
    ball, heights = world.spawn(Transform((0, 5.5, 0)), Collider("sphere"), RigidBody(bounce=0.6)), []
    app.add_system(lambda world, dt: heights.append(place(world, ball)[1]))
    app.step(130)
    close(max(heights[70:]) - 0.5, 5 * 0.36, 0.12)


def test_friction_stops_a_box_where_it_should(app, world):
    ground(world)
    box = world.spawn(Transform((0, 0.5, 0)), Collider(), RigidBody(velocity=(4, 0, 0), friction=0.3))
    app.step(120)
    close(place(world, box)[0], 16 / (2 * 0.4 * 9.81), 0.08)


def test_forces_impulses_and_mass(app, world):
    world.resource(Physics).gravity = (0, 0, 0)
    pushed, struck = RigidBody(mass=2), RigidBody(mass=6, angular_drag=0)
    world.spawn(Transform(), Collider(), pushed)
    world.spawn(Transform((10, 0, 0)), Collider(), struck)
    struck.apply_impulse((0, 0, -3), at=(10.5, 0, 0))
    app.add_system(lambda world, dt: world.tick < 60 and pushed.apply_force((0, 4, 0)))
    app.add_system(lambda world, dt: world.tick < 60 and struck.apply_torque((0, 1, 0)))
    app.step(90)
    close(
        [pushed.velocity, struck.velocity, struck.angular_velocity],
        [(0, 2, 0), (0, 0, -0.5), (0, 2.5, 0)],
        1e-3,
    )


@pytest.mark.parametrize("body", [(), ("kinematic",), ("dynamic",)])
def test_a_sensor_reports_entering_and_leaving(app, world, body):
    sensor, log = world.spawn(Collider(sensor=True, size=2)), contacts(app)
    mover = world.spawn(
        Transform((-3, 0, 0)), Collider("sphere"), *(RigidBody(kind, gravity_scale=0) for kind in body)
    )
    app.add_system(lambda world, dt: world.get(mover, Transform).move((6 * dt, 0, 0)))
    app.step(30)
    assert log == [("Began", sensor, mover)]
    app.step(30)
    assert log[1:] == [("Ended", sensor, mover)]
    close(place(world, mover), (3, 0, 0), 1e-4)


def test_despawning_ends_a_contact_and_layers_prevent_one(app, world):
    floor, log = ground(world), contacts(app)
    box = world.spawn(Transform((0, 0.5, 0)), Collider(), RigidBody())
    ghost = world.spawn(Transform((5, 0.5, 0)), Collider(layer=3, ignores=[0]), RigidBody())
    app.step(30)
    world.despawn(box)
    app.step(30)
    assert log == [("Began", floor, box), ("Ended", floor, box)]
    assert place(world, ghost)[1] < -3


@pytest.mark.parametrize("shape", ["box", "mesh"])
@pytest.mark.parametrize("speed", [50, 900, 3000])
def test_a_fast_bullet_stops_at_a_thin_wall(app, world, shape, speed):
    wall, log = (
        world.spawn(Transform((0, 0, -20.3), scale=(9, 9, 0.02)), Mesh("cube"), Collider(shape)),
        contacts(app),
    )
    bullet = world.spawn(Collider("sphere", 0.05), RigidBody(velocity=(0, 0, -speed), gravity_scale=0))
    app.step(40)
    assert place(world, bullet)[2] > -20.3
    assert log[0] == ("Began", wall, bullet)


def test_colliders_follow_the_hierarchy_scale_teleports_and_despawns(app, world):
    parent = world.spawn(Transform((0, 0, -10), scale=2))
    child = world.spawn(Transform((0, 0, -1)), Collider(), parent=parent)

    def distance():
        hit = raycast(world, (0, 0, 0), (0, 0, -5))
        return hit and (hit.entity, round(hit.distance, 3))

    assert distance() == (child, 11)
    world.get(parent, Transform).scale = 4
    assert distance() == (child, 12)
    world.teleport(parent, (0, 0, -20), {"yaw": math.pi})
    app.step()
    assert distance() == (child, 14)
    world.despawn(parent)
    assert distance() is None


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
def test_shapes(world, model, shape, top):
    world.spawn(Transform(scale=(1, 2, 1)), Mesh(model), Collider(shape))
    hit = raycast(world, (1e-4, 9, 0), (0, -1, 0))
    assert hit is None if top is None else hit.point[1] == pytest.approx(2 * top, abs=0.01)


def test_queries():
    world = stage().world
    near, far = world.spawn(Collider("sphere", 2, layer=1)), world.spawn(Transform((0, 0, -5)), Collider())
    sensor = world.spawn(Transform((0, 0, 3)), Collider(sensor=True))
    hit = sphere_cast(world, (0, 0, 9), (0, 0, -1), radius=0.5)
    close([hit.entity, hit.distance, *hit.point, *hit.normal], (near, 7.5, 0, 0, 1, 0, 0, 1), 1e-3)
    assert (
        raycast(world, (0, 0, 9), (0, 0, -1), layers=[0]).entity
        == raycast(world, (0, 0, 9), (0, 0, -1), ignore=near).entity
        == far
    )
    assert raycast(world, (0, 0, 9), (0, 0, -1), 7) is None
    assert overlap_sphere(world, (0, 0, 2), 1.2) == [near, sensor]
    assert (pick(world, (100, 100)).entity, pick(world, (1, 1))) == (near, None)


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


def walker(app, velocity, start=(0, 1.02, 0)):
    ground(app.world)
    hero = app.world.spawn(Transform(start), Mesh("capsule"), Character(velocity))
    return hero, app.world.get(hero, Character)


@pytest.mark.parametrize(("height", "climbs"), [(0.25, True), (0.7, False)])
def test_a_character_takes_low_steps_only(app, world, height, climbs):
    hero, character = walker(app, (3, 0, 0))
    world.spawn(Transform((12, height / 2, 0), scale=(20, height, 9)), Collider())
    app.step(120)
    x, y, _ = place(world, hero)
    close(y, 1 + height * climbs, 0.02)
    assert x > 5 if climbs else x == pytest.approx(1.5, abs=0.02)
    assert character.grounded


@pytest.mark.parametrize(("angle", "climbs"), [(0.4, True), (1.1, False)])
def test_a_character_takes_gentle_slopes_only(app, world, angle, climbs):
    hero, _ = walker(app, (3, 0, 0))
    world.spawn(Transform((2, 0, 0), {"roll": angle}, 40), Mesh("plane"), Collider())
    app.step(180)
    assert place(world, hero)[1] > 3 if climbs else place(world, hero)[1] < 1.2


def test_a_character_walks_at_its_speed(app, world):
    hero, _ = walker(app, (3, 0, -1))
    app.step(300)
    close(place(world, hero), (15, 1, -5), 0.02)


def test_a_character_keeps_its_feet_downhill_and_falls_off_edges(app, world):
    hero, character = walker(app, (0, 0, 0), (0, 6.2, 0))
    world.spawn(Transform((0, 5, 0), {"roll": -0.4}, 10), Mesh("plane"), Collider())
    app.step(30)
    character.walk((3, 0, 0))
    for _ in range(70):
        app.step()
        assert character.grounded
    app.step(120)
    close(place(world, hero)[1], 1, 0.02)


def test_a_character_jumps_as_high_as_it_should(app, world):
    (hero, character), heights = walker(app, (0, 0, 0)), []
    app.step(10)
    app.add_system(
        lambda world, dt: (world.tick < 20 and character.jump(5), heights.append(place(world, hero)[1]))
    )
    app.step(80)
    close([max(heights), heights[-1]], (1 + 25 / 19.62, 1), 0.05)


@pytest.mark.parametrize("velocity", [(2, 0, 0), (0, 1, 0), (0, -1, 0), (1, 0.5, -1)])
def test_a_platform_carries_a_character(app, world, velocity):
    hero, character = walker(app, (0, 0, 0), (0, 6.52, 0))
    platform = world.spawn(Transform((0, 5, 0), scale=(3, 1, 3)), Collider(), RigidBody("kinematic"))
    app.step(10)
    world.get(platform, RigidBody).velocity = velocity
    for _ in range(12):
        app.step(10)
        close(place(world, hero) - place(world, platform), (0, 1.5, 0), 0.05)
        assert character.grounded


@pytest.mark.parametrize("velocity", [(0, 0, 0), (3, 0, -1), (0, 1, 0)])
def test_a_character_walks_at_its_speed_on_a_platform_and_never_slips(app, world, velocity):
    hero, character = walker(app, (0, 0, 0), (0, 6.3, 0))
    platform = world.spawn(Transform((0, 5, 0), scale=(20, 0.5, 20)), Collider(), RigidBody("kinematic"))
    app.step(10)
    world.get(platform, RigidBody).velocity = velocity
    app.step(180)
    character.walk((0, 0, -5))
    app.step(60)
    close(place(world, hero) - place(world, platform), (0, 1.26, -5), 0.01)


def test_a_character_does_not_hang_on_a_ledge(app, world):
    hero, _ = walker(app, (0, 0, -3), (0, 3.7, 5.5))
    world.spawn(Transform((0, 2.9, 0), scale=(10, 0.5, 10)), Collider())
    app.step(120)
    close(place(world, hero)[1], 1, 0.02)


def test_a_character_slides_along_walls_and_pushes_crates(app, world):
    hero, _ = walker(app, (2, 0, -2))
    world.spawn(Transform((2, 2, 0), scale=(1, 4, 50)), Collider())
    crate = world.spawn(Transform((0.9, 0.5, -4)), Collider(), RigidBody(mass=0.2))
    app.step(180)
    close(place(world, hero)[:2], (1, 1), 0.03)
    assert place(world, hero)[2] < -4.5 and place(world, crate)[2] < -5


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


def test_bad_bodies_are_named(app, world):
    bad = world.spawn(Collider("hull"), name="blob")
    with pytest.raises(EngineError, match=r"'blob'.*needs a model"):
        app.step()
    world.add(bad, Collider(), RigidBody(mass=0))
    with pytest.raises(EngineError, match=r"'blob'.*mass"):
        app.step()


def test_edits_reach_sleeping_and_spinning_bodies(app, world):
    table = world.spawn(Transform(scale=4), Collider())
    box = world.spawn(Transform((0, 2.5, 0)), Collider(), RigidBody())
    world.spawn(Transform((50, 0, 0)), Collider(), top := RigidBody(angular_velocity=(0, 5, 0)))
    app.step(300)
    world.get(table, Transform).scale, top.no_turn = 2, "xyz"
    app.step(90)
    close([place(world, box), top.angular_velocity], [(0, 1.5, 0), (0, 0, 0)], 0.02)
    top.apply_force((math.nan, 0, 0))
    with pytest.raises(EngineError, match="not finite"):
        app.step()


def test_a_moving_wall_pushes_a_character(app, world):
    hero, _ = walker(app, (0, 0, 0))
    world.spawn(
        Transform((-2, 2, 0), scale=(1, 4, 9)), Collider(), RigidBody("kinematic", velocity=(2, 0, 0))
    )
    app.step(120)
    close(place(world, hero), (3, 1, 0), 0.08)


def test_a_growing_sensor_reports_one_contact(app, world):
    sensor, log = world.spawn(Collider("sphere", sensor=True)), contacts(app)
    rock = world.spawn(Transform((3, 0, 0)), Collider())
    app.add_system(lambda world, dt: setattr(world.get(sensor, Transform), "scale", 1 + world.tick / 5))
    app.step(60)
    assert log == [("Began", sensor, rock)]
