"""The Camera component, and what a camera has while the view passes to it."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from engine.assets.texture import RenderTexture
from engine.ecs.devices.players import checked_player
from engine.ecs.hierarchy.transform import Spatial
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.kinds import Angle, Entity, Vec4
from engine.ecs.world import World
from engine.errors import EngineError, require

WHOLE = (0.0, 0.0, 1.0, 1.0)
"""The viewport that fills the picture."""


@dataclass
class Camera(Spatial, Checked):
    """Shows the world along the entity's forward (-Z).

    Of active cameras with the same viewport, only one shows: the highest in `order`, and then the first
    spawned. Overlays and cameras with a `target` are not counted in that: each draws if it is active.
    The cameras of different players don't hide each other: they split the screen.
    """

    fov: Angle = math.pi / 4
    """The vertical field of view, in radians."""
    _: KW_ONLY
    near: float = 0.1
    """Nothing is drawn that is nearer than this, in metres."""
    far: float = 1000.0
    """Nothing is drawn that is farther than this, in metres."""
    height: float | None = None
    """With a number, the view is orthographic and that many metres tall."""
    viewport: Vec4 = (0.0, 0.0, 1.0, 1.0)
    """The part of the picture that it fills, as (left, top, width, height) from 0 to 1."""
    order: int = 0
    """A camera with a higher order draws on top."""
    active: bool = True
    """Whether it may show. `App.capture` can still draw from an inactive camera."""
    layers: Sequence[int] | None = None
    """The layers whose meshes and sprites it sees, or None for all."""
    overlay: bool = False
    """Whether it draws over the other cameras' pictures, with no sky."""
    target: RenderTexture | None = None
    """A texture to draw into, in place of the screen."""
    mirror: bool = False
    """Whether `target` gets what the main camera would see in a mirror: the entity's quad, facing +Z."""
    player: int | None = None
    """Whose it is, from 0, or None for everyone's. Online, a machine shows only its own player's."""

    def __post_init__(self) -> None:
        # This runs for each view, so a message is put together only when it is needed.
        if not 0 < self.fov < math.pi:
            raise EngineError(f"Camera.fov is in radians, between 0 and pi, not {self.fov}")
        if not 0 < self.near < self.far < math.inf:
            raise EngineError(f"a Camera needs 0 < near < far, not {self.near} and {self.far}")
        if self.height is not None and not self.height > 0:
            raise EngineError(f"Camera.height must be above 0, not {self.height}")
        if self.mirror and not self.target:
            raise EngineError("a Camera that is a mirror needs a target")
        if self.layers and not _are_integers(self.layers):
            raise EngineError("Camera.layers are whole numbers")
        if not _is_within_picture(self.viewport):
            message = f"Camera.viewport is (left, top, width, height) within 0 to 1, not {self.viewport}"
            raise EngineError(message)
        if self.player:
            checked_player(self.player)


def _are_integers(numbers: Sequence[int]) -> bool:
    return np.asarray([0, *numbers]).dtype.kind == "i"


def _is_within_picture(viewport: Vec4) -> bool:
    left, top, width, height = viewport
    limit = 1 + 1e-9
    return bool(
        left >= 0
        and top >= 0
        and width > 0
        and height > 0
        and left + width <= limit
        and top + height <= limit
    )


@dataclass
class CameraBlend:
    """A camera has this while the view glides to it from other cameras."""

    sources: list[tuple[Entity, float]]
    """The cameras that the view is leaving, each with its weight when the blend began."""
    seconds: float
    """How long the blend lasts."""
    elapsed: float = 0.0
    """The seconds that it has run, at the end of the last tick."""
    step: float = 0.0
    """The length of the last tick, in seconds."""
    player_sources: list[tuple[int, Entity, float]] = field(default_factory=list)
    """For a shared camera, the sources that the other players are leaving, each after its player."""

    def weights(self, alpha: float, player: int | None = None) -> list[tuple[int, float]]:
        """Each source of a player's view with the weight that it has left, at `alpha` of the last tick."""
        own = [(entity, weight) for owner, entity, weight in self.player_sources if owner == player]
        elapsed = self.elapsed - self.step * (1 - alpha)
        t = min(max(elapsed / self.seconds, 0.0), 1.0)
        remaining = 1 - t * t * (3 - 2 * t)  # smoothstep
        return [(entity, weight * remaining) for entity, weight in own or self.sources]


@dataclass
class CoveredCameras:
    """A shared camera has this while it stands in for the players' own."""

    cameras: list[Entity]
    """Those that `switch_camera` turned off for it, and will turn on again."""


def competes_for_viewport(camera: Camera) -> bool:
    return not (camera.overlay or camera.target)


def require_named_target(world: World, entity: int, camera: Camera) -> Camera:
    """Check a camera that is being saved: in a scene, only a name links its target to materials."""
    require(not camera.target or camera.target.name, "to save a RenderTexture in a scene, give it a name")
    return camera


def blend_cameras(world: World, dt: float) -> None:
    """Advance each blend between cameras. One is removed a tick after it ends, so that frames show it all."""
    for entity, (blend,) in world.query(CameraBlend):
        if blend.elapsed >= blend.seconds:
            world.remove(entity, CameraBlend)
        blend.elapsed += dt
        blend.step = dt
