"""Drawing a window only when its picture would change, and sleeping otherwise.

It serves while no ticks run: in a paused game, and in the editor. Where it can't tell, it says to draw.
"""

import time

from engine.app.world_watch import WorldWatch, are_equal
from engine.assets.library import LIBRARY, Library
from engine.assets.texture import TEXTURE_UPDATES
from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.reflect.fields import is_built_in
from engine.graphics.components.deformers import DeformerList
from engine.graphics.components.gizmos import ImmediateDrawing, ImmediateDrawings
from engine.graphics.render.job import RenderJob
from engine.languages.translator import translator_of
from engine.platform import sdl

_SHORTEST_SLEEP_SECONDS = 1 / 60
_SLEEP_SHARE = 0.05
"""A sleep lasts this share of the time since the last event or change, so a timed change is hardly late."""
_WATCH_SPACING = 10
"""Copies of the world are this many times as far apart as one takes, in case each goes stale at once."""


class Redraws:
    """Remembers what a window's last picture was made from. `shaders` is its renderer's library."""

    def __init__(self, shaders: Library) -> None:
        self._shaders = shaders
        self._shown: list[object] | None = None
        """All that the picture shows but the world's state. None if that is unknown."""
        self._watch: WorldWatch | None = None
        self._next_watch_at = 0.0
        self._last_activity_at = time.monotonic()

    def forget(self) -> None:
        """Have the next picture drawn, whatever is in it."""
        self._shown = None
        self._watch = None

    def note_event(self, *, is_input: bool) -> None:
        """Input matters only by what it changes. After any other event, the picture may have been lost."""
        self.stay_alert()
        if not is_input:
            self._shown = None

    def stay_alert(self) -> None:
        """Keep the next sleeps short."""
        self._last_activity_at = time.monotonic()

    def is_needed(self, job: RenderJob, besides: object = None) -> bool:
        """Whether to draw a job. If so, it counts as drawn. `besides` stands for all else that would show."""
        if _runs_unknown_code(job):
            self.forget()
            return True
        drawings = service(job.world, ImmediateDrawings)
        translator = translator_of(job.world)
        shown = [
            besides,
            job.world.tick,
            (job.time, job.size, job.corner, job.density, job.resolution, job.quality),
            (LIBRARY.version, self._shaders.version, TEXTURE_UPDATES.count),
            translator.catalogues if translator else None,
            _contents(drawings.tick),
            _contents(drawings.frame),
        ]
        is_same = are_equal(shown, self._shown)
        self._shown = shown
        if self._watch and (self._watch.world is not job.world or self._watch.has_changed()):
            self._watch = None
        if is_same and self._watch:
            return False
        self.stay_alert()
        if is_same:
            self._start_watching(job)
        return True

    def sleep(self, longest: float) -> float:
        """Wait for an event, and return the seconds that took. It waits no more than `longest`."""
        started = time.monotonic()
        seconds = max(_SLEEP_SHARE * (started - self._last_activity_at), _SHORTEST_SLEEP_SECONDS)
        sdl.wait_for_event(min(seconds, longest))
        return time.monotonic() - started

    def _start_watching(self, job: RenderJob) -> None:
        started = time.monotonic()
        if started >= self._next_watch_at:
            self._watch = WorldWatch(job.world)
            self._next_watch_at = started + _WATCH_SPACING * (time.monotonic() - started)


def _runs_unknown_code(job: RenderJob) -> bool:
    """A game's own passes, sources of draws and deformers may show anything, such as the time of day."""
    functions: list[object] = [deformer.pose for deformer in service(job.world, DeformerList)]
    functions += [source for source, is_steady in internals(job.world).draw_sources.items if not is_steady]
    return bool(job.passes) or not all(map(is_built_in, functions))


def _contents(drawing: ImmediateDrawing) -> list[object]:
    """A drawing as values that can be compared with a later one's."""
    contents: list[object] = [list(drawing.frusta), list(drawing.markers), list(drawing.veils)]
    contents.append(drawing.fonts)
    contents += [(segments.tobytes(), color) for segments, color in drawing.lines]
    for items in (drawing.hud, drawing.notes):
        contents.append([tuple(vars(item).values()) for item in items])
    for canvases in (drawing.hud_canvases, drawing.menu_canvases):
        contents.append([canvas.size for canvas in canvases])
        for canvas in canvases:
            runs = [run for run in canvas.runs if run.parts]
            contents.append([(run.rows().tobytes(), run.atlas, run.texture) for run in runs])
    return contents
