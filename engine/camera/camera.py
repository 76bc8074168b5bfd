"""The Camera component, and switching between cameras."""

import math
from dataclasses import dataclass

from engine.errors import require
from engine.reflect.checks import Checked
from engine.reflect.kinds import Entity, Vec4
from engine.transform.transform import Spatial
from engine.transform.world import World


@dataclass
class Camera(Spatial, Checked):
    """Shows the world along the entity's forward (-Z).

    `fov` is the vertical field of view in radians. With `height`, the view is orthographic and that
    many metres tall. `viewport` is (left, top, width, height) as shares of the picture. Higher
    `order` draws on top. Of active cameras with the same viewport, only one shows: the highest
    in order, and then the first spawned.
    """

    fov: float = math.pi / 4
    near: float = 0.1
    far: float = 1000.0
    height: float | None = None
    viewport: Vec4 = (0.0, 0.0, 1.0, 1.0)
    order: int = 0
    active: bool = True

    def __post_init__(self) -> None:
        require(0 < self.fov < math.pi, f"Camera.fov is in radians, between 0 and pi, not {self.fov}")
        require(
            0 < self.near < self.far < math.inf,
            f"a Camera needs 0 < near < far, not {self.near} and {self.far}",
        )
        require(self.height is None or self.height > 0, f"Camera.height must be above 0, not {self.height}")
        left, top, width, height = self.viewport
        inside = (
            min(left, top) >= 0 and min(width, height) > 0 and max(left + width, top + height) <= 1 + 1e-9
        )
        require(inside, f"Camera.viewport is (left, top, width, height) within 0 to 1, not {self.viewport}")


@dataclass
class CameraBlend:
    """On a camera while the view glides to it. `sources` are the cameras left, with their weights."""

    sources: list[tuple[Entity, float]]
    seconds: float
    elapsed: float = 0.0
    step: float = 0.0

    def weights(self, alpha: float) -> list[tuple[int, float]]:
        t = min(max((self.elapsed - self.step * (1 - alpha)) / self.seconds, 0.0), 1.0)
        return [(entity, weight * (1 - t * t * (3 - 2 * t))) for entity, weight in self.sources]


def shown_cameras(world: World) -> list[int]:
    """The cameras that draw, lowest first. The first is the main one."""
    chosen: dict[tuple[float, ...], tuple[int, int]] = {}
    for entity, (camera,) in world.query(Camera):
        if camera.active and (camera.viewport not in chosen or camera.order > chosen[camera.viewport][0]):
            chosen[camera.viewport] = camera.order, entity
    ranked = sorted(chosen.items(), key=lambda item: (item[1][0], -item[0][2] * item[0][3], item[1][1]))
    return [entity for _, (_, entity) in ranked]


def switch_camera(world: World, camera: int, seconds: float = 0.0) -> None:
    """Make `camera` the one that shows in its viewport: with a cut, or a blend of `seconds`."""
    chosen = world.get(camera, Camera)
    require(0 <= seconds < math.inf, f"a blend lasts 0 seconds or more, not {seconds!r}")
    former = next((e for e in shown_cameras(world) if world.get(e, Camera).viewport == chosen.viewport), None)
    if former == camera and seconds:
        return
    sources = []
    if former is not None:
        # Starting from the present mix keeps the view steady when a blend is interrupted.
        sources = world.remove(former, CameraBlend).weights(1.0) if world.has(former, CameraBlend) else []
        sources.append((former, 1 - sum(weight for _, weight in sources)))
    for entity, (other,) in world.query(Camera):
        if other.viewport == chosen.viewport:
            other.active = entity == camera
    if seconds and sources:
        world.add(camera, CameraBlend([source for source in sources if source[1] > 1e-6], seconds))


def blend_cameras(world: World, dt: float) -> None:
    """Advance the blends, and end those that frames have shown to the last."""
    for entity, (blend,) in world.query(CameraBlend):
        if blend.elapsed >= blend.seconds:
            world.remove(entity, CameraBlend)
        blend.elapsed, blend.step = blend.elapsed + dt, dt
