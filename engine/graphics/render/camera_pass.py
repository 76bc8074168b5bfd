"""The state that the passes share while they draw one camera's part of a picture."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from engine.graphics.components.camera import Camera
from engine.graphics.components.environment import Environment
from engine.graphics.render.gpu import Gpu, refill
from engine.graphics.render.instance_batch import InstanceBatch
from engine.graphics.render.job import RenderJob
from engine.graphics.render.resource_cache import ResourceCache
from engine.graphics.render.sources.draw_list import DrawRequest
from engine.graphics.render.target import PixelRect, RenderTarget
from engine.graphics.render.view_block import ViewBlock
from engine.graphics.view import View

T = TypeVar("T")

CAPTURE_KEY = "capture"
"""The key of a camera that is drawn alone, by `App.capture`."""


class CameraPass:
    """One camera's part in one picture. It is made afresh each time, and given to each of `CAMERA_PASSES`.

    `key` tells this camera from the picture's others, and finds what was cached for it in the last picture.
    """

    def __init__(
        self, gpu: Gpu, cache: ResourceCache, job: RenderJob, view: View, target: RenderTarget, key: Hashable
    ) -> None:
        self.gpu = gpu
        self.cache = cache
        self.job = job
        self.view = view
        self.target = target
        self._key = key
        self.world = job.world
        self.quality = job.quality
        self.environment = job.world.resource(Environment)
        self.camera = job.world.get(view.camera, Camera) if view.camera else Camera()
        self.is_overlay = self.camera.overlay and key != CAPTURE_KEY
        """Whether it draws over another camera's picture, and so has no background."""

        left, top, width, height = map(int, view.rect)
        bottom = target.size[1] - top - height
        self.rect = PixelRect(left, bottom, width, height)
        """Its viewport in the target."""
        self.block = ViewBlock(view, job.time)
        self.block.values["viewport_corner"] = left, bottom
        if target.glow:
            self.block.defines["BLOOM"] = 1

        _, _, back = self.block.axes
        layers = None if self.camera.layers is None else tuple(self.camera.layers)
        self.request = DrawRequest(self.block.volume, tuple(back.tolist()), layers, view.camera)
        """What the sources of draws are asked for."""
        self.batch = self.cached("batch", lambda: InstanceBatch(gpu))
        """What the camera sees, once `surfaces.gather` has run."""
        self.shadow_distance = 0.0
        """How far the first sun's shadows reach, or 0 if it has none. The lighting pass sets it."""
        self.has_depth = False
        """Whether its part of `target.depth` has been drawn."""

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        """As `cache.get`, for something that cameras don't share."""
        return self.cache.get((self._key, key), make)

    def upload_block(self) -> None:
        """Send the ViewBlock to the GPU as it now stands, for the draws that follow."""
        buffer = self.cache.get("block", self.gpu.dynamic_buffer)
        refill(buffer, self.block.values)
        buffer.bind_to_uniform_block(0)
