"""The Renderer, which runs the passes in order to make a picture."""

import ctypes
import functools
import sys
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import moderngl

from engine.ecs.guards import ForkGuard
from engine.ecs.hierarchy.interpolation import interpolate_poses
from engine.errors import require
from engine.graphics.components.camera import Camera, overlay_cameras, shown_cameras, texture_cameras
from engine.graphics.components.environment import Environment
from engine.graphics.render.camera_pass import CAPTURE_KEY, CameraPass
from engine.graphics.render.context import make_context
from engine.graphics.render.gpu import Gpu
from engine.graphics.render.job import RenderJob
from engine.graphics.render.passes import (
    bloom,
    custom_passes,
    depth,
    lamps,
    lighting,
    lines,
    overlays,
    shadows,
    sky,
    surfaces,
)
from engine.graphics.render.programs import Defines
from engine.graphics.render.resource_cache import ResourceCache
from engine.graphics.render.sources.gathering import begin_picture
from engine.graphics.render.target import BLACK, PixelRect, RenderTarget, color_texture
from engine.graphics.view import View, camera_view, mirrored_view
from engine.maths.vec import Array

CAMERA_PASSES: Sequence[Callable[[CameraPass], None]] = (
    surfaces.gather,
    lighting.set_suns_and_air,
    sky.set_sky_light,
    lamps.set_lamps,  # into each lamp's row of its shadow map, if anything near it has moved
    shadows.draw_cascades,  # into the sun's shadow map
    lighting.keep_shaders,
    depth.draw_occlusion,  # into a picture of half the size
    surfaces.draw_solids,  # this and the rest, into `target.scene`
    surfaces.draw_decals,
    sky.draw_sky,
    surfaces.draw_see_through,
    custom_passes.run_scene_passes,
    lines.draw_lines,
)
"""These run for each camera, in this order. One that has nothing to do returns at once."""


