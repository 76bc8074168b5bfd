"""Measuring a screen's widgets, and placing them. Lengths are in the theme's units."""

import math
from collections.abc import Callable, Hashable
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from engine.plugin import ANCHORS, Canvas, anchored

from .brush import SMALLEST_ON_ONE_LINE
from .lettering import Lettering, Wording, longest_word
from .theme import Theme
from .widget import (
    CONTAINERS,
    FIELDS,
    INSET,
    SCROLLBAR_WIDTH,
    VALUE_WIDTH,
    Widget,
    content_of,
    walk,
)

UNITS_ON_SHORTER_SIDE = 720
BUTTON_PICTURE_PADDING = 12
BUTTON_TEXT_MARGIN = 6
_MARGIN = 16.0
_NARROWEST_SQUEEZE = 100.0
"""A full row makes no child narrower than this. The whole screen shrinks instead."""
_SMALLEST_LABEL = 0.5
"""A label shrinks to no less than this share of its size, before a word that is too long is broken."""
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
_WIDTH: Callable[[Widget], float] = attrgetter("width")


class _Size(NamedTuple):
    """What measuring finds of a widget that is no container."""

    width: float
    height: float
    wrap: float = 0.0
    font_share: float = 1.0


class _Allowance(NamedTuple):
    """The width that a widget may have."""

    width: float
    is_firm: bool = False
    """Whether a container has set it. Otherwise it is what the window leaves, and the screen may shrink."""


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

    def arrange(self, roots: list[Widget], *, is_mirrored: bool) -> None:
        """Give every widget its box. A mirrored screen is the reflection of the usual one."""
        width, height = self._room()
        excess = 1.0
        for root in roots:
            self._measure(root, _Allowance(width))
            excess = max(excess, root.width / width, root.height / height)
        if excess > 1:
            self.scale /= excess
            for root in roots:
                self._measure(root, _Allowance(width))
        width, height = self._room()
        for root in roots:
            share_x, share_y = ANCHORS[root.anchor or "center"]
            offset_x, offset_y = root.offset
            x = anchored(_MARGIN, width - root.width, share_x, offset_x)
            y = anchored(_MARGIN, height - root.height, share_y, offset_y)
            _place(root, x, y, root.width)
        if is_mirrored:
            for widget in walk(roots):
                widget.x = width + 2 * _MARGIN - widget.x - widget.width
                widget.is_mirrored = True

    def text_size(
        self, text: Wording, font_size: float | None = None, wrap: float = 0.0, align: float | None = None
    ) -> tuple[float, float]:
        """Its width and height, in units."""
        return Lettering(self.canvas, self.theme, self.scale).size(text, font_size, wrap, align)

    def _room(self) -> tuple[float, float]:
        width, height = self.canvas.size
        return width / self.scale - 2 * _MARGIN, height / self.scale - 2 * _MARGIN

    def _measure(self, widget: Widget, room: _Allowance, parent_kind: str = "column") -> None:
        """Set a widget's height, and the least width that it needs."""
        if widget.fixed_width:
            room = _Allowance(widget.fixed_width, is_firm=True)
        if widget.kind in CONTAINERS:
            width, height = self._container_size(
                widget, _Allowance(room.width - 2 * widget.padding, room.is_firm)
            )
        elif widget.kind in ("slots", "area"):
            width = height = 0.0  # they are always given a size
        else:
            width, height, widget.wrap, widget.font_share = self._leaf_size(widget, room, parent_kind)
        widget.width = widget.fixed_width or width
        if widget.kind == "scroll":
            widget.height = min(height, widget.fixed_height or height)
        else:
            widget.height = height if widget.fixed_height is None else widget.fixed_height

    def _leaf_size(self, widget: Widget, room: _Allowance, parent_kind: str) -> _Size:
        key = content_of(widget), room, parent_kind, self.scale
        if key in self._earlier_sizes:
            size = self._earlier_sizes[key]
        elif widget.kind == "label":
            size = self._label_size(widget, room)
        else:
            size = _Size(*self._control_size(widget, room, parent_kind))
        self.sizes[key] = size
        return size

    def _label_size(self, label: Widget, room: _Allowance) -> _Size:
        font_size = label.font_size or self.theme.size
        longest_line = _LONGEST_LINE * max(1.0, font_size / _LARGEST_BODY_TEXT)
        wrap = max(room.width if room.is_firm else min(room.width, longest_line), 1.0)
        share = self._share_that_fits(longest_word(label.text), font_size, wrap)
        return _Size(*self.text_size(label.text, font_size * share, wrap, label.align), wrap, share)

    def _share_that_fits(self, word: str, font_size: float, width: float) -> float:
        """Fonts come in whole pixels, so it goes down a pixel at a time from its first guess."""
        if len(word) * font_size < width:  # hardly a letter is wider than the font's size
            return 1.0
        share = min(1.0, width / max(self.text_size(word, font_size)[0], 1))
        while _SMALLEST_LABEL < share < 1 and self.text_size(word, font_size * share)[0] > width:
            share -= 1 / (font_size * self.scale)
        return share if share > _SMALLEST_LABEL else 1.0

    def _control_size(self, control: Widget, room: _Allowance, parent_kind: str) -> tuple[float, float]:
        """A bar and a picture are measured as buttons are, where they have no size of their own."""
        font_size = control.font_size or self.theme.size
        if control.kind == "tabs":
            widest = max(self.text_size(title, font_size)[0] for title in control.options)
            return min((widest + 2 * INSET) * len(control.options), room.width), _FIELD_HEIGHT * font_size
        has_own_line = parent_kind in ("column", "panel", "scroll")
        most_width = room.width if room.is_firm or has_own_line else math.inf
        width, height = self.text_size(control.text, font_size)
        if control.kind in FIELDS:
            width = max(width + VALUE_WIDTH + 3 * INSET, min(room.width, _USUAL_FIELD_WIDTH))
            return min(width, most_width), _FIELD_HEIGHT * font_size
        if control.kind == "button" and control.picture:
            picture_width, picture_height = control.picture_size
            padding = 2 * BUTTON_PICTURE_PADDING
            text_width = min(width, most_width - padding)
            text_height = height if control.text else 0.0
            return max(text_width, picture_width) + padding, text_height + picture_height + padding
        line = max(most_width - 2 * BUTTON_TEXT_MARGIN, 1.0)
        if width * SMALLEST_ON_ONE_LINE > line:
            _, wrapped_height = self.text_size(control.text, font_size * SMALLEST_ON_ONE_LINE, line)
            height = max(height, wrapped_height - _BUTTON_PADDING * font_size / 2)
        width += 2 * INSET
        if parent_kind in ("column", "panel"):
            width = max(width, _USUAL_BUTTON_WIDTH)
        return min(width, most_width), height + _BUTTON_PADDING * font_size

    def _squeeze_row(self, row: Widget, room: _Allowance) -> None:
        """In a row that is too wide, the children that can be narrower share what the others leave."""
        spare = room.width + row.gap - _width_with_gaps(row.children, row.gap)
        if spare >= 0:
            return
        yielding = [
            child
            for child in row.children
            if not child.fixed_width and (room.is_firm or child.kind in ("label", *CONTAINERS))
        ]
        left = spare + sum(child.width for child in yielding)
        for place, child in enumerate(sorted(yielding, key=_WIDTH)):
            share = left / (len(yielding) - place)
            if not room.is_firm:
                share = max(share, _NARROWEST_SQUEEZE)
            if child.width > share:
                self._measure(
                    child, _Allowance(max(share, 1.0), room.is_firm or child.kind == "label"), "row"
                )
            left -= child.width

    def _widen_labels(self, column: Widget) -> None:
        """Where other children make a column wider than a line would be, its labels use that width."""
        widest = max(map(_WIDTH, column.children), default=0.0)
        for child in column.children:
            if child.kind == "label" and child.wrap < widest and not column.fixed_width:
                self._measure(child, _Allowance(widest, is_firm=True), column.kind)

    def _container_size(self, container: Widget, room: _Allowance) -> tuple[float, float]:
        gap = container.gap
        scrollbar = SCROLLBAR_WIDTH if container.kind == "scroll" else 0.0
        cell_room = _Allowance((room.width - scrollbar + gap) / container.columns - gap, room.is_firm)
        for child in container.children:
            self._measure(child, cell_room, container.kind)
        if container.kind == "row":
            self._squeeze_row(container, room)
        elif container.kind != "grid":
            self._widen_labels(container)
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


def _place(widget: Widget, x: float, y: float, width: float) -> None:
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
        _place(child, x + (room - child_width) / 2, y + (height - child.height) / 2, child_width)
        x += room + gap


def _width_with_gaps(row: list[Widget], gap: float) -> float:
    """With a gap after each, the last too."""
    return sum(child.width + gap for child in row)


def _height_of(row: list[Widget]) -> float:
    return max(map(_HEIGHT, row))
