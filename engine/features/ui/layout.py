"""A screen's widgets as a tree of boxes, and where each goes. Lengths are in the theme's units."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from engine.features.ui.theme import Theme
from engine.graphics.canvas import Box, Canvas
from engine.graphics.components.hud import ANCHORS

if TYPE_CHECKING:
    from engine.graphics.text.typeface import Lines

MARGIN, INSET, SCROLLBAR, LONGEST_LINE = 16.0, 18.0, 16.0, 620.0
FIELDS = ("toggle", "slider", "choice", "text_field")
"""Widgets with their text on the left and their value on the right."""


@dataclass(eq=False)
class Node:
    kind: str
    text: str = ""
    value: Any = None
    width: float | None = None
    height: float | None = None
    size: float | None = None
    color: Any = None
    align: float = 0.5
    picture: Any = None
    shown: str = ""
    """Its value as text."""
    number: int | None = None
    """Its place among the controls, or for a scrolling list, among those."""
    enabled: bool = True
    name: tuple[str, str, str] = ("", "", "")
    """A control's kind, its text, and that of the first label before it in its row."""
    span: range = range(0)
    """The numbers of the controls in a scrolling list."""
    children: list["Node"] = field(default_factory=list)
    columns: int = 1
    gap: float = 10.0
    pad: float = 0.0
    anchor: str | None = None
    offset: tuple[float, ...] = (0.0, 0.0)
    x: float = 0.0
    y: float = 0.0
    w: float = 0.0
    h: float = 0.0
    inner: float = 0.0
    """The height of its children together."""
    wrap: float = 0.0

    @property
    def box(self) -> Box:
        return self.x, self.y, self.w, self.h

    @property
    def track(self) -> Box:
        """Where a field's value goes."""
        width = min(self.w * 0.5, 250.0) if self.text else self.w - 2 * INSET
        return self.x + self.w - INSET - width, self.y, width, self.h

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


def contains(box: Box, point: tuple[float, ...]) -> bool:
    return box[0] <= point[0] < box[0] + box[2] and box[1] <= point[1] < box[1] + box[3]


class Ruler:
    """Lays out for one canvas, at `scale` pixels to a unit, since text is measured in whole pixels."""

    def __init__(self, canvas: Canvas, theme: Theme, roots: list[Node]) -> None:
        self.canvas, self.theme, self.scale = canvas, theme, min(canvas.size) / 720
        width, height = (side / self.scale - 2 * MARGIN for side in canvas.size)
        for root in roots:
            self._measure(root, width)
        over = max([1.0, *(max(root.w / width, root.h / height) for root in roots)])
        self.scale /= over  # what would not fit is shrunk
        for root in roots:
            if over > 1:
                self._measure(root, width)
            spare = (
                side / self.scale - 2 * MARGIN - own
                for side, own in zip(canvas.size, (root.w, root.h), strict=True)
            )
            shares = ANCHORS[root.anchor or "center"]
            x, y = (MARGIN + s * k + o for s, k, o in zip(spare, shares, root.offset, strict=True))
            place(root, x, y, root.w)

    def lines(self, text: str, size: float | None, wrap: float = 0.0, align: float | None = None) -> "Lines":
        face = self.canvas.face(self.theme.font, (size or self.theme.size) * self.scale)
        return face.lay_out(text, 120 * self.scale, wrap * self.scale, align)

    def _measure(self, node: Node, room: float, parent: str = "column") -> None:
        room, size = node.width or room, node.size or self.theme.size
        if node.kind in ("column", "panel", "scroll", "row", "grid"):
            width, height = self._measure_children(node, room - 2 * node.pad)
        elif node.kind == "label":
            node.wrap = node.width or min(room, LONGEST_LINE * max(1.0, size / 40))
            width, height = (
                side / self.scale for side in self.lines(node.text, size, node.wrap, node.align)[1:]
            )
        else:
            width, height = (side / self.scale for side in self.lines(node.text, size)[1:])
            if node.kind in FIELDS:
                width, height = max(width + 250 + 3 * INSET, min(room, 520.0)), 2.1 * size
            elif node.picture and node.kind == "button":
                width, height = max(width, node.value[0]) + 24, height + node.value[1] + 24
            else:
                width, height = (
                    max(width + 2 * INSET, 280.0 * (parent in ("column", "panel"))),
                    height + 0.95 * size,
                )
        node.w = node.width or width
        node.h = (
            min(height, node.height or height)
            if node.kind == "scroll"
            else height
            if node.height is None
            else node.height
        )

    def _measure_children(self, node: Node, room: float) -> tuple[float, float]:
        rows, bar = rows_of(node), SCROLLBAR * (node.kind == "scroll")
        for child in node.children:
            self._measure(child, (room - bar) / node.columns, node.kind)
        if node.kind == "grid":
            width = max((child.w + node.gap for child in node.children), default=0) * node.columns - node.gap
        else:
            width = max((sum(child.w + node.gap for child in row) - node.gap for row in rows), default=0)
        node.inner = max(sum(max(child.h for child in row) + node.gap for row in rows) - node.gap, 0)
        return width + bar * (node.inner > (node.height or 0)) + 2 * node.pad, node.inner + 2 * node.pad


def rows_of(node: Node) -> list[list[Node]]:
    count = max(len(node.children), 1) if node.kind == "row" else node.columns
    return [node.children[start : start + count] for start in range(0, len(node.children), count)]


def place(node: Node, x: float, y: float, width: float) -> None:
    """Spare width goes to the children that were given none. If all were, they are centred."""
    node.x, node.y, node.w = x, y, width
    width -= 2 * node.pad + SCROLLBAR * (node.kind == "scroll" and node.inner > node.h)
    y += node.pad
    for row in rows_of(node):
        cell = (width + node.gap) / node.columns - node.gap
        spare, elastic = (
            width + node.gap - sum(child.w + node.gap for child in row),
            sum(not c.width for c in row),
        )
        at, tallest = (
            x + node.pad + (0 if elastic or node.kind == "grid" else spare / 2),
            max(c.h for c in row),
        )
        for child in row:
            room = cell if node.kind == "grid" else child.width or child.w + spare / elastic
            own = child.width or room
            place(child, at + (room - own) / 2, y + (tallest - child.h) / 2, own)
            at += room + node.gap
        y += tallest + node.gap
