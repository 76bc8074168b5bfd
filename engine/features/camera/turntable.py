"""Inspecting something from all sides."""

import math
from dataclasses import KW_ONLY, dataclass

from engine import (
    Angle,
    Camera,
    Entity,
    PlayerInput,
    Transform,
    Vec3,
    World,
    camera_view,
    maths,
    world_bounds,
)
from engine.kernels import V3, Array, Poses, kernel, poses_by_row, quat, row_of, vec
from engine.plugin import mouse_turn, teleports_of

from .rig import TargetRig, clamp, controls_of, posed_row, set_world_position, set_world_rotation, zoom_factor

_TURN_SPEED = 2
"""The radians a second at which keys and sticks turn it."""
_FRAMED_RADIUS = 0.55
"""The radius of the ball that fills the view, as a share of the diagonal of the target's bounds."""
_MIN_VIEW_HEIGHT = 1e-6
_MAX_VIEW_HEIGHT = 1e12
_DEFAULT_CAMERA = Camera()
"""It stands in on an entity that has none. It has no `height`, so nothing changes it."""


@dataclass
class Turntable(TargetRig):
    """Circles a point and looks at it. Drag to orbit, drag the right button to pan, and scroll to zoom."""

    target: Entity | None = None
    """The entity to frame, with its descendants, when this is set and whenever F is pressed."""
    _: KW_ONLY
    center: Vec3 = (0.0, 0.0, 0.0)
    """The point in the world that it looks at. Framing and panning change it."""
    distance: float = 8.0
    """Its metres from that point. Framing and zooming change it."""
    yaw: Angle = 0.6
    """How far it now looks to the left."""
    pitch: Angle = -0.35
    """How far it now looks up."""
    spin: float = 0.0
    """The radians a second at which it turns by itself, except while it is dragged."""
    sensitivity: float = 0.006
    """Radians for each pixel that the mouse is dragged."""


def turn_tables(world: World, dt: float) -> None:
    """Steer each Turntable and place its entity. With a `dt` of 0, only snap those that must."""
    for entity, (turntable, _) in world.query(Turntable, Transform):
        target = turntable.target if posed_row(world, turntable.target) else None
        seen = (target, teleports_of(world, target)) if target else (0, 0)
        must_snap = seen != turntable._seen
        if not (dt or must_snap):
            continue
        turntable._seen = seen
        controls = controls_of(world, entity)
        camera = world.get(entity, Camera) if world.has(entity, Camera) else _DEFAULT_CAMERA
        if dt and target and controls.pressed("reframe"):
            must_snap = True
        if must_snap and target:
            _frame(turntable, camera, world_bounds(world, target))
        if dt:
            _turn(turntable, controls, dt)
            _zoom(turntable, camera, zoom_factor(controls, dt))
            if controls.held("drag_to_pan"):
                _pan(turntable, camera, controls, _pixels_tall(world, entity, camera, controls))
        angles = (turntable.yaw, turntable.pitch)
        _place(poses_by_row(world), row_of(world, entity), turntable.center, turntable.distance, *angles)
        if must_snap:
            world.teleport(entity)


def _frame(turntable: Turntable, camera: Camera, bounds: Array) -> None:
    """Fit a box in the view, whichever side it is seen from."""
    turntable.center = bounds.mean(axis=0)
    radius = _FRAMED_RADIUS * vec.distance(bounds[1], bounds[0])
    if not radius:
        return
    turntable.distance = radius / maths.sin(camera.fov / 2)
    if camera.height:
        camera.height = 2 * radius


def _turn(turntable: Turntable, controls: PlayerInput, dt: float) -> None:
    left, up = mouse_turn(controls, "drag", turntable.sensitivity)
    spin = 0 if controls.held("drag_to_look") else turntable.spin
    turntable.yaw += left + (_TURN_SPEED * controls.axis("look_sideways") + spin) * dt
    pitch = turntable.pitch + up + _TURN_SPEED * controls.axis("look_up") * dt
    turntable.pitch = clamp(pitch, -math.pi / 2, math.pi / 2)


def _zoom(turntable: Turntable, camera: Camera, factor: float) -> None:
    """Zooming stops at the near and far planes. A distance that is beyond them already isn't pulled back."""
    nearest = min(turntable.distance, camera.near)
    furthest = max(turntable.distance, camera.far)
    turntable.distance = clamp(turntable.distance * factor, nearest, furthest)
    if camera.height:
        camera.height = clamp(camera.height * factor, _MIN_VIEW_HEIGHT, _MAX_VIEW_HEIGHT)


def _pixels_tall(world: World, entity: int, camera: Camera, controls: PlayerInput) -> float:
    """The height of a player's own view, which may be part of a split screen, or else that of the window."""
    if camera.player is None:
        return controls.screen_size[1]
    _, _, _, height = camera_view(world, entity).rect
    return height


def _pan(turntable: Turntable, camera: Camera, controls: PlayerInput, pixels_tall: float) -> None:
    """Move the centre so that what is there keeps up with the pointer."""
    view_height = camera.height or 2 * turntable.distance * maths.tan(camera.fov / 2)
    metres_per_pixel = view_height / pixels_tall
    right, down = controls.mouse_motion
    shift = (-right * metres_per_pixel, down * metres_per_pixel, 0.0)
    rotation = quat.yaw_pitch_roll(turntable.yaw, turntable.pitch)
    turntable.center = vec.add(turntable.center, quat.rotate(shift, rotation))


@kernel
def _place(poses: Poses, row: int, center: V3, distance: float, yaw: float, pitch: float) -> None:
    rotation = quat.yaw_pitch_roll(yaw, pitch)
    set_world_position(poses, row, vec.add(center, quat.rotate((0.0, 0.0, distance), rotation)))
    set_world_rotation(poses, row, rotation)
