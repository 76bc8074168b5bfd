"""The Ragdoll, its limbs, and the components that hold the state of a fall."""

from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar

import numpy as np

from engine import Animator, ColumnComponent, Entity, Mesh, Transform, Vec3
from engine.kernels import Vector, vec
from engine.plugin import Checked, Layer, Layers, require


@dataclass
class Ragdoll(Checked):
    """Lets the entity's model fall as jointed bodies. Removing it blends back to the Animator's clip.

    It is fitted to the model's skeleton in the next physics step, which reads `mass`, `layer` and `ignores`.
    """

    __requires__: ClassVar[tuple[type, ...]] = (Transform, Mesh, Animator)

    _: KW_ONLY
    mass: float = 70.0
    """The mass of the whole body, in kilograms."""
    fade: float = 0.5
    """The seconds that it takes to blend back to the clip, once it has been removed."""
    layer: Layer = 0
    """The collision layer of its limbs."""
    ignores: Layers = ()
    """The layers whose colliders its limbs pass through."""
    body: Entity | None = field(default=None, init=False, metadata={"output": True})
    """The entity that its limbs are children of, for a query to `ignore`. None until it starts to fall."""
    resting: bool = field(default=False, init=False, metadata={"output": True})
    """Whether it has come to rest and is asleep."""
    _blows: list[tuple[Vec3, Vec3 | None]] = field(default_factory=list, init=False, repr=False)
    """Each impulse since the last step, with its point."""

    def apply_impulse(self, impulse: Vector, at: Vector | None = None) -> None:
        """Strike once, in newton seconds: the whole body, or mostly the limbs near `at`, in world space."""
        blow = vec.of(impulse, "impulse")
        point = None if at is None else vec.of(at, "at")
        require(np.isfinite([blow, point or blow]).all(), "an impulse and its point must be finite")
        self._blows.append((blow, point))


class RagdollLimb(ColumnComponent):
    """One of the rigid bodies that a Ragdoll makes. It says whose limb a ray or a contact has met."""

    character: Entity
    """The entity that moves with the body: the one with the Character, Agent or capsule, or else `figure`."""
    figure: Entity
    """The entity that has the Ragdoll."""
    joint: str = ""
    """The name of the joint that it moves."""
    # Where it was in the figure's space, when the figure was last posed.
    _posed_at: Vec3 = (0.0, 0.0, 0.0)


class RagdollBody(ColumnComponent):
    """Marks the parent of one Ragdoll's limbs, which stays at the world's origin."""


@dataclass(eq=False)
class RagdollFall:
    """The state of a figure whose limbs exist. Its Ragdoll may have just been removed."""

    body: Entity
    limbs: np.ndarray
    """Their entities. The first is the trunk."""
    limb_parents: np.ndarray
    """For each limb, an index into `limbs`, or -1."""
    pivots: np.ndarray
    """For each limb, where it is joined, in its parent's space."""
    limb_of_joint: np.ndarray
    """For each joint of the PoseOverride, an index into `limbs`."""
    joint_offsets: np.ndarray
    """For each joint, twelve numbers: the matrix from its space to its limb's."""
    skeleton: int
    """The checksum of the skeleton that it was made for."""
    teleports: int
    """The figure's count of teleports when it was made."""
    carrier: Entity
    """The entity that is kept with the trunk."""
    carrier_rotation: np.ndarray
    """The carrier's local rotation, which it keeps."""
    figure_position: Vec3
    """The figure's local position, which it keeps if it isn't the carrier."""
    carrier_offset: Vec3
    """From the ground under the trunk to the carrier's origin."""
    standing_height: float
    """The height of the trunk above the model's soles when it began."""
    clearance: float
    """The height of the trunk above the point at which those soles are now kept."""
    limp: tuple[Entity, ...]
    """The entities that it has given a RagdollLimp."""
    fade: float
    """That of the Ragdoll, which is noted again as that is removed."""
    calm_places: np.ndarray
    """Where the limbs' centres were, `calm_seconds` ago. None of them has gone far since."""
    calm_seconds: float = 0.0
    slow_seconds: float = 0.0
    """For how long all of its limbs have been slow."""
    has_lost_a_limb: bool = False


@dataclass
class RagdollFade:
    """The state of a figure that is blending back to its clip."""

    seconds: float
    skeleton: int
    elapsed: float = 0.0


@dataclass
class RagdollLimp:
    """Marks an entity that a fall has taken out of physics, and holds what to put back."""

    ignores: tuple[int, ...] | None = None
    """What its Collider ignored, or None if it had no solid one."""
    was_dynamic: bool = False
