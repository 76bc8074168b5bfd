"""The Camera component, choosing which cameras show, and switching between them."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np

from engine.assets.texture import RenderTexture
from engine.ecs.hierarchy.transform import Spatial
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.kinds import Angle, Entity, Vec4
from engine.ecs.world import World
from engine.errors import EngineError, require

_NEGLIGIBLE_WEIGHT = 1e-6


@dataclass
class Camera(Spatial, Checked):
    """Shows the world along the entity's forward (-Z).

    Of active cameras with the same viewport, only one shows: the highest in `order`, and then the first
    spawned. Overlays and cameras with a `target` are not counted in that: each draws if it is active.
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

    def weights(self, alpha: float) -> list[tuple[int, float]]:
        """Each source with the weight that it has left, at the share `alpha` of the last tick."""
        elapsed = self.elapsed - self.step * (1 - alpha)
        t = min(max(elapsed / self.seconds, 0.0), 1.0)
        remaining = 1 - t * t * (3 - 2 * t)  # smoothstep
        return [(entity, weight * remaining) for entity, weight in self.sources]


def _competes_for_viewport(camera: Camera) -> bool:
    return not (camera.overlay or camera.target)


def shown_cameras(world: World) -> list[int]:
    """The camera that shows in each viewport, in drawing order. The first is the main camera."""
    winners: dict[tuple[float, ...], tuple[int, Camera]] = {}
    for entity, (camera,) in world.query(Camera):
        if not (camera.active and _competes_for_viewport(camera)):
            continue
        _, rival = winners.get(camera.viewport, (None, None))
        if rival is None or camera.order > rival.order:
            winners[camera.viewport] = entity, camera
    return [entity for entity, _ in sorted(winners.values(), key=_drawing_order)]


def _drawing_order(entity_and_camera: tuple[int, Camera]) -> tuple[int, float, int]:
    """The lowest order comes first, then the largest viewport, and then the first spawned."""
    entity, camera = entity_and_camera
    _, _, width, height = camera.viewport
    return camera.order, -width * height, entity


class DrawingCameras(NamedTuple):
    """The cameras that draw, each list in drawing order."""

    shown: list[int]
    """As from `shown_cameras`."""
    overlays: list[int]
    into_textures: list[int]


def drawing_cameras(world: World) -> DrawingCameras:
    """The overlays, and the cameras that have targets, go from the lowest in order up."""
    active = [(camera.order, entity, camera) for entity, (camera,) in world.query(Camera) if camera.active]
    if len(active) == 1 and _competes_for_viewport(active[0][2]):
        return DrawingCameras([active[0][1]], [], [])
    active.sort()  # no two have the same entity, so cameras are never compared
    overlays = [entity for _, entity, camera in active if camera.overlay and not camera.target]
    into_textures = [entity for _, entity, camera in active if camera.target]
    return DrawingCameras(shown_cameras(world), overlays, into_textures)


def require_named_target(world: World, entity: int, camera: Camera) -> Camera:
    """Check a camera that is being saved: in a scene, only a name links its target to materials."""
    require(not camera.target or camera.target.name, "to save a RenderTexture in a scene, give it a name")
    return camera


def switch_camera(world: World, camera: int, seconds: float = 0.0) -> None:
    """Make `camera` the one that shows in its viewport: with a cut, or a blend of `seconds`."""
    viewport = world.get(camera, Camera).viewport
    require(0 <= seconds < math.inf, f"a blend lasts 0 seconds or more, not {seconds!r}")
    previous = _camera_shown_in(world, viewport)
    for entity, (other,) in world.query(Camera):
        if other.viewport == viewport and _competes_for_viewport(other):
            other.active = entity == camera
    if previous == camera and seconds:
        return
    sources = [] if previous is None else _end_blend(world, previous)
    if seconds and sources:
        sources = [(entity, weight) for entity, weight in sources if weight > _NEGLIGIBLE_WEIGHT]
        world.add(camera, CameraBlend(sources, seconds))


def _camera_shown_in(world: World, viewport: Vec4) -> int | None:
    for entity in shown_cameras(world):
        if world.get(entity, Camera).viewport == viewport:
            return entity
    return None


def _end_blend(world: World, camera: int) -> list[tuple[int, float]]:
    """Remove any blend from a camera, and return the cameras and weights that made up its view.

    The next blend starts from that mix, so the view doesn't jump when one blend interrupts another.
    """
    mix = []
    if world.has(camera, CameraBlend):
        mix = world.remove(camera, CameraBlend).weights(1.0)
    mix.append((camera, 1 - math.fsum(weight for _, weight in mix)))
    return mix


def blend_cameras(world: World, dt: float) -> None:
    """Advance each blend between cameras. One is removed a tick after it ends, so that frames show it all."""
    for entity, (blend,) in world.query(CameraBlend):
        if blend.elapsed >= blend.seconds:
            world.remove(entity, CameraBlend)
        blend.elapsed += dt
        blend.step = dt
