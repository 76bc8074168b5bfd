"""Each kind of joint, against what the formulas say."""

import math

import numpy as np
import pytest
from tracing import trace

from engine import Collider, EngineError, Joint, JointBroke, Physics, RigidBody, Transform
from support import close, place, write

G = 9.81


def bob(world, at, size=0.1, **body):
    return world.spawn(Transform(at), Collider("sphere", size), RigidBody(angular_drag=0, **body))


def period(app, value, ticks=900):
    """The mean time between rising crossings of the mean."""
    values = trace(app, value, ticks)
    values -= (values.max() + values.min()) / 2
    (before,) = np.nonzero((values[:-1] < 0) & (values[1:] >= 0))
    times = before + values[before] / (values[before] - values[before + 1])
    assert len(times) > 2
    return np.diff(times).mean() / 60


def door(world, **joint):
    """A metre wide, reaching along +X from a hinge at the origin."""
    world.resource(Physics).gravity = (0, 0, 0)
    leaf = world.spawn(Transform((0.5, 0, 0)), Collider("box", (1, 2, 0.1)), RigidBody(mass=12))
    return leaf, world.spawn(Transform(), Joint("hinge", leaf, **joint))


@pytest.mark.parametrize("kind", ["hinge", "ball", "rope"])
@pytest.mark.parametrize("length", [0.5, 2.0])
def test_a_pendulum_has_its_period(app, world, kind, length):
    weight = bob(world, (length * math.sin(0.15), -length * math.cos(0.15), 0), 0.04)
    world.spawn(Transform(), Joint(kind, weight, axis=(0, 0, 1)))
    expected = math.tau * math.sqrt(length / G) * (1 + 0.15**2 / 16)
    assert period(app, lambda: place(world, weight)[0], 600) == pytest.approx(expected, rel=0.01)
    close(np.linalg.norm(place(world, weight)), length, 0.005)


@pytest.mark.parametrize(("mass", "stiffness"), [(1, None), (4, 50), (20, 900)])
def test_a_spring_has_its_frequency(app, world, mass, stiffness):
    weight = bob(world, (0, -3, 0), mass=mass)
    world.spawn(Transform(), Joint("spring", weight, stiffness=stiffness))
    expected = math.tau * math.sqrt(mass / (stiffness or 100))
    measured = period(app, lambda: place(world, weight)[1], int(270 * expected))
    assert measured == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(("mass", "stiffness"), [(1, None), (4, 50), (20, 900)])
def test_a_spring_that_is_given_damping_settles_at_its_sag(app, world, mass, stiffness):
    weight = bob(world, (0, -3, 0), mass=mass)
    spring = world.spawn(Transform(), Joint("spring", weight, stiffness=stiffness))
    app.step(5)
    k = stiffness or 100
    world.get(spring, Joint).damping = 2 * math.sqrt(k * mass)
    app.step(200)
    close(place(world, weight), (0, -3 - mass * G / k, 0), 0.01)


def test_a_rope_is_slack_until_it_reaches_its_length(app, world):
    weight = bob(world, (0, -1, 0))
    world.spawn(Transform(), Joint("rope", weight, length=3))
    app.step(30)
    close(place(world, weight)[1], -1 - G / 8, 0.03)
    app.step(120)
    close(place(world, weight), (0, -3, 0), 0.01)


@pytest.mark.parametrize(("speed", "end"), [(2, 1.5), (-2, -0.25)])
def test_a_motor_turns_a_hinge_counter_clockwise_to_its_limits(app, world, speed, end):
    leaf, _ = door(world, limits=(-0.25, 1.5), motor_speed=speed, motor_force=200)
    app.step(5)
    close(world.get(leaf, RigidBody).angular_velocity, (0, speed, 0), 0.02)
    app.step(90)
    close(world.get(leaf, Transform).yaw, end, 0.02)
    close(place(world, leaf), (0.5 * math.cos(end), 0, -0.5 * math.sin(end)), 0.02)


def test_a_weak_motor_gives_its_torque(app, world):
    leaf, _ = door(world, motor_speed=50, motor_force=2)
    app.step(60)
    inertia = 12 * (1 / 3 + 0.1**2 / 12)
    assert world.get(leaf, RigidBody).angular_velocity[1] == pytest.approx(2 / inertia, rel=0.05)


def test_a_sprung_door_goes_to_its_target_even_from_sleep(app, world):
    leaf, hinge = door(world, stiffness=100, damping=40)
    app.step(300)
    world.get(hinge, Joint).target = 1.0
    app.step(200)
    close(world.get(leaf, Transform).yaw, 1.0, 0.02)


