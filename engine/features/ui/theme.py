"""How menus look and sound."""

from dataclasses import dataclass

from engine import Color, File
from engine.plugin import Checked, Fonts, Image


@dataclass(kw_only=True)
class Theme(Checked):
    """`app.screens.theme`. Sizes are in units of which a window has 720 along its shorter side."""

    font: Fonts | None = None
    """A TTF or OTF file, or several, for menus and every Text. The default font supplies what they lack."""
    size: float = 22.0
    """The size of text that is given none."""
    text: Color = "#eef1f8"
    """The colour of text."""
    muted: Color = "#98a2b8"
    """The colour of lesser things, such as a slider's number and a scroll bar."""
    accent: Color = "#ffc14d"
    """The colour of the focused button, and of whatever is on or filled."""
    on_accent: Color = "#1c1608"
    """The colour of what is drawn over `accent`."""
    warning: Color = "#ff7a70"
    """The colour of a key that is bound twice."""
    panel: Color = "#151a28f0"
    """The background of a panel."""
    widget: Color = "#283046"
    """The background of a control."""
    backdrop: Color = "#080a14a0"
    """It dims the game behind a screen that pauses it."""
    radius: float = 10.0
    """How round the corners are."""
    panel_picture: Image | None = None
    """A picture in place of the plain background of a panel."""
    widget_picture: Image | None = None
    """A picture in place of the plain background of a control."""
    focus_picture: Image | None = None
    """A picture in place of the plain background of the focused control."""
    border: float = 12.0
    """How many pixels at each edge of those pictures keep their size. The rest stretches."""
    move_sound: File | None = None
    """It plays when the focus moves."""
    press_sound: File | None = None
    """It plays when a control is used."""
