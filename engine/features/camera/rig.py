"""What the rigs share: noticing when to snap, placing the camera, and zooming."""

from dataclasses import dataclass, field

from engine import Input, Transform, World, maths
from engine.kernels import Q4, V3
from engine.plugin import Checked, Spatial, teleports_of

_ZOOM_PER_NOTCH = 0.88
_NOTCHES_PER_SECOND = 8.0
"""The "zoom" axis zooms as fast as turning the wheel at this rate."""
_MAX_NOTCHES_PER_TICK = 50


@dataclass
class TargetRig(Spatial, Checked):
    """A base for rigs that have a target.

    Such a rig *snaps* when it is new, gets another target, or its target teleports. That is, it goes straight
    to its place, with no smoothing and no smear.
    """

    _seen: tuple[int, int] | None = field(default=None, init=False, repr=False, compare=False)
    """The target and its count of teleports when the rig last looked; None before it first does."""

    def _must_snap(self, world: World, target: int | None) -> bool:
        """Whether there has been a reason to snap since the last call."""
        last_seen = self._seen
        self._seen = (target, teleports_of(world, target)) if target else (0, 0)
        return self._seen != last_seen


def place(
    world: World, entity: int, transform: Transform, position: V3, rotation: Q4 | None, snap: bool
) -> None:
    """Put a rig's entity at a pose in world space. With no `rotation`, it keeps its own."""
    transform.world_position = position
    if rotation:
        transform.world_rotation = rotation
    if snap:
        world.teleport(entity)


def zoom_factor(controls: Input, dt: float) -> float:
    """What the wheel and the "zoom" axis multiply a distance by in this tick."""
    notches = controls.wheel + controls.axis("zoom") * _NOTCHES_PER_SECOND * dt
    return float(maths.pow(_ZOOM_PER_NOTCH, clamp(notches, -_MAX_NOTCHES_PER_TICK, _MAX_NOTCHES_PER_TICK)))


def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
