"""What the keyboard and the pads do on one screen."""

from .actions import DIRECTIONS, SCROLLS, TAB_STEPS, Action, MenuEvent
from .caret import runs_leftward
from .focus import Focus
from .moves import slot_entered
from .widget import STEPPERS, Widget

_AREA_STEPS = 20
"""The keys take an area's cursor along its longer side in this many presses."""
_FAR = 9999
EDITING_KEYS = {
    "backspace": Action("erase", -1),
    "delete": Action("erase", 1),
    "home": Action("step", -_FAR),
    "end": Action("step", _FAR),
}


class KeyHandler:
    """Turns keys into moves of the focus, and actions for its controls."""

    def __init__(self, focus: Focus) -> None:
        self._focus = focus

    def handle(self, event: MenuEvent) -> bool:
        """Act on a key, or on any event during a wait for one. Returns false if it must wait for a layout."""
        focus = self._focus
        if not focus.has_layout:
            return self._handle_before_layout(event.verb)
        control = focus.control
        focus.pointing.is_leading = event.control.startswith(("mouse", "wheel"))
        if focus.key_wait and control:
            self._bind(event, control)
        elif event.verb == "right press":
            focus.right_click(focus.path, focus.slot if control and control.grid else None)
        elif event.verb in SCROLLS:
            focus.scrolling.step(focus.moves().list_to_scroll(control), SCROLLS[event.verb])
        elif event.verb in TAB_STEPS:
            if tabs := focus.tabs():
                focus.act(Action("step", tabs.forward(TAB_STEPS[event.verb])), tabs)
        elif control and control.grid:
            self._use_key_in_slots(event.verb, control)
        elif control and control.enabled and control.kind == "area":
            self._use_key_in_area(event.verb, control)
        elif control and control.enabled:
            self._use_key(event, control)
        else:
            self._move(event.verb, control)
        return True

    def _handle_before_layout(self, verb: str) -> bool:
        """With no layout yet, the controls can only be counted."""
        focus = self._focus
        if verb in ("down", "next"):
            if focus.number is not None:
                focus.number += 1
        elif verb == "press":
            focus.act(Action("press"))
        elif verb in ("left", "right"):
            dx, _ = DIRECTIONS[verb]
            focus.act(Action("step", -dx if focus.is_mirrored else dx))
        else:
            return False
        return True

    def _bind(self, event: MenuEvent, control: Widget) -> None:
        """End the wait for a key. Escape, or a control of the wrong device, only cancels it."""
        focus = self._focus
        if event.verb == "unclick":
            return
        focus.key_wait = 0.0
        if event.control != "escape" and event.is_from_pad == control.wants_pad:
            focus.act(Action("bind", text=event.control))

    def _use_key(self, event: MenuEvent, control: Widget) -> None:
        focus = self._focus
        verb = event.verb
        is_text_field = control.kind == "text_field"
        dx, dy = DIRECTIONS.get(verb, (0, 0))
        if is_text_field and verb == "type":
            focus.act(Action("type", text=event.text))
        elif is_text_field and verb in EDITING_KEYS:
            focus.act(EDITING_KEYS[verb])
        elif is_text_field and verb in ("press", "back") and event.is_from_pad:
            focus.caret.is_spelling = verb == "press" and not focus.caret.is_spelling
            focus.caret.letters_after = 0
        elif dy and focus.caret.is_spelling:
            focus.act(Action("spell", -dy))
        elif dx and is_text_field:
            is_backward = (
                runs_leftward(control.value_text, control.is_mirrored) and not focus.caret.is_spelling
            )
            focus.act(Action("step", -dx if is_backward else dx))
        elif dx and control.kind in STEPPERS:
            focus.act(Action("step", control.forward(dx)))
        elif is_text_field and verb == "press":
            self._move("next", control)
        elif verb == "press":
            focus.press(control)
        else:
            self._move(verb, control)

    def _use_key_in_slots(self, verb: str, slots: Widget) -> None:
        focus = self._focus
        grid = slots.grid
        assert grid is not None
        dx, dy = DIRECTIONS.get(verb, (0, 0))
        neighbor = grid.neighbor(focus.slot, slots.forward(dx), dy)
        if neighbor is not None:
            focus.slot = neighbor
            focus.must_reveal = True
        elif verb != "press":
            self._move(verb, slots)
        elif focus.hand.carried:
            focus.put_down(slots, focus.slot)
        else:
            focus.hand.pick_up(grid, focus.slot)
            focus.act(Action("press", focus.slot))

    def _use_key_in_area(self, verb: str, area: Widget) -> None:
        """A press enters it. The arrows then move a cursor, at which a press counts as a click."""
        focus = self._focus
        cursor = focus.area_cursor
        if verb == "back":
            focus.area_cursor = None
        elif verb == "press" and cursor is None:
            focus.area_cursor = area.width / 2, area.height / 2
        elif verb == "press":
            focus.act(Action("press", point=cursor))
            focus.act(Action("release", point=cursor))
        elif cursor and verb in DIRECTIONS:
            dx, dy = DIRECTIONS[verb]
            step = max(area.width, area.height) / _AREA_STEPS
            x = min(max(cursor[0] + dx * step, 0), area.width - 1)
            y = min(max(cursor[1] + dy * step, 0), area.height - 1)
            focus.area_cursor = x, y
        else:
            self._move(verb, area)

    def _move(self, verb: str, start: Widget | None) -> None:
        focus = self._focus
        moves = focus.moves()
        if start and verb in ("next", "previous"):
            focus.go_to(moves.in_order(start, 1 if verb == "next" else -1).number)
        elif verb in DIRECTIONS:
            dx, dy = DIRECTIONS[verb]
            target = moves.target(start, dx, dy) if start else None
            unread = moves.unread_list(start, target, dy) if dy else None
            if unread:
                focus.scrolling.step(unread, dy)
            elif start and target:
                origin = start.slot_box(focus.slot) if start.grid else start.box
                focus.go_to(target.number)
                if target.grid:
                    focus.slot = slot_entered(target, origin, dx, dy)
                    focus.must_reveal = True
