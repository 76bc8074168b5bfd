"""A screen's widgets as a tree of boxes, made afresh in each frame. Lengths are in the theme's units."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal, NamedTuple, TypeAlias

from engine import Texture
from engine.plugin import Anchor, Box, Rgba

from .lettering import Wording
from .marks import Mark
from .slot_grid import SlotGrid

WidgetKind: TypeAlias = Literal[
    "column", "panel", "scroll", "row", "grid",
    "label", "picture", "bar",
    "button", "key", "toggle", "slider", "choice", "text_field", "tabs", "slots", "area",
]  # fmt: skip
Point: TypeAlias = tuple[float, float]

CONTAINERS = ("column", "panel", "scroll", "row", "grid")
FIELDS = ("toggle", "slider", "choice", "text_field")
"""The controls with their text on the left and their value on the right."""
STEPPERS = (*FIELDS, "tabs")
"""The controls that take left and right for themselves."""
CONTROLS = ("button", "key", *STEPPERS, "slots", "area")
"""The widgets that can take the focus."""

INSET = 18.0
"""The gap between a control's side and what is in it."""
VALUE_WIDTH = 250.0
"""The most room that a field with text has for its value."""
READOUT_WIDTH = 66.0
"""The room for a slider's number, at the right of its value's box."""
SCROLLBAR_WIDTH = 16.0


class ControlName(NamedTuple):
    """What a control is known by from one frame to the next. Several may have the same."""

    kind: str = ""
    text: Wording = ""
    label: Wording = ""
    """The text of the first label before it in its row."""


