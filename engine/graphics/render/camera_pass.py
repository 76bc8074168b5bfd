"""The state that the passes share while they draw one camera's part of a picture."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, TypeVar

from engine.graphics.components.camera import Camera
from engine.graphics.components.daylight import shown_daylight
from engine.graphics.components.environment import Environment
from engine.graphics.quality import Quality
from engine.graphics.render.gpu import Gpu
from engine.graphics.render.instance_batch import InstanceBatch
from engine.graphics.render.job import RenderJob
from engine.graphics.render.resource_cache import ResourceCache
from engine.graphics.render.target import PixelRect, RenderTarget
from engine.graphics.render.view_block import ViewBlock
from engine.graphics.view import View

if TYPE_CHECKING:
    from engine.graphics.render.passes.lamp_casters import RowCasters
    from engine.graphics.render.passes.lamp_shadows import LampShadows

T = TypeVar("T")

CAPTURE_KEY = "capture"
"""The key of a camera that is drawn alone, by `App.capture`."""


class KeptCamera:
    """What is kept for one camera of one world, from one picture to the next."""

    def __init__(self, gpu: Gpu) -> None:
        self.batch = InstanceBatch(gpu)
        self.block_buffer = gpu.dynamic_buffer()
        self.most_defines: dict[str, int | str] = {}
        """Those for the most suns and shadows that it has had at `quality`. See `lighting.keep_shaders`."""
        self.quality: Quality | None = None
        self.shadows_begin: float | None = None
        """If it is orthographic, the depth at which its shadows began last time."""
        self.lamp_casters: tuple[int, list[RowCasters]] | None = None
        """What each row of the lamps' atlas shows, with the version of the batch that this was found in."""


class CameraPass:
    """One camera's part in one picture. It is made afresh each time, and given to each of `CAMERA_PASSES`.

    `key` tells this camera from the picture's others, and finds what was cached for it in the last picture.
    """

    def __init__(
        self, gpu: Gpu, cache: ResourceCache, job: RenderJob, view: View, target: RenderTarget, key: Hashable
    ) -> None:
        self.gpu = gpu
        self.commands = gpu.commands
        self.cache = cache
        self.job = job
        self.view = view
        self.target = target
        self._key = key
        self.world = job.world
        self.quality = job.quality
        self.environment = job.world.resource(Environment)
        self.daylight = shown_daylight(job.world)
        """If there is one, it takes the place of the Environment's background."""
        self.camera = job.world.get(view.camera, Camera) if view.camera else Camera()
        self.is_overlay = self.camera.overlay and key != CAPTURE_KEY
        """Whether it draws over another camera's picture, and so has no background."""

        left, top, width, height = map(int, view.rect)
        bottom = target.size[1] - top - height
        self.rect = PixelRect(left, bottom, width, height)
        """Its viewport in the target."""
        self.block = ViewBlock(view, job.time, (left, bottom))
        if target.glow:
            self.block.defines["BLOOM"] = 1

        self.volumes = self.block.volumes
        """What the sources of draws will be asked for."""
        if self.camera.layers is not None:
            self.volumes.layers = tuple(self.camera.layers)
            if not self.is_overlay:  # the whole world casts onto what an overlay shows, such as a weapon
                self.volumes.sun_layers = self.volumes.layers
        self.kept = cache.of(job.world).get(key, lambda: KeptCamera(gpu))
        self.batch = self.kept.batch
        """What the camera sees, and what casts the shadows there, once `surfaces.gather` has run."""
        self.shadow_distance = 0.0
        """How far the first sun's shadows reach, or 0 if it has none. The lighting pass sets it."""
        self.lamp_shadows: LampShadows | None = None
        """The lamps whose shadows it sees, if any. The pass of the lamps sets it."""
        self.has_depth = False
        """Whether its part of `target.depth` has been drawn."""

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        """As `cache.get`, for something that cameras don't share."""
        return self.cache.get((self._key, key), make)

    def bind_block(self) -> None:
        """Have the draws that follow read this camera's ViewBlock."""
        self.commands.bind_block(self.kept.block_buffer)