class Renderer:
    """Draws any world with one OpenGL context, which must be current."""

    def __init__(self, context: moderngl.Context) -> None:
        self.gpu = Gpu(context)
        self.software = self.gpu.software
        # A cache each, so that a screenshot doesn't drop what the window's next frame needs.
        self._window_cache = ResourceCache()
        self._screenshot_cache = ResourceCache()
        self._capture_cache = ResourceCache()

    def show(self, job: RenderJob) -> None:
        """Draw into the window. The scene may be drawn smaller and stretched, but the HUD is at full size."""
        width, height = job.size
        scene_size = max(1, round(width * job.resolution)), max(1, round(height * job.resolution))
        scene_job = replace(job, size=scene_size)
        main = self._draw_scene(scene_job, self._window_cache, _views(scene_job, with_overlays=True))

        screen = self.gpu.context.screen
        screen.viewport = (*job.corner, *job.size)  # moderngl's own idea of the window's size goes stale
        screen.scissor = (*job.corner, *job.size)
        is_pixel_for_pixel = scene_size == job.size and not any(job.corner)
        self._copy(main.target, screen, [] if is_pixel_for_pixel else [("STRETCHED", 1)])
        self.gpu.context.enable(moderngl.BLEND)
        self._finish(job)

    def picture(self, job: RenderJob) -> Array:
        """Draw a screenshot, and return its pixels."""
        main = self._draw_scene(job, self._screenshot_cache, _views(job, with_overlays=True))
        self._finish(job)
        return main.target.read()

    def capture(self, job: RenderJob, view: View, channels: Sequence[str]) -> dict[str, Array]:
        """Draw one view alone, with no HUD, and return any of its "color", "depth" and "entity"."""
        cache = self._capture_cache
        images = {}
        if "color" in channels:
            camera_pass = self._draw_scene(job, cache, [view], CAPTURE_KEY)
            images["color"] = camera_pass.target.read()
        else:
            self._begin(job, cache)
            camera_pass = CameraPass(self.gpu, cache, job, view, self._target(job, cache), CAPTURE_KEY)
            surfaces.gather(camera_pass)
        if "depth" in channels or "entity" in channels:
            images |= depth.read_depth_and_entities(camera_pass)
        self.gpu.context.gc()
        return {name: images[name] for name in channels}

    def _begin(self, job: RenderJob, cache: ResourceCache) -> None:
        """Pose the entities for this moment between two ticks, and start the counts afresh."""
        begin_picture(job.world, moved=interpolate_poses(job.world))
        self.gpu.draw_calls = 0
        self.gpu.commands.draw_calls = 0
        job.stats.drawn = 0
        job.stats.culled = 0
        cache.next_picture()

    def _draw_scene(
        self, job: RenderJob, cache: ResourceCache, views: list[View], key: Hashable | None = None
    ) -> CameraPass:
        """Draw everything that goes under the HUD, and return the pass of the first view, the main one."""
        self._begin(job, cache)
        for camera in texture_cameras(job.world):
            self._draw_into_texture(job, cache, camera, main_view=views[0])
        camera_passes = self._draw_views(job, cache, views, key)
        custom_passes.run_post_passes(camera_passes)
        return camera_passes[0]

    def _draw_views(
        self, job: RenderJob, cache: ResourceCache, views: list[View], key: Hashable | None
    ) -> list[CameraPass]:
        """Draw some views into one target. `key` is that of a lone view; with None, each has its number."""
        target = self._target(job, cache)
        _, _, main_width, main_height = views[0].rect
        if (main_width, main_height) != job.size:  # the viewports may leave some of the picture uncovered
            target.clear(BLACK, PixelRect(0, 0, *job.size))
        camera_passes = []
        for number, view in enumerate(views):
            camera_passes.append(CameraPass(self.gpu, cache, job, view, target, key or number))
        for camera_pass in camera_passes:
            for step in CAMERA_PASSES:
                step(camera_pass)
        target.resolve()
        bloom.draw_bloom(camera_passes[0])
        return camera_passes

    def _draw_into_texture(self, job: RenderJob, cache: ResourceCache, entity: int, main_view: View) -> None:
        """Draw a camera that has a target. That is written last, so a camera may see its own picture."""
        camera = job.world.get(entity, Camera)
        assert camera.target
        height, width, _ = camera.target.pixels.shape
        job = replace(job, size=(width, height))
        if camera.mirror:
            view = mirrored_view(job.world, entity, main_view, job.size)
            if view is None or not surfaces.is_quad_in_view(job.world, entity, main_view):
                return
        else:
            view = camera_view(job.world, entity, job.size)
        (camera_pass,) = self._draw_views(job, cache, [view], ("texture", entity))

        # Materials read the sRGB copy, and the HUD and a game's own shaders read the other.
        for srgb in (True, False):
            texture = self.gpu.texture(camera.target, srgb)
            framebuffer = cache.get(
                ("into", id(texture)), functools.partial(self.gpu.context.framebuffer, texture)
            )
            self._copy(camera_pass.target, framebuffer, [("MIRRORED" if camera.mirror else "FLIPPED", 1)])
            texture.build_mipmaps()

    def _copy(self, target: RenderTarget, into: moderngl.Framebuffer, defines: Defines) -> None:
        """Copy a finished picture with shaders/present.frag."""
        self.gpu.state(into, moderngl.NOTHING, write_depth=False)
        color_texture(target.picture).use(0)
        self.gpu.programs.named("present", defines, vertex="fullscreen").draw_fullscreen()

    def _finish(self, job: RenderJob) -> None:
        """Draw the HUD into the bound framebuffer, fill in the stats, and free what is no longer used."""
        gpu = self.gpu
        overlays.draw_overlays(gpu, job.world, _views(job, with_overlays=False), job.size, job.density)
        gpu.commands.run()
        job.stats.draw_calls = gpu.draw_calls + gpu.commands.draw_calls
        job.stats.resolution = job.resolution
        job.stats.renderer = gpu.context.info["GL_RENDERER"]
        job.stats.software = gpu.software
        gpu.context.gc()

    def _target(self, job: RenderJob, cache: ResourceCache) -> RenderTarget:
        context = self.gpu.context
        limit = context.info["GL_MAX_RENDERBUFFER_SIZE"]
        require(max(job.size) <= limit, f"this GPU draws at most {limit} pixels a side")
        samples = min(job.quality.samples, max(1, context.max_samples))
        has_bloom = job.quality.bloom and job.world.resource(Environment).bloom > 0
        key = "target", job.size, samples, has_bloom
        return cache.get(key, lambda: RenderTarget(context, job.size, samples, has_bloom))


def _views(job: RenderJob, *, with_overlays: bool) -> list[View]:
    """The views on the screen, in drawing order. There is always at least one."""
    replacement = job.view(job.size)
    if replacement:
        return [replacement]
    cameras: list[int | None] = [*shown_cameras(job.world)]
    if not cameras:
        cameras.append(None)  # `camera_view` has a default
    if with_overlays:
        cameras += overlay_cameras(job.world)
    return [camera_view(job.world, camera, job.size) for camera in cameras]


IN_WINDOWS: dict[int, Renderer] = {}
"""The renderer of the window that is open on each thread, by the thread's id."""
_FORK_GUARD = ForkGuard("drawing")
_WINDOWLESS_LOCK = threading.RLock()


@contextmanager
def any_renderer() -> Iterator[Renderer]:
    """A renderer whose context is current, for a screenshot.

    If this thread has a window, it is the window's, since a second context would displace that one.
    Otherwise it is the process's one windowless renderer, which threads take turns with.
    """
    window_renderer = IN_WINDOWS.get(threading.get_ident())
    if window_renderer:
        yield window_renderer
        return
    _FORK_GUARD.check()
    with _WINDOWLESS_LOCK:
        renderer = _windowless_renderer()
        with renderer.gpu.context:
            yield renderer


@functools.cache
def _windowless_renderer() -> Renderer:
    context = make_context(windowless=True)
    if sys.platform == "win32":  # a new context is left current on this thread, so no other could take it
        ctypes.windll.opengl32.wglMakeCurrent(None, None)
    with context:
        return Renderer(context)
