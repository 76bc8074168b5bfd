"""What the mouse does on one screen."""

from .actions import Action, MenuEvent
from .focus import Focus
from .widget import READOUT_WIDTH, SCROLLBAR_WIDTH, Point, Widget, contains

MOUSE_VERBS = ("click", "unclick", "right click", "wheel")
_SLIDER_GRAB_MARGIN = 12
_CHEVRON_GRAB_MARGIN = 10


class MouseHandler:
    """Turns clicks, drags and the wheel into moves of the focus, and actions for its controls."""

    def __init__(self, focus: Focus) -> None:
        self._focus = focus
        self._dragged_from: Point = (0.0, 0.0)
        """Where the pointer last was, while an area is held."""
        self._clicked_slot: tuple[int, int] | None = None
        """The number of the grid that the mouse went down on, and the index of the slot."""

    def handle(self, event: MenuEvent) -> None:
        """Act on an event with one of MOUSE_VERBS. The screen must have a layout."""
        focus = self._focus
        focus.pointing.is_leading = True
        if event.verb == "click":
            self._click(event.pixel)
        elif event.verb == "unclick":
            self._unclick(event.pixel)
        elif event.verb == "right click":
            self._go_to_pointer(event.pixel)
            focus.right_click(focus.pointing.at(event.pixel), self._slot_under(event.pixel))
        else:
            self._turn_wheel(event.pixel, event.notches)

    def follow_pointer(self, *, lets_go: bool) -> None:
        """The pointer has moved. With `lets_go`, no control keeps the focus once the pointer has left it."""
        focus = self._focus
        pixel = focus.pointing.pixel
        focus.pointing.is_leading = True
        if focus.held and pixel:
            self._drag(focus.held, focus.pointing.in_units(pixel))
            return
        if focus.key_wait or (focus.is_typing and not lets_go):
            return
        if not (pixel and self._go_to_pointer(pixel)) and lets_go and not focus.is_typing:
            focus.go_to(None, reveal=False)

    def _click(self, pixel: Point) -> None:
        focus = self._focus
        point = focus.pointing.in_units(pixel)
        scroll = self._overflowing_list_at(pixel)
        control = self._go_to_pointer(pixel)
        slot = self._slot_under(pixel)
        focus.held = None
        if scroll and scroll.unmirrored(point)[0] > scroll.x + scroll.width - SCROLLBAR_WIDTH:
            focus.held = scroll
        elif control and control.grid:
            if slot is not None and focus.hand.carried:
                focus.put_down(control, slot)
            elif slot is not None:
                self._clicked_slot = control.number, slot
                focus.hand.pick_up(control.grid, slot, pixel)
        elif control and control.kind == "area":
            focus.held = control
            self._dragged_from = point
            focus.act(Action("press", point=control.from_corner(point)))
        elif control is None:
            focus.hand.cancel()
        elif not _is_on_text_of_slider(control, point):  # a click there only gives it the focus
            focus.held = control
        if focus.held:
            self._drag(focus.held, point)

    def _unclick(self, pixel: Point) -> None:
        focus = self._focus
        point = focus.pointing.in_units(pixel)
        control = self._enabled_control_at(pixel)
        self._end_click_on_slots(control, pixel)
        held = focus.held
        focus.held = None
        if held is None:
            return
        if held.kind in ("slider", "scroll", "area"):
            self._drag(held, point)
            if held.kind == "area":
                focus.act(Action("release", point=held.from_corner(point)))
        elif control and control.number == held.number:
            x, y = control.unmirrored(point)
            if control.kind == "tabs":
                focus.act(Action("select", (x - control.x) / control.width * len(control.options)))
            else:
                goes_back = control.kind == "choice" and _is_on_left_chevron(control, (x, y))
                focus.press(control, -1 if goes_back else 0)

    def _end_click_on_slots(self, control: Widget | None, pixel: Point) -> None:
        """A drag may have begun on another screen. One that ends on no slot at all, the runner cancels."""
        focus = self._focus
        clicked = self._clicked_slot
        self._clicked_slot = None
        slot = self._slot_under(pixel)
        focus.hand.move_to(pixel)
        lifted = focus.hand.lifted
        if control and slot is not None:
            if lifted and lifted.is_dragged:
                focus.put_down(control, slot)
            elif clicked == (control.number, slot):
                focus.act(Action("press", slot), control)
        if focus.pointing.covers(pixel):
            focus.hand.end_drag()

    def _turn_wheel(self, pixel: Point, notches: float) -> None:
        focus = self._focus
        control = self._enabled_control_at(pixel)
        if control and control.wants_wheel:
            focus.act(Action("wheel", notches), control)
        else:
            focus.scrolling.step(self._overflowing_list_at(pixel), -notches)

    def _drag(self, held: Widget, point: Point) -> None:
        focus = self._focus
        x, y = point
        if held.kind == "slider":
            left, _, width, _ = held.value_box
            x, _ = held.unmirrored(point)
            focus.act(Action("drag", min(max((x - left) / (width - READOUT_WIDTH), 0), 1)))
        elif held.kind == "scroll":
            focus.scrolling.drag_bar(held, y)
        elif held.kind == "area" and point != self._dragged_from:
            focus.act(Action("drag", point=(x - self._dragged_from[0], y - self._dragged_from[1])))
            self._dragged_from = point

    def _go_to_pointer(self, pixel: Point) -> Widget | None:
        """Give the focus to the control there, if there is one, and return it."""
        focus = self._focus
        control = self._enabled_control_at(pixel)
        if control:
            focus.go_to(control.number, reveal=False)
            focus.area_cursor = None
            slot = self._slot_under(pixel)
            focus.slot = focus.slot if slot is None else slot
        return control

    def _enabled_control_at(self, pixel: Point) -> Widget | None:
        focus = self._focus
        return next((widget for widget in focus.pointing.at(pixel) if widget in focus.enabled), None)

    def _slot_under(self, pixel: Point) -> int | None:
        focus = self._focus
        control = self._enabled_control_at(pixel)
        return control.slot_at(focus.pointing.in_units(pixel)) if control else None

    def _overflowing_list_at(self, pixel: Point) -> Widget | None:
        """The innermost one."""
        focus = self._focus
        return next((widget for widget in reversed(focus.pointing.at(pixel)) if widget.overflows), None)


def _is_on_text_of_slider(control: Widget, point: Point) -> bool:
    x, _ = control.unmirrored(point)
    return control.kind == "slider" and x < control.value_box[0] - _SLIDER_GRAB_MARGIN


def _is_on_left_chevron(choice: Widget, point: Point) -> bool:
    """The left third of a choice's value counts."""
    x, y, width, height = choice.value_box
    return contains((x - _CHEVRON_GRAB_MARGIN, y, width / 3 + _CHEVRON_GRAB_MARGIN, height), point)
