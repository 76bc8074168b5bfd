"""What carries what, and contacts and joints at their extremes."""

import math
from itertools import product

import numpy as np
import pytest

from engine import (
    Agent,
    App,
    Character,
    Collider,
    Controllable,
    EngineError,
    FirstPerson,
    Geometry,
    Joint,
    LookAt,
    Mesh,
    Obstacle,
    Orbit,
    Physics,
    RigidBody,
    Terrain,
    ThirdPerson,
    Transform,
    Vehicle,
    Wheel,
    terrain_height,
    tween,
)
from support import cases, place
from town import floor


def spawn_car(world, **settings):
    car = world.spawn(
        Transform((0, 0.7, 0)), Collider("box", (1.7, 0.5, 4)), RigidBody(mass=900), Vehicle(**settings)
    )
    for x, z in product((-0.85, 0.85), (-1.3, 1.3)):
        world.spawn(Transform((x, -0.35, z)), Wheel(steers=z < 0), parent=car)
    return car


def rolled(app, diameter, speed, ticks):
    """The ball's last velocity, and the lowest that its centre came."""
    radius = diameter / 2
    lowest = math.inf
    ball = app.world.spawn(
        Transform((-30, radius, 0.3)), Collider("sphere", size=diameter), RigidBody(angular_drag=0)
    )
    app.step(20)
    body = app.world.get(ball, RigidBody)
    body.velocity = (speed, 0, 0)
    body.angular_velocity = (0, 0, -speed / radius)
    for _ in range(ticks):
        app.step()
        lowest = min(lowest, place(app.world, ball)[1])
    return body.velocity.copy(), lowest


@cases("kind", control="dynamic", kinematic="kinematic")
def test_a_parked_car_rides_a_moving_platform(app, kind):
    """A crate on a moving platform is carried, and so is a car."""
    world = app.world
    settings = {"mass": 1e6, "no_move": "y", "no_turn": "xyz"} if kind == "dynamic" else {}
    ferry = world.spawn(Transform((0, -0.5, 0)), Collider("box", (30, 1, 30)), RigidBody(kind, **settings))
    car = spawn_car(world, brake=1)
    app.step(10)
    for tick in range(150):
        world.get(ferry, RigidBody).velocity = (2 * min(tick / 60, 1), 0, 0)
        app.step()
    assert place(world, car)[0] == pytest.approx(place(world, ferry)[0], abs=0.3)


@cases("rise", control=0.2, raised=0.7)
def test_a_body_stays_on_ground_that_is_raised_under_it(app, rise):
    """New heights lift a crate. It doesn't end up beneath the Terrain, falling for ever."""
    world = app.world
    land = world.spawn(Terrain(np.zeros((9, 9)), (16, 16)), Collider())
    crate = world.spawn(Transform((0.3, 0.5, 0.4)), Collider(), RigidBody())
    app.step(20)
    world.get(land, Terrain).heights = np.full((9, 9), rise)
    app.step(120)
    assert place(world, crate)[1] == pytest.approx(rise + 0.5, abs=0.1)


def triangles_of(heights):
    """The corners of the triangles of 33 by 33 heights, 2 m apart."""
    z, x = np.mgrid[-32:33:2, -32:33:2]
    points = np.stack([x, heights, z], axis=-1)
    corners = [points[i : i + 32, j : j + 32] for i, j in ((0, 0), (1, 0), (0, 1), (0, 1), (1, 0), (1, 1))]
    return np.stack(corners, axis=2).reshape(-1, 3)


