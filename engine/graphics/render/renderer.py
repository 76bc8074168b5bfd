"""The order of the passes."""

import ctypes
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial

import moderngl

from engine.ecs.guards import ForkGuard
from engine.ecs.hierarchy.interpolation import interpolate_poses
from engine.errors import require
from engine.graphics.components.camera import Camera, overlay_cameras, shown_cameras, texture_cameras
from engine.graphics.components.environment import Environment
from engine.graphics.render.context import make_context
from engine.graphics.render.gpu import Gpu
from engine.graphics.render.passes import (
    bloom,
    depth,
    lamps,
    lighting,
    lines,
    overlays,
    shadows,
    sky,
    surfaces,
    users,
)
from engine.graphics.render.shot import CameraPass, Job, Store
from engine.graphics.render.sources.gathering import begin_picture
from engine.graphics.render.target import Target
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
    users.run_scene_passes,
    lines.draw_lines,
)
"""Each camera's. One that has nothing to do returns at once."""


class Renderer:
    """Draws any world with one context."""

    def __init__(self, context: moderngl.Context) -> None:
        self.gpu = Gpu(context)
        self.software = self.gpu.software
        self._stores = {purpose: Store() for purpose in ("show", "picture", "capture")}

    def picture(self, job: Job) -> Array:
        """Draw, and read the pixels back."""
        target = self._draw_scene(job, self._stores["picture"], _views(job))[0].target
        self._finish(job)
        return target.read()

    def capture(self, job: Job, view: View, channels: Sequence[str]) -> dict[str, Array]:
        """One camera alone, with no HUD."""
        store = self._stores["capture"]
        if "color" in channels:
            (shot,) = self._draw_scene(job, store, [view], "alone")
            found = {"color": shot.target.read()}
        else:
            self._begin(job, store)
            found, shot = {}, CameraPass(self.gpu, store, job, view, self._target(job, store), "alone")
            surfaces.gather(shot)
        found |= depth.read_depth_and_entities(shot) if {*channels} - {"color"} else {}
        self.gpu.context.gc()
        return {name: found[name] for name in channels}

    def show(self, job: Job) -> None:
        """Draw into the window. moderngl's idea of the window's size goes stale, so it is told."""
        size = max(1, round(job.size[0] * job.resolution)), max(1, round(job.size[1] * job.resolution))
        scaled, screen = replace(job, size=size), self.gpu.context.screen
        target = self._draw_scene(scaled, self._stores["show"], _views(scaled))[0].target
        screen.viewport = screen.scissor = (*job.corner, *job.size)
        self._copy(target, screen, [("STRETCHED", 1)] * (size != job.size or any(job.corner)))
        self.gpu.context.enable(moderngl.BLEND)
        self._finish(job)

    def _begin(self, job: Job, store: Store) -> None:
        begin_picture(job.world, moved=interpolate_poses(job.world))
        self.gpu.draw_calls = job.stats.drawn = job.stats.culled = 0
        store.next_picture()

    def _draw_scene(self, job: Job, store: Store, views: list[View], name: str = "") -> list[CameraPass]:
        self._begin(job, store)
        for camera in texture_cameras(job.world):
            self._draw_texture(job, store, camera, views[0])
        shots = self._draw_views(job, store, views, name)
        users.run_post_passes(shots)
        return shots

    def _draw_views(self, job: Job, store: Store, views: list[View], name: object) -> list[CameraPass]:
        target = self._target(job, store)
        if views[0].rect[2:] != job.size:
            target.clear((0.0, 0.0, 0.0), (0, 0, *job.size))
        shots = [
            CameraPass(self.gpu, store, job, view, target, name or number)
            for number, view in enumerate(views)
        ]
        for shot in shots:
            for draw in CAMERA_PASSES:
                draw(shot)
        target.resolve()
        bloom.draw_bloom(shots[0])
        return shots

    def _draw_texture(self, job: Job, store: Store, entity: int, main: View) -> None:
        """The copies that materials read are written last, so a camera may see its own picture."""
        camera = job.world.get(entity, Camera)
        texture = camera.target
        assert texture
        job = replace(job, size=texture.pixels.shape[1::-1])
        view = (
            mirrored_view(job.world, entity, main, job.size)
            if camera.mirror
            else camera_view(job.world, entity, job.size)
        )
        if view is None or (camera.mirror and not surfaces.is_in_view(job.world, entity, main)):
            return
        (shot,) = self._draw_views(job, store, [view], ("texture", entity))
        for srgb in (True, False):
            copy = self.gpu.texture(texture, srgb)
            into = store.get(("into", id(copy)), partial(self.gpu.context.framebuffer, copy))
            self._copy(
                shot.target,
                into,
                [("FLIPPED", "vec2(1.0 - uv.x, 1.0 - uv.y)" if camera.mirror else "vec2(uv.x, 1.0 - uv.y)")],
            )
            copy.build_mipmaps()

    def _copy(
        self, target: Target, into: moderngl.Framebuffer, defines: Sequence[tuple[str, object]]
    ) -> None:
        self.gpu.state(into, moderngl.NOTHING, write_depth=False)
        target.picture.color_attachments[0].use(0)  # type: ignore[union-attr]
        self.gpu.programs.named("present", defines, vertex="fullscreen").cover()

    def _finish(self, job: Job) -> None:
        gpu, stats = self.gpu, job.stats
        overlays.draw_overlays(gpu, job.world, _views(job, overlays=False), job.size, job.density)
        stats.draw_calls, stats.resolution = gpu.draw_calls, job.resolution
        stats.renderer, stats.software = gpu.context.info["GL_RENDERER"], gpu.software
        gpu.context.gc()

    def _target(self, job: Job, store: Store) -> Target:
        context, glows = self.gpu.context, job.quality.bloom and job.world.resource(Environment).bloom > 0
        most = context.info["GL_MAX_RENDERBUFFER_SIZE"]
        require(max(job.size) <= most, f"this GPU draws at most {most} pixels a side")
        settings = job.size, min(job.quality.samples, max(1, context.max_samples)), glows
        return store.get(settings, lambda: Target(context, *settings))


def _views(job: Job, overlays: bool = True) -> list[View]:
    cameras: list[int | None] = [*shown_cameras(job.world)]
    cameras = cameras or [None]
    cameras += overlay_cameras(job.world) if overlays else []
    own = job.view(job.size)
    return [own] if own else [camera_view(job.world, camera, job.size) for camera in cameras]


_WINDOWLESS, _DRAWING = ForkGuard("drawing"), threading.RLock()
IN_WINDOWS: dict[int, Renderer] = {}
"""The renderer of the window that is open on each thread."""


@contextmanager
def any_renderer() -> Iterator[Renderer]:
    """One with its context current. A second context would unseat a window's, so then it is the window's.

    Otherwise it is the one for screenshots, which threads take turns with.
    """
    if own := IN_WINDOWS.get(threading.get_ident()):
        yield own
        return
    _WINDOWLESS.check()
    with _DRAWING:
        renderer = _make_windowless()
        with renderer.gpu.context:
            yield renderer


@cache
def _make_windowless() -> Renderer:
    context = make_context(windowless=True)
    if sys.platform == "win32":  # it is left current on this thread, where no other could take it
        ctypes.windll.opengl32.wglMakeCurrent(None, None)
    with context:
        return Renderer(context)
