"""Driving Vehicles with Rapier's ray-cast controller.

A controller is made anew for each tick, so that all of a car's state is in its components.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

import rapier3d as rp

from engine import EngineError, Transform, World
from engine.kernels import V3, quat, vec
from engine.maths import damping, hypot
from engine.plugin import describe

from ..components import RigidBody
from ..vehicle import Vehicle, Wheel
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
_UNLIMITED_FORCE = 1e12


def drive_vehicles(world: World, scene: RapierScene, gravity: V3, dt: float) -> list[rp.RigidBody]:
    """Apply each car's tyre forces, and pose its wheels. Returns the bodies that were given a force."""
    wheels_by_car = _mount_wheels(world)
    pushed = []
    for entity, (car, transform, settings) in world.query(Vehicle, Transform, RigidBody):
        body = scene.body(entity)
        wheels = wheels_by_car[entity]
        _check_vehicle(world, entity, car, wheels)
        if car.throttle or abs(car.steering) + abs(car._angle) > _LEAST_STEERING:
            body.wake_up()
        if not body.is_dynamic:
            continue
        platform = 0
        if body.is_sleeping or scene.platforms:
            platform = _probe_ground(scene, entity, wheels)
        if body.is_sleeping:
            continue
        own_gravity = vec.scale(gravity, settings.gravity_scale)
        with _relative_to_platform(scene, body, platform, dt):
            _VehicleTick(scene, entity, car, transform, wheels, own_gravity, dt).run()
        pushed.append(body)
    return pushed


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
    body = scene.body(entity)
    down = body.rotation.transform_vector(_DOWN)
    only = rp.QueryFilter(
        rp.QueryFilterFlags.EXCLUDE_SENSORS,
        scene.collision_groups(body),
        exclude_rigid_body=scene.body_handles[entity],
    )
    platforms = []
    for wheel, transform in wheels:
        ray = rp.Ray(tuple(transform.world_position.tolist()), down)
        ground = 0
        is_standing = False
        if result := scene.queries().cast_ray(ray, wheel.radius + _GROUND_TOLERANCE, True, only):
            handle, distance = result
            ground = scene.owner(scene.space.colliders[handle])
            is_standing = abs(distance - wheel.radius) < _GROUND_TOLERANCE
        is_drifting = bool(ground) and scene.body(ground).is_dynamic and not scene.body(ground).is_sleeping
        if ground in scene.platforms:
            platforms.append(ground)
            body.wake_up()
        elif body.is_sleeping and (is_drifting or is_standing != wheel.grounded):
            body.wake_up()
    return max(platforms, key=platforms.count) if 2 * len(platforms) >= len(wheels) else 0


