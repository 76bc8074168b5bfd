"""The Renderer, which runs the passes in order to make a picture."""

import ctypes
import functools
import sys
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import moderngl

from engine.ecs.guards import ForkGuard
from engine.ecs.hierarchy.interpolation import interpolate_poses
from engine.errors import require
from engine.graphics.components.camera import Camera
from engine.graphics.components.camera_layout import CameraLayout, camera_layout, own_seat
from engine.graphics.components.environment import Environment
from engine.graphics.render.camera_pass import CAPTURE_KEY, CameraPass
from engine.graphics.render.commands import REPLACING
from engine.graphics.render.context import make_context
from engine.graphics.render.gpu import Gpu
from engine.graphics.render.job import RenderJob
from engine.graphics.render.passes import (
    bloom,
    custom_passes,
    depth,
    lamp_shadows,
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
from engine.graphics.view import View, camera_view, mirrored_view, view_in
from engine.maths.vec import Array

CAMERA_PASSES: Sequence[Callable[[CameraPass], None]] = (
    lighting.set_suns_and_air,
    sky.set_sky_light,
    lighting.set_probes,
    lamps.set_lamps,
    shadows.fit_cascades,
    surfaces.gather,  # for the camera, the cascades and the lamps at once
    shadows.choose_cascades,
    lighting.keep_shaders,
    surfaces.send_block,
    lamp_shadows.draw_lamp_shadows,  # into each lamp's row of its shadow map, if anything near it has moved
    shadows.draw_cascades,  # into the sun's shadow map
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
        scene_job = job if scene_size == job.size else replace(job, size=scene_size)
        cameras = camera_layout(job.world, own_seat(job.world))
        views = _views(scene_job, cameras)
        commands = self.gpu.commands
        try:
            camera_passes = self._draw_scene(scene_job, self._window_cache, views.all, cameras)
            screen = self.gpu.context.screen
            rect = PixelRect(*job.corner, *job.size)  # moderngl's own idea of the window's size goes stale
            commands.set_scissor(screen, rect)
            is_pixel_for_pixel = scene_job is job and job.corner == (0, 0)
            target = camera_passes[0].target
            self._copy(target, screen, rect, [] if is_pixel_for_pixel else [("STRETCHED", 1)])
            shown = views.shown if scene_job is job else _views(job, cameras).shown
            overlays.draw_overlays(camera_passes, job, shown, screen, rect)
            self._fill_in_stats(job)
        finally:
            self._finish()

    def picture(self, job: RenderJob) -> Array:
        """Draw a screenshot, and return its pixels."""
        cameras = camera_layout(job.world, own_seat(job.world))
        views = _views(job, cameras)
        try:
            camera_passes = self._draw_scene(job, self._screenshot_cache, views.all, cameras)
            target = camera_passes[0].target
            overlays.draw_overlays(camera_passes, job, views.shown, target.picture, target.whole)
            self._fill_in_stats(job)
        finally:
            self._finish()
        return target.read()

    def capture(self, job: RenderJob, view: View, channels: Sequence[str]) -> dict[str, Array]:
        """Draw one view alone, with no HUD, and return any of its "color", "depth" and "entity"."""
        cache = self._capture_cache
        images = {}
        try:
            if "color" in channels:
                cameras = camera_layout(job.world, own_seat(job.world))
                (camera_pass,) = self._draw_scene(job, cache, [view], cameras, CAPTURE_KEY)
                self.gpu.commands.run()
                images["color"] = camera_pass.target.read()
            else:
                self._begin(job, cache)
                camera_pass = CameraPass(self.gpu, cache, job, view, self._target(job, cache), CAPTURE_KEY)
                surfaces.gather(camera_pass)
                surfaces.send_block(camera_pass)
            if "depth" in channels or "entity" in channels:
                images |= depth.read_depth_and_entities(camera_pass)
        finally:
            self._finish()
        return {name: images[name] for name in channels}

    def _begin(self, job: RenderJob, cache: ResourceCache) -> None:
        """Pose the entities for this moment between two ticks, and start the counts afresh."""
        begin_picture(job.world, moved=interpolate_poses(job.world))
        self.gpu.commands.draw_calls = 0
        job.stats.drawn = 0
        job.stats.culled = 0
        cache.next_picture()
        cache.of(job.world).next_picture()

    def _draw_scene(
        self,
        job: RenderJob,
        cache: ResourceCache,
        views: list[View],
        cameras: CameraLayout,
        key: Hashable | None = None,
    ) -> list[CameraPass]:
        """Draw everything that goes under the HUD, and return each view's pass. The first is the main one."""
        self._begin(job, cache)
        for camera in cameras.into_textures:
            self._draw_into_texture(job, cache, camera, main_view=views[0])
        camera_passes = self._draw_views(job, cache, views, key)
        custom_passes.run_post_passes(camera_passes)
        return camera_passes

    def _draw_views(
        self, job: RenderJob, cache: ResourceCache, views: list[View], key: Hashable | None
    ) -> list[CameraPass]:
        """Draw some views into one target. `key` is that of a lone view; with None, each has its number."""
        target = self._target(job, cache)
        _, _, main_width, main_height = views[0].rect
        if (main_width, main_height) != job.size:  # the viewports may leave some of the picture uncovered
            target.clear(self.gpu.commands, BLACK, target.whole)
        camera_passes = []
        for number, view in enumerate(views):
            camera_passes.append(CameraPass(self.gpu, cache, job, view, target, key or number))
        for camera_pass in camera_passes:
            for step in CAMERA_PASSES:
                step(camera_pass)
        target.resolve(self.gpu.commands)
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
            defines: Defines = [("MIRRORED" if camera.mirror else "FLIPPED", 1)]
            self._copy(camera_pass.target, framebuffer, camera_pass.target.whole, defines)
            self.gpu.commands.build_mipmaps(texture)

    def _copy(
        self, target: RenderTarget, into: moderngl.Framebuffer, rect: PixelRect, defines: Defines
    ) -> None:
        """Copy a finished picture with shaders/present.frag."""
        commands = self.gpu.commands
        commands.draw_into(into, rect, REPLACING)
        commands.bind_texture(0, color_texture(target.picture))
        commands.draw_fullscreen(
            self.gpu.programs.named("present", defines, vertex="fullscreen"), counted=False
        )

    def _fill_in_stats(self, job: RenderJob) -> None:
        gpu = self.gpu
        job.stats.draw_calls = gpu.commands.draw_calls
        job.stats.resolution = job.resolution
        job.stats.renderer = gpu.name
        job.stats.software = gpu.software

    def _finish(self) -> None:
        """Run the commands, and free what is no longer used.

        They are run even after an error, since what is kept between pictures takes them to have been.
        """
        self.gpu.commands.run()
        self.gpu.context.gc()

    def _target(self, job: RenderJob, cache: ResourceCache) -> RenderTarget:
        has_bloom = job.quality.bloom and job.world.resource(Environment).bloom > 0
        key = "target", job.size, job.quality.samples, has_bloom
        return cache.get(key, lambda: self._make_target(job, has_bloom))

    def _make_target(self, job: RenderJob, has_bloom: bool) -> RenderTarget:
        context = self.gpu.context
        limit = context.info["GL_MAX_RENDERBUFFER_SIZE"]
        require(max(job.size) <= limit, f"this GPU draws at most {limit} pixels a side")
        samples = min(job.quality.samples, max(1, context.max_samples))
        return RenderTarget(context, job.size, samples, has_bloom)


class _Views(NamedTuple):
    """The views on the screen, in drawing order."""

    shown: list[View]
    """One for each viewport. There is always at least one."""
    all: list[View]
    """Those, and then the overlays'."""


def _views(job: RenderJob, cameras: CameraLayout) -> _Views:
    replacement = job.view(job.size)
    if replacement:
        return _Views([replacement], [replacement])
    shown = [view_in(job.world, cameras, camera, job.size) for camera in cameras.shown]
    if not shown:
        shown = [view_in(job.world, cameras, None, job.size)]  # it has a default
    return _Views(
        shown, shown + [view_in(job.world, cameras, camera, job.size) for camera in cameras.overlays]
    )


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
