"""What the App shares with the window's loop and the command, and hides from games."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from engine.core.world import internals
from engine.inspector.inspected import Inspected
from engine.maths.vec import Array
from engine.render.custom import RenderPass, Stage
from engine.replay.timeline import Timeline
from engine.visuals.quality import Quality, choose_quality

if TYPE_CHECKING:
    from engine.render.renderer import Job, Renderer


class Played(Inspected, Protocol):
    """The part of App that the loop uses."""

    title: str
    quality: str | Quality

    def advance(self) -> None: ...
    def quit(self) -> None: ...


class Code(Protocol):
    """A game's files of Python, which may be edited while it runs."""

    error: str

    def poll(self) -> None: ...
    def recover(self, error: Exception) -> bool: ...


@dataclass
class Runtime:
    app: Played
    timeline: Timeline
    passes: list[tuple[Stage, RenderPass]] = field(default_factory=list)
    hotkeys: dict[str, tuple[Callable[[], object], str]] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    """A sample's options, for a recording to keep."""
    renderer: "Renderer | None" = None
    """The window's, while one is open."""
    running: bool = False
    code: Code | None = None

    def picture(self, size: tuple[int, int]) -> Array:
        from engine.render.renderer import windowless_renderer

        if self.renderer:
            return self.renderer.picture(self.job(self.renderer, size))
        with windowless_renderer() as renderer:
            return renderer.picture(self.job(renderer, size))

    def job(self, renderer: "Renderer", size: tuple[int, int]) -> "Job":
        from engine.render.renderer import Job

        app = self.app
        quality = choose_quality(app.quality, software=renderer.software, live=renderer is self.renderer)
        seconds = max(0.0, app.tick - 1 + internals(app.world).alpha) * app.clock.dt
        return Job(app.world, size, quality, seconds, self.passes, app.stats)
