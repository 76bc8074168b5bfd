"""Rapier's ray-cast vehicle controller. One is made for each use, so that it holds no state."""

import rapier3d as rp

from engine.kernels import vec

from .objects import RapierObjects
from .queries import Filter
from .values import WheelContact, WheelSetup

_DOWN = (0.0, -1.0, 0.0)
_UNLIMITED_FORCE = 1e12


def apply_tyres(
    objects: RapierObjects, body: int, wheels: list[WheelSetup], only: Filter, dt: float
) -> list[WheelContact]:
    controller = rp.DynamicRayCastVehicleController(objects.body_handles[body])
    for i, wheel in enumerate(wheels):
        tuning = rp.WheelTuning(
            suspension_stiffness=wheel.stiffness,
            suspension_compression=wheel.damping,
            suspension_damping=wheel.damping,
            max_suspension_travel=wheel.rest_length,
            side_friction_stiffness=1.0,
            friction_slip=wheel.grip,
            max_suspension_force=_UNLIMITED_FORCE,
        )
        controller.add_wheel(wheel.top, _DOWN, vec.X, wheel.rest_length, wheel.radius, tuning)
        controller.set_steering(i, wheel.steering)
        controller.set_brake(i, wheel.brake_impulse)
        controller.apply_engine_force(i, wheel.engine_force)
    controller.update_vehicle(dt, objects.space.rigid_bodies, objects.collider_set, objects.pipeline(), only)
    return [_contact_of(objects, wheel) for wheel in controller.wheels()]


def _contact_of(objects: RapierObjects, wheel: rp.Wheel) -> WheelContact:
    ray = wheel.raycast_info
    ground = ray.ground_object
    return WheelContact(
        objects.collider_set[ground].user_data if ground else 0,
        ray.contact_point_ws.to_tuple(),
        ray.contact_normal_ws.to_tuple(),
        wheel.axle.to_tuple(),
        ray.suspension_length,
        wheel.wheel_suspension_force,
        wheel.forward_impulse,
    )
