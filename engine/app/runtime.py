"""What the App shares with the window's loop and the command, and hides from games."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from engine.ecs.base_world import internals
from engine.graphics.quality import choose_quality
from engine.graphics.render.custom import RenderPass, Stage
from engine.graphics.view import View
from engine.maths.vec import Array
from engine.persistence.replay.timeline import Timeline

if TYPE_CHECKING:
    from engine.app.app import App
    from engine.features.audio.mixer import Mixer
    from engine.graphics.render.renderer import Renderer
    from engine.graphics.render.shot import Job


class Code(Protocol):
    """A game's files of Python, which may be edited while it runs."""

    error: str

    def poll(self) -> None: ...
    def recover(self, error: Exception) -> bool: ...


@dataclass
class Launch:
    """How the process was started. A built game's launcher changes it before the game's code runs."""

    is_built: bool = False
    """Whether the inspector and hot reload are off."""
    name: str = ""
    """A built game's."""
    run: Callable[[Any], object] | None = None
    """What `App.run` does with the app, in place of opening its window."""
    seed: int | None = None
    """That of a recording which is about to be replayed."""


LAUNCH = Launch()


@dataclass
class Runtime:
    app: "App"
    timeline: Timeline
    run_frame: Callable[[float | None], None]
    """As `App.advance`, for a loop that notes for itself when the world is edited between frames."""
    passes: list[tuple[Stage, RenderPass]] = field(default_factory=list)
    hotkeys: dict[str, tuple[Callable[[], object], str]] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    """A sample's options, for a recording to keep."""
    renderer: "Renderer | None" = None
    """The window's, while one is open."""
    running: bool = False
    code: Code | None = None
    steps_down: int = 0
    """How far "auto" has lowered the quality, because the window's frames were slow."""
    overridden: tuple[str, ...] = ()
    """The player's settings that a command's options stand in for."""
    hint: str = ""
    """What stays in the window's corner, in place of the passing hint about F1."""
    mixer: "Mixer | None" = None
    """The one with no device."""
    _last_piece: float = 0.0

    def listen(self, seconds: float, advance: Callable[[float], object]) -> Array:
        """Pairs of 16-bit samples. `advance` is given the time of each piece once that has been mixed."""
        from engine.features.audio.mixer import Mixer
        from engine.features.audio.outputs import Output
        from engine.features.audio.voices import RATE

        app, mixer = self.app, self.mixer or Mixer(Output())
        self.mixer, left, pieces = mixer, round(seconds * RATE), [np.zeros((0, 2), np.int16)]
        while frames := min(left, RATE // 60):
            mixer.update(app.world, self._last_piece, app.clock.paused)
            pieces.append(mixer.output.take(frames))
            self._last_piece, left = frames / RATE, left - frames
            advance(frames / RATE)
        return np.concatenate(pieces)

    def picture(self, size: tuple[int, int]) -> Array:
        from engine.graphics.render.renderer import any_renderer

        with any_renderer() as renderer:
            return renderer.picture(self.job(renderer, size))

    def capture(self, view: View, channels: Sequence[str]) -> dict[str, Array]:
        from engine.graphics.render.renderer import any_renderer

        with any_renderer() as renderer:
            return renderer.capture(
                self.job(renderer, (int(view.rect[2]), int(view.rect[3]))), view, channels
            )

    def job(self, renderer: "Renderer", size: tuple[int, int]) -> "Job":
        from engine.graphics.render.shot import Job

        app, live = self.app, renderer is self.renderer
        quality = choose_quality(
            app.quality, software=renderer.software, live=live, steps_down=self.steps_down
        )
        seconds = max(0.0, app.tick - 1 + internals(app.world).alpha) * app.clock.dt
        return Job(app.world, size, quality, seconds, self.passes, app.stats)
