"""Cars, against what the formulas say."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from tracing import trace

from engine import App, Collider, EngineError, Joint, RigidBody, Transform, Vehicle, Wheel
from support import close, place
from yard import car

G = 9.81


def spawn_road(world):
    return world.spawn(Transform((0, -0.5, 0)), Collider("box", (2000, 1, 2000)))


@pytest.fixture
def road(world):
    return spawn_road(world)


def settled(app, **fields):
    entity = car(app.world, **fields)
    app.step(30)
    return entity, app.world.get(entity, Vehicle), app.world.get(entity, RigidBody)


@pytest.mark.parametrize("mass", [50, 4000])
def test_it_stands_as_it_was_built_whatever_its_mass(app, world, road, mass):
    entity, *_ = settled(app, mass=mass)
    app.step(200)
    close(place(world, entity), (0, 0.7, 0), 0.01)
    for wheel, (settings,) in world.query(Wheel):
        assert settings.grounded
        close(place(world, wheel)[1], settings.radius, 0.01)


@pytest.mark.parametrize(
    ("speed", "fields", "rate"), [(20, {}, 9), (30, {"braking": 4}, 4), (20, {"grip": 0.5}, 0.5 * G)]
)
def test_the_braking_distance(app, world, road, speed, fields, rate):
    entity, vehicle, body = settled(app, **fields)
    body.velocity = (0, 0, -speed)
    vehicle.brake = 1
    app.step(600)
    assert -place(world, entity)[2] == pytest.approx(speed**2 / (2 * rate), rel=0.03)
    close(body.velocity, 0, 0.01)


@pytest.fixture(scope="module")
def there_and_back():
    """Four seconds at full throttle, and then ten in reverse."""
    with App() as app:
        spawn_road(app.world)
        _, vehicle, body = settled(app, acceleration=6, top_speed=30)
        vehicle.throttle = 1
        app.step(240)
        drive = SimpleNamespace(velocity=body.velocity.copy(), speed=vehicle.speed)
        vehicle.throttle = -1
        app.step(600)
        drive.last_speed = vehicle.speed
        return drive


def test_throttle_follows_its_curve(there_and_back):
    close(there_and_back.velocity, (0, 0, -30 * math.tanh(6 * 4 / 30)), 0.3)


def test_speed_is_the_forward_velocity(there_and_back):
    close(there_and_back.speed, -there_and_back.velocity[2], 0.2)


def test_throttle_against_the_motion_reverses_through_a_stop(there_and_back):
    assert -11 < there_and_back.last_speed < -9


def test_it_steers_left_around_the_circle_of_its_wheelbase(app, world, road):
    entity, vehicle, body = settled(app, max_steer=0.2, top_speed=4)
    vehicle.throttle = 1
    vehicle.steering = 1
    app.step(150)
    assert place(world, entity)[0] < -1
    assert vehicle.speed / body.angular_velocity[1] == pytest.approx(2.6 / math.tan(0.2), rel=0.1)
    for _, (wheel, pose) in world.query(Wheel, Transform):
        axle = pose.right
        close(math.atan2(-axle[2], axle[0]), 0.2 if wheel.steers else 0, 0.01)


@pytest.mark.parametrize("grip", [0.4, 1.2])
def test_at_full_lock_and_speed_it_stays_upright_within_its_grip(app, world, road, grip):
    entity, vehicle, body = settled(app, grip=grip)
    body.velocity = (0, 0, -30)
    vehicle.steering = 1
    pulls = []
    for _ in range(120):
        before = body.velocity.copy()
        app.step()
        pulls.append(np.linalg.norm(body.velocity - before) * 60)
        assert world.get(entity, Transform).up[1] > 0.95
    assert 0.6 * grip * G < np.median(pulls) < 1.1 * grip * G


def test_wheels_roll_forward_without_slipping(app, world, road):
    _, _, body = settled(app)
    body.velocity = (0, 0, -2)
    app.step(10)
    close([pose.pitch for _, (_, pose) in world.query(Wheel, Transform)], -2 / 6 / 0.35, 0.02)


def test_the_suspension_bounces_at_its_frequency(app, world, road):
    entity, _, body = settled(app, suspension=2, damping=0.02)
    body.velocity = (0, -0.5, 0)
    heights = trace(app, lambda: place(world, entity)[1], 100)
    (lows,) = np.nonzero((heights[1:-1] < heights[:-2]) & (heights[1:-1] < heights[2:]))
    close(np.diff(lows), 30, 1)


@pytest.mark.parametrize("yaw", [0, math.pi / 2])
def test_the_handbrake_parks_it_on_a_slope(app, world, yaw):
    hill = world.spawn(Transform(rotation={"pitch": 0.25}))
    world.spawn(Transform((0, -0.5, 0)), Collider("box", (99, 1, 99)), parent=hill)
    entity = car(world, handbrake=1)
    world.set_parent(entity, hill)
    world.get(entity, Transform).yaw = yaw
    app.step(120)
    before = place(world, entity)
    app.step(600)
    close(place(world, entity), before, 0.02)


def test_a_parked_car_falls_when_its_road_goes(app, world, road):
    entity, *_ = settled(app, handbrake=1)
    app.step(400)
    world.despawn(road)
    app.step(60)
    assert place(world, entity)[1] < -3


def test_its_weight_tips_a_seesaw(app, world):
    plank = world.spawn(Transform((0, -0.1, 3)), Collider("box", (4, 0.2, 12)), RigidBody(mass=300))
    world.spawn(Transform((0, -0.1, 3)), Joint("hinge", plank, axis=(1, 0, 0), limits=(-0.1, 0.1)))
    car(world, brake=1)
    app.step(120)
    close(world.get(plank, Transform).pitch, -0.1, 0.02)


def test_a_scene_saved_while_driving_has_the_wheels_as_mounted(app, world, road):
    _, vehicle, _ = settled(app)
    vehicle.throttle = 1
    vehicle.steering = 1
    app.step(50)
    app.save_scene("car.toml")
    with App() as again:
        again.load_scene("car.toml")
        poses = [pose for _, (_, pose) in again.world.query(Wheel, Transform)]
        close([(pose.position[1], pose.yaw, pose.pitch) for pose in poses], [(-0.35, 0, 0)] * 4)


def test_a_vehicle_with_no_wheels_is_named(app, world):
    world.spawn(Vehicle(), name="cart")
    with pytest.raises(EngineError, match=r"cart.*Wheel"):
        app.step()


def test_a_vehicle_with_no_grip_is_refused(app, world):
    car(world, throttle=1, grip=0)
    with pytest.raises(EngineError, match="0 or not finite"):
        app.step()


def wheels_of(world, entity):
    return [world.get(child, Wheel) for child in world.children_of(entity)]


def test_each_of_many_cars_drives_as_it_would_alone():
    settings = [{"throttle": 1}, {"throttle": -1, "steering": 1}, {"brake": 1}]

    def places(chosen):
        with App() as app:
            spawn_road(app.world)
            cars = [car(app.world, (20 * i, 0.7, 0), **settings[i]) for i in chosen]
            app.step(60)
            return [place(app.world, entity) for entity in cars]

    close(places([0, 1, 2]), [places([i])[0] for i in range(3)], 1e-4)


def test_cars_that_come_and_go_leave_the_others_driving(app, world, road):
    first, *_ = settled(app)
    _, second, _ = settled(app, at=(10, 0.7, 0))
    world.despawn(first)
    _, third, _ = settled(app, at=(20, 0.7, 0))
    second.throttle = 1
    third.throttle = -1
    app.step(30)
    assert second.speed > 3
    assert third.speed < -3


def test_a_wheel_that_is_given_to_another_car_carries_that_one(app, world, road):
    grounded, *_ = settled(app)
    flying = car(world, (10, 50, 0))
    app.step()
    wheel = world.children_of(grounded)[0]
    world.set_parent(wheel, flying)
    app.step()
    assert [each.grounded for each in wheels_of(world, grounded)] == [True] * 3
    assert [each.grounded for each in wheels_of(world, flying)] == [False] * 5


def test_its_wheels_pass_through_a_layer_that_it_comes_to_ignore(app, world, road):
    world.get(road, Collider).layer = 3
    entity, *_ = settled(app)
    world.get(entity, Collider).ignores = [3]
    app.step(60)
    assert place(world, entity)[1] < -3


def test_a_car_drives_on_with_a_new_body(app, world, road):
    entity, *_ = settled(app)
    world.remove(entity, Vehicle)
    world.remove(entity, RigidBody)
    app.step()
    world.add(entity, RigidBody(mass=50), Vehicle(throttle=1))
    app.step(30)
    assert world.get(entity, Vehicle).speed > 3


def test_a_car_that_starts_sunk_in_the_road_rises_out_of_it(app, world, road):
    entity = car(world, (0, 0.05, 0))
    app.step(200)
    close(place(world, entity)[1], 0.7, 0.02)
