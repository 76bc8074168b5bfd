"""What a screen's function calls to show its widgets, and to learn what the player did with them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TypeVar

from engine import Color, Vec2
from engine.plugin import (
    ALIGNS,
    ANCHORS,
    VEC2,
    Align,
    Anchor,
    Image,
    Rgba,
    require,
    require_choice,
    resolve_texture,
    rgba,
)

from .actions import Action
from .area import Area
from .focus import Focus
from .items import ItemStack, ItemType
from .layout import BUTTON_PICTURE_PADDING
from .lettering import Wording, wording_of
from .slot_grid import SlotGrid, looks_of, one_for_each
from .states import SlotsState, WidgetState
from .widget import Widget, WidgetTree

T = TypeVar("T")
_BAR_HEIGHT = 14
_BAR_HEIGHT_WITH_TEXT = 26
_BAR_FONT_SIZE = 16
_KEY_FONT_SIZE = 18
_PANEL_PADDING = 16
_SLIDER_STEPS = 20
"""A slider with no `step` goes from end to end in this many presses."""


class Ui:
    """Each call shows a widget in this frame. A control returns its value, with any change that was made.

    Widgets go in a column, or in the container whose `with` block they are in. One with an `anchor` leaves
    the column, and sits at that side of the window, moved by `offset`.
    """

    def __init__(self, tree: WidgetTree, focus: Focus) -> None:
        self._tree = tree
        self._focus = focus

    @property
    def last(self) -> WidgetState:
        """The widget that was just made, or the container just closed: `ui.last.hovered`, `ui.last.rect`."""
        return WidgetState(self._tree.last, self._focus)

    def tooltip(self, text: object) -> None:
        """Text that shows beside `last` while the pointer is over it, or the keys or a pad are on it."""
        self._tree.last.tooltip = wording_of(text)

    def label(
        self,
        text: object,
        size: float | None = None,
        *,
        color: Color | None = None,
        align: Align = "center",
        width: float | None = None,
        reveal: float = 1.0,
    ) -> None:
        """Text, which wraps where it must. `reveal` is the share of its letters that show, from 0 to 1."""
        require_choice("align", align, ("left", "center", "right"))
        label = Widget(
            "label", wording_of(text, reveal), fixed_width=width, font_size=size, color=_optional_color(color)
        )
        label.align = ALIGNS[align] or 0.0
        self._tree.add(label)

    def picture(self, image: Image, size: Vec2 | None = None, *, color: Color = "white") -> None:
        """An image, by default at its own size."""
        texture = resolve_texture(image)
        width, height = texture.pixels.shape[1::-1] if size is None else VEC2.check(size)
        picture = Widget(
            "picture", fixed_width=width, fixed_height=height, color=rgba(color), picture=texture
        )
        picture.picture_shape = texture.pixels.shape
        self._tree.add(picture)

    def bar(
        self, value: float, *, text: str = "", color: Color | None = None, width: float | None = None
    ) -> None:
        """A gauge, filled as `value` goes from 0 to 1."""
        bar = Widget(
            "bar", wording_of(text), fixed_width=width, font_size=_BAR_FONT_SIZE, color=_optional_color(color)
        )
        bar.fixed_height = _BAR_HEIGHT_WITH_TEXT if text else _BAR_HEIGHT
        bar.fraction = float(_clamped(value, 0, 1))
        self._tree.add(bar)

    def space(self, height: float = 12.0) -> None:
        """A gap."""
        self._tree.add(Widget("label", fixed_height=height))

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
        """Whether it was pressed in this frame. A `picture` goes above the text, or stands alone."""
        button = Widget(
            "button", wording_of(text), fixed_width=width, font_size=size, color=_optional_color(color)
        )
        button.picture_size = VEC2.check(picture_size)
        if picture:
            button.picture = resolve_texture(picture)
            button.picture_shape = button.picture.pixels.shape
            if not (button.text or width):
                button.fixed_width = button.picture_size[0] + 2 * BUTTON_PICTURE_PADDING
        actions = self._add_control(button, enabled)
        return bool(actions) and any(action.verb == "press" for action in actions)

    def toggle(self, text: str, value: bool, *, enabled: bool = True, width: float | None = None) -> bool:
        """On or off."""
        toggle = Widget("toggle", wording_of(text), fixed_width=width)
        for action in self._add_control(toggle, enabled):
            if action.verb == "press":
                value = not value
            elif action.verb == "step":
                value = action.amount > 0
        toggle.is_on = bool(value)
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
        slider = Widget("slider", wording_of(text), fixed_width=width)
        for action in self._add_control(slider, enabled):
            if action.verb == "step":
                distance = step or (high - low) / _SLIDER_STEPS
                value = _snapped(value + action.amount * distance, low, high, step)
            elif action.verb == "drag":
                value = _snapped(low + action.amount * (high - low), low, high, step)
        slider.fraction = float(_clamped((value - low) / (high - low), 0, 1))
        slider.value_text = _slider_text(value, low, high, step)
        return value

    def choice(
        self,
        text: str,
        value: T,
        options: Sequence[T],
        *,
        enabled: bool = True,
        width: float | None = None,
        mirrors: bool = True,
    ) -> T:
        """One of some options, each shown by its `name` if it has one.

        Without `mirrors`, right leads to the next in a right-to-left language too. A choice of language
        needs that, or its keys would swap halfway through the list.
        """
        options = list(options)
        require(options, "a choice needs at least one option")
        choice = Widget("choice", wording_of(text), fixed_width=width)
        direction = -1 if self._focus.is_mirrored and not mirrors else 1
        for action in self._add_control(choice, enabled):
            if action.verb in ("step", "press"):
                value = _neighbor(value, options, direction * int(action.amount) or 1)
        choice.chosen = _title_of(value)
        return value

    def tabs(self, value: T, options: Sequence[T], *, enabled: bool = True, width: float | None = None) -> T:
        """The open one of some tabs, named as in `choice`. The pad's shoulder buttons go through them."""
        options = list(options)
        require(options, "tabs need at least one option")
        tabs = Widget("tabs", fixed_width=width)
        if value not in options:
            value = options[0]
        for action in self._add_control(tabs, enabled):
            if action.verb == "select":
                value = options[min(int(action.amount), len(options) - 1)]
            elif action.verb in ("step", "press"):
                value = _neighbor(value, options, int(action.amount) or 1)
        tabs.options = tuple(map(_title_of, options))
        tabs.selected = options.index(value)
        return value

    def slots(
        self,
        name: str,
        stacks: Sequence[ItemStack | None],
        items: Mapping[str, ItemType],
        *,
        columns: int = 8,
        accepts: str | Sequence[str] = "",
        labels: str | Sequence[object] = "",
        size: float = 64.0,
        movable: bool = True,
    ) -> SlotsState:
        """A slot for each of `stacks`, between which the player moves them. Each move is sent as a SlotMove.

        `name` stands for this list in those events. `accepts` limits the slots to the items with a tag, or
        of a name, and `labels` show in empty ones: give either one string for all, or one for each slot.
        """
        require(isinstance(name, str) and name, f'slots take a name first, such as "bag", not {name!r:.40}')
        _require_columns(columns)
        require(size > 0, f"a slot's size is above 0, not {size!r}")
        hand = self._focus.hand
        shown = hand.as_shown(name, stacks)
        grid = SlotGrid(
            name,
            shown,
            looks_of(name, shown, items),
            accepts=one_for_each("accepts", accepts, name, len(shown)),
            labels=tuple(map(wording_of, one_for_each("labels", labels, name, len(shown)))),
            columns=min(columns, len(shown)) or 1,
            side=size,
            is_movable=bool(movable),
        )
        hand.follow(grid)
        if not shown:
            self.space(0)
            return SlotsState(self._tree.last, grid, self._focus, [])
        width, height = grid.size
        slots = Widget("slots", name, fixed_width=width, fixed_height=height, grid=grid)
        return SlotsState(slots, grid, self._focus, self._add_control(slots, enabled=True))

    def area(self, size: Vec2, *, enabled: bool = True) -> Area:
        """Room for the game's own drawing and input. Return or the pad's A enters it, and gives a cursor."""
        width, height = VEC2.check(size)
        require(width > 0 and height > 0, f"an area's width and height are above 0, not {size!r}")
        area = Widget("area", fixed_width=width, fixed_height=height)
        actions = self._add_control(area, enabled)
        return Area(area, self._focus, actions, self._tree.drawings.setdefault(area, []))

    def text_field(
        self, text: str, value: str, *, limit: int = 40, enabled: bool = True, width: float | None = None
    ) -> str:
        """A line of up to `limit` characters. With a pad, A starts and ends spelling it letter by letter."""
        text_field = Widget("text_field", wording_of(text), fixed_width=width)
        for action in self._add_control(text_field, enabled):
            value = self._focus.caret.edit(value, action, limit)
        text_field.value_text = value
        return value

    def key(
        self, text: str, *, pad: bool = False, color: Color | None = None, width: float | None = None
    ) -> str | None:
        """A button that waits for a key or a click, or with `pad`, a pad's control. It gives the name."""
        key = Widget(
            "key", wording_of(text), fixed_width=width, font_size=_KEY_FONT_SIZE, color=_optional_color(color)
        )
        key.wants_pad = bool(pad)
        actions = self._add_control(key, enabled=True)
        return next((action.text for action in actions if action.verb == "bind"), None)

    def column(
        self,
        *,
        anchor: Anchor | None = None,
        offset: Vec2 = (0.0, 0.0),
        width: float | None = None,
        gap: float = 10.0,
    ) -> AbstractContextManager[WidgetState]:
        """One widget under another."""
        return self._container(Widget("column", fixed_width=width, gap=gap), anchor, offset)

    def row(
        self,
        *,
        anchor: Anchor | None = None,
        offset: Vec2 = (0.0, 0.0),
        width: float | None = None,
        gap: float = 10.0,
    ) -> AbstractContextManager[WidgetState]:
        """Widgets side by side."""
        return self._container(Widget("row", fixed_width=width, gap=gap), anchor, offset)

    def grid(
        self,
        columns: int,
        *,
        anchor: Anchor | None = None,
        offset: Vec2 = (0.0, 0.0),
        width: float | None = None,
        gap: float = 10.0,
    ) -> AbstractContextManager[WidgetState]:
        """Widgets in rows of `columns` cells, all of one width."""
        _require_columns(columns)
        return self._container(Widget("grid", fixed_width=width, gap=gap, columns=columns), anchor, offset)

    def panel(
        self,
        *,
        anchor: Anchor | None = None,
        offset: Vec2 = (0.0, 0.0),
        width: float | None = None,
        gap: float = 10.0,
    ) -> AbstractContextManager[WidgetState]:
        """A column on a background."""
        panel = Widget("panel", fixed_width=width, gap=gap, padding=_PANEL_PADDING)
        return self._container(panel, anchor, offset)

    def scroll(
        self, height: float = 360.0, *, width: float | None = None, gap: float = 8.0
    ) -> AbstractContextManager[WidgetState]:
        """A column that scrolls if it is taller than `height`: by the wheel, its bar or the focus."""
        return self._container(Widget("scroll", fixed_width=width, fixed_height=height, gap=gap))

    def _add_control(self, control: Widget, enabled: bool) -> list[Action]:
        """Add a control, and return what the player has done with it."""
        control.enabled = bool(enabled)
        self._tree.add_control(control)
        if not enabled:
            return []
        return self._focus.take_actions(control, rank=self._tree.enabled_count - 1)

    @contextmanager
    def _container(
        self, container: Widget, anchor: Anchor | None = None, offset: Vec2 = (0.0, 0.0)
    ) -> Iterator[WidgetState]:
        require_choice("anchor", anchor or "center", ANCHORS)
        container.anchor = anchor
        container.offset = VEC2.check(offset)
        self._tree.open(container)
        try:
            yield WidgetState(container, self._focus)
        finally:
            self._tree.close()


