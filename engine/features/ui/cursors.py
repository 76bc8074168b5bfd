"""What is drawn over a screen's widgets and follows the player: cursors, a carried stack and a tooltip.

It has a canvas of its own, so that none of these makes the widgets be painted again.
"""

from typing import NamedTuple

from engine.plugin import Box

from .brush import BLACK, LEFT, RIGHT, Brush, faded, inset, mixed
from .focus import Focus
from .hand import Carried
from .lettering import Wording, wording_of
from .slot_painting import paint_count, paint_icon, slot_radius
from .widget import Point, Widget

_OUTLINE = 2.5
_SHADE_OPACITY = 0.65
_LIFT = 0.3
"""A stack that the keys or a pad carry floats this share of a slot's side above the focused slot."""
_CURSOR_RADIUS = 9.0
_TOOLTIP_SIZE = 0.8
"""As a share of the theme's."""
_TOOLTIP_WIDTH = 340.0
_TOOLTIP_PADDING = 10.0
_TOOLTIP_GAP = 8.0


class CursorState(NamedTuple):
    """All that the cursors' picture depends on, apart from the layout. Widgets are given by their index."""

    focused: int | None
    slot: int
    area_cursor: Point | None
    carried: Carried | None
    dragged_to: Point | None
    """Where the mouse holds what is carried, if this screen is to draw that."""
    tooltip: Wording
    tooltip_owner: int
    tooltip_slot: int | None


def cursor_state(focus: Focus, dragged_to: Point | None) -> CursorState:
    """`dragged_to` is the pointer's pixel, for the topmost screen."""
    control = focus.control
    carried = focus.hand.lifted
    is_dragged = carried is not None and carried.is_dragged
    tooltip, owner, slot = ("", 0, None) if carried or focus.held else _tooltip_of(focus)
    return CursorState(
        focused=control.index if control else None,
        slot=focus.slot,
        area_cursor=focus.area_cursor,
        carried=carried,
        dragged_to=focus.pointing.in_units(dragged_to) if dragged_to and is_dragged else None,
        tooltip=tooltip,
        tooltip_owner=owner,
        tooltip_slot=slot,
    )


def _tooltip_of(focus: Focus) -> tuple[Wording, int, int | None]:
    """That of the innermost widget with one, under the pointer, or else around the focus."""
    pointing = focus.pointing
    for widget in reversed(pointing.hovered if pointing.is_leading else focus.path):
        if widget.grid:
            slot: int | None = focus.slot
            if pointing.is_leading and pointing.pixel:
                slot = widget.slot_at(pointing.in_units(pointing.pixel))
            stack = None if slot is None else widget.grid.stacks[slot]
            tooltip = wording_of(widget.grid.look_of(stack).type.tooltip) if stack else ""
            if tooltip:
                return tooltip, widget.index, slot
        if widget.tooltip:
            return widget.tooltip, widget.index, None
    return "", 0, None


def paint_cursors(brush: Brush, state: CursorState, clips: dict[Widget, Box]) -> None:
    """`clips` has each widget that was painted, with the pixels that it was cut to."""
    everywhere = brush.canvas.clip
    widgets = {widget.index: widget for widget in clips}
    focused = widgets.get(state.focused) if state.focused is not None else None
    for widget, clip in clips.items():
        brush.canvas.clip = clip
        if widget.grid and state.carried:
            _shade_slots(brush, widget, state.carried)
        if widget is focused:
            _paint_focus(brush, widget, state)
    brush.canvas.clip = everywhere
    if state.carried:
        _paint_carried(brush, state.carried, state, focused)
    owner = widgets.get(state.tooltip_owner)
    if state.tooltip and owner:
        box = (
            owner.slot_box(state.tooltip_slot) if owner.grid and state.tooltip_slot is not None else owner.box
        )
        _paint_tooltip(brush, state.tooltip, box, RIGHT if owner.is_mirrored else LEFT)


def _shade_slots(brush: Brush, widget: Widget, carried: Carried) -> None:
    """The slot that a stack has left goes dark, and so do those that won't take it."""
    grid = widget.grid
    assert grid is not None
    shade = faded(mixed(brush.theme.panel, BLACK, 0.3), _SHADE_OPACITY)
    for index in range(len(grid.stacks)):
        is_source = (grid.name, index) == (carried.grid.name, carried.index)
        if is_source or not grid.takes(index, carried.look):
            box = widget.slot_box(index)
            brush.shape(box, shade, slot_radius(brush, box))


def _paint_focus(brush: Brush, widget: Widget, state: CursorState) -> None:
    theme = brush.theme
    if widget.grid:
        box = widget.slot_box(state.slot)
        is_refused = state.carried and not widget.grid.takes(state.slot, state.carried.look)
        brush.shape(box, theme.warning if is_refused else theme.accent, slot_radius(brush, box), _OUTLINE)
    elif widget.kind == "area" and state.area_cursor:
        x, y = state.area_cursor
        spot = widget.x + x, widget.y + y, 0.0, 0.0
        brush.shape(inset(spot, -_CURSOR_RADIUS - 1), BLACK, _CURSOR_RADIUS + 1, _OUTLINE + 2)
        brush.shape(inset(spot, -_CURSOR_RADIUS), theme.accent, _CURSOR_RADIUS, _OUTLINE)
    elif widget.kind == "area":
        brush.shape(widget.box, theme.accent, outline=_OUTLINE)


def _paint_carried(brush: Brush, carried: Carried, state: CursorState, focused: Widget | None) -> None:
    side = carried.grid.side
    if state.dragged_to:
        x, y = state.dragged_to
        box = x - side / 2, y - side / 2, side, side
    elif focused and not carried.is_dragged:
        x, y, width, _ = focused.slot_box(state.slot) if focused.grid else focused.box
        box = x + width - side * (1 - _LIFT), y - side * _LIFT, side, side
    else:
        return
    paint_icon(brush, carried.look, box)
    paint_count(brush, carried.stack, box)


def _paint_tooltip(brush: Brush, text: Wording, owner: Box, align: float) -> None:
    """It goes under its owner, or over it where there is no room, and stays in the window."""
    theme = brush.theme
    font_size = theme.size * _TOOLTIP_SIZE
    text_width, text_height = brush.text_size(text, font_size, _TOOLTIP_WIDTH)
    width = text_width + 2 * _TOOLTIP_PADDING
    height = text_height + 2 * _TOOLTIP_PADDING
    right, bottom = (pixels / brush.scale - _TOOLTIP_GAP for pixels in brush.canvas.size)
    owner_x, owner_y, owner_width, owner_height = owner
    x = max(min(owner_x + (owner_width - width) / 2, right - width), _TOOLTIP_GAP)
    y = owner_y + owner_height + _TOOLTIP_GAP
    if y + height > bottom:
        y = max(owner_y - _TOOLTIP_GAP - height, _TOOLTIP_GAP)
    box = x, y, width, height
    brush.shape(box, (*mixed(theme.panel, BLACK, 0.25)[:3], 1.0), theme.radius * 0.7)
    brush.shape(box, faded(theme.text, 0.3), theme.radius * 0.7, outline=1)
    brush.write(text, inset(box, _TOOLTIP_PADDING), theme.text, font_size, align, _TOOLTIP_WIDTH)
