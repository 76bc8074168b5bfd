"""The screens that a game has, and the stack of those that are open."""

from collections.abc import Iterable
from contextlib import ExitStack
from itertools import takewhile
from typing import Any

from engine import App
from engine.ecs.base_world import internals
from engine.ecs.input.input import source_of
from engine.errors import EngineError, require, suggest
from engine.features.audio.sound import Sound, play_sound
from engine.features.ui.focus import Focus
from engine.features.ui.layout import Node, Ruler
from engine.features.ui.painting import Painter
from engine.features.ui.routing import Page, Router, Shown
from engine.features.ui.settings import Settings, noting_changes
from engine.features.ui.theme import Theme
from engine.features.ui.widgets import Ui, roots_of
from engine.graphics.canvas import Canvas
from engine.graphics.components.gizmos import Sketches
from engine.graphics.view import Screen
from engine.persistence.replay.timeline import Timeline
from engine.plugin import service


class ScreenStack:
    """What `Screens` does, apart from the ready-made ones."""

    def __init__(self, app: App, timeline: Timeline, settings: Settings) -> None:
        self.theme = Theme()
        """It may be changed or replaced at any time."""
        self._app, self._timeline, self._settings = app, timeline, settings
        self._devices = source_of(app.input).devices
        self._pages: dict[str, Page] = {}
        self._stack: list[Shown] = []
        self._huds: list[Shown] = []
        self._first: str | None = None
        self._state: str | None = None
        """The game's, when the screens last followed it."""
        self._router = Router(self._devices, self._targets, self._open_by_key)
        self._was_paused: bool | None = None
        self._pointer, self._running = self._devices.pointer, False

    @property
    def current(self) -> str | None:
        """The name of the screen on top, or None."""
        return self._stack[-1].name if self._stack else None

    def open(self, name: str) -> None:
        """Put a screen on top. If it is open already, those above it close."""
        if name not in self._pages:
            raise EngineError(
                f"no screen is named {name!r}{suggest(name, self._pages) or '; make one with @app.screen'}"
            )
        names = [each.name for each in self._stack]
        self._change(
            self._stack[: names.index(name) + 1]
            if name in names
            else [*self._stack, Shown(name, self._pages[name], Focus(0))]
        )

    def close(self) -> None:
        """Close the screen on top, if there is one."""
        self._change(self._stack[:-1])

    def close_all(self) -> None:
        """Close every screen."""
        self._change([])

    def _change(self, stack: list[Shown]) -> None:
        if self._timeline.effects.is_repeating:
            return
        self._stack, clock = stack, self._app.clock
        if any(each.page.pauses for each in stack):
            self._was_paused, clock.paused = (
                clock.paused if self._was_paused is None else self._was_paused,
                True,
            )
        elif self._was_paused is not None:
            clock.paused = self._was_paused
            self._was_paused = None

    def _targets(self) -> list[Shown]:
        top = self._stack[-1:]
        return top if self._was_paused is not None else top + [*filter(self._is_on, self._huds)]

    def _is_on(self, shown: Shown) -> bool:
        return shown.page.when is None or bool(shown.page.when(self._app.world))

    def _open_by_key(self, control: str) -> bool:
        for name, page in self._pages.items() if self._was_paused is None else ():
            if control in page.keys and (page.when is None or page.when(self._app.world)):
                self.open(name)
                return True
        return False

    def _frame(self, seconds: float) -> None:
        """For a screenshot, the screens show but take no input."""
        world, devices = self._app.world, self._devices
        picture, sketch = service(world, Screen).size, service(world, Sketches).frame
        size = picture or (
            round(devices.screen[0] * devices.density),
            round(devices.screen[1] * devices.density),
        )
        huds = [*filter(self._is_on, self._huds)]
        if not picture:
            self._take_input(seconds)
        with ExitStack() as watches:
            if not picture and any(each.focus.has_actions for each in (*huds, *self._stack[-1:])):
                watches.enter_context(self._timeline.watching())
                watches.enter_context(
                    noting_changes(self._settings, lambda: any(e.focus.held for e in self._stack))
                )
            sketch.widgets = Canvas(size) if huds else None
            for shown in huds:
                self._show(shown, sketch.widgets, live=not picture)
            if top := next(reversed(self._stack), None):
                sketch.screen = canvas = Canvas(size)
                if self._was_paused is not None:
                    canvas.cover(self.theme.backdrop)
                self._show(top, canvas, live=not picture)
                sketch.screen = canvas if self._stack else None

    def _take_input(self, seconds: float) -> None:
        moved, self._pointer = self._pointer != self._devices.pointer, self._devices.pointer
        self._router.repeat(seconds)
        for shown in self._targets():
            focus, before = shown.focus, shown.focus.number
            focus.waiting = max(focus.waiting - min(seconds, 0.25), 0.0)
            if moved and focus.roots is not None and not any(event.verb == "press" for event in shown.events):
                focus.point_at(self._pointer, lets_go=not shown.name)
            while shown.events:
                if shown.events[0].verb == "back" and not (focus.line.spelling or focus.has_actions):
                    shown.events.clear()
                    self.close() if shown.name else setattr(focus, "number", None)
                elif (shown.events[0].verb == "back" and not focus.line.spelling) or not focus.act(
                    shown.events[0]
                ):
                    break
                else:
                    shown.events.popleft()
            if focus.has_actions and not focus.held and not focus.is_typing:
                self._sound(self.theme.press_sound)
            elif focus.number not in (before, None):
                self._sound(self.theme.move_sound)

    def _show(self, shown: Shown, canvas: Any, *, live: bool) -> None:
        inside, focus = internals(self._app.world), shown.focus
        ui = Ui(focus, Node("panel", pad=28) if shown.page.panel else Node("column"))
        inside.in_frame = self._running = True
        try:
            shown.page.function(ui, self._app.world)
        finally:
            inside.in_frame = self._running = False
            focus.forget_actions()
        ruler = Ruler(canvas, self.theme, roots := roots_of(ui))
        focus.settle(roots, ruler.scale / self._devices.density) if live else focus.scroll(roots)
        painter = Painter(ruler, focus)
        for root in roots:
            painter.paint(root)

    def _sound(self, file: Any) -> None:
        if file:
            play_sound(self._app.world, Sound(file, group="interface"))


