"""Driving Vehicles with Rapier's ray-cast controller.

A controller is made anew for each tick, so that all of a car's state is in its components.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

from engine import EngineError, Transform, World
from engine.kernels import V3, quat, vec
from engine.maths import damping, hypot
from engine.plugin import describe

from ..components import RigidBody
from ..vehicle import Vehicle, Wheel
from . import float32
from .adapter import WheelContact, WheelSetup
from .scene import RapierScene

_Wheels: TypeAlias = list[tuple[Wheel, Transform]]

_DOWN = (0.0, -1.0, 0.0)
_STEERING_HALF_LIFE = 0.07
_LEAST_STEERING = 1e-3
"""Less steering than this lets a car sleep."""
_STEERING_MARGIN = 1.3
"""At speed, full lock asks this many times as much of the tyres as they can hold."""
_REVERSE_SHARE = 0.35
"""The share of its top speed that a car reaches backward."""
_STOPPED_SPEED = 0.5
"""Below this many m/s, throttle against the motion drives rather than brakes."""
_SLIDING_GRIP = 0.4
"""The share of their grip that the handbrake leaves to its wheels."""
_SLIDING_SPEED = 3
"""From this many m/s, the handbrake takes all the grip that it can. A parked car keeps its grip."""
_LOCKING_HANDBRAKE = 0.5
"""More handbrake than this stops its wheels from turning."""
_GROUND_TOLERANCE = 0.05
"""A wheel that is within this many metres of its ground still stands on it."""
_LEAST_PARKED_WHEELS = 3


def drive_vehicles(world: World, scene: RapierScene, gravity: V3, dt: float) -> None:
    """Apply each car's tyre forces, and pose its wheels."""
    wheels_by_car = _mount_wheels(world)
    bodies = scene.bodies
    for entity, (car, transform, settings) in world.query(Vehicle, Transform, RigidBody):
        wheels = wheels_by_car[entity]
        _check_vehicle(world, entity, car, wheels)
        if car.throttle or abs(car.steering) + abs(car._angle) > _LEAST_STEERING:
            bodies.wake(entity)
        if not bodies.is_dynamic(entity):
            continue
        platform = 0
        if bodies.is_sleeping(entity) or scene.platforms:
            platform = _probe_ground(scene, entity, wheels)
        if bodies.is_sleeping(entity):
            continue
        own_gravity = vec.scale(gravity, settings.gravity_scale)
        with _relative_to_platform(scene, entity, platform, dt):
            _VehicleTick(scene, entity, car, transform, wheels, own_gravity, dt).run()


def _mount_wheels(world: World) -> defaultdict[int | None, _Wheels]:
    """Note where each new wheel was placed. Returns the wheels by their parents."""
    wheels_by_car = defaultdict(list)
    for entity, (wheel, transform) in world.query(Wheel, Transform):
        if not wheel._mounted:
            wheel._mounted = True
            wheel._mount = transform.position
            wheel._rest = transform.rotation
        wheels_by_car[world.parent_of(entity)].append((wheel, transform))
    return wheels_by_car


def _check_vehicle(world: World, entity: int, car: Vehicle, wheels: _Wheels) -> None:
    if not wheels:
        raise EngineError(f"the Vehicle of {describe(world, entity)} has no child with a Wheel")
    total = car.throttle + car.steering + car.brake + car.handbrake + car.acceleration + car.braking
    if not (math.isfinite(total) and min(car.suspension, car.top_speed, car.grip) > 0):
        raise EngineError(f"the Vehicle of {describe(world, entity)} has a number that is 0 or not finite")


def _probe_ground(scene: RapierScene, entity: int, wheels: _Wheels) -> int:
    """Wake the car if its ground moves or has gone. Returns the platform that most wheels stand on, or 0.

    Wheels make no contacts, so Rapier would let the car sleep on.
    """
    bodies = scene.bodies
    down = bodies.direction_in_world(entity, _DOWN)
    only = scene.queries.filter(met_by=scene.first_collider(entity), without_body=entity)
    platforms = []
    for wheel, transform in wheels:
        hub = tuple(transform.world_position.tolist())
        ground = 0
        is_standing = False
        if result := scene.queries.ray_distance(hub, down, wheel.radius + _GROUND_TOLERANCE, only):
            collider, distance = result
            ground = scene.colliders.owner(collider)
            is_standing = abs(distance - wheel.radius) < _GROUND_TOLERANCE
        is_drifting = bool(ground) and bodies.is_dynamic(ground) and not bodies.is_sleeping(ground)
        if ground in scene.platforms:
            platforms.append(ground)
            bodies.wake(entity)
        elif bodies.is_sleeping(entity) and (is_drifting or is_standing != wheel.grounded):
            bodies.wake(entity)
    return max(platforms, key=platforms.count) if 2 * len(platforms) >= len(wheels) else 0


