"""The order of the passes."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache

import moderngl

from engine.camera.camera import shown_cameras
from engine.camera.view import View, camera_view
from engine.core.guards import ForkGuard
from engine.errors import require
from engine.input.frame import hud_scale
from engine.maths.vec import Array
from engine.plugin import service
from engine.render.bloom import BloomPass
from engine.render.context import make_context
from engine.render.custom import RenderFrame, RenderPass, Stage
from engine.render.draw_list import DrawList
from engine.render.gpu import Gpu, refill
from engine.render.lighting import light_view
from engine.render.lines import draw_lines
from engine.render.looks import Looks
from engine.render.overlays import draw_overlays
from engine.render.shadows import ShadowPass
from engine.render.sky import SkyPass
from engine.render.stats import Stats
from engine.render.surfaces import draw_surfaces
from engine.render.target import Target
from engine.render.view_block import LAYOUT, ViewBlock
from engine.transform.interpolation import interpolate_poses
from engine.transform.world import World
from engine.visuals.environment import Environment
from engine.visuals.quality import Quality


@dataclass
class Job:
    """One picture to draw."""

    world: World
    size: tuple[int, int]
    quality: Quality
    time: float
    passes: Sequence[tuple[Stage, RenderPass]]
    stats: Stats
    density: float = 1.0
    """Pixels of the picture for each pixel of the window."""
    resolution: float = 1.0
    """The share of the picture's width at which a window's scene is drawn."""
    view: Callable[[tuple[int, int]], View | None] = lambda size: None
    """Gives a view of that size to show in place of the world's cameras."""


