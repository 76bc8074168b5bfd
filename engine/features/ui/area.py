"""A widget in which the game draws for itself, and reads the pointer."""

from collections.abc import Sequence

from engine import Color, Vec2
from engine.plugin import ALIGNS, VEC2, Align, Box, Image, require, require_choice, resolve_texture, rgba

from .actions import Action
from .focus import Focus
from .lettering import wording_of
from .marks import LineMark, Mark, PictureMark, ShapeMark, TextMark
from .states import WidgetState
from .widget import Point, Widget


class Area(WidgetState):
    """What `Ui.area` returns. Places are in UI units from its top left corner, and drawing is cut to it."""

    __slots__ = ("_actions", "_marks", "size")

    def __init__(self, widget: Widget, focus: Focus, actions: list[Action], marks: list[Mark]) -> None:
        super().__init__(widget, focus)
        self._actions = actions
        self._marks = marks
        self.size: Point = widget.fixed_width or 0.0, widget.fixed_height or 0.0
        """Its width and height."""

    @property
    def pointer(self) -> Point | None:
        """Where the pointer is, or the cursor that the keys or a pad move. None if that is elsewhere.

        During a drag that began in the area, it may lie outside.
        """
        for action in self._actions:
            if action.point and action.verb in ("press", "release"):
                return action.point
        focus = self._focus
        shown = self._shown()
        pixel = focus.pointing.pixel
        if shown and shown is focus.control and focus.area_cursor:
            return focus.area_cursor
        if shown and pixel and (self.held or self.hovered):
            return shown.from_corner(focus.pointing.in_units(pixel))
        return None

    @property
    def pressed(self) -> bool:
        """Whether the left button went down in it in this frame, or Return or the pad's A did."""
        return any(action.verb == "press" and action.point for action in self._actions)

    @property
    def held(self) -> bool:
        """Whether the left button went down in it, and is still down."""
        held = self._focus.held
        return held is not None and held.number == self._widget.number

    @property
    def released(self) -> bool:
        """Whether that press ended in this frame, wherever the pointer is."""
        return any(action.verb == "release" for action in self._actions)

    @property
    def drag(self) -> Point:
        """How far right and down the pointer moved in this frame while it was held."""
        steps = [action.point for action in self._actions if action.verb == "drag" and action.point]
        return sum(dx for dx, _ in steps), sum(dy for _, dy in steps)

    @property
    def wheel(self) -> float:
        """Notches that the wheel turned over it in this frame. A list that it is in then doesn't scroll."""
        self._widget.wants_wheel = True
        shown = self._shown()
        if shown:
            shown.wants_wheel = True
        return sum(action.amount for action in self._actions if action.verb == "wheel")

    def box(self, rect: Sequence[float], color: Color, *, radius: float = 0.0, outline: float = 0.0) -> None:
        """Draw a rectangle, given as left, top, width and height. It is filled unless it has an `outline`."""
        self._marks.append(ShapeMark(_checked_box(rect), rgba(color), radius, outline))

    def circle(self, center: Vec2, radius: float, color: Color, *, outline: float = 0.0) -> None:
        """Draw a disc, or with an `outline`, a ring."""
        x, y = VEC2.check(center)
        self.box((x - radius, y - radius, 2 * radius, 2 * radius), color, radius=radius, outline=outline)

    def line(self, start: Vec2, end: Vec2, color: Color, *, width: float = 2.0) -> None:
        """Draw a line with round ends."""
        self._marks.append(LineMark(_checked_point(start), _checked_point(end), rgba(color), width))

    def picture(self, image: Image, rect: Sequence[float], *, color: Color = "white") -> None:
        """Draw an image, stretched over a rectangle."""
        texture = resolve_texture(image)
        self._marks.append(PictureMark(_checked_box(rect), rgba(color), texture, texture.pixels.shape))

    def text(
        self,
        text: object,
        position: Vec2,
        size: float | None = None,
        *,
        color: Color | None = None,
        align: Align = "center",
    ) -> None:
        """Draw text. `position` is halfway down it, and at the side of it that `align` names."""
        require_choice("align", align, ("left", "center", "right"))
        tint = rgba(color) if color else None
        self._marks.append(
            TextMark(wording_of(text), _checked_point(position), tint, size, ALIGNS[align] or 0.0)
        )


def _checked_point(point: Vec2) -> Point:
    x, y = VEC2.check(point)
    return x, y


def _checked_box(rect: Sequence[float]) -> Box:
    require(len(rect) == 4, f"a rectangle is (left, top, width, height), not {rect!r}")
    left, top, width, height = map(float, rect)
    return left, top, width, height