@contextmanager
def _relative_to_platform(scene: RapierScene, body: rp.RigidBody, platform: int, dt: float) -> Iterator[None]:
    """In the block, the car's velocity is over the platform, which Rapier's tyres take to stand still."""
    if not platform:
        yield
        return
    world_velocity = body.linvel
    platform_velocity, platform_spin = scene.platform_motion(platform, dt)
    arm = vec.sub(body.center_of_mass.to_tuple(), scene.body(platform).translation.to_tuple())
    body.linvel = world_velocity - vec.add(platform_velocity, vec.cross(platform_spin, arm))
    body.angvel = body.angvel - platform_spin
    try:
        yield
    finally:
        body.linvel = world_velocity
        body.angvel = body.angvel + platform_spin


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
        self._body = scene.body(entity)
        self._controller = rp.DynamicRayCastVehicleController(scene.body_handles[entity])
        to_body = self._body.position.inverse()
        world_mounts = [vec.of(transform.to_world(wheel._mount)) for wheel, _ in wheels]
        self._mounts = [to_body.transform_point(mount).to_tuple() for mount in world_mounts]
        """Where each wheel is at rest, in the space of Rapier's body, which has no scale."""
        self._y_scale = vec.length(vec.of(transform.to_world(vec.Y) - transform.world_position))

    def run(self) -> None:
        """Let Rapier's controller change the velocity, and turn that change into a force."""
        scene = self._scene
        body = self._body
        dt = self._dt
        self._car.speed = body.linvel.dot(body.rotation.transform_vector(vec.FORWARD))
        self._steer()
        self._add_wheels()

        # The tyres must answer the pull downhill in this very tick, or a parked car creeps.
        up = body.rotation.transform_vector(vec.Y).to_tuple()
        downhill = vec.sub(self._gravity, vec.scale(up, vec.dot(self._gravity, up)))
        start_velocity = body.linvel
        free_velocity = start_velocity + vec.scale(downhill, dt)
        body.linvel = free_velocity
        only = rp.QueryFilter(groups=scene.collision_groups(body)).exclude_sensors()
        space = scene.space
        self._controller.update_vehicle(dt, space.rigid_bodies, space.colliders, scene.queries(), only)
        self._correct_braking_on_bodies(free_velocity.to_tuple())
        velocity_change = body.linvel - self._creep() - free_velocity
        body.add_force(velocity_change * (body.mass / dt), False)
        body.linvel = start_velocity

        for (wheel, transform), rapier_wheel in zip(self._wheels, self._controller.wheels(), strict=True):
            self._pose_wheel(wheel, transform, rapier_wheel)
            self._press_on_ground(rapier_wheel)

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
        return self._body.mass * _clamp(acceleration, -most_acceleration, most_acceleration), brake

    def _add_wheels(self) -> None:
        """Give the controller each wheel, with its spring, its steering, its brake and its drive."""
        car = self._car
        controller = self._controller
        wheel_count = len(self._wheels)
        driven_count = sum(wheel.drives for wheel, _ in self._wheels)
        gravity = vec.length(self._gravity)
        engine_force, brake = self._pedals(car.grip * gravity)
        full_brake_impulse = self._body.mass * self._dt / wheel_count * min(car.braking, car.grip * gravity)

        angular_frequency = math.tau * car.suspension
        stiffness = angular_frequency**2 / wheel_count
        damper = 2 * car.damping * angular_frequency / wheel_count
        rest_length = car.travel + gravity / angular_frequency**2  # The car's weight closes it to `travel`.

        for i, (wheel, _) in enumerate(self._wheels):
            handbrake = 0.0 if wheel.steers else _clamp(car.handbrake, 0, 1)
            lost_grip = handbrake * (1 - _SLIDING_GRIP) * min(abs(car.speed) / _SLIDING_SPEED, 1)
            tuning = rp.WheelTuning(
                suspension_stiffness=stiffness,
                suspension_compression=damper,
                suspension_damping=damper,
                max_suspension_travel=rest_length,
                side_friction_stiffness=1.0,
                friction_slip=car.grip * (1 - lost_grip),
                max_suspension_force=_UNLIMITED_FORCE,
            )
            x, y, z = self._mounts[i]
            controller.add_wheel((x, y + car.travel, z), _DOWN, vec.X, rest_length, wheel.radius, tuning)
            steering_share = 1.0 if wheel.steers else 0.0
            controller.set_steering(i, car._angle * steering_share)
            controller.set_brake(i, full_brake_impulse * max(brake, handbrake))
            is_driven = wheel.drives and not handbrake
            controller.apply_engine_force(i, engine_force / driven_count if is_driven else 0.0)

    def _ground_body(self, ray: rp.RayCastInfo) -> rp.RigidBody | None:
        """The body that a wheel's ray has hit."""
        handle = ray.ground_object
        return self._scene.body_of(self._scene.space.colliders[handle]) if handle else None

    def _correct_braking_on_bodies(self, velocity: V3) -> None:
        """Rapier's brakes take a fixed or kinematic body to give way. This makes up for that."""
        body = self._body
        for wheel in self._controller.wheels():
            if not wheel.brake or wheel.engine_force:
                continue
            ray = wheel.raycast_info
            ground = self._ground_body(ray)
            if ground is None or ground.is_dynamic:
                continue
            forward = vec.normalize(vec.cross(ray.contact_normal_ws.to_tuple(), wheel.axle.to_tuple()))
            stopping_impulse = -vec.dot(velocity, forward) * body.mass / len(self._wheels)
            missing_impulse = _clamp(stopping_impulse, -wheel.brake, wheel.brake) - wheel.forward_impulse
            body.linvel = body.linvel + vec.scale(forward, missing_impulse / body.mass)

    def _creep(self) -> V3:
        """Rapier's brakes take off only a share of the speed. This is the rest, if the tyres can hold it."""
        car = self._car
        all_rays = [wheel.raycast_info for wheel in self._controller.wheels()]
        rays = [ray for ray in all_rays if ray.ground_object]
        if len(rays) < _LEAST_PARKED_WHEELS:
            return vec.ZERO
        normal_sum = rp.Vec3(0, 0, 0)
        for ray in rays:
            ground = self._ground_body(ray)
            if ground is not None and ground.is_dynamic:
                return vec.ZERO
            normal_sum = normal_sum + ray.contact_normal_ws
        up = vec.normalize(normal_sum.to_tuple())
        velocity = self._body.linvel.to_tuple()
        creep = vec.sub(velocity, vec.scale(up, vec.dot(velocity, up)))
        brake = min(max(car.brake, car.handbrake), 1)
        deceleration = min(car.braking, car.grip * vec.length(self._gravity)) * brake
        return creep if vec.length(creep) < deceleration * self._dt else vec.ZERO

    def _pose_wheel(self, wheel: Wheel, transform: Transform, rapier_wheel: rp.Wheel) -> None:
        """Write a wheel's outputs, and steer, spin and raise its entity."""
        car = self._car
        ray = rapier_wheel.raycast_info
        is_locked = car.handbrake > _LOCKING_HANDBRAKE and not wheel.steers
        slip = 0.0
        if ray.is_in_contact:
            sideways_speed = self._body.velocity_at_point(ray.contact_point_ws).dot(rapier_wheel.axle)
            slip = hypot(sideways_speed, car.speed if is_locked else 0.0)
        wheel.grounded = ray.is_in_contact
        wheel.slip = slip
        rolled_angle = 0.0 if is_locked else car.speed * self._dt / wheel.radius
        wheel._spin = (wheel._spin - rolled_angle) % math.tau

        rise = (car.travel - ray.suspension_length) / self._y_scale
        turn = quat.combine(
            quat.axis_angle(vec.X, wheel._spin), quat.axis_angle(vec.Y, rapier_wheel.steering)
        )
        transform.position = wheel._mount + (0.0, rise, 0.0)
        transform.rotation = quat.combine(quat.of(wheel._rest), turn)

    def _press_on_ground(self, wheel: rp.Wheel) -> None:
        """Rapier's controller puts no weight on a dynamic body that a wheel stands on."""
        ray = wheel.raycast_info
        ground = self._ground_body(ray)
        if ground is not None and ground.is_dynamic:
            load = ray.contact_normal_ws * (-wheel.wheel_suspension_force * self._dt)
            ground.apply_impulse_at_point(load, ray.contact_point_ws)
