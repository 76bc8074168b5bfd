"""Driving all Vehicles at once. `wheels.py` aims a batch of rays, and `tyres.py` makes pushes of the hits."""

import numpy as np

from engine import EngineError, World
from engine.kernels import V3, Array, Members, members, poses_by_row, table_of
from engine.plugin import describe

from ..components import RigidBody
from ..vehicle import Vehicle, Wheel
from .adapter import CarBodies
from .scene import RapierScene
from .tyres import Pushes, TyreGround, drive_cars
from .wheels import (
    BAD_NUMBER,
    CAR,
    MOUNTED_WHEEL,
    NO_WHEELS,
    Fleet,
    Platforms,
    VehicleColumns,
    WheelColumns,
    WheelRays,
    aim_probes,
    aim_springs,
    mount_wheels,
    read_probes,
    start_cars,
)

_FAULTS = {NO_WHEELS: "has no child with a Wheel", BAD_NUMBER: "has a number that is 0 or not finite"}


class _Room:
    """The arrays that the kernels work in, for one set of cars and wheels. Each tick fills them anew."""

    def __init__(self, cars: Members, wheels: Members) -> None:
        self.car_members = cars
        self.wheel_members = wheels
        car_count = len(cars.rows)
        wheel_count = len(wheels.rows)
        self.cars = np.zeros(car_count, CAR)
        self.cars["row"] = cars.rows
        self.cars["slot"] = cars.slots
        self.car_of_slot = np.full(cars.table.end, -1, np.int32)
        self.car_of_slot[cars.slots] = np.arange(car_count)
        self.wheels = np.zeros(wheel_count, MOUNTED_WHEEL)
        self.rays = WheelRays(_vectors(wheel_count), _vectors(wheel_count), np.zeros(wheel_count, np.int32))
        self.pushes = Pushes(
            cars=np.zeros(car_count, np.int32),
            forces=_vectors(car_count),
            spins=_vectors(car_count),
            grounds=np.zeros(wheel_count, np.int32),
            impulses=_vectors(wheel_count),
            points=_vectors(wheel_count),
        )


class VehicleDriver:
    """It keeps only what saves time. All of a car's state is in its components."""

    def __init__(self, scene: RapierScene) -> None:
        self._scene = scene
        self._room: _Room | None = None
        self._bodies: CarBodies | None = None

    def drive(self, world: World, gravity: V3, dt: float) -> None:
        """Apply each car's tyre forces, and pose its wheels."""
        cars = members(world, Vehicle)
        wheels = members(world, Wheel)
        room = self._room
        if room is None or room.car_members is not cars or room.wheel_members is not wheels:
            room = _Room(cars, wheels)
            self._room = room
            self._bodies = None
        if self._bodies is None or not self._bodies.is_current:
            self._bodies = self._scene.rapier.car_bodies(cars.entities.tolist())
        bodies = self._bodies

        vehicle_columns = cars.table.columns_as(VehicleColumns)
        wheel_columns = wheels.table.columns_as(WheelColumns)
        fleet = Fleet(room.cars, room.wheels, vehicle_columns, wheel_columns, poses_by_row(world))
        mount_wheels(fleet, wheels.rows, wheels.slots, cars.table.slot_of, room.car_of_slot)
        body_table = table_of(world, RigidBody)
        fault, index = start_cars(fleet, gravity, body_table.slot_of, body_table["gravity_scale"])
        if fault:
            raise EngineError(f"the Vehicle of {describe(world, cars.entities.item(index))} {_FAULTS[fault]}")

        dynamics = bodies.dynamics()
        rays = room.rays
        if count := aim_probes(fleet, dynamics, bool(self._scene.platforms), rays):
            hits, grounds = bodies.cast_rays(rays.cars[:count], rays.origins[:count], rays.spans[:count])
            read_probes(fleet, dynamics, hits, grounds, self._platforms_among(grounds, dt))
        if count := aim_springs(fleet, dynamics, rays):
            hits, grounds = bodies.cast_rays(rays.cars[:count], rays.origins[:count], rays.spans[:count])
            pushes = room.pushes
            pushed, pressing = drive_cars(fleet, dynamics, TyreGround(rays, hits, grounds), dt, pushes)
            bodies.push(pushes.cars[:pushed], pushes.forces[:pushed], pushes.spins[:pushed])
            if pressing:
                self._press_on_grounds(grounds, pushes, pressing)

    def _platforms_among(self, grounds: Array, dt: float) -> Platforms:
        platforms = Platforms(np.zeros(len(grounds), bool), _vectors(len(grounds)), _vectors(len(grounds)))
        for index, entity in enumerate(grounds["entity"].tolist()):
            if entity in self._scene.platforms:
                platforms.is_platform[index] = True
                platforms.velocity[index], platforms.spin[index] = self._scene.platform_motion(entity, dt)
        return platforms

    def _press_on_grounds(self, grounds: Array, pushes: Pushes, count: int) -> None:
        """Put each wheel's load on the dynamic body that it stands on."""
        entities = grounds["entity"][pushes.grounds[:count]].tolist()
        impulses = pushes.impulses[:count].tolist()
        points = pushes.points[:count].tolist()
        for entity, impulse, point in zip(entities, impulses, points, strict=True):
            self._scene.bodies.apply_impulse(entity, impulse, point)


def _vectors(count: int) -> Array:
    return np.zeros((count, 3))
