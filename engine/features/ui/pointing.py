"""What the pointer is over on one screen, and which widget of its last layout a new one stands for."""

from .widget import Point, Widget, contains, walk, widgets_at

_BARE = ("label", "column")
"""These have no background, so the game shows through them."""


class Pointing:
    """The mouse's view of a screen's last layout."""

    def __init__(self) -> None:
        self.scale = 1.0
        """Pixels of the window for each unit."""
        self.pixel: Point | None = None
        """Where the pointer is. None while it is locked, or is over a screen that lies on top of this one."""
        self.is_leading = False
        """Whether the mouse was used more recently than the keys or a pad."""
        self.right_clicked: list[Widget] = []
        """In this frame: a widget, and the containers that it is in."""
        self._roots: list[Widget] = []
        self._widgets: dict[int, Widget] = {}
        self._controls: list[Widget] = []
        self._last_search: tuple[Point | None, list[Widget]] = None, []

    def adopt_layout(self, roots: list[Widget], controls: list[Widget], scale: float) -> None:
        self.scale = scale
        self._roots = roots
        self._controls = controls
        self._widgets = {widget.index: widget for widget in walk(roots)}
        self._last_search = None, []

    @property
    def hovered(self) -> list[Widget]:
        """From the outermost in."""
        return self.at(self.pixel) if self.pixel else []

    def in_units(self, pixel: Point) -> Point:
        return pixel[0] / self.scale, pixel[1] / self.scale

    def at(self, pixel: Point) -> list[Widget]:
        """The widgets there, from the outermost in. Bare text hides nothing that lies under it."""
        if pixel != self._last_search[0]:
            point = self.in_units(pixel)
            roots = [root for root in reversed(self._roots) if contains(root.box, point)]
            paths = [widgets_at([root], point) for root in roots] or [[]]
            self._last_search = pixel, next(filter(_is_solid, paths), paths[0])
        return self._last_search[1]

    def covers(self, pixel: Point) -> bool:
        """Whether a click there is the screen's. Bare text lets it through to the game."""
        return _is_solid(self.at(pixel))

    def earlier(self, widget: Widget) -> Widget | None:
        """The widget of the last layout that one of this frame stands for."""
        if 0 <= widget.number < len(self._controls):
            in_place: Widget | None = self._controls[widget.number]
        else:
            in_place = self._widgets.get(widget.index)
        if in_place is not None and in_place.kind != widget.kind:
            in_place = None
        if in_place is not None and in_place.text == widget.text:
            return in_place
        namesakes = [
            old for old in self._widgets.values() if (old.kind, old.text) == (widget.kind, widget.text)
        ]
        return min(namesakes, key=lambda old: abs(old.index - widget.index), default=in_place)


def _is_solid(path: list[Widget]) -> bool:
    return any(widget.kind not in _BARE or widget.wants_right_click for widget in path)
