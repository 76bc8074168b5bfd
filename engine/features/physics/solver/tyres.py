"""The forces of a car's springs and tyres.

It is the ray-cast vehicle of Bullet and Rapier. First the springs push, and then each tyre answers the motion
that results, within the grip that its load gives. All of a car's state is in its components.
"""

import math
from typing import NamedTuple

from engine.kernels import V3, FloatRows, Ints, kernel, quat, vec, world_affine
from engine.maths import damping

from .adapter import BodyDynamics, WheelHits
from .impulses import (
    Inertia,
    RigidMotion,
    after_impulse,
    inertia_of,
    motion_of,
    rotation_of,
    spin_from,
    velocity_at,
)
from .states import KernelRecord
from .wheels import Fleet, WheelRays, spring_length, wheels_of

_STEERING_HALF_LIFE = 0.07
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
_LEAST_PARKED_WHEELS = 3
_LEAST_UPRIGHTNESS = 0.1
"""A spring that meets the ground at a cosine below this pushes as it would at this one, with no damping."""
_SIDEWAYS_DAMPING = 0.2
"""The share of its sideways speed that a tyre takes off in a tick."""
_FORWARD_WEIGHT = 0.5
"""A tyre's push forward uses up only this share as much of its grip as one to the side."""
_ROLL_INFLUENCE = 0.1
"""A sideways push acts at this share of its true depth below the centre of mass, so that cars seldom roll."""


class TyreGround(NamedTuple):
    """The springs' rays, and what they hit."""

    rays: WheelRays
    hits: WheelHits
    grounds: BodyDynamics


class Pushes(NamedTuple):
    """Room for what Rapier must be told."""

    cars: Ints
    """The index of each car that is pushed."""
    forces: FloatRows
    spins: FloatRows
    """Each one's new angular velocity."""
    grounds: Ints
    """For each wheel that stands on a dynamic body, the index of that body."""
    impulses: FloatRows
    """What each of those wheels gives to it."""
    points: FloatRows


class _Chassis(NamedTuple):
    """One car's body, in this tick."""

    inertia: Inertia
    mass: float
    right: V3
    up: V3
    gravity: float
    """Its strength."""
    spring_length: float
    dt: float


class _Pedals(NamedTuple):
    engine_impulse: float
    """On each driven wheel."""
    brake: float
    """From 0 to 1."""
    full_brake_impulse: float
    """On each wheel."""


class _Footing(NamedTuple):
    """Where a wheel meets the ground."""

    point: V3
    normal: V3


@kernel
def drive_cars(
    fleet: Fleet, bodies: BodyDynamics, road: TyreGround, dt: float, pushes: Pushes
) -> tuple[int, int]:
    """Work out the push on each car that cast rays, and pose its wheels.

    Returns how many cars are pushed, and how many wheels press on dynamic bodies.
    """
    pushed = 0
    pressing = 0
    for index in range(len(fleet.cars)):
        car = fleet.cars[index]
        if not car.is_casting:
            continue
        force, spin = _drive_car(fleet, car, bodies[index], road, dt)
        if car.is_woken or force != vec.ZERO or spin != vec.of(bodies[index].spin):
            pushes.cars[pushed] = index
            vec.store(pushes.forces, pushed, force)
            vec.store(pushes.spins, pushed, spin)
            pushed += 1

        start, stop = wheels_of(car)
        for i in range(start, stop):
            wheel = fleet.wheels[i]
            ground = road.hits[wheel.ray].body
            if road.grounds[ground].is_dynamic:
                footing = _footing_of(road, wheel)
                pushes.grounds[pressing] = ground
                vec.store(pushes.impulses, pressing, vec.scale(footing.normal, -wheel.load * dt))
                vec.store(pushes.points, pressing, footing.point)
                pressing += 1
    return pushed, pressing


def _drive_car(
    fleet: Fleet, car: KernelRecord, body: KernelRecord, road: TyreGround, dt: float
) -> tuple[V3, V3]:
    """Returns the force on the car, and its new spin. Its motion is taken over the platform that it is on."""
    rotation = rotation_of(body)
    gravity = vec.of(car.gravity)
    chassis = _Chassis(
        inertia_of(body),
        1 / body.inverse_mass,
        quat.rotate(vec.X, rotation),
        quat.rotate(vec.Y, rotation),
        vec.length(gravity),
        spring_length(fleet.vehicle, car),
        dt,
    )
    velocity = vec.sub(vec.of(body.velocity), vec.of(car.platform_velocity))
    forward = quat.rotate(vec.FORWARD, rotation)
    fleet.vehicle.speed[car.slot] = vec.dot(velocity, forward)
    _steer(fleet, car, chassis, _wheelbase(fleet, car, road.rays, forward))

    # The tyres must answer the pull downhill in this very tick, or a parked car creeps.
    downhill = _flattened(gravity, chassis.up)
    free_velocity = vec.add(velocity, vec.scale(downhill, dt))
    free = RigidMotion(free_velocity, vec.sub(vec.of(body.spin), vec.of(car.platform_spin)))
    sprung = _push_with_springs(fleet, car, chassis, road, free)
    gripped = _push_with_tyres(fleet, car, chassis, road, sprung, free_velocity)
    end_velocity = vec.sub(gripped.velocity, _creep(fleet, car, chassis, road, gripped.velocity))
    _pose_wheels(fleet, car, chassis, road, RigidMotion(velocity, gripped.spin))

    car.is_woken |= free_velocity != velocity
    force = vec.scale(vec.sub(end_velocity, free_velocity), chassis.mass / dt)
    return force, vec.add(gripped.spin, vec.of(car.platform_spin))


