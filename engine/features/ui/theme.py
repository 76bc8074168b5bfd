"""How menus look and sound."""

from dataclasses import dataclass

from engine.assets.material import Image
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.kinds import Color, File


@dataclass(kw_only=True)
class Theme(Checked):
    """`app.screens.theme`. Sizes are in units of which a window has 720 along its shorter side.

    `backdrop` dims the game behind a screen that pauses it. A picture takes the place of a plain panel,
    widget or focused widget: its outer `border` pixels keep their size, and the rest stretches.
    """

    font: File | None = None
    size: float = 22.0
    text: Color = "#eef1f8"
    muted: Color = "#98a2b8"
    accent: Color = "#ffc14d"
    on_accent: Color = "#1c1608"
    warning: Color = "#ff7a70"
    panel: Color = "#151a28f0"
    widget: Color = "#283046"
    backdrop: Color = "#080a14a0"
    radius: float = 10.0
    panel_picture: Image | None = None
    widget_picture: Image | None = None
    focus_picture: Image | None = None
    border: float = 12.0
    move_sound: File | None = None
    press_sound: File | None = None
