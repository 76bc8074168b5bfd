"""Driving Vehicles with Rapier's ray-cast controller.

A controller is made anew for each tick, so that all of a car's state is in its components.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import rapier3d as rp

from engine.ecs.hierarchy.transform import Transform
from engine.ecs.world import World
from engine.errors import require
from engine.features.physics.components import RigidBody
from engine.features.physics.solver.rapier_sync import RapierSync
from engine.features.physics.vehicle import Vehicle, Wheel
from engine.maths import functions, quat, vec
from engine.maths.rotations import damping
from engine.maths.vec import V3
from engine.plugin import describe

STEERING_HALF_LIFE = 0.07
REVERSE = 0.35
"""The share of its top speed that a car reaches backward."""
_SLIDING = 0.4
"""The share of their grip that the handbrake leaves to its wheels."""
_FEELER = 0.05
"""A wheel that is within so many metres of its ground still stands on it."""
Wheels = list[tuple[Wheel, Transform]]


def drive(world: World, mirror: RapierSync, gravity: V3, dt: float) -> list[rp.RigidBody]:
    """Returns the bodies that were given a force."""
    wheels, pushed = defaultdict(list), []
    for entity, (wheel, transform) in world.query(Wheel, Transform):
        if not wheel._mounted:
            wheel._mounted, wheel._mount, wheel._rest = True, transform.position, transform.rotation
        wheels[world.parent_of(entity)].append((wheel, transform))
    for entity, (car, transform, settings) in world.query(Vehicle, Transform, RigidBody):
        body, own = mirror.body(entity), wheels[entity]
        numbers = car.throttle + car.steering + car.brake + car.handbrake + car.acceleration + car.braking
        if not (own and math.isfinite(numbers) and min(car.suspension, car.top_speed, car.grip) > 0):
            require(own, f"the Vehicle of {describe(world, entity)} has no child with a Wheel")
            require(False, f"the Vehicle of {describe(world, entity)} has a number that is 0 or not finite")
        if car.throttle or abs(car.steering) + abs(car._angle) > 1e-3:
            body.wake_up()
        if not body.is_dynamic:
            continue
        platform = 0
        if body.is_sleeping or mirror.platforms:
            platform = _feel_the_ground(mirror, entity, own)
        if not body.is_sleeping:
            fall = vec.scale(gravity, settings.gravity_scale)
            with _aboard(mirror, body, platform, dt):
                _Drive(mirror, entity, car, transform, own, fall, dt).run()
            pushed.append(body)
    return pushed


def _tyre_filter(mirror: RapierSync, entity: int) -> rp.QueryFilter:
    colliders = mirror.body(entity).colliders
    groups = mirror.space.colliders[colliders[0]].collision_groups if colliders else None
    return rp.QueryFilter(rp.QueryFilterFlags.EXCLUDE_SENSORS, groups, None, mirror.bodies[entity])


def _feel_the_ground(mirror: RapierSync, entity: int, wheels: Wheels) -> int:
    """Returns the moving platform that most wheels stand on, or 0.

    Wheels make no contacts, so Rapier would let a car sleep on while its ground moves or goes.
    """
    body = mirror.body(entity)
    down = body.rotation.transform_vector((0.0, -1.0, 0.0))
    rules = _tyre_filter(mirror, entity)
    platforms = []
    for wheel, transform in wheels:
        ray = rp.Ray(tuple(transform.world_position.tolist()), down)
        hit = mirror.queries().cast_ray(ray, wheel.radius + _FEELER, True, rules)
        owner = mirror.owner(mirror.space.colliders[hit[0]]) if hit else 0
        is_drifting = bool(owner) and mirror.body(owner).is_dynamic and not mirror.body(owner).is_sleeping
        is_standing = hit is not None and abs(hit[1] - wheel.radius) < _FEELER
        if owner in mirror.platforms:
            platforms.append(owner)
        if owner in mirror.platforms or (body.is_sleeping and (is_drifting or is_standing != wheel.grounded)):
            body.wake_up()
    return max(platforms, key=platforms.count) if 2 * len(platforms) >= len(wheels) else 0


@contextmanager
def _aboard(mirror: RapierSync, body: rp.RigidBody, platform: int, dt: float) -> Iterator[None]:
    """In the block, the car's velocity is over the platform, which Rapier's tyres take to stand still."""
    if not platform:
        yield
        return
    linear, angular = body.linvel, body.angvel
    velocity, spin = mirror.platform_motion(platform, dt)
    arm = vec.sub(body.center_of_mass.to_tuple(), mirror.body(platform).translation.to_tuple())
    body.linvel = linear - vec.add(velocity, vec.cross(spin, arm))
    body.angvel = angular - spin
    try:
        yield
    finally:
        body.linvel = linear
        body.angvel = body.angvel + spin


class _Drive:
    """One car in one tick."""

    def __init__(
        self,
        mirror: RapierSync,
        entity: int,
        car: Vehicle,
        own: Transform,
        wheels: Wheels,
        gravity: V3,
        dt: float,
    ) -> None:
        self._mirror, self._car, self._wheels, self._gravity, self._dt = mirror, car, wheels, gravity, dt
        self._body, self._controller = (
            mirror.body(entity),
            rp.DynamicRayCastVehicleController(mirror.bodies[entity]),
        )
        back = self._body.position.inverse()
        self._mounts = [back.transform_point(vec.of(own.to_world(w._mount))).to_tuple() for w, _ in wheels]
        self._rise = vec.length(vec.of(own.to_world(vec.Y) - own.world_position))
        self._up = self._body.rotation.transform_vector(vec.Y).to_tuple()
        car.speed = self._body.linvel.dot(self._body.rotation.transform_vector(vec.FORWARD))

    def run(self) -> None:
        body, mirror, dt = self._body, self._mirror, self._dt
        self._steer()
        self._fit_wheels()
        # The tyres must answer the pull downhill in this very tick, or a parked car creeps.
        before, downhill = (
            body.linvel,
            vec.sub(self._gravity, vec.scale(self._up, vec.dot(self._gravity, self._up))),
        )
        body.linvel = expected = before + vec.scale(downhill, dt)
        groups = mirror.space.colliders[body.colliders[0]].collision_groups if body.colliders else None
        rules = rp.QueryFilter(groups=groups).exclude_sensors()
        self._controller.update_vehicle(
            dt, mirror.space.rigid_bodies, mirror.space.colliders, mirror.queries(), rules
        )
        self._brake_on_bodies(expected.to_tuple())
        body.add_force((body.linvel - self._creep() - expected) * (body.mass / dt), False)
        body.linvel = before
        for (wheel, transform), made in zip(self._wheels, self._controller.wheels(), strict=True):
            self._follow(wheel, transform, made)

    def _brake_on_bodies(self, velocity: V3) -> None:
        """Rapier's brakes take a fixed or kinematic body to give way. This makes up for that."""
        body = self._body
        for made in self._controller.wheels():
            ray = made.raycast_info
            owner = self._mirror.space.colliders[ray.ground_object].parent if ray.ground_object else None
            if (
                made.brake
                and not made.engine_force
                and owner
                and not self._mirror.views[owner.index].is_dynamic
            ):
                forward = vec.normalize(vec.cross(ray.contact_normal_ws.to_tuple(), made.axle.to_tuple()))
                stopping = -vec.dot(velocity, forward) * body.mass / len(self._wheels)
                lacking = min(max(stopping, -made.brake), made.brake) - made.forward_impulse
                body.linvel = body.linvel + vec.scale(forward, lacking / body.mass)

    def _creep(self) -> V3:
        """Rapier's brakes take off only a share of the speed. This is the rest, if the tyres can hold it."""
        car, rays = self._car, [made.raycast_info for made in self._controller.wheels()]
        grounds = [self._mirror.space.colliders[ray.ground_object] for ray in rays if ray.ground_object]
        owners = [self._mirror.views[ground.parent.index] for ground in grounds if ground.parent]
        if len(grounds) < 3 or any(owner.is_dynamic for owner in owners):
            return vec.ZERO
        up = vec.normalize(
            sum((ray.contact_normal_ws for ray in rays if ray.ground_object), rp.Vec3(0, 0, 0)).to_tuple()
        )
        velocity = self._body.linvel.to_tuple()
        creep = vec.sub(velocity, vec.scale(up, vec.dot(velocity, up)))
        hold = min(car.braking, car.grip * vec.length(self._gravity)) * min(max(car.brake, car.handbrake), 1)
        return creep if vec.length(creep) < hold * self._dt else vec.ZERO

    def _steer(self) -> None:
        """At speed, full lock is the tightest turn that the tyres can nearly hold."""
        car, along = self._car, [mount[2] for mount in self._mounts]
        hold = 1.3 * (max(along) - min(along)) * car.grip * vec.length(self._gravity)
        lock = min(car.max_steer, hold / max(car.speed**2, 1e-6)) if hold else car.max_steer
        car._angle += (min(max(car.steering, -1), 1) * lock - car._angle) * damping(
            STEERING_HALF_LIFE, self._dt
        )

    def _fit_wheels(self) -> None:
        car, count, weight = self._car, len(self._wheels), vec.length(self._gravity)
        throttle, brake = min(max(car.throttle, -1), 1), min(max(car.brake, 0), 1)
        if throttle * car.speed < 0 and abs(car.speed) > 0.5:
            brake = max(brake, abs(throttle))
        top = car.top_speed * (1 if throttle > 0 else REVERSE)
        pull = 0.0 if brake else throttle * car.acceleration * max(1 - (car.speed / top) ** 2, 0)
        push = self._body.mass * min(max(pull, -car.grip * weight), car.grip * weight)
        hold = self._body.mass * self._dt / count * min(car.braking, car.grip * weight)
        pace, driven = math.tau * car.suspension, sum(wheel.drives for wheel, _ in self._wheels)
        rest, damper = car.travel + weight / pace**2, 2 * car.damping * pace / count
        for i, ((wheel, _), (x, y, z)) in enumerate(zip(self._wheels, self._mounts, strict=True)):
            held = 0.0 if wheel.steers else min(max(car.handbrake, 0), 1)
            grip = car.grip * (1 - held * (1 - _SLIDING) * min(abs(car.speed) / 3, 1))
            tuning = rp.WheelTuning(pace**2 / count, damper, damper, rest, 1.0, grip, 1e12)
            self._controller.add_wheel((x, y + car.travel, z), (0, -1, 0), vec.X, rest, wheel.radius, tuning)
            self._controller.set_steering(i, car._angle * wheel.steers)
            self._controller.set_brake(i, hold * max(brake, held))
            self._controller.apply_engine_force(i, push / driven if wheel.drives and not held else 0.0)

    def _follow(self, wheel: Wheel, transform: Transform, made: rp.Wheel) -> None:
        """Pose the wheel's entity, and press on whatever body it stands on."""
        car, ray = self._car, made.raycast_info
        wheel.grounded, locked = ray.is_in_contact, car.handbrake > 0.5 and not wheel.steers
        sideways = self._body.velocity_at_point(ray.contact_point_ws).dot(made.axle)
        wheel.slip = functions.hypot(sideways, car.speed * locked) * ray.is_in_contact
        wheel._spin = (wheel._spin - car.speed * self._dt / wheel.radius * (not locked)) % math.tau
        transform.position = wheel._mount + (0.0, (car.travel - ray.suspension_length) / self._rise, 0.0)
        turn = quat.combine(quat.axis_angle(vec.X, wheel._spin), quat.axis_angle(vec.Y, made.steering))
        transform.rotation = quat.combine(quat.of(wheel._rest), turn)
        owner = self._mirror.space.colliders[ray.ground_object].parent if ray.ground_object else None
        if owner and (ground := self._mirror.views[owner.index]).is_dynamic:
            load = ray.contact_normal_ws * (-made.wheel_suspension_force * self._dt)
            ground.apply_impulse_at_point(load, ray.contact_point_ws)
