"""One picture being drawn, and one camera's part in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from engine.ecs.world import World
from engine.graphics.components.camera import Camera
from engine.graphics.components.environment import Environment
from engine.graphics.quality import Quality
from engine.graphics.render.batch import Batch
from engine.graphics.render.custom import RenderPass, Stage
from engine.graphics.render.gpu import Gpu, refill
from engine.graphics.render.sources.draw_list import DrawRequest
from engine.graphics.render.stats import Stats
from engine.graphics.render.target import Target
from engine.graphics.render.view_block import ViewBlock
from engine.graphics.view import View

T = TypeVar("T")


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
    corner: tuple[int, int] = (0, 0)
    """Where in the window the picture goes, from the bottom left."""
    expects_lamps: bool = False
    """Whether to use shaders that a first lamp won't change."""


@dataclass
class Store:
    """What passes keep from one picture to the next. What a picture doesn't ask for is dropped."""

    _last: dict[Any, Any] = field(default_factory=dict)
    _now: dict[Any, Any] = field(default_factory=dict)

    def get(self, key: Any, make: Callable[[], T]) -> T:
        if key not in self._now:
            self._now[key] = self._last.pop(key) if key in self._last else make()
        return self._now[key]  # type: ignore[no-any-return]

    def next_picture(self) -> None:
        self._last, self._now = self._now, {}


class CameraPass:
    def __init__(self, gpu: Gpu, store: Store, job: Job, view: View, target: Target, name: object) -> None:
        self.gpu, self.store, self.job, self.view, self.target, self.name = (
            gpu,
            store,
            job,
            view,
            target,
            name,
        )
        self.world, self.quality, self.environment = job.world, job.quality, job.world.resource(Environment)
        self.camera = job.world.get(view.camera, Camera) if view.camera else Camera()
        self.is_overlay = self.camera.overlay and name != "alone"
        self.block = ViewBlock(view, job.time)
        self.block.defines |= {"BLOOM": 1} if target.glow else {}
        self.batch = self.keep("seen", lambda: Batch(gpu))
        left, top, width, height = map(int, view.rect)
        self.rect = left, target.size[1] - top - height, width, height
        """As OpenGL counts it, from the bottom."""
        self.block.values["viewport_corner"] = self.rect[:2]
        layers = None if self.camera.layers is None else tuple(self.camera.layers)
        self.request = DrawRequest(self.block.volume, tuple(self.block.axes[2].tolist()), layers, view.camera)
        self.shadow_reach, self.has_depth = 0.0, False

    def keep(self, key: Any, make: Callable[[], T]) -> T:
        """Something of this camera's own."""
        return self.store.get((self.name, key), make)

    def send_block(self) -> None:
        buffer = self.store.get("block", lambda: self.gpu.context.buffer(reserve=4, dynamic=True))
        refill(buffer, self.block.values)
        buffer.bind_to_uniform_block(0)
