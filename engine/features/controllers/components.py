"""The FirstPerson and ThirdPerson components."""

from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar

from engine import Character, Collider, Entity, RigidBody, Transform
from engine.plugin import Checked, MouseMode

LONG_AGO = 1e9
"""In seconds: further back than any `forgiveness` reaches."""


@dataclass
class Walker(Checked):
    """The fields that FirstPerson and ThirdPerson share."""

    __requires__: ClassVar[tuple[type, ...]] = (Transform, Collider, RigidBody, Character)

    speed: float = 4.5
    """The metres a second at which it walks."""
    _: KW_ONLY
    sprint: float = 1.7
    """How many times faster it goes while Shift is held."""
    jump_height: float = 1.1
    """The metres that a jump rises."""
    forgiveness: float = 0.12
    """A jump still counts so many seconds after walking off an edge, or before landing."""
    height: float = 1.8
    """The height of its capsule in metres, while it stands."""
    crouch_height: float = 1.1
    """The height of its capsule in metres, while it crouches."""
    radius: float = 0.35
    """The radius of its capsule in metres."""
    camera: Entity | None = None
    """The entity that it looks through. If it isn't given one, it makes one."""
    mouse: MouseMode = "captured"
    """When the mouse turns the view: in a "drag", always while "captured", or never if "off"."""
    sensitivity: float = 0.0025
    """Radians for each pixel that the mouse moves."""
    player: int = 0
    """The player whose input it reads, counted from 0. The camera that it makes is theirs."""
    active: bool = True
    """Whether the player is in control. Otherwise it stands still, as in a cut-scene."""
    crouching: bool = field(default=False, init=False, metadata={"output": True})
    """Whether it is crouching now. It stays down for as long as there is no room to stand."""
    _feet: float | None = field(default=None, init=False, repr=False, compare=False)
    """The height of its feet above the entity's origin; None until it has been equipped."""
    _seen_player: int = field(default=0, init=False, repr=False, compare=False)
    """Its `player` when it last looked. A camera that was that player's passes to the next."""
    _stature: float = field(default=0.0, init=False, repr=False, compare=False)
    """Its height as the camera feels it, which eases between `height` and `crouch_height`."""
    _since_ground: float = field(default=LONG_AGO, init=False, repr=False, compare=False)
    """Seconds since it was last on the ground."""
    _since_press: float = field(default=LONG_AGO, init=False, repr=False, compare=False)
    """Seconds since the player last asked to jump."""

    def _above_origin(self, above_feet: float) -> float:
        """A height above its feet, as a height above the entity's origin."""
        return (self._feet or 0.0) + above_feet


@dataclass
class FirstPerson(Walker):
    """A player seen from within. WASD walks, the mouse looks, Shift sprints, C crouches and Space jumps.

    Its Collider becomes a capsule that stands at the entity's origin, or at the foot of its Mesh.
    """


@dataclass
class ThirdPerson(Walker):
    """As FirstPerson, seen from a Boom behind it. It faces the way that it walks."""

    _: KW_ONLY
    distance: float = 5.0
    """The length of the Boom in metres."""
