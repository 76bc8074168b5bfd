"""What the rigs share: noticing when to snap, placing the camera, and reading the mouse."""

from dataclasses import dataclass, field

from engine.ecs.hierarchy.placement import teleports_of
from engine.ecs.hierarchy.transform import Spatial, Transform
from engine.ecs.input.input import Input
from engine.ecs.reflect.checks import Checked
from engine.ecs.world import World
from engine.maths import functions
from engine.maths.quat import Q4
from engine.maths.vec import V3

ZOOM_PER_NOTCH = 0.88
NOTCHES_PER_SECOND = 8.0


@dataclass
class Rig(Spatial, Checked):
    """A base for rigs that snap when first seen, and when their target teleports."""

    _seen: tuple[int, int] | None = field(default=None, init=False, repr=False, compare=False)

    def _must_snap(self, world: World, target: int | None) -> bool:
        now = (target, teleports_of(world, target)) if target else (0, 0)
        seen, self._seen = self._seen, now
        return seen != now


def place(
    world: World, entity: int, transform: Transform, position: V3, rotation: Q4 | None, snap: bool
) -> None:
    """Put a rig's entity at a pose in world space."""
    transform.world_position = position
    if rotation:
        transform.world_rotation = rotation
    if snap:
        world.teleport(entity)


def zoom_factor(state: Input, dt: float) -> float:
    """What the wheel and the "zoom" axis multiply a distance by in this tick."""
    notches = state.wheel + state.axis("zoom") * NOTCHES_PER_SECOND * dt
    return float(functions.pow(ZOOM_PER_NOTCH, min(max(notches, -50), 50)))


def clamp(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