@dataclass(eq=False, slots=True)
class Widget:
    """One widget of any kind. The fields that its kind has no use for keep their defaults."""

    kind: WidgetKind
    text: Wording = ""
    fixed_width: float | None = None
    fixed_height: float | None = None
    """For a scrolling list, the most that it may have."""
    font_size: float | None = None
    color: Rgba | None = None
    align: float = 0.5
    picture: Texture | None = None
    picture_shape: tuple[int, ...] = ()
    """That of its picture's pixels, which a changing texture may not keep."""
    picture_size: tuple[float, ...] = (0.0, 0.0)
    """The size of a button's picture."""
    fraction: float = 0.0
    """How much of a bar or a slider is filled."""
    is_on: bool = False
    """A toggle's value."""
    wants_pad: bool = False
    """Whether a key button waits for a pad's control, and not for a key or a click."""
    value_text: str = ""
    """A slider's or a text field's value, as it is shown."""
    chosen: Wording = ""
    """The title of a choice's value."""

    options: tuple[Wording, ...] = ()
    """The titles of tabs."""
    selected: int = -1
    """Which of those is open."""
    grid: SlotGrid | None = None
    marks: tuple[Mark, ...] = ()
    """What the game has drawn in an area."""
    tooltip: Wording = ""
    wants_right_click: bool = False
    wants_wheel: bool = False
    """These two are set once the screen's function has asked about that input."""

    index: int = 0
    """Its place among all the widgets of its screen."""
    depth: int = 0
    """How many containers were open when it was made."""

    # For controls
    number: int = -1
    """Its place among all the controls of its screen."""
    name: ControlName = field(default=ControlName())
    enabled: bool = True

    # For containers
    children: list["Widget"] = field(default_factory=list)
    control_numbers: range = range(0)
    """The numbers of the controls inside it."""
    columns: int = 1
    gap: float = 10.0
    padding: float = 0.0
    anchor: Anchor | None = None
    offset: tuple[float, ...] = (0.0, 0.0)
    list_number: int = 0
    """A scrolling list's place among those of its screen."""
    scrolled: float = 0.0
    """How far down a scrolling list is."""

    # The layout sets these.
    x: float = 0.0
    y: float = 0.0
    width: float = 0.0
    height: float = 0.0
    content_height: float = 0.0
    """The height of its children together."""
    wrap: float = 0.0
    """The width at which a label's lines wrap."""
    font_share: float = 1.0
    """A label's font shrinks to this share of its size, for its longest word to fit."""
    is_mirrored: bool = False
    """Whether it runs from right to left."""

    @property
    def box(self) -> Box:
        return self.x, self.y, self.width, self.height

    @property
    def center(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def value_box(self) -> Box:
        """Where a field's value goes, before any mirroring."""
        width = min(self.width * 0.5, VALUE_WIDTH) if self.text else self.width - 2 * INSET
        return self.x + self.width - INSET - width, self.y, width, self.height

    @property
    def overflows(self) -> bool:
        """Whether it is a list with more than it can show at once."""
        return self.kind == "scroll" and self.content_height > self.height

    def reflected(self, box: Box) -> Box:
        """Where a part of it is shown, given where that would be from left to right."""
        x, y, width, height = box
        if self.is_mirrored:
            x = 2 * self.x + self.width - x - width
        return x, y, width, height

    def unmirrored(self, point: Point) -> Point:
        """The point that would be over the same part of it, from left to right."""
        x, y, _, _ = self.reflected((*point, 0.0, 0.0))
        return x, y

    def from_corner(self, point: Point) -> Point:
        return point[0] - self.x, point[1] - self.y

    def forward(self, dx: int) -> int:
        """A step right or left, as one toward its end or its start."""
        return -dx if self.is_mirrored else dx

    def slot_box(self, index: int) -> Box:
        assert self.grid is not None
        x, y, width, height = self.grid.box_of(index)
        return self.reflected((self.x + x, self.y + y, width, height))

    def slot_at(self, point: Point) -> int | None:
        return self.grid.index_at(*self.from_corner(self.unmirrored(point))) if self.grid else None

    def rows(self) -> list[list["Widget"]]:
        """Its children, row by row."""
        per_row = max(len(self.children), 1) if self.kind == "row" else self.columns
        return [self.children[start : start + per_row] for start in range(0, len(self.children), per_row)]


content_of: Callable[[Widget], Hashable] = attrgetter(
    *("kind", "text", "fixed_width", "fixed_height", "font_size", "color", "align"),
    *("picture", "picture_shape", "picture_size", "fraction", "is_on", "wants_pad", "value_text", "depth"),
    *("chosen", "options", "selected", "grid", "marks", "tooltip"),
    *("enabled", "columns", "gap", "padding", "anchor", "offset"),
)
"""All that a screen's function has said of a widget, apart from its children."""


def walk(widgets: Iterable[Widget]) -> Iterator[Widget]:
    """These widgets and all that are inside them, each before its children."""
    for widget in widgets:
        yield widget
        if widget.children:
            yield from walk(widget.children)


def controls_in(roots: list[Widget]) -> list[Widget]:
    """In the order of their numbers."""
    controls = [widget for widget in walk(roots) if widget.kind in CONTROLS]
    return sorted(controls, key=lambda control: control.number)


def lists_in(roots: list[Widget]) -> list[Widget]:
    """The scrolling lists, whether or not they overflow."""
    return [widget for widget in walk(roots) if widget.kind == "scroll"]


def widgets_at(roots: list[Widget], point: Point) -> list[Widget]:
    """Those that contain a point, from the outermost in. Where two overlap, the later one is on top."""
    for widget in reversed(roots):
        if contains(widget.box, point):
            return [widget, *widgets_at(widget.children, point)]
    return []


def contains(box: Box, point: Point) -> bool:
    left, top, width, height = box
    x, y = point
    return left <= x < left + width and top <= y < top + height


class WidgetTree:
    """The widgets that a screen's function has made so far in this frame."""

    def __init__(self, root: Widget) -> None:
        self._roots = [root]
        self._open_containers = [root]
        self._widgets = [root]
        """In the order in which they were made."""
        self.last = root
        """The widget that was made last, or the container that was closed since."""
        self.drawings: dict[Widget, list[Mark]] = {}
        """What has been drawn so far in each area."""
        self._control_count = 0
        self._list_count = 0
        self.enabled_count = 0
        """How many of the controls so far are enabled."""

    @property
    def roots(self) -> list[Widget]:
        """The screen's own column and the anchored containers, leaving out the empty ones."""
        return [root for root in self._roots if root.children]

    def contents(self) -> list[Hashable]:
        """Two trees with equal contents have the same layout."""
        for area, marks in self.drawings.items():
            area.marks = tuple(marks)
        return list(map(content_of, self._widgets))

    def add(self, widget: Widget) -> None:
        """Put it in the innermost open container, or if it has an anchor, make it a root."""
        siblings = self._roots if widget.anchor else self._open_containers[-1].children
        siblings.append(widget)
        widget.depth = len(self._open_containers)
        widget.index = len(self._widgets)
        self._widgets.append(widget)
        self.last = widget

    def add_control(self, control: Widget) -> None:
        control.number = self._control_count
        control.name = ControlName(control.kind, control.text, self._label_in_present_row())
        self.add(control)
        self._control_count += 1
        if control.enabled:
            self.enabled_count += 1

    def open(self, container: Widget) -> None:
        """Add a container, and put the widgets that follow in it, until `close`."""
        if container.kind == "scroll":
            self._list_count += 1
            container.list_number = self._list_count
        self.add(container)
        container.control_numbers = range(self._control_count, self._control_count)
        self._open_containers.append(container)

    def close(self) -> None:
        container = self._open_containers.pop()
        self.last = container
        container.control_numbers = range(container.control_numbers.start, self._control_count)

    def _label_in_present_row(self) -> Wording:
        """The text of the first label in the row that the next widget joins."""
        container = self._open_containers[-1]
        row = container.children
        if container.kind != "row":
            row = row[len(row) // container.columns * container.columns :]
        for widget in row:
            if widget.kind == "label" and widget.text:
                return widget.text
        return ""
