"""Which wheels each car has, where they are, and the rays by which they find the ground."""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine.kernels import (
    V3,
    Array,
    ArrayType,
    Flags,
    FloatRows,
    Floats,
    Ints,
    Poses,
    affine,
    kernel,
    quat,
    vec,
    world_affine,
)

from .adapter import BodyDynamics, WheelHits
from .impulses import inertia_of, rotation_of
from .states import KernelRecord

NO_FAULT = 0
NO_WHEELS = 1
BAD_NUMBER = 2

_DOWN = (0.0, -1.0, 0.0)
_LEAST_STEERING = 1e-3
"""Less steering than this lets a car sleep."""
_GROUND_TOLERANCE = 0.05
"""A wheel that is within this many metres of its ground still stands on it."""

CAR = np.dtype(
    [
        ("row", np.int32),
        ("slot", np.int32),  # In the table of Vehicles.
        ("first_wheel", np.int32),  # Its wheels are together, in the order of their entities.
        ("wheel_count", np.int32),
        ("is_woken", np.bool_),  # Whether something has woken it in this tick.
        ("is_casting", np.bool_),  # Whether its wheels are in the present batch of rays.
        ("gravity", np.float64, 3),
        ("platform_velocity", np.float64, 3),  # That of the platform under it, at its centre of mass.
        ("platform_spin", np.float64, 3),
    ],
    align=True,
)
MOUNTED_WHEEL = np.dtype(
    [
        ("row", np.int32),
        ("slot", np.int32),  # In the table of Wheels.
        ("ray", np.int32),  # Its place in the present batch of rays.
        ("load", np.float64),  # The force of its spring in this tick.
    ],
    align=True,
)
_Cars: TypeAlias = Annotated[Array, ArrayType(CAR, 1)]
_MountedWheels: TypeAlias = Annotated[Array, ArrayType(MOUNTED_WHEEL, 1)]


class VehicleColumns(NamedTuple):
    acceleration: Floats
    top_speed: Floats
    braking: Floats
    grip: Floats
    max_steer: Floats
    suspension: Floats
    damping: Floats
    travel: Floats
    throttle: Floats
    steering: Floats
    brake: Floats
    handbrake: Floats
    speed: Floats
    angle: Floats


class WheelColumns(NamedTuple):
    radius: Floats
    steers: Flags
    drives: Flags
    grounded: Flags
    slip: Floats
    mounted: Flags
    mount: FloatRows
    rest: FloatRows
    spin: Floats


class Fleet(NamedTuple):
    """All the cars, in the order of their entities, and their wheels."""

    cars: _Cars
    wheels: _MountedWheels
    vehicle: VehicleColumns
    wheel: WheelColumns
    poses: Poses


class WheelRays(NamedTuple):
    """Room for a ray from each wheel."""

    origins: FloatRows
    spans: FloatRows
    """From each ray's origin to its end."""
    cars: Ints
    """The index of each ray's car."""


def wheels_of(car: KernelRecord) -> tuple[int, int]:
    """The start and the stop of a car's run of wheels."""
    return car.first_wheel, car.first_wheel + car.wheel_count


@kernel
def mount_wheels(fleet: Fleet, rows: Ints, slots: Ints, vehicle_slot_of: Ints, car_of_slot: Ints) -> None:
    """Note where each new wheel was placed, and give each car its run of these wheels.

    `car_of_slot` has the index of the car in each slot of Vehicle, or -1.
    """
    cars = fleet.cars
    poses = fleet.poses
    for index in range(len(cars)):
        cars[index].wheel_count = 0
    for row, slot in zip(rows, slots, strict=True):
        if not fleet.wheel.mounted[slot]:
            fleet.wheel.mounted[slot] = True
            vec.store(fleet.wheel.mount, slot, vec.load(poses.position, row))
            quat.store(fleet.wheel.rest, slot, quat.load(poses.rotation, row))
        index = car_of_slot[vehicle_slot_of[poses.parent[row]]]
        if index >= 0:
            cars[index].wheel_count += 1

    first_wheel = 0
    for index in range(len(cars)):
        cars[index].first_wheel = first_wheel
        first_wheel += cars[index].wheel_count
        cars[index].wheel_count = 0
    for row, slot in zip(rows, slots, strict=True):
        index = car_of_slot[vehicle_slot_of[poses.parent[row]]]
        if index >= 0:
            wheel = fleet.wheels[cars[index].first_wheel + cars[index].wheel_count]
            wheel.row = row
            wheel.slot = slot
            cars[index].wheel_count += 1


@kernel
def start_cars(fleet: Fleet, gravity: V3, body_slot_of: Ints, gravity_scales: Floats) -> tuple[int, int]:
    """Check each car, and wake those that are being driven. Returns the first fault, and its car's index."""
    vehicle = fleet.vehicle
    for index in range(len(fleet.cars)):
        car = fleet.cars[index]
        slot = car.slot
        if not car.wheel_count:
            return NO_WHEELS, index
        if not _has_good_numbers(vehicle, slot):
            return BAD_NUMBER, index
        is_steered = abs(vehicle.steering[slot]) + abs(vehicle.angle[slot]) > _LEAST_STEERING
        car.is_woken = vehicle.throttle[slot] != 0 or is_steered
        car.gravity = vec.scale(gravity, gravity_scales[body_slot_of[car.row]])
        car.platform_velocity = vec.ZERO
        car.platform_spin = vec.ZERO
    return NO_FAULT, 0