@cases("as_mesh", terrain=False, mesh=True)
@cases("shape, size", control=("sphere", 0.6), planks=("box", (0.6, 0.06, 0.6)))
def test_what_is_dropped_on_hills_lands_on_them(app, shape, size, as_mesh):
    """Tiles 6 cm thick, dropped from 10 to 34 m, don't pass through."""
    world = app.world
    z, x = np.mgrid[:33, :33]
    heights = 1.5 * np.sin(x / 2) * np.cos(z / 3)
    land = world.spawn(Terrain(heights, (64, 64)))
    solid = world.spawn(Mesh(Geometry(triangles_of(heights)))) if as_mesh else land
    world.add(solid, Collider())
    poses = [
        Transform((i % 8 * 3 - 12 + 0.1 * i, 10 + i / 2, i // 8 * 3 - 12), {"yaw": i, "pitch": 0.7 * i})
        for i in range(48)
    ]
    dropped = [world.spawn(pose, Collider(shape, size), RigidBody()) for pose in poses]
    app.step(220)
    points = np.array([place(world, each) for each in dropped])
    through = int((points[:, 1] < terrain_height(world, land, points) - 1).sum())
    assert through == 0, f"{through} of 48 fell through"


@cases("tiles", control=1, two_tiles=2)
def test_a_body_slides_from_one_terrain_to_the_next_without_a_bump(app, tiles):
    """Two level Terrains that meet edge to edge are as smooth as one."""
    world = app.world
    width = 16 // tiles
    for i in range(tiles):
        ground = Terrain(np.zeros((9, width + 1)), (width, 8))
        world.spawn(Transform(((i + 0.5) * width, 0, 0)), ground, Collider(), RigidBody("fixed", friction=0))
    skater = world.spawn(
        Transform((1, 0.9, 0.3)),
        Collider("capsule", (0.5, 1.8, 0.5)),
        RigidBody(friction=0, no_turn="xyz"),
    )
    app.step(20)
    world.get(skater, RigidBody).velocity = (6, 0, 0)
    hop = 0.0
    for _ in range(120):
        app.step()
        hop = max(hop, place(world, skater)[1] - 0.9)
    assert hop < 0.01, f"it hopped {hop:.2f} m"


@cases("target", control=2.9, half_a_turn=math.pi, past_half_a_turn=4.0)
def test_a_sprung_hinge_reaches_a_target_within_its_limits(app, target):
    """A lid that may open by 4.7 radians opens to its target. It doesn't press against its other stop."""
    world = app.world
    world.resource(Physics).gravity = (0, 0, 0)
    lid = world.spawn(Transform((0.5, 0, 0)), Collider("box", (1, 2, 0.1)), RigidBody(mass=20))
    world.spawn(Transform(), Joint("hinge", lid, limits=(0, 4.7), target=target, stiffness=200, damping=60))
    angles = [0.0]
    for _ in range(180):
        app.step()
        angles.append(world.get(lid, Transform).yaw)
    assert np.unwrap(angles)[-1] == pytest.approx(target, abs=0.05)


@cases("limit", control=3.1, half_a_turn=math.pi)
def test_a_hinge_stops_at_limits_of_half_a_turn_each_way(app, limit):
    world = app.world
    world.resource(Physics).gravity = (0, 0, 0)
    turret = world.spawn(Transform(), Collider(), RigidBody(mass=20))
    world.spawn(Transform(), Joint("hinge", turret, limits=(-limit, limit), motor_speed=2, motor_force=200))
    angles = [0.0]
    for _ in range(180):
        app.step()
        angles.append(world.get(turret, Transform).yaw)
    assert np.unwrap(angles)[-1] == pytest.approx(limit, abs=0.05)


@cases("frame_body", control=["fixed"], scenery=[])
def test_a_door_goes_with_its_house(app, frame_body):
    """The frame, the door and their hinge are all children of a house, which is put somewhere else."""
    world = app.world
    house = world.spawn(Transform())
    frame = world.spawn(
        Transform((-0.1, 1.1, 0)), Collider("box", (0.2, 2, 0.2)), *map(RigidBody, frame_body), parent=house
    )
    door = world.spawn(
        Transform((0.5, 1.1, 0)), Collider("box", (1, 2, 0.1)), RigidBody(mass=20), parent=house
    )
    world.spawn(Transform((0, 1.1, 0)), Joint("hinge", door, frame), parent=house)
    app.step(5)
    world.teleport(house, (10, 0, 0))
    app.step(30)
    assert math.dist(place(world, door), (10, 1.1, 0)) < 0.6, f"the door is at {place(world, door).round(1)}"


@cases("is_despawned", control=False, one_body_gone=True)
def test_a_saved_scene_with_a_joint_plays(app, tmp_path, is_despawned):
    """A Joint that has lost a body holds nothing, both before a save and after a load."""
    world = app.world
    frame = world.spawn(Transform(), Collider(), RigidBody("fixed"), name="frame")
    door = world.spawn(Transform((2, 0, 0)), Collider(), RigidBody(), name="door")
    world.spawn(Transform((1, 0, 0)), Joint("fixed", door, frame), name="weld")
    if is_despawned:
        world.despawn(frame)
    app.step()
    app.save_scene(tmp_path / "level.toml")
    with App() as later:
        later.load_scene(tmp_path / "level.toml")
        later.step(60)
        assert (place(later.world, later.world.find("door"))[1] < -1) == is_despawned


@cases("ground", control="plane", flat_terrain="terrain", flat_mesh="mesh")
def test_a_ball_keeps_its_speed_and_heading_on_level_ground(app, ground):
    if ground == "mesh":
        cell = np.array([(0, 0, 0), (0, 0, 1), (1, 0, 0), (1, 0, 0), (0, 0, 1), (1, 0, 1)])
        corners = np.vstack([cell + (x, 0, z) for x, z in product(range(-32, 32), range(-2, 3))])
        app.world.spawn(Mesh(Geometry(corners.astype(float))), Collider())
    elif ground == "terrain":
        app.world.spawn(Terrain(np.zeros((257, 257)), size=(128, 128)), Collider())
    else:
        floor(app.world, 128)
    velocity, _ = rolled(app, diameter=1, speed=10, ticks=300)
    assert velocity[::2] == pytest.approx((10, 0), abs=0.1)


@cases("speed", control=0.5, break_shot=8)
def test_a_pool_ball_rolls_on_top_of_the_table(app, speed):
    floor(app.world, 128)
    _, lowest = rolled(app, diameter=0.057, speed=speed, ticks=120)
    assert lowest > 0.9 * 0.057 / 2


@cases("spin", control=3, swung=10)
def test_a_swung_bat_hits_a_football(spin):
    """At 10 radians a second, a swing takes about a third of a second."""
    missed = 0
    for swing in range(8):
        with App() as app:
            world = app.world
            start = -0.6 - swing * spin / 480  # Each arrives at another moment of a tick.
            blade = Collider("box", (4, 0.3, 0.05)), RigidBody("kinematic", angular_velocity=(0, spin, 0))
            world.spawn(Transform(rotation={"yaw": start}), *blade)
            ball = world.spawn(Transform((1.8, 0, 0)), Collider("sphere", 0.22), RigidBody(gravity_scale=0))
            app.step(math.ceil(60 * 1.4 / spin) + 1)
            missed += not world.get(ball, RigidBody).velocity.any()
    assert missed == 0


@cases(
    "first, second",
    two_people=(FirstPerson, ThirdPerson),
    agent_and_player=(FirstPerson, Agent),
    orbiting_character=(Character, Orbit),
    orbiting_body=(RigidBody, Orbit),
    fleeing_itself=(Agent, Obstacle),
    agent_with_no_feet=(Agent, RigidBody),
    steered_by_a_gaze=(Vehicle, LookAt),
    driven_twice=(Vehicle, Controllable),
)
def test_two_components_that_would_fight_over_an_entity_are_refused_by_name(app, first, second):
    app.world.spawn(Transform(), first(), second(), name="torn")
    with pytest.raises(EngineError) as refusal:
        app.step()
    assert all(word in str(refusal.value) for word in ("torn", first.__name__, second.__name__))


@cases("body", character=Character, dynamic=lambda: RigidBody(no_turn="xyz"))
def test_a_controllable_body_is_stopped_by_a_wall(app, body):
    floor(app.world)
    app.world.spawn(Transform((0, 1, -3)), Collider("box", (8, 2, 0.2)))
    crate = app.world.spawn(Transform((0, 0.5, 0)), Collider(), body(), Controllable(speed=8))
    app.input.press("w")
    app.step(90)
    assert place(app.world, crate) == pytest.approx((0, 0.5, -2.4), abs=0.06)


@cases("body", character=Character, dynamic=RigidBody)
def test_a_body_gathers_no_speed_while_a_tween_holds_it(app, body):
    crate = app.world.spawn(Transform((0, 5, 0)), Collider(), body())
    tween(app.world, crate, Transform, position=(2, 5, 0), seconds=2)
    app.step(121)
    assert place(app.world, crate) == pytest.approx((2, 5, 0), abs=0.02)


def test_a_body_that_a_walker_carries_is_stopped_by_a_wall(app):
    floor(app.world)
    app.world.spawn(Transform((0, 1, -4)), Collider("box", (8, 2, 0.2)))
    porter = app.world.spawn(Transform((0, 0.5, 0)), Collider(), Character(velocity=(0, 0, -8)))
    crate = app.world.spawn(Transform((1.2, 0, -2)), Collider(), RigidBody(), parent=porter)
    app.step(60)
    assert place(app.world, crate)[2] == pytest.approx(-3.4, abs=0.1)


@cases("ground", scenery=[], fixed=["fixed"], kinematic=["kinematic"])
def test_a_car_brakes_alike_on_any_ground_that_stands_still(app, ground):
    """From 9 m/s, at 9 m/s², it stops in 4.5 m."""
    app.world.spawn(Transform((0, -0.5, 0)), Collider("box", (60, 1, 60)), *map(RigidBody, ground))
    car = spawn_car(app.world, brake=1, braking=9)
    app.step(20)
    app.world.get(car, RigidBody).velocity = (0, 0, -9)
    app.step(120)
    assert place(app.world, car)[2] == pytest.approx(-4.5, abs=0.5)


def test_a_parked_car_goes_round_with_a_turntable(app):
    world = app.world
    table = world.spawn(Transform((-5, -0.5, 0)), Collider("box", (30, 1, 30)), RigidBody("kinematic"))
    car = spawn_car(world, brake=1)
    app.step(60)
    world.get(table, RigidBody).angular_velocity = (0, math.pi / 10, 0)
    app.step(300)
    assert place(world, car)[::2] == pytest.approx((-5, -5), abs=0.3)


def test_a_tweened_bat_hits_a_ball_that_has_fallen_asleep(app):
    world = app.world
    bats = []
    balls = []
    for k in range(6):
        pose = Transform((0, 5 * k, 0), {"yaw": -1 - 0.03 * k})
        bats.append(world.spawn(pose, Collider("box", (4, 0.3, 0.05)), RigidBody("kinematic")))
        balls.append(
            world.spawn(Transform((1.8, 5 * k, 0)), Collider("sphere", 0.1), RigidBody(gravity_scale=0))
        )
    app.step(100)
    tween(world, bats, Transform, yaw=1, seconds=0.1)
    app.step(10)
    assert all(world.get(ball, RigidBody).velocity[2] < -20 for ball in balls)


def spin_on_a_platform(platform_body, ticks):
    """The velocity of a ball that spins in place on a slippery platform, and its height above that."""
    app = App()
    platform = app.world.spawn(Transform((0, -0.5, 0)), Collider("box", (40, 1, 40)), platform_body)
    spinning = RigidBody(velocity=platform_body.velocity, angular_velocity=(30, 0, 0), friction=0)
    ball = app.world.spawn(Transform((0, 0.5, 0)), Collider("sphere"), spinning)
    app.step(ticks)
    height = app.world.get(ball, Transform).position[1] - app.world.get(platform, Transform).position[1]
    return app.world.get(ball, RigidBody).velocity[1], height


@cases("speed", control=0, sinking_slowly=-0.1, sinking=-1, rising=0.1, rising_quickly=1)
def test_a_spinning_ball_keeps_the_speed_of_its_lift(speed):
    ball_speed, height = spin_on_a_platform(RigidBody("kinematic", velocity=(0, speed, 0), friction=0), 60)
    assert ball_speed == pytest.approx(speed, abs=0.005)
    assert height == pytest.approx(1, abs=0.005)


def test_a_spinning_ball_keeps_the_speed_of_a_tipping_plank(app, world):
    tipping = RigidBody("kinematic", angular_velocity=(0, 0, -0.01), friction=0)
    world.spawn(Transform((0, -0.5, 0)), Collider("box", (40, 1, 40)), tipping)
    spinning = RigidBody(angular_velocity=(30, 0, 0), friction=0)
    ball = world.spawn(Transform((10, 0.5, 0)), Collider("sphere"), spinning)
    app.step(30)
    assert world.get(ball, RigidBody).velocity[1] == pytest.approx(-0.01 * 10, abs=0.005)
