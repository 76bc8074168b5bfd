"""The screens that a game has, and the stack of those that are open."""

from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from engine import App, EngineError, World
from engine.plugin import RawInput, TickControl, is_repeating, is_replaying, suggest, timing

from .actions import MenuEvent
from .focus import Focus
from .hand import Hand
from .key_handler import KeyHandler
from .mouse_handler import MOUSE_VERBS, MouseHandler
from .picture import ScreenPicture
from .theme import Theme
from .ui import Ui

ScreenFunction: TypeAlias = Callable[[Ui, World], object]

_PAUSE_MENUS = ("pause", "online")


@dataclass
class ScreenDefinition:
    """A screen's function, with how it behaves. `App.screen` describes the fields."""

    function: ScreenFunction
    pauses: bool = False
    keys: tuple[str, ...] = ()
    closable: bool = True
    panel: bool = True
    when: Callable[[World], object] | None = None
    during: str | None = None
    on_skip: Callable[[], object] | None = None
    """For a first screen, what stands in for the player where there is none to show it to."""

    def is_allowed(self, world: World) -> bool:
        return self.when is None or bool(self.when(world))


@dataclass(eq=False)
class OpenScreen:
    """A screen on the stack, or a HUD."""

    name: str
    """It is "" for a HUD."""
    definition: ScreenDefinition
    focus: Focus
    events: deque[MenuEvent] = field(default_factory=deque)
    """Those that its focus has yet to act on."""
    pictures: dict[bool, ScreenPicture] = field(default_factory=dict)
    """Its last picture in a live frame, under True, and in a screenshot."""

    def __post_init__(self) -> None:
        self.mouse = MouseHandler(self.focus)
        self._keys = KeyHandler(self.focus)

    @property
    def is_hud(self) -> bool:
        return not self.name

    def handle(self, event: MenuEvent) -> bool:
        """Act on an event. Returns false if it must wait for the next frame."""
        focus = self.focus
        if focus.must_wait:
            return False
        if event.verb in MOUSE_VERBS and focus.has_layout and not focus.key_wait:
            self.mouse.handle(event)
            return True
        return self._keys.handle(event)


class _ComingState(NamedTuple):
    """A state that an online game is in, though a rollback may yet take that back."""

    name: str
    seen_at_tick: int


