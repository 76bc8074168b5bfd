"""Flying a camera by hand."""

from dataclasses import KW_ONLY, dataclass

from engine.ecs.hierarchy.transform import Spatial, Transform
from engine.ecs.input.input import Input
from engine.ecs.input.mouse_look import MouseMode, mouse_turn
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.kinds import Angle
from engine.ecs.world import World
from engine.features.camera.rig import clamp
from engine.maths import quat, vec


@dataclass
class FreeLook(Spatial, Checked):
    """Flies along its own axes with WASD, E and Q, `boost` times faster with Shift.

    The mouse, the arrows and the right stick turn it. Its rotation is roll, then pitch, then yaw
    about its parent's Y, so looking around adds no roll. With a `pitch_limit` of None it turns
    about its own axes instead, as a spaceship does. In a tick it moves first, then turns.
    """

    speed: float = 10.0
    _: KW_ONLY
    boost: float = 2.0
    mouse: MouseMode = "drag"
    sensitivity: float = 0.005
    turn_speed: float = 1.5
    pitch_limit: Angle | None = 1.56
    roll_axis: str = ""


def fly(world: World, dt: float) -> None:
    """Apply this tick's input to every FreeLook."""
    for _, (rig, transform) in world.query(FreeLook, Transform):
        steer(rig, transform, world.resource(Input), dt)


def steer(rig: FreeLook, transform: Transform, state: Input, dt: float) -> None:
    speed = rig.speed * (rig.boost if state.held("boost") else 1.0)
    transform.move(vec.scale((state.axis("strafe"), state.axis("rise"), -state.axis("move")), speed * dt))
    left, up = mouse_turn(state, rig.mouse, rig.sensitivity)
    left += state.axis("look_sideways") * rig.turn_speed * dt
    up += state.axis("look_up") * rig.turn_speed * dt
    roll = state.axis(rig.roll_axis) * rig.turn_speed * dt
    if not (left or up or roll):
        return
    rotation = quat.of(transform.rotation)
    if rig.pitch_limit is None:
        transform.rotation = quat.combine(quat.yaw_pitch_roll(left, up, roll), rotation)
    else:
        yaw, pitch, bank = quat.to_yaw_pitch_roll(rotation)
        transform.rotation = quat.yaw_pitch_roll(yaw + left, clamp(pitch + up, rig.pitch_limit), bank + roll)
