"""Asking the renderer for pictures of an App, for its window or for an array.

The renderer is imported inside the methods, so that an App which draws nothing never loads OpenGL.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine.ecs.base_world import internals
from engine.graphics.quality import choose_quality
from engine.graphics.render.custom import RenderPass, Stage
from engine.graphics.view import View
from engine.maths.vec import Array

if TYPE_CHECKING:
    from engine.app.app import App
    from engine.graphics.render.job import RenderJob
    from engine.graphics.render.renderer import Renderer


class Pictures:
    """Draws one App's world as it stands. It runs no systems."""

    def __init__(self, app: "App") -> None:
        self._app = app
        self.passes: list[tuple[Stage, RenderPass]] = []
        """The game's own, from `App.add_render_pass`."""
        self.window_renderer: Renderer | None = None
        """The window's renderer, while one is open."""
        self.steps_down = 0
        """How far "auto" has lowered the quality, because the window's frames were slow."""

    def picture(self, size: tuple[int, int]) -> Array:
        """What the window would show at this size, as height x width x 3 bytes."""
        from engine.graphics.render.renderer import any_renderer

        with any_renderer() as renderer:
            return renderer.picture(self.job(renderer, size))

    def capture(self, view: View, channels: Sequence[str]) -> dict[str, Array]:
        """One view's channels, as `App.capture` describes them."""
        from engine.graphics.render.renderer import any_renderer

        _, _, width, height = view.rect
        with any_renderer() as renderer:
            return renderer.capture(self.job(renderer, (int(width), int(height))), view, channels)

    def job(self, renderer: "Renderer", size: tuple[int, int]) -> "RenderJob":
        """All that a renderer needs to know to draw the present moment."""
        from engine.graphics.render.job import RenderJob

        app = self._app
        is_live = renderer is self.window_renderer
        quality = choose_quality(
            app.quality, software=renderer.software, live=is_live, steps_down=self.steps_down
        )
        ticks_shown = max(0.0, app.tick - 1 + internals(app.world).alpha)
        return RenderJob(app.world, size, quality, ticks_shown * app.clock.dt, self.passes, app.stats)
