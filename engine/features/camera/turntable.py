"""Inspecting something from all sides."""

import math
from dataclasses import KW_ONLY, dataclass

from engine.ecs.hierarchy.placement import world_affine_of
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.input.input import Input
from engine.ecs.input.mouse_look import mouse_turn
from engine.ecs.reflect.kinds import Angle, Entity, Vec3
from engine.ecs.world import World
from engine.features.camera.rig import Rig, clamp, place, zoom_factor
from engine.graphics.components.camera import Camera
from engine.graphics.components.mesh import world_bounds
from engine.maths import functions, quat, vec


@dataclass
class Turntable(Rig):
    """Looks at `center` from `distance`. Drag to orbit, drag the right button to pan, scroll to zoom.

    It frames `target`, with its descendants, when that is set and whenever F is pressed.
    It turns by itself at `spin` radians a second, except while dragged.
    """

    target: Entity | None = None
    _: KW_ONLY
    center: Vec3 = (0.0, 0.0, 0.0)
    distance: float = 8.0
    yaw: Angle = 0.6
    pitch: Angle = -0.35
    spin: float = 0.0
    sensitivity: float = 0.006


def turn_tables(world: World, dt: float) -> None:
    """Steer each Turntable and place its entity. With a `dt` of 0, only snap those that must."""
    for entity, (rig, transform) in world.query(Turntable, Transform):
        state = world.resource(Input)
        target = rig.target if world_affine_of(world, rig.target) else None
        snap = rig._must_snap(world, target) or bool(dt and target and state.pressed("reframe"))
        lens = world.get(entity, Camera) if world.has(entity, Camera) else Camera()
        if snap and target:
            _frame(rig, lens, world_bounds(world, target))
        if dt:
            _steer(rig, lens, state, dt)
        if dt or snap:
            rotation = quat.yaw_pitch_roll(rig.yaw, rig.pitch)
            position = vec.add(rig.center, quat.rotate((0.0, 0.0, rig.distance), rotation))
            place(world, entity, transform, position, rotation, snap)


def _frame(rig: Turntable, lens: Camera, bounds: vec.Array) -> None:
    rig.center = bounds.mean(axis=0)
    if radius := 0.55 * vec.distance(bounds[1], bounds[0]):
        rig.distance = radius / functions.sin(lens.fov / 2)
        if lens.height:
            lens.height = 2 * radius


def _steer(rig: Turntable, lens: Camera, state: Input, dt: float) -> None:
    left, up = mouse_turn(state, "drag", rig.sensitivity)
    rig.yaw += left + (2 * state.axis("look_sideways") + (0 if state.held("drag_to_look") else rig.spin)) * dt
    rig.pitch = clamp(rig.pitch + up + 2 * state.axis("look_up") * dt, math.pi / 2)
    factor = zoom_factor(state, dt)
    rig.distance = min(max(rig.distance * factor, min(rig.distance, lens.near)), max(rig.distance, lens.far))
    if lens.height:
        lens.height = min(max(lens.height * factor, 1e-6), 1e12)
    if state.held("drag_to_pan"):  # the centre stays under the pointer
        per_pixel = (lens.height or 2 * rig.distance * functions.tan(lens.fov / 2)) / state.screen_size[1]
        right, down = state.mouse_motion
        shift = (-right * per_pixel, down * per_pixel, 0.0)
        rig.center = vec.add(rig.center, quat.rotate(shift, quat.yaw_pitch_roll(rig.yaw, rig.pitch)))
