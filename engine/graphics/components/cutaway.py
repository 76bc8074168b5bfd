"""The Cutaway component, which lets a camera see its target through what is in the way."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from engine.ecs.hierarchy.transform import Spatial
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.kinds import Entity
from engine.errors import require


@dataclass
class Cutaway(Spatial, Checked):
    """Fades what stands between the entity's Camera and a target, in that camera's picture alone.

    The target, its descendants and the floor under it stay whole, and so do shadows.
    """

    target: Entity
    """The entity to keep in sight. Once it has gone, nothing fades."""
    radius: float = 1.8
    """The radius of the opening, in metres at the target. Its outer two fifths are a soft edge."""
    _: KW_ONLY
    opacity: float = 0.15
    """How much still shows of what is in the way, from 0 to 1."""
    layers: Sequence[int] | None = None
    """The layers whose meshes and sprites may fade, or None for all."""

    def __post_init__(self) -> None:
        require(0 <= self.radius < math.inf, f"Cutaway.radius is 0 metres or more, not {self.radius}")
        require(0 <= self.opacity <= 1, f"Cutaway.opacity is from 0 to 1, not {self.opacity}")