class Renderer:
    """Draws any world with one context."""

    def __init__(self, context: moderngl.Context) -> None:
        self.gpu = Gpu(context)
        self.software = self.gpu.software
        self._lists: list[list[DrawList]] = []
        """For each view, one for the camera and one for each shadow cascade."""
        self._shadows, self._sky, self._bloom = (
            ShadowPass(self.gpu),
            SkyPass(self.gpu),
            BloomPass(self.gpu),
        )
        self._block = context.buffer(reserve=LAYOUT.itemsize, dynamic=True)
        self._target: Target | None = None

    def picture(self, job: Job) -> Array:
        """Draw, and read the pixels back."""
        target = self._draw_scene(job)
        self._finish(job)
        return target.read()

    def show(self, job: Job) -> None:
        """Draw into the window. moderngl's idea of the window's size goes stale, so it is told."""
        size = max(1, round(job.size[0] * job.resolution)), max(1, round(job.size[1] * job.resolution))
        target, screen = self._draw_scene(replace(job, size=size)), self.gpu.context.screen
        screen.viewport = screen.scissor = (0, 0, *job.size)
        self._bind(screen, moderngl.NOTHING, write_depth=False)
        target.picture.color_attachments[0].use(0)  # type: ignore[union-attr]
        self.gpu.programs.named(
            "present", [("STRETCHED", 1)] * (size != job.size), vertex="fullscreen"
        ).cover()
        self.gpu.context.enable(moderngl.BLEND)
        self._finish(job)

    def _draw_scene(self, job: Job) -> Target:
        environment = job.world.resource(Environment)
        service(job.world, Looks).update(job.world, moved=interpolate_poses(job.world))
        target = self._target_for(job, glows=job.quality.bloom and environment.bloom > 0)
        views = _views(job)
        self.gpu.draw_calls = job.stats.drawn = job.stats.culled = 0
        if views[0].rect[2:] != job.size:
            target.clear((0.0, 0.0, 0.0), (0, 0, *job.size))
        shape = [1 + job.quality.shadow_cascades] * len(views)
        if list(map(len, self._lists)) != shape:
            self._lists = [[DrawList(self.gpu.context) for _ in range(count)] for count in shape]
        for view, lists in zip(views, self._lists, strict=True):
            self._draw_view(job, view, target, lists)
        target.resolve()
        self._bloom.draw(target, environment.bloom)
        self._run_passes(job, "post", views[0], target, target.picture)
        return target

    def _finish(self, job: Job) -> None:
        gpu, stats = self.gpu, job.stats
        draw_overlays(gpu, job.world, _views(job), job.size, job.density)
        stats.draw_calls, stats.resolution = gpu.draw_calls, job.resolution
        stats.renderer, stats.software = gpu.context.info["GL_RENDERER"], gpu.software
        gpu.context.gc()

    def _target_for(self, job: Job, glows: bool) -> Target:
        context = self.gpu.context
        settings = job.size, min(job.quality.samples, max(1, context.max_samples)), glows
        if not self._target or self._target.settings != settings:
            most = context.info["GL_MAX_RENDERBUFFER_SIZE"]
            require(max(job.size) <= most, f"this GPU draws at most {most} pixels a side")
            self._target = Target(context, *settings)
        return self._target

    def _draw_view(self, job: Job, view: View, target: Target, lists: list[DrawList]) -> None:
        gpu, world, context, drawn = self.gpu, job.world, self.gpu.context, lists[0]
        background = world.resource(Environment).background
        block = ViewBlock(view, job.time)
        block.defines |= {"BLOOM": 1} if target.glow else {}
        shadow_reach = light_view(world, block)
        self._block.bind_to_uniform_block(0)
        refill(self._block, block.values)  # a user's vertex shader needs the time in the shadow pass too
        context.depth_func = "<="
        self._shadows.draw(world, block, shadow_reach, job.quality, lists[1:])
        self._sky.prepare(background, block)
        refill(self._block, block.values)
        drawn.gather(world, block.volume, block.axes[2])
        job.stats.drawn, job.stats.culled = job.stats.drawn + drawn.drawn, job.stats.culled + drawn.culled

        left, top, width, height = map(int, view.rect)
        rect = left, job.size[1] - top - height, width, height
        target.clear(background if isinstance(background, tuple) else (0.0, 0.0, 0.0), rect)
        target.scene.viewport = target.scene_without_glow.viewport = rect
        self._bind(target.scene, moderngl.DEPTH_TEST, write_depth=True)
        draw_surfaces(gpu, drawn, drawn.solid, block, job.quality)
        self._bind(target.scene, moderngl.DEPTH_TEST, write_depth=False)
        self._sky.draw(background, block)
        self._bind(target.scene, moderngl.DEPTH_TEST | moderngl.BLEND, write_depth=False)
        draw_surfaces(gpu, drawn, drawn.see_through, block, job.quality)
        self._run_passes(job, "scene", view, target, target.scene_without_glow)
        draw_lines(gpu, world, block, max(1.0, 2 * hud_scale(job.size)))

    def _run_passes(
        self, job: Job, stage: Stage, view: View, target: Target, into: moderngl.Framebuffer
    ) -> None:
        """Run the user's passes, and leave `into` bound whatever they changed."""
        flags = moderngl.BLEND | (moderngl.DEPTH_TEST if stage == "scene" else 0)
        self._bind(into, flags, write_depth=True)
        for render_pass in (each for at, each in job.passes if at == stage):
            render_pass(RenderFrame(job.world, view, self.gpu, target, stage))
            self._bind(into, flags, write_depth=True)

    def _bind(self, framebuffer: moderngl.Framebuffer, flags: int, *, write_depth: bool) -> None:
        context = self.gpu.context
        framebuffer.depth_mask = write_depth
        framebuffer.use()
        context.enable_only(flags)
        context.front_face = "ccw"
        context.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA


def _views(job: Job) -> list[View]:
    cameras: Sequence[int | None] = shown_cameras(job.world) or [None]
    own = job.view(job.size)
    return [own] if own else [camera_view(job.world, camera, job.size) for camera in cameras]


_WINDOWLESS, _DRAWING = ForkGuard("drawing"), threading.RLock()


@contextmanager
def windowless_renderer() -> Iterator[Renderer]:
    """The one renderer for screenshots, with its context current. Threads take turns with it."""
    _WINDOWLESS.check()
    with _DRAWING:
        renderer = _make_windowless()
        with renderer.gpu.context:
            yield renderer


@cache
def _make_windowless() -> Renderer:
    context = make_context(windowless=True)
    with context:
        return Renderer(context)