def test_a_door_passes_through_its_own_frame_only(app, world):
    world.resource(Physics).gravity = (0, 0, 0)
    frame = world.spawn(Transform(), Collider("box", (0.6, 2, 0.6)))
    world.spawn(Transform((-0.55, 0, -0.7)), Collider("box", (1, 2, 0.4)))
    leaf = world.spawn(Transform((0.5, 0, 0)), Collider("box", (1, 2, 0.1)), RigidBody())
    world.spawn(Transform(), Joint("hinge", frame, leaf, motor_speed=2, motor_force=5))
    app.step(180)
    close(world.get(leaf, Transform).yaw, math.pi / 2, 0.05)


def test_a_slider_runs_along_the_axis_of_its_own_entity(app, world):
    weight = bob(world, (0, 0, 0))
    world.spawn(Transform(rotation={"roll": 0.5}), Joint("slider", weight, axis=(1, 0, 0), limits=(-2, 1)))
    along = np.array((math.cos(0.5), math.sin(0.5), 0))
    app.step(30)
    close(place(world, weight), -along * G * math.sin(0.5) / 8, 0.02)
    app.step(90)
    close(place(world, weight), -2 * along, 0.01)


def test_a_ball_joint_keeps_to_its_cone(app, world):
    weight = bob(world, (0, 1, 0), 0.5, velocity=(0.6, 0, 0.8), drag=2)
    world.spawn(Transform(), Joint("ball", weight, limits=(0, 0.5)))
    app.step(300)
    close(math.acos(place(world, weight)[1]), 0.5, 0.03)


@pytest.fixture
def welded(app, world):
    """A moving body of 3 kg, a still one of 1 kg and their weld, half a second after they were joined."""
    world.resource(Physics).gravity = (0, 0, 0)
    first = bob(world, (0, 0, 0), 1, mass=3, velocity=(4, 0, 0))
    second = bob(world, (2, 0, 0), 1)
    weld = world.spawn(Transform((1, 0, 0)), Joint("fixed", first, second))
    app.step(30)
    return first, second, weld


def test_a_fixed_joint_shares_momentum(world, welded):
    first, second, _ = welded
    close(world.get(second, RigidBody).velocity, (3, 0, 0), 0.01)
    close(place(world, second) - place(world, first), (2, 0, 0), 0.01)


def test_a_despawn_ends_a_joint(app, world, welded):
    first, second, weld = welded
    world.despawn(weld)
    world.get(second, RigidBody).velocity = (0, 1, 0)
    # This rope loses a body before it has ever been stepped.
    world.spawn(Transform(), Joint("rope", first, bob(world, (0, 5, 0))))
    world.despawn(first)
    app.step(30)
    close(world.get(second, RigidBody).velocity, (0, 1, 0), 0.01)


@pytest.mark.parametrize("kind", ["fixed", "hinge", "ball", "slider", "spring", "rope"])
@pytest.mark.parametrize(("share", "breaks"), [(0.85, True), (1.15, False)])
def test_a_joint_breaks_under_more_than_its_force(app, world, kind, share, breaks):
    weight = bob(world, (0, -1, 0), 0.5, mass=10)
    heard = []
    soft = {"stiffness": 1000, "damping": 300} if kind == "spring" else {}
    joint = world.spawn(Transform(), Joint(kind, weight, axis=(1, 0, 0), break_force=share * 10 * G, **soft))
    app.add_system(lambda world, dt: heard.extend(world.events(JointBroke)))
    app.step(120)
    assert [event.joint for event in heard] == ([joint] if breaks else [])
    assert world.get(joint, Joint).broken == breaks
    assert (place(world, weight)[1] < -3) == breaks
    assert all(share * 10 * G < event.force < 1.15 * 10 * G for event in heard)


def test_a_chain_holds_a_heavy_load(app, world):
    last = None
    for i in range(10):
        link = bob(world, (0, -i - 1, 0), 0.5, mass=20 if i == 9 else 1)
        world.spawn(Transform((0, -i - 0.5, 0)), Joint("ball", link, last))
        last = link
    app.step(240)
    close(place(world, last), (0, -10, 0), 0.05)


@pytest.fixture
def opened_door(app):
    text = """
        [entities.leaf]
        Transform = { position = [0.5, 0, 0] }
        Collider = { shape = "box", size = [1, 2, 0.1] }
        RigidBody = {}

        [entities.hinge]
        Joint = { kind = "hinge", a = "leaf", limits = [0, 1], motor_speed = 2 }
        """
    app.load_scene(write("door.toml", text))
    app.step(60)


def test_a_joint_from_a_scene_file_works(world, opened_door):
    close(world.get(world.find("leaf"), Transform).yaw, 1, 0.03)


