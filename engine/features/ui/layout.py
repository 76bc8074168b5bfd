"""Measuring a screen's widgets, and placing them. Lengths are in the theme's units."""

from collections.abc import Callable, Hashable
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from engine.plugin import ANCHORS, Canvas, anchored

from .lettering import Lettering, Wording
from .theme import Theme
from .widget import CONTAINERS, FIELDS, INSET, SCROLLBAR_WIDTH, VALUE_WIDTH, Widget, content_of

UNITS_ON_SHORTER_SIDE = 720
BUTTON_PICTURE_PADDING = 12
_MARGIN = 16.0
_LONGEST_LINE = 620.0
_LARGEST_BODY_TEXT = 40
"""Text that is larger than this may have longer lines, in proportion."""
_USUAL_FIELD_WIDTH = 520.0
_USUAL_BUTTON_WIDTH = 280.0
"""For one that has its row in a column to itself."""
_FIELD_HEIGHT = 2.1
_BUTTON_PADDING = 0.95
"""These two are in font sizes."""
_HEIGHT: Callable[[Widget], float] = attrgetter("height")


class _Size(NamedTuple):
    """What measuring finds of a widget that is no container."""

    width: float
    height: float
    wrap: float = 0.0


Sizes: TypeAlias = dict[Hashable, _Size]
"""By all that each depends on, apart from the theme."""


class ScreenLayout:
    """Lays widgets out for one canvas, since text is measured in whole pixels."""

    def __init__(self, canvas: Canvas, theme: Theme, earlier_sizes: Sizes) -> None:
        self.canvas = canvas
        self.sizes: Sizes = {}
        """Those of this layout's widgets, which spare the next one from measuring them."""
        self._earlier_sizes = earlier_sizes
        self.theme = theme
        self.scale = min(canvas.size) / UNITS_ON_SHORTER_SIDE
        """Pixels for each unit. `arrange` lowers it if the widgets would not fit."""

    def arrange(self, roots: list[Widget]) -> None:
        """Give every widget its box."""
        width, height = self._room()
        excess = 1.0
        for root in roots:
            self._measure(root, width)
            excess = max(excess, root.width / width, root.height / height)
        if excess > 1:
            self.scale /= excess
            for root in roots:
                self._measure(root, width)
        width, height = self._room()
        for root in roots:
            share_x, share_y = ANCHORS[root.anchor or "center"]
            offset_x, offset_y = root.offset
            x = anchored(_MARGIN, width - root.width, share_x, offset_x)
            y = anchored(_MARGIN, height - root.height, share_y, offset_y)
            place(root, x, y, root.width)

    def text_size(
        self, text: Wording, font_size: float | None = None, wrap: float = 0.0, align: float | None = None
    ) -> tuple[float, float]:
        """Its width and height, in units."""
        return Lettering(self.canvas, self.theme, self.scale).size(text, font_size, wrap, align)

    def _room(self) -> tuple[float, float]:
        width, height = self.canvas.size
        return width / self.scale - 2 * _MARGIN, height / self.scale - 2 * _MARGIN

    def _measure(self, widget: Widget, room: float, parent_kind: str = "column") -> None:
        """Set a widget's height, and the least width that it needs. `room` is the width that it may have."""
        room = widget.fixed_width or room
        if widget.kind in CONTAINERS:
            width, height = self._container_size(widget, room - 2 * widget.padding)
        else:
            width, height, widget.wrap = self._leaf_size(widget, room, parent_kind)
        widget.width = widget.fixed_width or width
        if widget.kind == "scroll":
            widget.height = min(height, widget.fixed_height or height)
        else:
            widget.height = height if widget.fixed_height is None else widget.fixed_height

    def _leaf_size(self, widget: Widget, room: float, parent_kind: str) -> _Size:
        key = content_of(widget), room, parent_kind, self.scale
        if key in self._earlier_sizes:
            size = self._earlier_sizes[key]
        elif widget.kind == "label":
            size = self._label_size(widget, room)
        else:
            size = _Size(*self._control_size(widget, room, parent_kind))
        self.sizes[key] = size
        return size

    def _label_size(self, label: Widget, room: float) -> _Size:
        font_size = label.font_size or self.theme.size
        longest_line = _LONGEST_LINE * max(1.0, font_size / _LARGEST_BODY_TEXT)
        wrap = label.fixed_width or min(room, longest_line)
        return _Size(*self.text_size(label.text, font_size, wrap, label.align), wrap)

    def _control_size(self, control: Widget, room: float, parent_kind: str) -> tuple[float, float]:
        """A bar and a picture are measured as buttons are, where they have no size of their own."""
        font_size = control.font_size or self.theme.size
        width, height = self.text_size(control.text, font_size)
        if control.kind in FIELDS:
            return max(
                width + VALUE_WIDTH + 3 * INSET, min(room, _USUAL_FIELD_WIDTH)
            ), _FIELD_HEIGHT * font_size
        if control.kind == "button" and control.picture:
            picture_width, picture_height = control.picture_size
            padding = 2 * BUTTON_PICTURE_PADDING
            return max(width, picture_width) + padding, height + picture_height + padding
        width += 2 * INSET
        if parent_kind in ("column", "panel"):
            width = max(width, _USUAL_BUTTON_WIDTH)
        return width, height + _BUTTON_PADDING * font_size

    def _container_size(self, container: Widget, room: float) -> tuple[float, float]:
        gap = container.gap
        scrollbar = SCROLLBAR_WIDTH if container.kind == "scroll" else 0.0
        for child in container.children:
            self._measure(child, (room - scrollbar) / container.columns, container.kind)
        rows = container.rows()
        if container.kind == "grid":
            cell = max((child.width + gap for child in container.children), default=0)
            width = cell * container.columns - gap
        else:
            width = max((_width_with_gaps(row, gap) - gap for row in rows), default=0)
        container.content_height = max(sum(_height_of(row) + gap for row in rows) - gap, 0)
        if container.content_height > (container.fixed_height or 0):
            width += scrollbar
        return width + 2 * container.padding, container.content_height + 2 * container.padding


def place(widget: Widget, x: float, y: float, width: float) -> None:
    """Put a measured widget here with this width, and its children inside it."""
    widget.x = x
    widget.y = y
    widget.width = width
    if not widget.children:
        return
    scrollbar = SCROLLBAR_WIDTH if widget.overflows else 0.0
    width -= 2 * widget.padding + scrollbar
    y += widget.padding
    for row in widget.rows():
        _place_row(widget, row, x + widget.padding, y, width)
        y += _height_of(row) + widget.gap


def _place_row(container: Widget, row: list[Widget], x: float, y: float, width: float) -> None:
    """Spare width goes to the children that were given no width. If all were, the row is centred."""
    gap = container.gap
    is_grid = container.kind == "grid"
    spare = width + gap - _width_with_gaps(row, gap)
    stretchy_count = sum(not child.fixed_width for child in row)
    height = _height_of(row)
    if not (stretchy_count or is_grid):
        x += spare / 2
    for child in row:
        if is_grid:
            room = (width + gap) / container.columns - gap
        else:
            room = child.fixed_width or child.width + spare / stretchy_count
        child_width = child.fixed_width or room
        place(child, x + (room - child_width) / 2, y + (height - child.height) / 2, child_width)
        x += room + gap


def _width_with_gaps(row: list[Widget], gap: float) -> float:
    """With a gap after each, the last too."""
    return sum(child.width + gap for child in row)


def _height_of(row: list[Widget]) -> float:
    return max(map(_HEIGHT, row))
