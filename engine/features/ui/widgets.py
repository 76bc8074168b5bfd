"""What a screen's function calls to show its widgets, and to learn what the player did with them."""

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

from engine.assets.loading import resolve_texture
from engine.assets.material import Image
from engine.ecs.reflect.kinds import VEC2, Color, Vec2, rgba
from engine.errors import require, require_choice
from engine.features.ui.focus import Focus
from engine.features.ui.layout import Node
from engine.graphics.components.hud import ALIGNS, ANCHORS, Align, Anchor

T = TypeVar("T")


class Ui:
    """Each call shows a widget in this frame. A control returns its value, with any change that was made.

    Widgets go in a column, or in the container whose `with` block they are in. One with an `anchor` leaves
    the column, and sits at that side of the window, moved by `offset`.
    """

    def __init__(self, focus: Focus, root: Node) -> None:
        self._focus, self._roots, self._open = focus, [root], [root]
        self._controls = self._enabled = self._scrolls = 0

    def label(
        self,
        text: object,
        size: float | None = None,
        *,
        color: Color | None = None,
        align: Align = "center",
        width: float | None = None,
    ) -> None:
        """Text, which wraps where it must."""
        require_choice("align", align, ("left", "center", "right"))
        self._add(
            Node("label", str(text), None, width, None, size, color and rgba(color), ALIGNS[align] or 0.0)
        )

    def picture(self, image: Image, size: Vec2 | None = None, *, color: Color = "white") -> None:
        """An image, by default at its own size."""
        texture = resolve_texture(image)
        width, height = texture.pixels.shape[1::-1] if size is None else VEC2.check(size)
        self._add(Node("picture", width=width, height=height, color=rgba(color), picture=texture))

    def bar(
        self, value: float, *, text: str = "", color: Color | None = None, width: float | None = None
    ) -> None:
        """A gauge, filled as `value` goes from 0 to 1."""
        self._add(
            Node("bar", text, min(max(value, 0), 1), width, 26 if text else 14, 16, color and rgba(color))
        )

    def space(self, height: float = 12.0) -> None:
        """A gap."""
        self._add(Node("label", height=height))

    def button(
        self,
        text: object = "",
        *,
        enabled: bool = True,
        picture: Image | None = None,
        picture_size: Vec2 = (64.0, 64.0),
        size: float | None = None,
        color: Color | None = None,
        width: float | None = None,
    ) -> bool:
        """Whether it was pressed in this frame. A `picture` goes above the text."""
        node = Node("button", str(text), VEC2.check(picture_size), width, None, size, color and rgba(color))
        node.picture = picture and resolve_texture(picture)
        return any(verb == "press" for verb, _ in self._control(node, enabled))

    def toggle(self, text: str, value: bool, *, enabled: bool = True, width: float | None = None) -> bool:
        """On or off."""
        for verb, way in self._control(node := Node("toggle", text, width=width), enabled):
            value = not value if verb == "press" else way > 0 if verb == "step" else value
        node.value = value
        return value

    def slider(
        self,
        text: str,
        value: float,
        low: float = 0.0,
        high: float = 1.0,
        *,
        step: float | None = None,
        enabled: bool = True,
        width: float | None = None,
    ) -> float:
        """A number from `low` to `high`. Left and right move it by `step`, or else by a twentieth."""
        require(low < high and (step is None or step > 0), "a slider needs low < high, and a step above 0")
        for verb, amount in self._control(node := Node("slider", text, width=width), enabled):
            if verb in ("step", "drag"):
                value = (
                    value + amount * (step or (high - low) / 20)
                    if verb == "step"
                    else low + amount * (high - low)
                )
                value = min(
                    max(round(low + round((value - low) / step) * step if step else value, 9), low), high
                )
        node.value = min(max((value - low) / (high - low), 0), 1)
        digits = max(0, 2 - math.ceil(math.log10(high - low) - 1e-9)) * (not step or step % 1 != 0)
        node.shown = f"{value:.0%}" if (low, high) == (0, 1) else f"{value:.{digits}f}"
        return value

    def choice(
        self, text: str, value: T, options: Sequence[T], *, enabled: bool = True, width: float | None = None
    ) -> T:
        """One of some options, each shown by its `name` if it has one."""
        options = [*options]
        require(options, "a choice needs at least one option")
        for verb, way in self._control(node := Node("choice", text, width=width), enabled):
            if verb in ("step", "press"):
                value = options[(options.index(value) + (way or 1)) % len(options) if value in options else 0]
        node.shown = str(getattr(value, "name", value))
        return value

    def text_field(
        self, text: str, value: str, *, limit: int = 40, enabled: bool = True, width: float | None = None
    ) -> str:
        """A line of up to `limit` characters. With a pad, A starts and ends spelling it letter by letter."""
        for verb, given in self._control(node := Node("text_field", text, width=width), enabled):
            value = self._focus.line.edited(value, verb, given, limit)
        node.shown = value
        return value

    def key(
        self, text: str, *, pad: bool = False, color: Color | None = None, width: float | None = None
    ) -> str | None:
        """A button that waits for a key or a click, or with `pad`, a pad's control. It gives the name."""
        node = Node("key", text, pad, width, None, 18, color and rgba(color))
        return next((name for verb, name in self._control(node, True) if verb == "bind"), None)

    def column(
        self,
        *,
        anchor: Anchor | None = None,
        offset: Vec2 = (0.0, 0.0),
        width: float | None = None,
        gap: float = 10.0,
    ) -> AbstractContextManager[None]:
        """One widget under another."""
        return self._inside(Node("column", width=width, gap=gap), anchor, offset)

    def row(
        self,
        *,
        anchor: Anchor | None = None,
        offset: Vec2 = (0.0, 0.0),
        width: float | None = None,
        gap: float = 10.0,
    ) -> AbstractContextManager[None]:
        """Side by side."""
        return self._inside(Node("row", width=width, gap=gap), anchor, offset)

    def grid(
        self,
        columns: int,
        *,
        anchor: Anchor | None = None,
        offset: Vec2 = (0.0, 0.0),
        width: float | None = None,
        gap: float = 10.0,
    ) -> AbstractContextManager[None]:
        """In rows of so many cells of one width."""
        require(
            isinstance(columns, int) and columns > 0, f"columns is a whole number from 1, not {columns!r}"
        )
        return self._inside(Node("grid", width=width, gap=gap, columns=columns), anchor, offset)

    def panel(
        self,
        *,
        anchor: Anchor | None = None,
        offset: Vec2 = (0.0, 0.0),
        width: float | None = None,
        gap: float = 10.0,
    ) -> AbstractContextManager[None]:
        """A column on a background."""
        return self._inside(Node("panel", width=width, gap=gap, pad=16), anchor, offset)

    def scroll(
        self, height: float = 360.0, *, width: float | None = None, gap: float = 8.0
    ) -> AbstractContextManager[None]:
        """A column that scrolls if it is taller than `height`: by the wheel, its bar or the focus."""
        self._scrolls += 1
        return self._inside(
            Node("scroll", width=width, height=height, gap=gap, number=self._scrolls), None, (0, 0)
        )

    def _add(self, node: Node) -> None:
        self._open[-1].children.append(node)

    def _control(self, node: Node, enabled: bool) -> list[tuple[str, Any]]:
        node.enabled = bool(enabled)
        node.number = self._controls
        node.name = (node.kind, node.text, _label_before(self._open[-1]))
        self._add(node)
        self._controls += 1
        if not enabled:
            return []
        self._enabled += 1
        return self._focus.actions_for(node, self._enabled - 1)

    @contextmanager
    def _inside(self, node: Node, anchor: str | None, offset: Any) -> Iterator[None]:
        require_choice("anchor", anchor or "center", ANCHORS)
        node.anchor, node.offset = anchor, VEC2.check(offset)
        self._roots.append(node) if anchor else self._add(node)
        self._open.append(node)
        first = self._controls
        try:
            yield
        finally:
            node.span = range(first, self._controls)
            self._open.pop()


def _label_before(container: Node) -> str:
    """The text of the first label in the row that the next widget joins."""
    if container.kind == "row":
        row = container.children
    else:
        row = container.children[len(container.children) // container.columns * container.columns :]
    return next((each.text for each in row if each.kind == "label" and each.text), "")


def roots_of(ui: Ui) -> list[Node]:
    return [root for root in ui._roots if root.children]
