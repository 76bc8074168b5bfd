"""Things drawn flat over the picture.

Sizes are in pixels of a 1280x720 picture, and scale with the real one. So a layout holds at any
window size, and is drawn at full resolution on a HiDPI screen.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias, get_args

from engine.assets.material import Image
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.kinds import Angle, Color, Entity, File, Vec2, Vec3

Anchor: TypeAlias = Literal[
    "top left", "top", "top right", "left", "center", "right", "bottom left", "bottom", "bottom right"
]
ANCHORS = {name: (i % 3 / 2, i // 3 / 2) for i, name in enumerate(get_args(Anchor))}
Align: TypeAlias = Literal["left", "center", "right"]
ALIGNS = {"left": 0.0, "center": 0.5, "right": 1.0, None: None}


@dataclass(kw_only=True)
class Placed(Checked):
    """Where a HUD item goes.

    It sits inside the screen's `anchor`, moved by `offset` (right, down). With `follow`, it stands
    on that entity's position plus `lift` instead, and hides while that is behind the camera.
    With a `camera`, it shows only in that one's viewport, which is then the screen that it sits in.
    Later entities are drawn over earlier ones.
    """

    anchor: Anchor = "top left"
    offset: Vec2 = (0.0, 0.0)
    follow: Entity | None = None
    lift: Vec3 = (0.0, 0.0, 0.0)
    visible: bool = True
    camera: Entity | None = None


@dataclass
class Text(Placed):
    """Lines of text. `font` is a TTF or OTF file; `background` puts a panel behind them.

    With `tab` above 0, tabs stop every so many pixels. Below 0, it makes a table of numbers:
    after the first, columns are that wide and line up on the right.
    Lines wrap at `width`. With no `align`, each starts on the side that its script does.
    """

    text: str = ""
    size: float = 20.0
    color: Color = "white"
    background: Color | None = None
    _: KW_ONLY
    font: File | None = None
    width: float | None = None
    align: Align | None = None
    tab: float = 120.0


@dataclass
class Picture(Placed):
    """An image, turned by `angle` radians counter-clockwise. With no `size`, it has its own."""

    texture: Image
    size: Vec2 | None = None
    color: Color = "white"
    angle: Angle = 0.0


@dataclass
class Bar(Placed):
    """A gauge, filled from the left as `value` goes from 0 to 1."""

    value: float = 1.0
    size: Vec2 = (200.0, 14.0)
    color: Color = "limegreen"
    _: KW_ONLY
    background: Color = "#00000080"
