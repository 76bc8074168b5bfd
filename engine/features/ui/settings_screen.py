"""The ready-made screen "settings". It only changes the App, and `app.settings` keeps what has changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine import App, Audio, World, tr

from .stack import ScreenFunction
from .ui import Ui

_WINDOW_SIZES = ((640, 360), (960, 540), (1280, 720), (1600, 900), (1920, 1080), (2560, 1440), (3840, 2160))
_FRAME_CAPS = (30, 60, 120, 144, 240, 360)


class _NamedOption(NamedTuple):
    """An option of a choice, with the name that the player sees."""

    value: str
    name: str


@dataclass
class SettingsScreen:
    """`Screens.add_settings` describes it."""

    app: App
    volume_groups: Sequence[str]
    more: ScreenFunction | None

    def settings(self, ui: Ui, world: World) -> None:
        app = self.app
        ui.label(tr("Settings"), 34)
        with ui.scroll(514):
            self._show_language(ui)
            self._show_window(ui)
            self._show_quality(ui)
            self._show_volumes(ui, world.resource(Audio).volumes)
            sensitivity = app.input.sensitivity
            app.input.sensitivity = ui.slider(tr("Mouse sensitivity"), sensitivity, 0.2, 3, step=0.1)
            if self.more:
                self.more(ui, world)
        with ui.row():
            if ui.button(tr("Controls")):
                app.screens.open("controls")
            if ui.button(tr("Back")):
                app.screens.close()

    def _show_language(self, ui: Ui) -> None:
        """Each language goes by its own name, so that a player who can't read the screen can find theirs."""
        languages = self.app.languages
        names = languages.available
        if len(names) > 1:
            shown = _NamedOption(languages.current, names.get(languages.current, languages.current))
            chosen = ui.choice(tr("Language"), shown, _options_of(names), mirrors=False)
            if chosen != shown:
                languages.current = chosen.value

    def _show_window(self, ui: Ui) -> None:
        window = self.app.window
        window.full_screen = ui.toggle(tr("Full screen"), window.full_screen)
        most_width, most_height = window.desktop_size
        fitting = [
            (width, height)
            for width, height in _WINDOW_SIZES
            if width <= most_width and height <= most_height
        ]
        sizes = {_size_text(size): size for size in sorted({*fitting, window.size})}
        chosen = ui.choice(
            tr("Window size"), _size_text(window.size), list(sizes), enabled=not window.full_screen
        )
        window.size = sizes[chosen]
        window.vsync = ui.toggle(tr("Vertical sync"), window.vsync)
        window.frame_cap = ui.choice(
            tr("Frame limit"), window.frame_cap, sorted({*_FRAME_CAPS, window.frame_cap})
        )

    def _show_quality(self, ui: Ui) -> None:
        quality = self.app.quality
        names = {
            "auto": tr("Auto", context="quality"),
            "low": tr("Low", context="quality"),
            "medium": tr("Medium", context="quality"),
            "high": tr("High", context="quality"),
        }
        preset = quality.lower() if isinstance(quality, str) else ""
        shown = _NamedOption(preset, names.get(preset) or tr("Custom", context="quality"))
        chosen = ui.choice(tr("Quality"), shown, _options_of(names))
        if chosen != shown:
            self.app.quality = chosen.value

    def _show_volumes(self, ui: Ui, volumes: dict[str, float]) -> None:
        texts = {"master": tr("Volume"), "music": tr("Music"), "effects": tr("Effects")}
        for group in self.volume_groups:
            text = texts.get(group) or tr(group.capitalize())
            volume = volumes.get(group, 1.0)
            chosen = ui.slider(text, volume, step=0.05)
            if chosen != volume:
                volumes[group] = chosen


def _options_of(names: dict[str, str]) -> list[_NamedOption]:
    return [_NamedOption(value, name) for value, name in names.items()]


def _size_text(size: tuple[int, int]) -> str:
    width, height = size
    return f"{width} × {height}"