@contextmanager
def _relative_to_platform(scene: RapierScene, body: int, platform: int, dt: float) -> Iterator[None]:
    """In the block, the car's velocity is over the platform, which Rapier's tyres take to stand still."""
    if not platform:
        yield
        return
    bodies = scene.bodies
    world_velocity = bodies.velocity(body)
    platform_velocity, platform_spin = scene.platform_motion(platform, dt)
    arm = vec.sub(bodies.center_of_mass(body), bodies.position(platform))
    ground_velocity = vec.add(platform_velocity, vec.cross(platform_spin, arm))
    bodies.set_velocity(body, float32.sub(world_velocity, ground_velocity))
    bodies.set_spin(body, float32.sub(bodies.spin(body), platform_spin))
    try:
        yield
    finally:
        bodies.set_velocity(body, world_velocity)
        bodies.set_spin(body, float32.add(bodies.spin(body), platform_spin))


def _clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


class _VehicleTick:
    """The work on one car in one tick."""

    def __init__(
        self,
        scene: RapierScene,
        entity: int,
        car: Vehicle,
        transform: Transform,
        wheels: _Wheels,
        gravity: V3,
        dt: float,
    ) -> None:
        self._scene = scene
        self._car = car
        self._wheels = wheels
        self._gravity = gravity
        self._dt = dt
        self._body = entity
        self._mass = scene.bodies.mass(entity)
        world_mounts = [vec.of(transform.to_world(wheel._mount)) for wheel, _ in wheels]
        self._mounts = scene.bodies.points_on(entity, world_mounts)
        """Where each wheel is at rest, in the space of Rapier's body, which has no scale."""
        self._y_scale = vec.length(vec.of(transform.to_world(vec.Y) - transform.world_position))

    def run(self) -> None:
        """Let Rapier's controller change the velocity, and turn that change into a force."""
        scene = self._scene
        bodies = scene.bodies
        body = self._body
        dt = self._dt
        start_velocity = bodies.velocity(body)
        self._car.speed = float32.dot(start_velocity, bodies.direction_in_world(body, vec.FORWARD))
        self._steer()
        setups = self._set_up_wheels()

        # The tyres must answer the pull downhill in this very tick, or a parked car creeps.
        up = bodies.direction_in_world(body, vec.Y)
        downhill = vec.sub(self._gravity, vec.scale(up, vec.dot(self._gravity, up)))
        free_velocity = float32.add(start_velocity, vec.scale(downhill, dt))
        bodies.set_velocity(body, free_velocity)
        only = scene.queries.filter(met_by=scene.first_collider(body))
        contacts = scene.rapier.apply_tyres(body, setups, only, dt)
        for setup, contact in zip(setups, contacts, strict=True):
            self._correct_braking_on_a_body(setup, contact, free_velocity)
        velocity_change = float32.sub(
            float32.sub(bodies.velocity(body), self._creep(contacts)), free_velocity
        )
        bodies.add_force(body, float32.scale(velocity_change, self._mass / dt))
        bodies.set_velocity(body, start_velocity)

        for (wheel, transform), setup, contact in zip(self._wheels, setups, contacts, strict=True):
            self._pose_wheel(wheel, transform, setup, contact)
            self._press_on_ground(contact)

    def _steer(self) -> None:
        """At speed, full lock is the tightest turn that the tyres can nearly hold."""
        car = self._car
        along = [z for _, _, z in self._mounts]
        wheelbase = max(along) - min(along)
        cornering = _STEERING_MARGIN * wheelbase * car.grip * vec.length(self._gravity)
        full_lock = car.max_steer
        if cornering:
            full_lock = min(full_lock, cornering / max(car.speed**2, 1e-6))
        wanted_angle = _clamp(car.steering, -1, 1) * full_lock
        car._angle += (wanted_angle - car._angle) * damping(_STEERING_HALF_LIFE, self._dt)

    def _pedals(self, most_acceleration: float) -> tuple[float, float]:
        """The engine's force on the whole car, and how hard the brake is on, from 0 to 1."""
        car = self._car
        throttle = _clamp(car.throttle, -1, 1)
        brake = _clamp(car.brake, 0, 1)
        if throttle * car.speed < 0 and abs(car.speed) > _STOPPED_SPEED:
            brake = max(brake, abs(throttle))
        acceleration = 0.0
        if not brake:
            top_speed = car.top_speed if throttle > 0 else car.top_speed * _REVERSE_SHARE
            acceleration = throttle * car.acceleration * max(1 - (car.speed / top_speed) ** 2, 0)
        return self._mass * _clamp(acceleration, -most_acceleration, most_acceleration), brake

    def _set_up_wheels(self) -> list[WheelSetup]:
        """Each wheel, with its spring, its steering, its brake and its drive."""
        car = self._car
        wheel_count = len(self._wheels)
        driven_count = sum(wheel.drives for wheel, _ in self._wheels)
        gravity = vec.length(self._gravity)
        engine_force, brake = self._pedals(car.grip * gravity)
        full_brake_impulse = self._mass * self._dt / wheel_count * min(car.braking, car.grip * gravity)

        angular_frequency = math.tau * car.suspension
        stiffness = angular_frequency**2 / wheel_count
        damper = 2 * car.damping * angular_frequency / wheel_count
        rest_length = car.travel + gravity / angular_frequency**2  # The car's weight closes it to `travel`.

        setups = []
        for (wheel, _), (x, y, z) in zip(self._wheels, self._mounts, strict=True):
            handbrake = 0.0 if wheel.steers else _clamp(car.handbrake, 0, 1)
            lost_grip = handbrake * (1 - _SLIDING_GRIP) * min(abs(car.speed) / _SLIDING_SPEED, 1)
            steering_share = 1.0 if wheel.steers else 0.0
            is_driven = wheel.drives and not handbrake
            setup = WheelSetup(
                top=(x, y + car.travel, z),
                rest_length=rest_length,
                radius=wheel.radius,
                stiffness=stiffness,
                damping=damper,
                grip=car.grip * (1 - lost_grip),
                steering=float32.number(car._angle * steering_share),
                brake_impulse=float32.number(full_brake_impulse * max(brake, handbrake)),
                engine_force=engine_force / driven_count if is_driven else 0.0,
            )
            setups.append(setup)
        return setups

    def _ground_body(self, contact: WheelContact) -> int:
        """The body that a wheel's ray has hit, or 0."""
        return self._scene.colliders.owner(contact.ground) if contact.ground else 0

    def _correct_braking_on_a_body(self, setup: WheelSetup, contact: WheelContact, velocity: V3) -> None:
        """Rapier's brakes take a fixed or kinematic body to give way. This makes up for that."""
        bodies = self._scene.bodies
        brake = setup.brake_impulse
        if not brake or setup.engine_force:
            return
        ground = self._ground_body(contact)
        if not ground or bodies.is_dynamic(ground):
            return
        forward = vec.normalize(vec.cross(contact.normal, contact.axle))
        stopping_impulse = -vec.dot(velocity, forward) * self._mass / len(self._wheels)
        missing_impulse = _clamp(stopping_impulse, -brake, brake) - contact.forward_impulse
        change = vec.scale(forward, missing_impulse / self._mass)
        bodies.set_velocity(self._body, float32.add(bodies.velocity(self._body), change))

    def _creep(self, contacts: list[WheelContact]) -> V3:
        """Rapier's brakes take off only a share of the speed. This is the rest, if the tyres can hold it."""
        car = self._car
        bodies = self._scene.bodies
        standing = [contact for contact in contacts if contact.ground]
        if len(standing) < _LEAST_PARKED_WHEELS or not max(car.brake, car.handbrake) > 0:
            return vec.ZERO
        normal_sum = vec.ZERO
        for contact in standing:
            ground = self._ground_body(contact)
            if ground and bodies.is_dynamic(ground):
                return vec.ZERO
            normal_sum = float32.add(normal_sum, contact.normal)
        up = vec.normalize(normal_sum)
        velocity = bodies.velocity(self._body)
        creep = vec.sub(velocity, vec.scale(up, vec.dot(velocity, up)))
        brake = min(max(car.brake, car.handbrake), 1)
        deceleration = min(car.braking, car.grip * vec.length(self._gravity)) * brake
        return creep if vec.length(creep) < deceleration * self._dt else vec.ZERO

    def _pose_wheel(
        self, wheel: Wheel, transform: Transform, setup: WheelSetup, contact: WheelContact
    ) -> None:
        """Write a wheel's outputs, and steer, spin and raise its entity."""
        car = self._car
        is_locked = car.handbrake > _LOCKING_HANDBRAKE and not wheel.steers
        slip = 0.0
        if contact.ground:
            sideways_speed = float32.dot(
                self._scene.bodies.velocity_at(self._body, contact.point), contact.axle
            )
            slip = hypot(sideways_speed, car.speed if is_locked else 0.0)
        wheel.grounded = bool(contact.ground)
        wheel.slip = slip
        rolled_angle = 0.0 if is_locked else car.speed * self._dt / wheel.radius
        wheel._spin = (wheel._spin - rolled_angle) % math.tau

        rise = (car.travel - contact.spring_length) / self._y_scale
        turn = quat.combine(quat.axis_angle(vec.X, wheel._spin), quat.axis_angle(vec.Y, setup.steering))
        transform.position = wheel._mount + (0.0, rise, 0.0)
        transform.rotation = quat.combine(quat.of(wheel._rest), turn)

    def _press_on_ground(self, contact: WheelContact) -> None:
        """Rapier's controller puts no weight on a dynamic body that a wheel stands on."""
        bodies = self._scene.bodies
        ground = self._ground_body(contact)
        if ground and bodies.is_dynamic(ground):
            load = float32.scale(contact.normal, -contact.spring_force * self._dt)
            bodies.apply_impulse(ground, load, at=contact.point)