def _require_columns(columns: int) -> None:
    require(isinstance(columns, int) and columns > 0, f"columns is a whole number from 1, not {columns!r}")


def _title_of(option: object) -> Wording:
    return wording_of(getattr(option, "name", option))


def _optional_color(color: Color | None) -> Rgba | None:
    return rgba(color) if color else None


def _clamped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def _snapped(value: float, low: float, high: float, step: float | None) -> float:
    """The nearest value that a slider can have. Rounding keeps 0.1 + 0.2 from being 0.30000000000000004."""
    if step:
        value = low + round((value - low) / step) * step
    return _clamped(round(value, 9), low, high)


def _slider_text(value: float, low: float, high: float, step: float | None) -> str:
    """A percentage from 0 to 1. Otherwise it has decimals enough to show a hundredth of the range."""
    if (low, high) == (0, 1):
        return f"{value:.0%}"
    has_whole_steps = step and step % 1 == 0
    decimals = 0 if has_whole_steps else max(0, 2 - math.ceil(math.log10(high - low) - 1e-9))
    return f"{value:.{decimals}f}"


def _neighbor(value: T, options: list[T], step: int) -> T:
    """The option `step` places on, going round at the ends. A value that is no option gives the first."""
    if value not in options:
        return options[0]
    return options[(options.index(value) + step) % len(options)]