# The controls


def _wheelbase(fleet: Fleet, car: KernelRecord, rays: WheelRays, forward: V3) -> float:
    first_ray = fleet.wheels[car.first_wheel].ray
    rear = 0.0
    front = 0.0
    for ray in range(first_ray + 1, first_ray + car.wheel_count):
        along = vec.dot(vec.sub(vec.load(rays.origins, ray), vec.load(rays.origins, first_ray)), forward)
        rear = min(rear, along)
        front = max(front, along)
    return front - rear


def _steer(fleet: Fleet, car: KernelRecord, chassis: _Chassis, wheelbase: float) -> None:
    """At speed, full lock is the tightest turn that the tyres can nearly hold."""
    vehicle = fleet.vehicle
    slot = car.slot
    cornering = _STEERING_MARGIN * wheelbase * vehicle.grip[slot] * chassis.gravity
    full_lock = vehicle.max_steer[slot]
    if cornering:
        full_lock = min(full_lock, cornering / max(vehicle.speed[slot] * vehicle.speed[slot], 1e-6))
    wanted_angle = _clamp(vehicle.steering[slot], -1.0, 1.0) * full_lock
    vehicle.angle[slot] += (wanted_angle - vehicle.angle[slot]) * damping(_STEERING_HALF_LIFE, chassis.dt)


def _read_pedals(fleet: Fleet, car: KernelRecord, chassis: _Chassis) -> _Pedals:
    vehicle = fleet.vehicle
    slot = car.slot
    speed = vehicle.speed[slot]
    throttle = _clamp(vehicle.throttle[slot], -1.0, 1.0)
    brake = _clamp(vehicle.brake[slot], 0.0, 1.0)
    if throttle * speed < 0 and abs(speed) > _STOPPED_SPEED:
        brake = max(brake, abs(throttle))
    acceleration = 0.0
    if not brake:
        top_speed = vehicle.top_speed[slot] if throttle > 0 else vehicle.top_speed[slot] * _REVERSE_SHARE
        share_of_top = speed / top_speed
        acceleration = throttle * vehicle.acceleration[slot] * max(1 - share_of_top * share_of_top, 0.0)

    driven_count = 0
    start, stop = wheels_of(car)
    for i in range(start, stop):
        if fleet.wheel.drives[fleet.wheels[i].slot]:
            driven_count += 1
    traction = vehicle.grip[slot] * chassis.gravity
    engine_force = chassis.mass * _clamp(acceleration, -traction, traction)
    full_brake_impulse = chassis.mass * chassis.dt / car.wheel_count * min(vehicle.braking[slot], traction)
    return _Pedals(engine_force / max(driven_count, 1) * chassis.dt, brake, full_brake_impulse)


def _steering_of(fleet: Fleet, car: KernelRecord, wheel: KernelRecord) -> float:
    return fleet.vehicle.angle[car.slot] if fleet.wheel.steers[wheel.slot] else 0.0


def _axle_of(fleet: Fleet, car: KernelRecord, chassis: _Chassis, wheel: KernelRecord) -> V3:
    return quat.rotate(chassis.right, quat.axis_angle(chassis.up, _steering_of(fleet, car, wheel)))


# The springs


def _is_grounded(road: TyreGround, wheel: KernelRecord) -> bool:
    return math.isfinite(road.hits[wheel.ray].share)


def _footing_of(road: TyreGround, wheel: KernelRecord) -> _Footing:
    hit = road.hits[wheel.ray]
    step = vec.scale(vec.load(road.rays.spans, wheel.ray), hit.share)
    return _Footing(vec.add(vec.load(road.rays.origins, wheel.ray), step), vec.of(hit.normal))


def _closed_length(fleet: Fleet, chassis: _Chassis, road: TyreGround, wheel: KernelRecord) -> float:
    """How long a wheel's spring now is."""
    if not _is_grounded(road, wheel):
        return chassis.spring_length
    radius = fleet.wheel.radius[wheel.slot]
    length: float = max(road.hits[wheel.ray].share * (chassis.spring_length + radius) - radius, 0.0)
    return length


