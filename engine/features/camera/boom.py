"""A camera on an arm."""

from dataclasses import KW_ONLY, dataclass, field

from engine.ecs.hierarchy.placement import world_affine_of
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.input.input import Input
from engine.ecs.input.mouse_look import MouseMode, mouse_turn
from engine.ecs.reflect.kinds import Angle, Entity, Vec2, Vec3
from engine.ecs.world import World
from engine.features.camera.rig import Rig, clamp, place, zoom_factor
from engine.features.camera.walls import pull_in
from engine.maths import affine, quat, vec


@dataclass
class Boom(Rig):
    """Holds the entity `length` behind a `mount` on the target, looking along the arm.

    `yaw` and `pitch` are the arm's present angles. The axes and the mouse change them, and the
    wheel changes `length` within `zoom`, if that is given. `shoulder` moves the camera right.
    The arm turns with the target, whose up is its up, unless `turn_with_target` is false.
    The camera stays `clearance` from colliders; 0 lets it through.
    """

    target: Entity
    mount: Vec3 = (0.0, 0.0, 0.0)
    length: float = 4.0
    _: KW_ONLY
    yaw: Angle = 0.0
    pitch: Angle = 0.0
    pitch_limit: Angle = 1.4
    shoulder: float = 0.0
    zoom: Vec2 | None = None
    turn_with_target: bool = True
    yaw_axis: str = "look_sideways"
    pitch_axis: str = "look_up"
    turn_speed: float = 3.0
    mouse: MouseMode = "drag"
    sensitivity: float = 0.005
    clearance: float = 0.2
    _pulled: float = field(default=0.0, init=False, repr=False, compare=False)


def swing_booms(world: World, dt: float) -> None:
    """Steer each Boom and place its entity. With a `dt` of 0, only snap those that must."""
    for entity, (boom, transform) in world.query(Boom, Transform):
        target = world_affine_of(world, boom.target)
        if target is None:
            continue
        snap = boom._must_snap(world, boom.target)
        if dt:
            _steer(boom, world.resource(Input), dt)
        elif not snap:
            continue
        base = affine.rotation(target) if boom.turn_with_target else quat.IDENTITY
        mount = vec.add(target[3], quat.rotate(boom.mount, base))
        rotation = quat.combine(quat.yaw_pitch_roll(boom.yaw, boom.pitch), base)
        wanted = vec.add(mount, quat.rotate((boom.shoulder, 0.0, boom.length), rotation))
        pulled = 0.0 if snap else boom._pulled
        position, boom._pulled = pull_in(world, boom.target, mount, wanted, boom.clearance, pulled, dt)
        place(world, entity, transform, position, rotation, snap)


def _steer(boom: Boom, state: Input, dt: float) -> None:
    left, up = mouse_turn(state, boom.mouse, boom.sensitivity)
    if left := left + state.axis(boom.yaw_axis) * boom.turn_speed * dt:
        boom.yaw += left
    if up := up + state.axis(boom.pitch_axis) * boom.turn_speed * dt:
        boom.pitch = clamp(boom.pitch + up, boom.pitch_limit)
    if boom.zoom:
        boom.length = min(max(boom.length * zoom_factor(state, dt), boom.zoom[0]), boom.zoom[1])
