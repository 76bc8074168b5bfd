"""Flying a camera by hand."""

from dataclasses import KW_ONLY, dataclass

from engine import Angle, PlayerInput, Transform, World
from engine.kernels import Q4, V3, kernel, quat, vec
from engine.plugin import Checked, MouseMode, Spatial, mouse_turn

from .rig import clamp, controls_of


@dataclass
class FreeLook(Spatial, Checked):
    """Flies along its own axes with WASD, E and Q. The mouse, the arrows and the right stick turn it.

    Its rotation is roll, then pitch, then yaw about its parent's Y, so looking around adds no roll.
    In a tick it moves first, then turns.
    """

    speed: float = 10.0
    """Metres a second."""
    _: KW_ONLY
    boost: float = 2.0
    """How many times faster it flies while Shift is held."""
    mouse: MouseMode = "drag"
    """When the mouse turns it: in a "drag", always while "captured", or never if "off"."""
    sensitivity: float = 0.005
    """Radians for each pixel that the mouse moves."""
    turn_speed: float = 1.5
    """The radians a second at which keys and sticks turn it."""
    pitch_limit: Angle | None = 1.56
    """The furthest that it looks up or down. With None, it turns about its own axes, as a spaceship does."""
    roll_axis: str = ""
    """The input axis that rolls it, or "" for none."""


def fly(world: World, dt: float) -> None:
    """Apply this tick's input to every FreeLook."""
    for entity, (free_look, transform) in world.query(FreeLook, Transform):
        steer(free_look, transform, controls_of(world, entity), dt)


def steer(free_look: FreeLook, transform: Transform, controls: PlayerInput, dt: float) -> None:
    """Apply input to one FreeLook. It needs no world, so a tool can fly a camera of its own with it."""
    speed = free_look.speed
    if controls.held("boost"):
        speed *= free_look.boost
    direction = (controls.axis("strafe"), controls.axis("rise"), -controls.axis("move"))
    left, up = mouse_turn(controls, free_look.mouse, free_look.sensitivity)
    left += controls.axis("look_sideways") * free_look.turn_speed * dt
    up += controls.axis("look_up") * free_look.turn_speed * dt
    bank = controls.axis(free_look.roll_axis) * free_look.turn_speed * dt

    rotation = quat.of(transform.rotation)
    transform.position += _step(rotation, direction, speed * dt)
    if not (left or up or bank):
        return
    if free_look.pitch_limit is None:
        transform.rotation = _turned_freely(rotation, left, up, bank)
    else:
        transform.rotation = _turned_upright(rotation, left, up, bank, free_look.pitch_limit)


@kernel
def _step(rotation: Q4, direction: V3, distance: float) -> V3:
    return quat.rotate(vec.scale(direction, distance), rotation)


@kernel
def _turned_freely(rotation: Q4, left: float, up: float, bank: float) -> Q4:
    return quat.combine(quat.yaw_pitch_roll(left, up, bank), rotation)


@kernel
def _turned_upright(rotation: Q4, left: float, up: float, bank: float, pitch_limit: float) -> Q4:
    yaw, pitch, roll = quat.to_yaw_pitch_roll(rotation)
    return quat.yaw_pitch_roll(yaw + left, clamp(pitch + up, -pitch_limit, pitch_limit), roll + bank)