def _push_with_springs(
    fleet: Fleet, car: KernelRecord, chassis: _Chassis, road: TyreGround, free: RigidMotion
) -> RigidMotion:
    """Note each wheel's load, and return the motion that those leave."""
    angular_frequency = math.tau * fleet.vehicle.suspension[car.slot]
    stiffness = angular_frequency * angular_frequency / car.wheel_count
    damper = 2 * fleet.vehicle.damping[car.slot] * angular_frequency / car.wheel_count
    motion = free
    start, stop = wheels_of(car)
    for i in range(start, stop):
        wheel = fleet.wheels[i]
        wheel.load = 0.0
        if not _is_grounded(road, wheel):
            continue
        point, normal = _footing_of(road, wheel)
        uprightness = vec.dot(normal, chassis.up)
        push = stiffness * (chassis.spring_length - _closed_length(fleet, chassis, road, wheel))
        if uprightness > _LEAST_UPRIGHTNESS:
            push -= damper * vec.dot(normal, velocity_at(chassis.inertia, free, point))
        wheel.load = max(push / max(uprightness, _LEAST_UPRIGHTNESS) * chassis.mass, 0.0)
        motion = after_impulse(chassis.inertia, motion, vec.scale(normal, wheel.load * chassis.dt), point)
    return motion


# The tyres


def _push_with_tyres(
    fleet: Fleet,
    car: KernelRecord,
    chassis: _Chassis,
    road: TyreGround,
    sprung: RigidMotion,
    free_velocity: V3,
) -> RigidMotion:
    """The motion that is left once each tyre has gripped, driven and braked."""
    pedals = _read_pedals(fleet, car, chassis)
    speed = fleet.vehicle.speed[car.slot]
    start, stop = wheels_of(car)
    grounded_count = 0
    for i in range(start, stop):
        if _is_grounded(road, fleet.wheels[i]):
            grounded_count += 1

    motion = sprung
    for i in range(start, stop):
        wheel = fleet.wheels[i]
        if not _is_grounded(road, wheel):
            continue
        point, normal = _footing_of(road, wheel)
        ground = road.grounds[road.hits[wheel.ray].body]
        side = vec.normalize(_flattened(_axle_of(fleet, car, chassis, wheel), normal))
        forward = vec.normalize(vec.cross(normal, side))
        handbrake = 0.0
        if not fleet.wheel.steers[wheel.slot]:
            handbrake = _clamp(fleet.vehicle.handbrake[car.slot], 0.0, 1.0)
        brake_impulse = pedals.full_brake_impulse * max(pedals.brake, handbrake)
        is_driven = fleet.wheel.drives[wheel.slot] and handbrake == 0 and pedals.engine_impulse != 0

        side_impulse = _side_impulse(chassis.inertia, sprung, ground, point, side)
        forward_impulse = pedals.engine_impulse
        if not is_driven:
            stopping_impulse = _stopping_impulse(chassis.inertia, sprung, ground, point, forward)
            forward_impulse = _clamp(stopping_impulse / grounded_count, -brake_impulse, brake_impulse)

        lost_grip = handbrake * (1 - _SLIDING_GRIP) * min(abs(speed) / _SLIDING_SPEED, 1.0)
        grip = wheel.load * chassis.dt * fleet.vehicle.grip[car.slot] * (1 - lost_grip)
        demand = vec.length((forward_impulse * _FORWARD_WEIGHT, side_impulse, 0.0))
        if demand > grip and side_impulse:
            forward_impulse *= grip / demand
            side_impulse *= grip / demand

        height = vec.dot(chassis.up, vec.sub(point, chassis.inertia.center))
        raised_point = vec.sub(point, vec.scale(chassis.up, height * (1 - _ROLL_INFLUENCE)))
        motion = after_impulse(chassis.inertia, motion, vec.scale(forward, forward_impulse), point)
        motion = after_impulse(chassis.inertia, motion, vec.scale(side, side_impulse), raised_point)

        if brake_impulse and not is_driven and ground.entity and not ground.is_dynamic:
            # `_stopping_impulse` takes a fixed or kinematic body to give way. This makes up for that.
            share_of_momentum = vec.dot(free_velocity, forward) * chassis.mass / car.wheel_count
            missing_impulse = _clamp(-share_of_momentum, -brake_impulse, brake_impulse) - forward_impulse
            motion = RigidMotion(
                vec.add(motion.velocity, vec.scale(forward, missing_impulse / chassis.mass)), motion.spin
            )
    return motion


