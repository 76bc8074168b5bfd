"""What the App asks the renderer for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine.ecs.world import World
from engine.graphics.quality import Quality
from engine.graphics.render.custom import RenderPass, Stage
from engine.graphics.render.stats import Stats
from engine.graphics.view import View


@dataclass
class RenderJob:
    """One picture to draw."""

    world: World
    size: tuple[int, int]
    """The picture's width and height, in pixels."""
    quality: Quality
    time: float
    """The game's seconds, which shaders read as `time`."""
    passes: Sequence[tuple[Stage, RenderPass]]
    """The game's own passes, each with the stage at which it runs."""
    stats: Stats
    """The renderer fills this in."""
    density: float = 1.0
    """Pixels of the picture for each pixel of the window."""
    resolution: float = 1.0
    """The share of the picture's width at which a window's scene is drawn."""
    view: Callable[[tuple[int, int]], View | None] = lambda size: None
    """May give a view of that size to show in place of the world's cameras, as the editor does."""
    corner: tuple[int, int] = (0, 0)
    """Where in the window the picture goes, from the bottom left."""
    expects_lamps: bool = False
    """Whether to use shaders that can already draw lamps, so that a game's first lamp compiles nothing."""