def test_a_saved_scene_keeps_what_a_joint_joins(app, world, opened_door):
    app.save_scene("again.toml")
    app.load_scene("again.toml", replace=True)
    assert world.get(world.find("hinge"), Joint).a == world.find("leaf")


@pytest.mark.parametrize(
    ("fields", "words"),
    [({"limits": (2, 1)}, "low to high"), ({"damping": -1}, "negative"), ({"target": 1e30}, "too large")],
)
def test_a_bad_joint_is_named(app, world, fields, words):
    world.spawn(Joint("hinge", bob(world, (1, 0, 0)), **fields), name="pivot")
    with pytest.raises(EngineError, match=f"pivot.*{words}"):
        app.step()


def test_a_joint_needs_a_body(app, world):
    world.spawn(Joint("fixed", world.spawn(Collider())), name="weld")
    with pytest.raises(EngineError, match=r"weld.*RigidBody"):
        app.step()


def rod(world, **joint):
    """It hangs along -Y from a ball joint at the origin, with no gravity."""
    world.resource(Physics).gravity = (0, 0, 0)
    body = world.spawn(Transform((0, -0.5, 0)), Collider("box", (0.2, 1, 0.2)), RigidBody())
    return body, world.spawn(Transform(), Joint("ball", body, **joint))


@pytest.mark.parametrize(("torque", "angle"), [(0.02, 0.7), (-0.02, -0.3)])
def test_a_ball_joint_twists_as_far_as_its_twist_limits(app, world, torque, angle):
    body, _ = rod(world, limits=(0, 1), twist_limits=(-0.3, 0.7))
    for _ in range(70):
        world.get(body, RigidBody).apply_torque((0, torque, 0))
        app.step()
    close(world.get(body, Transform).yaw, angle, 0.02)


def test_twist_limits_out_of_order_are_refused(app, world):
    rod(world, twist_limits=(1, -1))
    with pytest.raises(EngineError, match="twist_limits"):
        app.step()


def test_a_ball_joint_with_a_cone_is_still_pulled_straight(app, world):
    body, _ = rod(world, limits=(0, 1.2), stiffness=10, damping=3, displacement=(0.8, 0, 0))
    app.step(120)
    close(world.get(body, Transform).pitch, -0.8, 0.02)


def test_the_spring_of_a_cone_can_be_turned_off_after_a_restore(app, world):
    body, joint = rod(world, limits=(0, 1.2), stiffness=10)
    app.step()
    app.restore(app.snapshot())
    world.get(joint, Joint).stiffness = 0
    world.get(body, RigidBody).apply_impulse((0, 0, 0.2))
    app.step(240)
    assert abs(world.get(body, Transform).pitch) > 0.8


def test_a_free_joint_lets_two_bodies_pass_through_each_other(app, world):
    world.resource(Physics).gravity = (0, 0, 0)
    still = bob(world, (0, 0, 0), 0.5)
    moving = bob(world, (-1, 0, 0), 0.5, velocity=(2, 0, 0))
    world.spawn(Joint("free", still, moving))
    app.step(60)
    close(place(world, moving), (1, 0, 0), 1e-3)
    close(place(world, still), (0, 0, 0), 1e-6)


@pytest.mark.parametrize("push", [(0.2, 0, 0), (-0.2, 0, 0), (0, 0, 0.2), (0, 0, -0.2)])
def test_a_ball_joint_that_stands_exactly_straight_swings_any_way_in_its_cone(app, world, push):
    body, _ = rod(world, limits=(0, 1.2))
    world.get(body, RigidBody).apply_impulse(push)
    app.step(30)
    assert np.dot(place(world, body), push) > 0.01


@pytest.mark.parametrize("drowsy", [1, 2])
def test_joined_bodies_fall_asleep_only_if_all_are_allowed_to(app, world, drowsy):
    world.resource(Physics).gravity = (0, 0, 0)
    pair = [bob(world, (x, 5, 0), velocity=(1, 0, 0)) for x in (0, 1)]
    world.spawn(Joint("fixed", *pair))
    for _ in range(5):
        for body in pair[:drowsy]:
            world.get(body, RigidBody).allow_sleep()
        app.step()
    app.step(5)
    close(world.get(pair[0], RigidBody).velocity, (2 - drowsy, 0, 0), 1e-5)


def test_a_body_that_was_allowed_to_sleep_stays_awake_after_a_blow(app, world):
    world.resource(Physics).gravity = (0, 0, 0)
    body = bob(world, (0, 0, 0))
    world.get(body, RigidBody).allow_sleep()
    app.step(3)
    world.get(body, RigidBody).apply_impulse((1, 0, 0))
    app.step(60)
    close(place(world, body), (1, 0, 0), 1e-3)