def _side_impulse(inertia: Inertia, motion: RigidMotion, ground: KernelRecord, point: V3, side: V3) -> float:
    """What a tyre would give against sliding along `side`, if it had grip enough."""
    velocity = velocity_at(inertia, motion, point)
    spin = spin_from(inertia, side, point)
    give = inertia.inverse_mass + vec.dot(spin, spin)
    if ground.is_dynamic:
        ground_inertia = inertia_of(ground)
        velocity = vec.sub(velocity, velocity_at(ground_inertia, motion_of(ground), point))
        ground_spin = spin_from(ground_inertia, side, point)
        give += ground_inertia.inverse_mass + vec.dot(ground_spin, ground_spin)
    return -_SIDEWAYS_DAMPING * vec.dot(side, velocity) / give


def _stopping_impulse(
    inertia: Inertia, motion: RigidMotion, ground: KernelRecord, point: V3, forward: V3
) -> float:
    """The impulse along `forward` that would stop a point of the car from moving over the ground."""
    velocity = velocity_at(inertia, motion, point)
    give = _give(inertia, point, forward)
    if ground.entity:
        ground_inertia = inertia_of(ground)
        velocity = vec.sub(velocity, velocity_at(ground_inertia, motion_of(ground), point))
        give += _give(ground_inertia, point, forward)
    return -vec.dot(forward, velocity) / give


def _give(inertia: Inertia, point: V3, direction: V3) -> float:
    """The speed along a direction that a unit impulse along it gives to a point of a body."""
    turning = vec.cross(spin_from(inertia, direction, point), vec.sub(point, inertia.center))
    return inertia.inverse_mass + vec.dot(direction, turning)


def _creep(fleet: Fleet, car: KernelRecord, chassis: _Chassis, road: TyreGround, velocity: V3) -> V3:
    """The brakes take off only a share of the speed. This is the rest, if the tyres can hold it."""
    vehicle = fleet.vehicle
    grounded_count = 0
    normal_sum = vec.ZERO
    start, stop = wheels_of(car)
    for i in range(start, stop):
        wheel = fleet.wheels[i]
        hit = road.hits[wheel.ray]
        if road.grounds[hit.body].is_dynamic:
            return vec.ZERO
        if _is_grounded(road, wheel):
            grounded_count += 1
            normal_sum = vec.add(normal_sum, vec.of(hit.normal))
    if grounded_count < _LEAST_PARKED_WHEELS:
        return vec.ZERO
    creep = _flattened(velocity, vec.normalize(normal_sum))
    brake = min(max(vehicle.brake[car.slot], vehicle.handbrake[car.slot]), 1.0)
    deceleration = min(vehicle.braking[car.slot], vehicle.grip[car.slot] * chassis.gravity) * brake
    return creep if vec.length(creep) < deceleration * chassis.dt else vec.ZERO


# The wheels' outputs


def _pose_wheels(
    fleet: Fleet, car: KernelRecord, chassis: _Chassis, road: TyreGround, motion: RigidMotion
) -> None:
    """Write each wheel's outputs, and steer, spin and raise its entity."""
    columns = fleet.wheel
    speed = fleet.vehicle.speed[car.slot]
    y_scale = vec.length(world_affine(fleet.poses, car.row)[1])
    start, stop = wheels_of(car)
    for i in range(start, stop):
        wheel = fleet.wheels[i]
        slot = wheel.slot
        is_locked = fleet.vehicle.handbrake[car.slot] > _LOCKING_HANDBRAKE and not columns.steers[slot]
        columns.grounded[slot] = _is_grounded(road, wheel)
        columns.slip[slot] = 0.0
        if columns.grounded[slot]:
            velocity = velocity_at(chassis.inertia, motion, _footing_of(road, wheel).point)
            sideways_speed = vec.dot(velocity, _axle_of(fleet, car, chassis, wheel))
            columns.slip[slot] = vec.length((sideways_speed, speed if is_locked else 0.0, 0.0))
        rolled_angle = 0.0 if is_locked else speed * chassis.dt / columns.radius[slot]
        columns.spin[slot] = (columns.spin[slot] - rolled_angle) % math.tau

        rise = (fleet.vehicle.travel[car.slot] - _closed_length(fleet, chassis, road, wheel)) / y_scale
        rolled = quat.axis_angle(vec.X, columns.spin[slot])
        turn = quat.combine(rolled, quat.axis_angle(vec.Y, _steering_of(fleet, car, wheel)))
        vec.store(fleet.poses.position, wheel.row, vec.add(vec.load(columns.mount, slot), (0.0, rise, 0.0)))
        quat.store(fleet.poses.rotation, wheel.row, quat.combine(quat.load(columns.rest, slot), turn))


def _flattened(vector: V3, normal: V3) -> V3:
    """A vector less its part along a unit normal."""
    return vec.sub(vector, vec.scale(normal, vec.dot(vector, normal)))


def _clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
