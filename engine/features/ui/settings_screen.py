"""The ready-made screen "settings". It only changes the App, and `app.settings` keeps what has changed."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine import App, Audio, World

from .stack import ScreenFunction
from .ui import Ui

_WINDOW_SIZES = ((640, 360), (960, 540), (1280, 720), (1600, 900), (1920, 1080), (2560, 1440), (3840, 2160))
_FRAME_CAPS = (30, 60, 120, 144, 240, 360)


@dataclass
class SettingsScreen:
    """`Screens.add_settings` describes it."""

    app: App
    volume_groups: Sequence[str]
    more: ScreenFunction | None

    def settings(self, ui: Ui, world: World) -> None:
        app = self.app
        ui.label("Settings", 34)
        with ui.scroll(490):
            self._show_window(ui)
            self._show_quality(ui)
            self._show_volumes(ui, world.resource(Audio).volumes)
            app.input.sensitivity = ui.slider("Mouse sensitivity", app.input.sensitivity, 0.2, 3, step=0.1)
            if self.more:
                self.more(ui, world)
        with ui.row():
            if ui.button("Controls"):
                app.screens.open("controls")
            if ui.button("Back"):
                app.screens.close()

    def _show_window(self, ui: Ui) -> None:
        window = self.app.window
        window.full_screen = ui.toggle("Full screen", window.full_screen)
        most_width, most_height = window.desktop_size
        fitting = [
            (width, height)
            for width, height in _WINDOW_SIZES
            if width <= most_width and height <= most_height
        ]
        sizes = {_size_text(size): size for size in sorted({*fitting, window.size})}
        chosen = ui.choice(
            "Window size", _size_text(window.size), list(sizes), enabled=not window.full_screen
        )
        window.size = sizes[chosen]
        window.vsync = ui.toggle("Vertical sync", window.vsync)
        window.frame_cap = ui.choice(
            "Frame limit", window.frame_cap, sorted({*_FRAME_CAPS, window.frame_cap})
        )

    def _show_quality(self, ui: Ui) -> None:
        quality = self.app.quality
        shown = quality.capitalize() if isinstance(quality, str) else "Custom"
        chosen = ui.choice("Quality", shown, ["Auto", "Low", "Medium", "High"])
        if chosen != shown:
            self.app.quality = chosen.lower()

    def _show_volumes(self, ui: Ui, volumes: dict[str, float]) -> None:
        for group in self.volume_groups:
            text = "Volume" if group == "master" else group.capitalize()
            volume = volumes.get(group, 1.0)
            chosen = ui.slider(text, volume, step=0.05)
            if chosen != volume:
                volumes[group] = chosen


def _size_text(size: tuple[int, int]) -> str:
    width, height = size
    return f"{width} × {height}"
