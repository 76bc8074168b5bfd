"""The Camera component, and switching between cameras."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.assets.texture import RenderTexture
from engine.ecs.hierarchy.transform import Spatial
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.kinds import Angle, Entity, Vec4
from engine.ecs.world import World
from engine.errors import require


@dataclass
class Camera(Spatial, Checked):
    """Shows the world along the entity's forward (-Z).

    `fov` is the vertical field of view in radians. With `height`, the view is orthographic and that
    many metres tall. `viewport` is (left, top, width, height) as shares of the picture. Higher
    `order` draws on top. Of active cameras with the same viewport, only one shows: the highest
    in order, and then the first spawned.

    It sees the meshes and sprites on these `layers`, or all. An `overlay` draws over the others, with no sky.
    With a `target`, it draws into that texture. With `mirror` too, it draws what the main camera would see
    in a mirror that is the entity's quad, facing +Z.
    """

    fov: Angle = math.pi / 4
    near: float = 0.1
    far: float = 1000.0
    height: float | None = None
    viewport: Vec4 = (0.0, 0.0, 1.0, 1.0)
    order: int = 0
    active: bool = True
    layers: Sequence[int] | None = None
    overlay: bool = False
    target: RenderTexture | None = None
    mirror: bool = False

    def __post_init__(self) -> None:
        require(0 < self.fov < math.pi, f"Camera.fov is in radians, between 0 and pi, not {self.fov}")
        require(
            0 < self.near < self.far < math.inf,
            f"a Camera needs 0 < near < far, not {self.near} and {self.far}",
        )
        require(self.height is None or self.height > 0, f"Camera.height must be above 0, not {self.height}")
        require(self.target or not self.mirror, "a Camera that is a mirror needs a target")
        require(np.asarray([0, *(self.layers or ())]).dtype.kind == "i", "Camera.layers are whole numbers")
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


def _competes(camera: Camera) -> bool:
    return not (camera.overlay or camera.target)


def other_cameras(world: World, *, targets: bool) -> list[int]:
    """The overlays that draw, or else those with targets, lowest first."""
    own = [
        (c.order, e)
        for e, (c,) in world.query(Camera)
        if c.active and not _competes(c) and bool(c.target) == targets
    ]
    return [entity for _, entity in sorted(own)]


def shown_cameras(world: World) -> list[int]:
    """The cameras that fill the viewports, lowest first. The first is the main one."""
    chosen: dict[tuple[float, ...], tuple[int, int]] = {}
    for entity, (camera,) in world.query(Camera):
        is_best = camera.viewport not in chosen or camera.order > chosen[camera.viewport][0]
        if camera.active and is_best and _competes(camera):
            chosen[camera.viewport] = camera.order, entity
    ranked = sorted(chosen.items(), key=lambda item: (item[1][0], -item[0][2] * item[0][3], item[1][1]))
    return [entity for _, (_, entity) in ranked]


def with_named_target(world: World, entity: int, camera: Camera) -> Camera:
    """A scene file links a camera to the materials that show it by name."""
    require(not camera.target or camera.target.name, "to save a RenderTexture in a scene, give it a name")
    return camera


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
        sources.append((former, 1 - math.fsum(weight for _, weight in sources)))
    for entity, (other,) in world.query(Camera):
        if other.viewport == chosen.viewport and _competes(other):
            other.active = entity == camera
    if seconds and sources:
        world.add(camera, CameraBlend([source for source in sources if source[1] > 1e-6], seconds))


def blend_cameras(world: World, dt: float) -> None:
    """Advance the blends, and end those that frames have shown to the last."""
    for entity, (blend,) in world.query(CameraBlend):
        if blend.elapsed >= blend.seconds:
            world.remove(entity, CameraBlend)
        blend.elapsed, blend.step = blend.elapsed + dt, dt
