"""`app.screens`: all that a game does with its menus, apart from showing widgets."""

import inspect
from collections.abc import Callable, Iterable, Sequence

from engine import App, World
from engine.plugin import RawInput, require

from .actions import is_pad
from .rebinding import ControlsScreen, translated_label
from .save_screens import SaveScreens
from .settings_screen import SettingsScreen
from .stack import ScreenDefinition, ScreenFunction, ScreenStack
from .theme import Theme
from .title_and_pause import PauseScreen, TitleScreen


class Screens:
    """`app.screens`. Each `add_` method makes a screen of that name, with buttons for the others."""

    def __init__(self, app: App, stack: ScreenStack) -> None:
        self._app = app
        self._stack = stack
        self._saves = SaveScreens(app, stack)

    @property
    def theme(self) -> Theme:
        """How the menus look and sound. It may be changed or replaced at any time."""
        return self._stack.theme

    @theme.setter
    def theme(self, theme: Theme) -> None:
        self._stack.theme = theme

    def __contains__(self, name: str) -> bool:
        """Whether the game has a screen of that name."""
        return name in self._stack.definitions

    @property
    def current(self) -> str | None:
        """The name of the screen on top, or None. Online, a tick gets None, as every machine's must."""
        top = None if self._stack.is_in_online_tick else self._stack.top
        return top.name if top else None

    def open(self, name: str) -> None:
        """Put a screen on top. If it is open already, those above it close."""
        self._stack.open(name)

    def close(self) -> None:
        """Close the screen on top, if there is one."""
        self._stack.close()

    def close_all(self) -> None:
        """Close every screen."""
        self._stack.close_all()

    def control_name(self, action: str, *, pad: bool = False) -> str:
        """An action's first key or mouse button, or its first control on a `pad`, as the player reads it.

        It is for prompts, and follows their bindings, keyboard and language. With no such control, it is "".
        """
        raw = RawInput(self._app.world)
        bindings = raw.standard_bindings | raw.game_bindings | raw.player_bindings
        names = [name for name in (f"0:{action}", action, f"{raw.own_seat}:{action}") if name in bindings]
        require(names, f"no action is named {action!r}: bind it first")
        controls, _ = bindings[names[0]]
        return next((translated_label(raw, control) for control in controls if is_pad(control) == pad), "")

    def add(
        self,
        function: ScreenFunction,
        *,
        pauses: bool,
        keys: tuple[str, ...],
        first: bool,
        closable: bool | None,
        panel: bool,
        when: Callable[[World], object] | None,
        during: str | None,
    ) -> None:
        """`App.screen` calls this, with `keys` checked, and `when` as a function. Games use that instead."""
        _require_function(function)
        name = getattr(function, "__name__", "screen")
        if closable is None:
            closable = not first and during is None
        self._stack.define(name, ScreenDefinition(function, pauses, keys, closable, panel, when, during))
        if first:
            self._stack.first = name

    def add_hud(self, function: ScreenFunction, *, when: Callable[[World], object] | None) -> None:
        """`App.hud` calls this, with `when` as a function. Games use that instead."""
        _require_function(function)
        self._stack.add_hud(ScreenDefinition(function, panel=False, when=when))

    def add_title(self, text: str, subtitle: str = "", *, state: str | None = None) -> None:
        """The first screen that a window shows. Play closes it, and enters `state`, if given, afresh."""
        screen = TitleScreen(self._app, self._stack, self._saves, text, subtitle, state)
        self._app.screen(screen.title, pauses=True, first=True, panel=False)
        self._stack.definitions["title"].on_skip = screen.start_game

    def add_pause(self, keys: str | Iterable[str] = ("escape", "pad start")) -> None:
        """The screen "pause". These keys open and close it."""
        self._app.screen(PauseScreen(self._app, self._stack, self._saves).pause, pauses=True, keys=keys)

    def add_settings(
        self, volumes: Sequence[str] = ("master", "music", "effects"), more: ScreenFunction | None = None
    ) -> None:
        """Language, display, quality, these volumes, sensitivity, what `more` adds, and "controls"."""
        self._app.settings.keep()
        self._app.screen(SettingsScreen(self._app, volumes, more).settings, pauses=True)
        self._app.screen(ControlsScreen(self._app).controls, pauses=True)

    def add_online(self, players: int = 4, relay: str = "") -> None:
        """The screen "online", for hosting and joining a match of up to `players`.

        `relay` is the address of the game's own relay, which the player may change or clear.
        """
        from .online_screen import OnlineScreen

        require(type(players) is int and 2 <= players <= 4, f"a match has 2 to 4 players, not {players!r}")
        require(isinstance(relay, str), f'a relay is an address, like "example.org:4433", not {relay!r}')
        self._app.screen(OnlineScreen(self._app, self._stack, players, relay).online, pauses=True)

    def add_saves(self, slots: int = 3, summary: Callable[[World], str] | None = None) -> None:
        """The screens "save" and "load". `summary` gives a line to show for a slot, such as "Level 3"."""
        require(summary is None or _takes_one_argument(summary), "`summary` is a function of the world")
        self._saves.slot_count = slots
        self._saves.summarize = summary
        self._app.screen(self._saves.save, pauses=True)
        self._app.screen(self._saves.load, pauses=True)


def _require_function(function: object) -> None:
    require(callable(function), f"a screen is a function (ui, world), not {function!r}")


def _takes_one_argument(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function).bind(None)
    except (TypeError, ValueError):
        return False
    return not isinstance(function, type)