def _has_good_numbers(vehicle: VehicleColumns, slot: int) -> bool:
    controls = vehicle.throttle[slot] + vehicle.steering[slot] + vehicle.brake[slot] + vehicle.handbrake[slot]
    are_finite = math.isfinite(controls + vehicle.acceleration[slot] + vehicle.braking[slot])
    are_positive: bool = (
        vehicle.suspension[slot] > 0 and vehicle.top_speed[slot] > 0 and vehicle.grip[slot] > 0
    )
    return are_finite and are_positive


def _is_asleep(car: KernelRecord, body: KernelRecord) -> bool:
    is_asleep: bool = body.is_sleeping and not car.is_woken
    return is_asleep


def _add_ray(rays: WheelRays, count: int, car: int, origin: V3, span: V3) -> None:
    vec.store(rays.origins, count, origin)
    vec.store(rays.spans, count, span)
    rays.cars[count] = car


# Probing. Wheels make no contacts, so Rapier would let a car sleep on when its ground moves or goes.


@kernel
def aim_probes(fleet: Fleet, bodies: BodyDynamics, are_there_platforms: bool, rays: WheelRays) -> int:
    """Aim a short ray down from each wheel of a car that sleeps or may be on a platform. Returns how many."""
    count = 0
    for index in range(len(fleet.cars)):
        car = fleet.cars[index]
        body = bodies[index]
        car.is_casting = body.is_dynamic and (are_there_platforms or _is_asleep(car, body))
        if not car.is_casting:
            continue
        down = quat.rotate(_DOWN, rotation_of(body))
        start, stop = wheels_of(car)
        for i in range(start, stop):
            wheel = fleet.wheels[i]
            reach = fleet.wheel.radius[wheel.slot] + _GROUND_TOLERANCE
            _add_ray(rays, count, index, world_affine(fleet.poses, wheel.row)[3], vec.scale(down, reach))
            wheel.ray = count
            count += 1
    return count


class Platforms(NamedTuple):
    """For each of the bodies that some rays hit, whether it is about to move as a platform, and how."""

    is_platform: Flags
    velocity: FloatRows
    spin: FloatRows


@kernel
def read_probes(
    fleet: Fleet, bodies: BodyDynamics, hits: WheelHits, grounds: BodyDynamics, platforms: Platforms
) -> None:
    """Wake each probed car whose ground moves or has gone, and note the motion of the platform under it."""
    for index in range(len(fleet.cars)):
        car = fleet.cars[index]
        if not car.is_casting:
            continue
        start, stop = wheels_of(car)
        for i in range(start, stop):
            wheel = fleet.wheels[i]
            hit = hits[wheel.ray]
            radius = fleet.wheel.radius[wheel.slot]
            is_standing = abs(hit.share * (radius + _GROUND_TOLERANCE) - radius) < _GROUND_TOLERANCE
            is_drifting = grounds[hit.body].is_dynamic and not grounds[hit.body].is_sleeping
            has_changed = is_drifting or is_standing != fleet.wheel.grounded[wheel.slot]
            car.is_woken |= platforms.is_platform[hit.body] or (bodies[index].is_sleeping and has_changed)

        platform = _platform_under(fleet, car, hits, platforms.is_platform)
        if platform:
            spin = vec.load(platforms.spin, platform)
            arm = vec.sub(inertia_of(bodies[index]).center, vec.of(grounds[platform].position))
            car.platform_velocity = vec.add(vec.load(platforms.velocity, platform), vec.cross(spin, arm))
            car.platform_spin = spin


def _platform_under(fleet: Fleet, car: KernelRecord, hits: WheelHits, is_platform: Flags) -> int:
    """The platform that most of a car's wheels stand on, or 0 if fewer than half stand on any."""
    first_ray = fleet.wheels[car.first_wheel].ray
    rays_on_platforms = 0
    best_platform = 0
    best_count = 0
    for ray in range(first_ray, first_ray + car.wheel_count):
        if not is_platform[hits[ray].body]:
            continue
        rays_on_platforms += 1
        count = 0
        for other in range(first_ray, first_ray + car.wheel_count):
            if hits[other].body == hits[ray].body:
                count += 1
        if count > best_count:
            best_platform = hits[ray].body
            best_count = count
    return best_platform if 2 * rays_on_platforms >= car.wheel_count else 0


# The springs' rays


def spring_length(vehicle: VehicleColumns, car: KernelRecord) -> float:
    """Its length with no load. The car's weight closes it to `travel`."""
    angular_frequency = math.tau * vehicle.suspension[car.slot]
    sag = vec.length(vec.of(car.gravity)) / (angular_frequency * angular_frequency)
    length: float = vehicle.travel[car.slot] + sag
    return length


@kernel
def aim_springs(fleet: Fleet, bodies: BodyDynamics, rays: WheelRays) -> int:
    """For each car that is awake, aim rays from its springs' tops to its wheels' feet. Returns how many."""
    count = 0
    for index in range(len(fleet.cars)):
        car = fleet.cars[index]
        body = bodies[index]
        car.is_casting = body.is_dynamic and not _is_asleep(car, body)
        if not car.is_casting:
            continue
        matrix = world_affine(fleet.poses, car.row)
        down = quat.rotate(_DOWN, rotation_of(body))
        length = spring_length(fleet.vehicle, car)
        start, stop = wheels_of(car)
        for i in range(start, stop):
            wheel = fleet.wheels[i]
            mount = affine.transform_point(matrix, vec.load(fleet.wheel.mount, wheel.slot))
            top = vec.sub(mount, vec.scale(down, fleet.vehicle.travel[car.slot]))
            _add_ray(rays, count, index, top, vec.scale(down, length + fleet.wheel.radius[wheel.slot]))
            wheel.ray = count
            count += 1
    return count
