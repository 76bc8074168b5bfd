"""The ready-made screens."""

from collections.abc import Callable, Sequence
from textwrap import shorten
from typing import Any

from engine.ecs.game_state import GameState
from engine.ecs.input.bindings import Controls, controls
from engine.ecs.schedule import takes
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.features.audio.sound import Audio
from engine.features.ui.rebinding import Rebinding
from engine.features.ui.routing import Page
from engine.features.ui.screens import ScreenStack, add_screen
from engine.features.ui.widgets import Ui
from engine.persistence.replay.slots import SavedGame

_SIZES = ((640, 360), (960, 540), (1280, 720), (1600, 900), (1920, 1080), (2560, 1440), (3840, 2160))
_CAPS = (30, 60, 120, 144, 240, 360)


def _line(summary: Any) -> str:
    if isinstance(summary, dict):
        summary = [f"{key}: {value}" for key, value in summary.items()]
    text = (
        ", ".join(map(str, summary)) if isinstance(summary, list) else "" if summary is None else str(summary)
    )
    return text if isinstance(summary, str) else shorten(text, 48)


class Screens(ScreenStack):
    """`app.screens`. Each `add_` method makes a screen of that name, with buttons for the others."""

    def add_title(self, text: str, subtitle: str = "", *, state: str | None = None) -> None:
        """The first screen that a window shows. Play closes it, and enters `state`, if given, afresh."""

        def start() -> None:
            self.close_all()
            world = self._app.world
            if state is not None and (state != world.state or world.tick):
                world.state = state
                world.resource(GameState).wanted = state

        def title(ui: Ui, world: World) -> None:
            ui.label(text, 84)
            if subtitle:
                ui.label(subtitle, color=self.theme.accent)
            ui.space(24)
            with ui.column(width=320):
                if self._saved() and ui.button("Continue"):
                    self._load(self._saved()[0].name)
                if ui.button("New game" if self._saved() else "Play"):
                    start()
                self._doors(ui, "load", "settings")

        add_screen(
            self, "title", Page(title, pauses=True, closable=False, panel=False, skip=start), first=True
        )

    def add_pause(self, keys: Controls = ("escape", "pad start")) -> None:
        """These keys open and close it."""

        def pause(ui: Ui, world: World) -> None:
            ui.label("Paused", 44)
            ui.space(4)
            if ui.button("Resume"):
                self.close()
            self._doors(ui, "save", "load", "settings")

        add_screen(self, "pause", Page(pause, pauses=True, keys=controls(keys)))

    def add_settings(
        self,
        volumes: Sequence[str] = ("master", "music", "effects"),
        more: Callable[[Ui, World], object] | None = None,
    ) -> None:
        """Display, quality, these volumes, sensitivity, what `more` adds, and the screen "controls"."""
        app, rebinding = self._app, Rebinding(self._app.input)

        def settings(ui: Ui, world: World) -> None:
            ui.label("Settings", 34)
            with ui.scroll(490):
                self._display(ui)
                levels = world.resource(Audio).volumes
                for group in volumes:
                    text = "Volume" if group == "master" else group.capitalize()
                    if (level := ui.slider(text, levels.get(group, 1.0), step=0.05)) != levels.get(
                        group, 1.0
                    ):
                        levels[group] = level
                app.input.sensitivity = ui.slider(
                    "Mouse sensitivity", app.input.sensitivity, 0.2, 3, step=0.1
                )
                if more:
                    more(ui, world)
            with ui.row():
                if ui.button("Controls"):
                    self.open("controls")
                if ui.button("Back"):
                    self.close()

        def rebind(ui: Ui, world: World) -> None:
            rebinding.show(ui, self.theme, self.close, has_played=world.tick > 0)

        self._settings.keep()
        add_screen(self, "settings", Page(settings, pauses=True))
        add_screen(self, "controls", Page(rebind, pauses=True))

    def add_saves(self, slots: int = 3, summary: Callable[[World], str] | None = None) -> None:
        """The screens "save" and "load". `summary` gives a line to show for a slot, such as "Level 3"."""
        require(summary is None or takes(summary, None), "`summary` is a function of the world")

        def save(ui: Ui, world: World) -> None:
            saved = {each.name.casefold(): each for each in self._saved()}
            names = [f"Slot {number + 1}" for number in range(slots)]
            if name := self._slots(ui, "Save", [(name, saved.get(name.casefold())) for name in names]):
                if name.casefold() in saved and self._notice != (
                    question := f"Press again to replace {name}."
                ):
                    self._notice = question
                else:
                    self._attempt(lambda: self._app.saves.save(name, summary and summary(world)), "Saved.")

        def load(ui: Ui, world: World) -> None:
            if name := self._slots(ui, "Load", [(each.name, each) for each in self._saved()]):
                self._load(name)

        add_screen(self, "save", Page(save, pauses=True))
        add_screen(self, "load", Page(load, pauses=True))

    _notice = ""
    _listing: tuple[object, list[SavedGame]] = None, []

    def _saved(self) -> list[SavedGame]:
        """The folder is read once each time that a screen comes to the top."""
        if "load" in self._pages and self._listing[0] is not self._stack:
            self._listing, self._notice = (self._stack, self._app.saves.list()), ""
        return self._listing[1]

    def _slots(self, ui: Ui, title: str, slots: list[tuple[str, SavedGame | None]]) -> str | None:
        ui.label(title, 34)
        chosen = None
        with ui.scroll(440, width=620):
            for name, saved in slots:
                about = (
                    "Empty"
                    if not saved
                    else "Can't be read"
                    if saved.problem
                    else f"{saved.time:%d %b %Y, %H:%M}"
                )
                with ui.row():
                    if saved and saved.thumbnail:
                        ui.picture(saved.thumbnail, (160, 90))
                    lines = filter(None, (name, about, _line(saved and saved.summary)))
                    chosen = name if ui.button("\n".join(lines), size=19) else chosen
        ui.label(self._notice or ("" if slots else "There are no saved games."), 18, color=self.theme.accent)
        if ui.button("Back"):
            self.close()
        return chosen

    def _load(self, name: str) -> None:
        if self._attempt(lambda: self._app.saves.load(name), ""):
            self.close_all()
        elif self.current != "load":
            notice = self._notice
            self.open("load")
            self._listing, self._notice = (self._stack, self._listing[1]), notice

    def _attempt(self, action: Callable[[], object], done: str) -> bool:
        try:
            action()
        except EngineError as error:
            self._notice = str(error)
            return False
        self._listing, self._notice = (self._stack, self._app.saves.list()), done
        return True

    def _doors(self, ui: Ui, *names: str) -> None:
        for name in names:
            if name in self._pages and (name != "load" or self._saved()) and ui.button(name.capitalize()):
                self.open(name)
        if ui.button("Quit"):
            (self._app.window.on_close or self._app.quit)()

    def _display(self, ui: Ui) -> None:
        app, window = self._app, self._app.window
        window.full_screen = ui.toggle("Full screen", window.full_screen)
        desktop_width, desktop_height = window.desktop_size
        fitting = [size for size in _SIZES if size[0] <= desktop_width and size[1] <= desktop_height]
        sizes = {f"{w} × {h}": (w, h) for w, h in sorted({*fitting, window.size})}
        window.size = sizes[
            ui.choice("Window size", "{} × {}".format(*window.size), [*sizes], enabled=not window.full_screen)
        ]
        window.vsync = ui.toggle("Vertical sync", window.vsync)
        window.frame_cap = ui.choice("Frame limit", window.frame_cap, sorted({*_CAPS, window.frame_cap}))
        shown = app.quality.capitalize() if isinstance(app.quality, str) else "Custom"
        if (quality := ui.choice("Quality", shown, ["Auto", "Low", "Medium", "High"])) != shown:
            app.quality = quality.lower()