def add_screen(screens: ScreenStack, name: str, page: Page, *, first: bool = False) -> None:
    """With the name "", it is a HUD."""
    require(callable(page.function), f"a screen is a function (ui, world), not {page.function!r}")
    internals(screens._app.world).registry.add_module(getattr(page.function, "__globals__", {}))
    screens._devices.interceptor, screens._first = screens._router.take, name if first else screens._first
    if name:
        screens._pages[name] = page
        screens._state = screens._state if page.during is None else None
        for shown in screens._stack:
            shown.page = page if shown.name == name else shown.page
    else:
        screens._huds.append(Shown("", page, Focus(None)))


def run_screens(screens: ScreenStack, seconds: float) -> None:
    if (screens._stack or screens._huds) and not screens._running:
        screens._frame(seconds)


def follow_state(screens: ScreenStack) -> None:
    """A replay has no one to close them, so they wait for its end."""
    state = screens._app.world.state
    if state != screens._state and not screens._timeline.is_replaying:
        screens._state, stack = state, screens._stack
        kept = [*takewhile(lambda shown: shown.page.during in (None, state), stack)]
        if kept != stack:
            screens._change(kept)
        for name, page in screens._pages.items():
            if page.during == state:
                screens.open(name)


def open_first(screens: ScreenStack) -> None:
    if screens._first and not screens._stack:
        screens.open(screens._first)


def skip_first(screens: ScreenStack) -> None:
    skip = screens._pages[screens._first].skip if screens._first else None
    if skip and not (screens._timeline.is_replaying or screens._app.world.tick):
        with screens._timeline.watching():
            skip()


def router_of(screens: ScreenStack) -> Router:
    return screens._router


def typed_field(screens: ScreenStack) -> list[float] | None:
    """The box of the text field that has the focus, in the window's pixels."""
    for focus in (shown.focus for shown in screens._targets()):
        if focus.is_typing and focus.node:
            return [each * focus.scale for each in focus.node.track]
    return None


def keys_of(screens: ScreenStack) -> Iterable[tuple[str, str]]:
    """The keys that open screens, each with the screen's name."""
    return [(key, name) for name, page in screens._pages.items() for key in page.keys]
