"""What a screen's function may ask of a widget that it has made. The answers come from the last layout."""

from engine.plugin import Box, require

from .actions import Action
from .focus import Focus
from .items import ItemStack
from .slot_grid import SlotGrid
from .widget import Widget

_NOWHERE: Box = (0.0, 0.0, 0.0, 0.0)


class WidgetState:
    """Where a widget is, and what the player is doing with it: `ui.last`, or `with ui.panel() as panel`."""

    __slots__ = ("_focus", "_widget")

    def __init__(self, widget: Widget, focus: Focus) -> None:
        self._widget = widget
        self._focus = focus

    @property
    def rect(self) -> Box:
        """Left, top, width and height in the window's pixels, as last shown. All are 0 until it has been."""
        shown = self._shown()
        return self._focus.in_pixels(shown.box) if shown else _NOWHERE

    @property
    def hovered(self) -> bool:
        """Whether the pointer is over it, even if it is disabled."""
        return self._shown() in self._focus.pointing.hovered

    @property
    def focused(self) -> bool:
        """Whether it has the focus, or contains the control that has."""
        return self._shown() in self._focus.path

    @property
    def right_clicked(self) -> bool:
        """Whether it was right-clicked in this frame. With the focus, Shift+Return and the pad's X count."""
        shown = self._shown()
        self._widget.wants_right_click = True
        if shown:
            shown.wants_right_click = True
        return self._widget.enabled and shown in self._focus.pointing.right_clicked

    def _shown(self) -> Widget | None:
        return self._focus.pointing.earlier(self._widget)


class SlotsState:
    """What `Ui.slots` returns. An answer is a slot's index, or None: test it with `is not None`."""

    def __init__(self, widget: Widget, grid: SlotGrid, focus: Focus, actions: list[Action]) -> None:
        self._widget = widget
        self._grid = grid
        self._focus = focus
        self._actions = actions

    @property
    def stacks(self) -> tuple[ItemStack | None, ...]:
        """What the slots show, which includes the moves that no tick has applied yet."""
        return self._grid.stacks

    @property
    def hovered(self) -> int | None:
        """The slot under the pointer."""
        pointing = self._focus.pointing
        shown = pointing.earlier(self._widget)
        if shown is None or pointing.pixel is None or shown not in pointing.hovered:
            return None
        return self._existing(shown.slot_at(pointing.in_units(pointing.pixel)))

    @property
    def focused(self) -> int | None:
        """The slot with the focus, which follows the pointer too."""
        shown = self._focus.pointing.earlier(self._widget)
        return self._existing(self._focus.slot) if shown and shown is self._focus.control else None

    @property
    def pressed(self) -> int | None:
        """The slot that was clicked without a drag in this frame, or that Return or the pad's A picked."""
        return self._slot_of("press")

    @property
    def right_clicked(self) -> int | None:
        """The slot that was right-clicked in this frame, or had the focus for Shift+Return or the pad's X."""
        return self._slot_of("right click")

    def rect(self, index: int) -> Box:
        """A slot's left, top, width and height, as `WidgetState.rect` gives them."""
        require(0 <= index < len(self.stacks), f"the slots {self._grid.name!r} have no index {index}")
        shown = self._focus.pointing.earlier(self._widget)
        return self._focus.in_pixels(shown.slot_box(index)) if shown else _NOWHERE

    def _slot_of(self, verb: str) -> int | None:
        return self._existing(next((int(each.amount) for each in self._actions if each.verb == verb), None))

    def _existing(self, index: int | None) -> int | None:
        """The list may have become shorter since it was shown."""
        return index if index is not None and index < len(self._grid.stacks) else None
