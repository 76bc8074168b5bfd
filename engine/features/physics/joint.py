"""The Joint component, and the event of its breaking."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

import numpy as np

from engine import ColumnComponent, Entity, Vec2, Vec3
from engine.plugin import Layout, Spatial, numbers_kind

from .records import JOINT_ATTACHMENT, JOINT_CARRIER, JOINT_STATE, as_records, width_of

TETHER_KINDS = ("spring", "rope")
"""The kinds of joint that run between two points. The others hold both bodies at one pivot."""
UNATTACHED = (0.0,) * width_of(JOINT_ATTACHMENT)
_AttachmentNumbers: TypeAlias = Annotated[Any, numbers_kind(len(UNATTACHED))]
"""As with Vec3, it takes any sequence and gives an array."""


class Joint(Spatial, ColumnComponent):
    """Joins two bodies as they stand, at this entity's position. With no `b`, it joins `a` to the world.

    `limits`, `target` and `motor_speed` count radians or metres from where the bodies stood.
    """

    kind: Literal["fixed", "hinge", "ball", "slider", "spring", "rope", "free"]
    """A "fixed" joint welds, a "hinge" turns about `axis`, a "slider" runs along it, and a "ball" turns
    every way. A "spring" or a "rope" runs from here to `end`. A "free" one only keeps two from colliding."""
    a: Entity
    """An entity that is, or is part of, one of the bodies. It may be scenery if `b` isn't."""
    b: Entity | None = None
    """The same for the other body, or None for the world."""
    _: KW_ONLY
    axis: Vec3 = (0.0, 1.0, 0.0)
    """The axis of a hinge, a slider or a ball's cone, in this entity's space."""
    end: Vec3 = (0.0, 0.0, 0.0)
    """The far end of a spring or a rope, as a point in the space of the last body named."""
    length: float | None = None
    """A spring's length at rest, or a rope's when taut. With None, it is the distance to `end`."""
    displacement: Vec3 = (0.0, 0.0, 0.0)
    """How far from zero the bodies already stand, as a door that starts ajar does. It is a slider's offset,
    or else a turn's axis times its angle, in this entity's space."""
    limits: Vec2 | None = None
    """The lowest and highest angle or offset. A ball swings up to `limits[1]` from the axis."""
    twist_limits: Vec2 | None = None
    """The lowest and highest angle that a ball turns to about its axis, within half a turn each way."""
    target: float = 0.0
    """The angle or offset that `stiffness` pulls toward."""
    stiffness: float | None = None
    """The force or torque for each metre or radian from the target. A spring's is 100 N/m unless given."""
    damping: float = 0.0
    """The force or torque against each metre or radian a second of its motion."""
    motor_speed: float | None = None
    """The speed at which a motor drives a hinge, a ball or a slider. None is no motor."""
    motor_force: float = 1e9
    """The most force or torque that the motor gives."""
    break_force: float | None = None
    """The pull that breaks it, in newtons. With None, it never breaks."""
    broken: bool = field(default=False, init=False)
    """Whether it has broken, and so has sent JointBroke and holds nothing."""
    # The numbers of a JOINT_ATTACHMENT.
    _attachment_numbers: _AttachmentNumbers = UNATTACHED
    # The angle of a hinge that Rapier counts as 0. Rapier sees only half a turn each way from there.
    _center: float = 0.0

    # A load that follows a scene's edits adds it afresh if they move its ends, so that it joins them there.
    __anchored__: ClassVar[bool] = True
    __scratch__: ClassVar[Layout] = {
        "last_synced": (np.float64, (width_of(JOINT_STATE),)),  # What Rapier was last told.
        "carrier": (np.float64, (width_of(JOINT_CARRIER),)),  # Where its carrier was then.
    }

    def _attachment(self) -> np.void:
        """A live view of `_attachment_numbers` as a record."""
        attachment: np.void = as_records(self._attachment_numbers, JOINT_ATTACHMENT)[0]
        return attachment


@dataclass(frozen=True)
class JointBroke:
    """The event sent when a Joint breaks."""

    joint: Entity
    """The entity that has the Joint."""
    force: float
    """The force that broke it, in newtons."""