class ScreenStack:
    """Which screens are open. It keeps the clock paused for as long as any of them `pauses`.

    Online the others play on, so such a screen only takes all of this player's input.
    """

    def __init__(self, app: App) -> None:
        self._app = app
        self.theme = Theme()
        self.definitions: dict[str, ScreenDefinition] = {}
        self.first: str | None = None
        """The name of the screen that a window opens with."""
        self.screens: list[OpenScreen] = []
        """From the bottom up."""
        self.huds: list[OpenScreen] = []
        self.ticks = TickControl(app)
        self._raw = RawInput(app.world)
        self.hand = Hand(app.input.send, lambda: self._raw.sent)
        self.version = 0
        """It rises whenever a screen is opened or closed."""
        self._followed_state: str | None = None
        """The game's state when the screens last followed it."""
        self._coming_state: _ComingState | None = None
        self.pauses_game = False
        """Whether any open screen `pauses`."""
        self._was_paused: bool | None = None
        """Whether the clock was paused before a screen paused it. None while no screen does."""

    @property
    def top(self) -> OpenScreen | None:
        return self.screens[-1] if self.screens else None

    @property
    def is_online(self) -> bool:
        return self.ticks.driver is not None

    @property
    def is_in_online_tick(self) -> bool:
        return self.is_online and timing(self._app.world).in_tick

    @property
    def is_guest(self) -> bool:
        """Whether this machine is in another's match, and so may not load or start a game."""
        driver = self.ticks.driver
        return driver is not None and not driver.may_jump

    def is_open(self, name: str) -> bool:
        return any(screen.name == name for screen in self.screens)

    @property
    def is_only_pause(self) -> bool:
        """Whether the clock is paused, and would be running if no screen were open."""
        return self._was_paused is False and self.is_clock_paused

    @property
    def has_title_open(self) -> bool:
        """Whether the first screen is among the open ones, and is one that Esc doesn't close."""
        return any(screen.name == self.first and not screen.definition.closable for screen in self.screens)

    def shown_huds(self) -> list[OpenScreen]:
        return [hud for hud in self.huds if hud.definition.is_allowed(self._app.world)]

    def taking_input(self) -> list[OpenScreen]:
        """The top screen if any, and then the HUDs from the top down, unless a screen has paused the game."""
        top = self.screens[-1:]
        return top if self.pauses_game else top + self.shown_huds()[::-1]

    @property
    def is_clock_paused(self) -> bool:
        return self._app.clock.paused

    def define(self, name: str, definition: ScreenDefinition) -> None:
        """Add a screen, or replace the one of that name, even while it is open."""
        former = self.definitions.get(name)
        self.definitions[name] = definition
        if definition.during not in (None, former and former.during):
            self._followed_state = None  # the game may be in its state already
        for screen in self.screens:
            if screen.name == name:
                screen.definition = definition

    def undefine(self, names: Collection[str]) -> None:
        """Close and forget some screens. The clock then follows what the open ones now say of pausing."""
        for name in names:
            self.definitions.pop(name, None)
        self._change_to([screen for screen in self.screens if screen.name not in names])

    def add_hud(self, definition: ScreenDefinition) -> None:
        self.huds.append(OpenScreen("", definition, Focus(None, self.hand)))

    def open(self, name: str) -> None:
        if name not in self.definitions:
            hint = suggest(name, self.definitions) or "; make one with @app.screen"
            raise EngineError(f"no screen is named {name!r}{hint}")
        screens, kept = self._split_at_pause_menu()
        if any(screen.name == name for screen in kept):
            return
        names = [screen.name for screen in screens]
        if name in names:
            self._change_to(screens[: names.index(name) + 1] + kept)
            return
        driver = self.ticks.driver
        if driver and name == self.first and not timing(self._app.world).in_tick:
            driver.stop()  # The player has quit to the title.
        self._change_to([*screens, self._new_screen(name), *kept])

    def open_first(self) -> None:
        """As the window opens. Unlike `open`, it leaves a match that the program has begun alone."""
        if self.first:
            self._change_to([self._new_screen(self.first)])

    def open_by_key(self, control: str) -> bool:
        """Open the screen that has this among its keys. Returns whether there was one."""
        if self.pauses_game:
            return False
        for name, definition in self.definitions.items():
            if control in definition.keys and definition.is_allowed(self._app.world):
                self.open(name)
                return True
        return False

    def close(self) -> None:
        screens, kept = self._split_at_pause_menu()
        self._change_to(screens[:-1] + kept)

    def close_all(self) -> None:
        _, kept = self._split_at_pause_menu()
        self._change_to(kept)

    def _split_at_pause_menu(self) -> tuple[list[OpenScreen], list[OpenScreen]]:
        """The screens that the caller may change, and those that stay on top of them.

        Online, ticks run behind a pause menu. They leave it alone, with whatever it has led to.
        """
        if not self.is_in_online_tick:
            return self.screens, []
        beneath = list(takewhile(lambda screen: screen.name not in _PAUSE_MENUS, self.screens))
        return beneath, self.screens[len(beneath) :]

    def close_players_own(self) -> None:
        """Close the title, the pause menu and whatever they have led to."""
        self._change_to(self._games_screens())

    def reset_focus(self) -> None:
        """Put the top screen's focus on its first control, as when it opened."""
        if self.top:
            self.screens = [*self.screens[:-1], self._new_screen(self.top.name)]

    def reopen(self, screens: list[OpenScreen]) -> None:
        """Put back screens that were open a moment ago."""
        self._change_to(screens)

    def forget_state(self) -> None:
        """Have `follow_state` take the game's state as new, since it is being entered afresh."""
        self._followed_state = None

    def follow_state(self) -> None:
        """Open and close the screens that go with a state. In a replay, no one could close them."""
        state = self._app.world.state
        if state == self._followed_state or is_replaying(self._app):
            return
        if self.is_online:
            self._follow_state_online(state)
            return
        self._followed_state = state
        staying = list(takewhile(lambda screen: screen.definition.during in (None, state), self.screens))
        if staying != self.screens:
            self._change_to(staying)
        for name, definition in self.definitions.items():
            if definition.during == state:
                self.open(name)

    def _follow_state_online(self, state: str) -> None:
        """A screen closes at once, since what it shows may be gone, but opens only for a confirmed state.

        Whatever the player has opened for themselves stays on top.
        """
        tick = self._app.tick
        coming = self._coming_state
        if coming is None or coming.name != state or tick < coming.seen_at_tick:
            coming = _ComingState(state, tick)
        self._coming_state = coming
        self._followed_state = None

        games = self._games_screens()
        own = self.screens[len(games) :]
        games = list(takewhile(lambda screen: screen.definition.during in (None, state), games))
        if tick - self.ticks.unconfirmed_ticks >= coming.seen_at_tick:
            self._followed_state = state
            self._coming_state = None
            for name, definition in self.definitions.items():
                if definition.during == state and not self.is_open(name):
                    games.append(self._new_screen(name))
        own = [screen for screen in own if screen.definition.during in (None, state)]
        if games + own != self.screens:
            self._change_to(games + own)

    def _games_screens(self) -> list[OpenScreen]:
        """Those beneath the first that the player has opened for themselves."""
        return list(takewhile(lambda screen: not self._is_players_own(screen), self.screens))

    def _is_players_own(self, screen: OpenScreen) -> bool:
        definition = screen.definition
        return definition.during is None and (bool(definition.keys) or screen.name in (self.first, "online"))

    def _new_screen(self, name: str) -> OpenScreen:
        return OpenScreen(name, self.definitions[name], Focus(0, self.hand))

    def _change_to(self, screens: list[OpenScreen]) -> None:
        if is_repeating(self._app.world):
            return
        for screen in self.screens:
            screen.focus.held = None
        self.hand.cancel()
        self.screens = screens
        self.version += 1
        self.pauses_game = any(screen.definition.pauses for screen in screens)
        self.apply_pause()

    def apply_pause(self) -> None:
        """Call it when the screens have changed, and when a match has begun or ended."""
        clock = self._app.clock
        if self.pauses_game and self.is_online:
            self._raw.release_all()
        if self.pauses_game and not self.is_online:
            if self._was_paused is None:
                self._was_paused = clock.paused
            clock.paused = True
        elif self._was_paused is not None:
            clock.paused = self._was_paused
            self._was_paused = None
