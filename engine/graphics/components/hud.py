"""The components that are drawn flat over the picture.

Sizes are in pixels of a 1280x720 picture, and scale with the real one. So a layout holds at any
window size, and is drawn at full resolution on a HiDPI screen.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias

from engine.assets.material import Image
from engine.ecs.reflect.checks import Checked, quickly_made
from engine.ecs.reflect.kinds import Angle, Color, Entity, Vec2, Vec3
from engine.graphics.canvas import Fonts
from engine.graphics.text.styled import Span, StyledText

Anchor: TypeAlias = Literal[
    "top left", "top", "top right", "left", "center", "right", "bottom left", "bottom", "bottom right"
]
"""A field that names a corner, an edge or the centre of the picture, such as "top left"."""
ANCHORS = {
    "top left": (0.0, 0.0),
    "top": (0.5, 0.0),
    "top right": (1.0, 0.0),
    "left": (0.0, 0.5),
    "center": (0.5, 0.5),
    "right": (1.0, 0.5),
    "bottom left": (0.0, 1.0),
    "bottom": (0.5, 1.0),
    "bottom right": (1.0, 1.0),
}
"""Where each anchor is, as shares of the screen's width and height."""
Align: TypeAlias = Literal["left", "center", "right"]
"""A field that says how lines of text line up: "left", "center" or "right"."""
ALIGNS = {"left": 0.0, "center": 0.5, "right": 1.0, None: None}
"""The share of a line's spare width that goes to its left. None leaves that to the line's script."""


@dataclass(kw_only=True)
class HudPlacement(Checked):
    """The fields that say where a Text, a Picture or a Bar goes."""

    anchor: Anchor = "top left"
    """The corner or side of the screen that it sits inside, or "center"."""
    offset: Vec2 = (0.0, 0.0)
    """Moves it so many pixels right and down."""
    follow: Entity | None = None
    """An entity to stand on, in place of the anchor. It hides while that is behind the camera."""
    lift: Vec3 = (0.0, 0.0, 0.0)
    """Added to the position of the entity that it follows, in world space."""
    visible: bool = True
    """Whether it is drawn."""
    camera: Entity | None = None
    """With a camera, it shows only in that camera's viewport, and its anchor is one of the viewport's."""
    order: int = 0
    """A higher one draws over a lower. Among equals, a later entity does, or the follower that is nearer."""
    shrink_beyond: float | None = None
    """With `follow`, the distance in metres past which it shrinks as the world does, or None for never."""
    occluded_opacity: float = 1.0
    """With `follow`, its opacity while something solid covers the point that it stands on. 0 hides it."""
    player: int | None = None
    """Whose it is, from 0: online only they see it, and in split screen it is in their part, to scale."""


@quickly_made
@dataclass
class Text(HudPlacement):
    """Lines of text on the HUD. Sizes are in pixels of a 1280x720 picture."""

    text: str | Span | StyledText = ""
    """What it says. It may have newlines and tabs."""
    size: float = 20.0
    """The size of the font."""
    color: Color = "white"
    """The colour of the letters."""
    background: Color | None = None
    """The colour of a panel behind the text, or None for no panel."""
    _: KW_ONLY
    font: Fonts | None = None
    """A TTF or OTF file, or several. What they lack comes from the theme's, and then the default font."""
    translate: bool = True
    """Whether plain text is shown translated if a catalogue has it. Turn it off for a player's own words."""
    reveal: float = 1.0
    """The share of its letters that show, from 0 to 1, in reading order. The others keep their places."""
    width: float | None = None
    """The width at which lines wrap, or None for no wrapping."""
    align: Align | None = None
    """How the lines are aligned. With None, each starts on the side that its script does."""
    tab: float = 120.0
    """The distance between tab stops.

    Below 0, it makes a table of numbers: after the first, columns are that wide and line up on the right.
    """


@quickly_made
@dataclass
class Picture(HudPlacement):
    """An image on the HUD. Sizes are in pixels of a 1280x720 picture."""

    texture: Image
    """A picture's path, a Texture or a RenderTexture."""
    size: Vec2 | None = None
    """Its width and height, or None for those of the image."""
    color: Color = "white"
    """Tints the image."""
    angle: Angle = 0.0
    """Turns it counter-clockwise about its middle, in radians."""


@quickly_made
@dataclass
class Bar(HudPlacement):
    """A gauge on the HUD. Sizes are in pixels of a 1280x720 picture."""

    value: float = 1.0
    """How much of it is filled from the left, from 0 to 1."""
    size: Vec2 = (200.0, 14.0)
    """Its width and height."""
    color: Color = "limegreen"
    """The colour of the filled part."""
    _: KW_ONLY
    background: Color = "#00000080"
    """The colour behind the filled part."""
    radius: float | None = None
    """That of its corners: 0 for square ones, or None for a quarter of its height."""
