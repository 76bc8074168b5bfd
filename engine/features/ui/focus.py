"""One screen's focus, and what the player's input comes to for each of its controls.

A screen's function runs once a frame, so input is matched against the layout of the frame before.
"""

from collections.abc import Hashable

from engine.plugin import Box

from .actions import DIRECTIONS, SCROLLS, TAB_STEPS, Action, MenuEvent, PendingAction
from .caret import Caret, runs_leftward
from .following import successor_of
from .hand import Hand
from .moves import FocusMoves, slot_entered
from .pointing import Pointing
from .scrolling import Scrolling
from .widget import (
    READOUT_WIDTH,
    SCROLLBAR_WIDTH,
    STEPPERS,
    Point,
    Widget,
    contains,
    controls_in,
    walk,
)

_KEY_WAIT_SECONDS = 5.0
_AREA_STEPS = 20
"""The keys take an area's cursor along its longer side in this many presses."""
_CHANGING_VERBS = ("press", "release", "right click", "drop", "bind")
"""These may change the screen, so further input waits for the next frame."""
_MOUSE_VERBS = ("click", "unclick", "right click", "wheel")
_SLIDER_GRAB_MARGIN = 12
_CHEVRON_GRAB_MARGIN = 10
_ECHO_FRAMES = 10
"""A change to a screen within this many frames of a control's use is put down to that use."""
_FAR = 9999
EDITING_KEYS = {
    "backspace": Action("erase", -1),
    "delete": Action("erase", 1),
    "home": Action("step", -_FAR),
    "end": Action("step", _FAR),
}


class Focus:
    """All that an open screen keeps from one frame to the next."""

    def __init__(self, number: int | None, hand: Hand) -> None:
        self.number = number
        """That of the focused control. Before the first layout, it is a rank among the enabled ones."""
        self.slot = 0
        """Which one has the focus, if that control is a grid of slots."""
        self.area_cursor: Point | None = None
        """If it is an area that the keys or a pad have entered, where in it they point."""
        self.hand = hand
        self.pointing = Pointing()
        self.scrolling = Scrolling()
        self.caret = Caret()
        self.key_wait = 0.0
        """Seconds for which the focused control goes on waiting for a key."""
        self.held: Widget | None = None
        """What the mouse went down on: a control, or a list's scroll bar."""
        self.has_layout = False
        self.is_mirrored = False
        """Whether the language runs from right to left."""
        self._dragged_from: Point = (0.0, 0.0)
        """Where the pointer last was, while an area is held."""
        self._clicked_slot: tuple[int, int] | None = None
        """The number of the grid that the mouse went down on, and the index of the slot."""
        self._containers: list[Widget] = []
        self._roots: list[Widget] = []
        self._controls: list[Widget] = []
        self._enabled: list[Widget] = []
        self._pending: list[PendingAction] = []
        self._missed: list[PendingAction] = []
        """Those whose control was not made again in this frame."""
        self._frames_since_use = _ECHO_FRAMES
        self._must_reveal = True
        """Whether the next layout is to scroll the focused control into view."""

    @property
    def control(self) -> Widget | None:
        """The focused control, as it was last laid out."""
        if self.number is None or self.number >= len(self._controls):
            return None
        return self._controls[self.number]

    @property
    def path(self) -> list[Widget]:
        """The containers of the focused control from the outermost in, and then the control."""
        control = self.control
        if control is None:
            return []
        return [*(each for each in self._containers if control.number in each.control_numbers), control]

    @property
    def is_typing(self) -> bool:
        control = self.control
        return control is not None and control.enabled and control.kind == "text_field"

    @property
    def has_actions(self) -> bool:
        """Whether the screen's function is about to see a control being used."""
        return bool(self._pending or self.pointing.right_clicked)

    @property
    def is_pressing(self) -> bool:
        """Whether that use is one that makes a sound."""
        is_wheel = all(pending.action.verb == "wheel" for pending in self._pending)
        return bool(self.pointing.right_clicked) or not (is_wheel or self.held or self.is_typing)

    @property
    def takes_back(self) -> bool:
        """Whether Esc or B ends something within the focused control, and leaves the screen open."""
        return self.caret.is_spelling or self.area_cursor is not None

    @property
    def has_missed_actions(self) -> bool:
        """Whether the function has just left out a control that was used."""
        return bool(self._missed)

    @property
    def control_look(self) -> Hashable:
        """All that the focused control's picture shows of this."""
        caret = self.caret
        return bool(self.held), bool(self.key_wait), caret.letters_after, caret.is_spelling, caret.composing

    @property
    def look(self) -> object:
        """All that a layout and its picture take from this."""
        return self.number, self.control_look, self._must_reveal, self.scrolling.offsets.copy()

    def can_use(self, verb: str) -> bool:
        """Whether the screen has anything for this verb to act on. If not, the game may have the key."""
        if verb in ("up", "down", *SCROLLS) and self._moves().list_to_scroll(None):
            return True
        if verb in TAB_STEPS:
            return self._tabs() is not None
        if verb == "right press":
            return any(widget.wants_right_click or widget.grid for widget in self.path)
        return bool(self._enabled) and verb not in SCROLLS

    def in_pixels(self, box: Box) -> Box:
        """A box of the last layout, in the window's pixels."""
        x, y, width, height = box
        scale = self.pointing.scale
        return x * scale, y * scale, width * scale, height * scale

    # Before the screen's function runs: input

    def follow_pointer(self, *, lets_go: bool) -> None:
        """The pointer has moved. With `lets_go`, no control keeps the focus once the pointer has left it."""
        pixel = self.pointing.pixel
        self.pointing.is_leading = True
        if self.held and pixel:
            self._drag(self.held, self.pointing.in_units(pixel))
            return
        if self.key_wait or (self.is_typing and not lets_go):
            return
        if not (pixel and self._go_to_pointer(pixel)) and lets_go and not self.is_typing:
            self._go_to(None, reveal=False)

    def handle(self, event: MenuEvent) -> bool:
        """Act on an event. Returns false if it must wait for the next frame."""
        if self.pointing.right_clicked or any(each.action.verb in _CHANGING_VERBS for each in self._pending):
            return False
        if not self.has_layout:
            return self._handle_before_layout(event.verb)
        control = self.control
        self.pointing.is_leading = event.verb in _MOUSE_VERBS or event.control.startswith("mouse")
        if self.key_wait and control:
            self._bind(event, control)
        elif event.verb == "click":
            self._click(event.pixel)
        elif event.verb == "unclick":
            self._unclick(event.pixel)
        elif event.verb == "right click":
            self._go_to_pointer(event.pixel)
            self._right_click(self.pointing.at(event.pixel), self._slot_under(event.pixel))
        elif event.verb == "right press":
            self._right_click(self.path, self.slot if control and control.grid else None)
        elif event.verb == "wheel":
            self._turn_wheel(event.pixel, event.notches)
        elif event.verb in SCROLLS:
            self.scrolling.step(self._moves().list_to_scroll(control), SCROLLS[event.verb])
        elif event.verb in TAB_STEPS:
            if tabs := self._tabs():
                self._act(Action("step", tabs.forward(TAB_STEPS[event.verb])), tabs)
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
        if verb in ("down", "next"):
            if self.number is not None:
                self.number += 1
        elif verb == "press":
            self._act(Action("press"))
        elif verb in ("left", "right"):
            dx, _ = DIRECTIONS[verb]
            self._act(Action("step", -dx if self.is_mirrored else dx))
        else:
            return False
        return True

    def _bind(self, event: MenuEvent, control: Widget) -> None:
        """End the wait for a key. Escape, or a control of the wrong device, only cancels it."""
        if event.verb == "unclick":
            return
        self.key_wait = 0.0
        if event.control != "escape" and event.is_from_pad == control.wants_pad:
            self._act(Action("bind", text=event.control))

    def _use_key(self, event: MenuEvent, control: Widget) -> None:
        verb = event.verb
        is_text_field = control.kind == "text_field"
        dx, dy = DIRECTIONS.get(verb, (0, 0))
        if is_text_field and verb == "type":
            self._act(Action("type", text=event.text))
        elif is_text_field and verb in EDITING_KEYS:
            self._act(EDITING_KEYS[verb])
        elif is_text_field and verb in ("press", "back") and event.is_from_pad:
            self.caret.is_spelling = verb == "press" and not self.caret.is_spelling
            self.caret.letters_after = 0
        elif dy and self.caret.is_spelling:
            self._act(Action("spell", -dy))
        elif dx and is_text_field:
            is_backward = (
                runs_leftward(control.value_text, control.is_mirrored) and not self.caret.is_spelling
            )
            self._act(Action("step", -dx if is_backward else dx))
        elif dx and control.kind in STEPPERS:
            self._act(Action("step", control.forward(dx)))
        elif is_text_field and verb == "press":
            self._move("next", control)
        elif verb == "press":
            self._press(control)
        else:
            self._move(verb, control)

    def _use_key_in_slots(self, verb: str, slots: Widget) -> None:
        grid = slots.grid
        assert grid is not None
        dx, dy = DIRECTIONS.get(verb, (0, 0))
        neighbor = grid.neighbor(self.slot, slots.forward(dx), dy)
        if neighbor is not None:
            self.slot = neighbor
            self._must_reveal = True
        elif verb != "press":
            self._move(verb, slots)
        elif self.hand.carried:
            self._put_down(slots, self.slot)
        else:
            self.hand.pick_up(grid, self.slot)
            self._act(Action("press", self.slot))

    def _use_key_in_area(self, verb: str, area: Widget) -> None:
        """A press enters it. The arrows then move a cursor, at which a press counts as a click."""
        cursor = self.area_cursor
        if verb == "back":
            self.area_cursor = None
        elif verb == "press" and cursor is None:
            self.area_cursor = area.width / 2, area.height / 2
        elif verb == "press":
            self._act(Action("press", point=cursor))
            self._act(Action("release", point=cursor))
        elif cursor and verb in DIRECTIONS:
            dx, dy = DIRECTIONS[verb]
            step = max(area.width, area.height) / _AREA_STEPS
            x = min(max(cursor[0] + dx * step, 0), area.width - 1)
            y = min(max(cursor[1] + dy * step, 0), area.height - 1)
            self.area_cursor = x, y
        else:
            self._move(verb, area)

    def _move(self, verb: str, start: Widget | None) -> None:
        moves = self._moves()
        if start and verb in ("next", "previous"):
            self._go_to(moves.in_order(start, 1 if verb == "next" else -1).number)
        elif verb in DIRECTIONS:
            dx, dy = DIRECTIONS[verb]
            target = moves.target(start, dx, dy) if start else None
            unread = moves.unread_list(start, target, dy) if dy else None
            if unread:
                self.scrolling.step(unread, dy)
            elif start and target:
                origin = start.slot_box(self.slot) if start.grid else start.box
                self._go_to(target.number)
                if target.grid:
                    self.slot = slot_entered(target, origin, dx, dy)
                    self._must_reveal = True

    def _click(self, pixel: Point) -> None:
        point = self.pointing.in_units(pixel)
        scroll = self._overflowing_list_at(pixel)
        control = self._go_to_pointer(pixel)
        slot = self._slot_under(pixel)
        self.held = None
        if scroll and scroll.unmirrored(point)[0] > scroll.x + scroll.width - SCROLLBAR_WIDTH:
            self.held = scroll
        elif control and control.grid:
            if slot is not None and self.hand.carried:
                self._put_down(control, slot)
            elif slot is not None:
                self._clicked_slot = control.number, slot
                self.hand.pick_up(control.grid, slot, pixel)
        elif control and control.kind == "area":
            self.held = control
            self._dragged_from = point
            self._act(Action("press", point=control.from_corner(point)))
        elif control is None:
            self.hand.cancel()
        elif not _is_on_text_of_slider(control, point):  # a click there only gives it the focus
            self.held = control
        if self.held:
            self._drag(self.held, point)

    def _unclick(self, pixel: Point) -> None:
        point = self.pointing.in_units(pixel)
        control = self._enabled_control_at(pixel)
        self._end_click_on_slots(control, pixel)
        held = self.held
        self.held = None
        if held is None:
            return
        if held.kind in ("slider", "scroll", "area"):
            self._drag(held, point)
            if held.kind == "area":
                self._act(Action("release", point=held.from_corner(point)))
        elif control and control.number == held.number:
            x, y = control.unmirrored(point)
            if control.kind == "tabs":
                self._act(Action("select", (x - control.x) / control.width * len(control.options)))
            else:
                goes_back = control.kind == "choice" and _is_on_left_chevron(control, (x, y))
                self._press(control, -1 if goes_back else 0)

    def _end_click_on_slots(self, control: Widget | None, pixel: Point) -> None:
        """A drag may have begun on another screen. One that ends on no slot at all, the runner cancels."""
        clicked = self._clicked_slot
        self._clicked_slot = None
        slot = self._slot_under(pixel)
        self.hand.move_to(pixel)
        lifted = self.hand.lifted
        if control and slot is not None:
            if lifted and lifted.is_dragged:
                self._put_down(control, slot)
            elif clicked == (control.number, slot):
                self._act(Action("press", slot), control)
        if self.pointing.covers(pixel):
            self.hand.end_drag()

    def _right_click(self, path: list[Widget], slot: int | None) -> None:
        """While a stack is carried, it puts down one of it."""
        if self.hand.lifted is None:
            self.pointing.right_clicked = path
            if slot is not None:
                self._act(Action("right click", slot), path[-1])
        elif slot is not None:
            self._put_down(path[-1], slot, only_one=True)
        else:
            self.hand.cancel()

    def _put_down(self, slots: Widget, slot: int, *, only_one: bool = False) -> None:
        assert slots.grid is not None
        if self.hand.is_from(slots.grid, slot):
            self.hand.cancel()
        elif self.hand.put_down(slots.grid, slot, only_one=only_one):
            self._act(Action("drop", slot), slots)

    def _turn_wheel(self, pixel: Point, notches: float) -> None:
        control = self._enabled_control_at(pixel)
        if control and control.wants_wheel:
            self._act(Action("wheel", notches), control)
        else:
            self.scrolling.step(self._overflowing_list_at(pixel), -notches)

    def _drag(self, held: Widget, point: Point) -> None:
        x, y = point
        if held.kind == "slider":
            left, _, width, _ = held.value_box
            x, _ = held.unmirrored(point)
            self._act(Action("drag", min(max((x - left) / (width - READOUT_WIDTH), 0), 1)))
        elif held.kind == "scroll":
            self.scrolling.drag_bar(held, y)
        elif held.kind == "area" and point != self._dragged_from:
            self._act(Action("drag", point=(x - self._dragged_from[0], y - self._dragged_from[1])))
            self._dragged_from = point

    def _press(self, control: Widget, direction: int = 0) -> None:
        if control.kind == "key":
            self.key_wait = _KEY_WAIT_SECONDS
        elif control.kind != "text_field":
            self._act(Action("press", direction))

    def _act(self, action: Action, control: Widget | None = None) -> None:
        """By default, it is for the focused control."""
        number = control.number if control else self.number
        self._pending.append(PendingAction(action, control or self.control, number))

    def _go_to(self, number: int | None, *, reveal: bool = True) -> None:
        if number != self.number:
            self.number = number
            self.slot = 0
            self.area_cursor = None
            self.caret = Caret()
            self._must_reveal = reveal

    def _go_to_pointer(self, pixel: Point) -> Widget | None:
        """Give the focus to the control there, if there is one, and return it."""
        control = self._enabled_control_at(pixel)
        if control:
            self._go_to(control.number, reveal=False)
            self.area_cursor = None
            slot = self._slot_under(pixel)
            self.slot = self.slot if slot is None else slot
        return control

    def _moves(self) -> FocusMoves:
        return FocusMoves(self._roots, self._enabled)

    def _tabs(self) -> Widget | None:
        """Those with the focus, or else the screen's first."""
        all_tabs = [control for control in self._enabled if control.kind == "tabs"]
        return self.control if self.control in all_tabs else next(iter(all_tabs), None)

    def _enabled_control_at(self, pixel: Point) -> Widget | None:
        return next((widget for widget in self.pointing.at(pixel) if widget in self._enabled), None)

    def _slot_under(self, pixel: Point) -> int | None:
        control = self._enabled_control_at(pixel)
        return control.slot_at(self.pointing.in_units(pixel)) if control else None

    def _overflowing_list_at(self, pixel: Point) -> Widget | None:
        """The innermost one."""
        return next((widget for widget in reversed(self.pointing.at(pixel)) if widget.overflows), None)

    # While it runs: actions

    def take_actions(self, control: Widget, rank: int) -> list[Action]:
        """What the player has done with a control. `rank` is its place among the enabled ones."""
        actions = []
        for pending in self._pending:
            if pending.is_for(control, rank):
                pending.is_taken = True
                self._frames_since_use = 0
                actions.append(pending.action)
        return actions

    def drop_actions(self) -> None:
        """Call it when the screen's function has ended."""
        self._missed = [pending for pending in self._pending if not (pending.is_taken or pending.is_retry)]
        self._pending = []
        self.pointing.right_clicked = []

    # After it has run: the new layout

    def adopt_layout(self, roots: list[Widget], scale: float) -> None:
        """The focus stays with its control, even one that has moved or been disabled."""
        focused = self.control
        before = self._roots
        self.has_layout = True
        self._roots = roots
        self._controls = controls_in(roots)
        self._enabled = [control for control in self._controls if control.enabled]
        self._containers = [widget for widget in walk(roots) if widget.children]
        self.pointing.adopt_layout(roots, self._controls, scale)
        self._frames_since_use += 1
        if self._controls:
            self._find_focus_again(focused, before)
            self._retry_missed_actions(before)
        self._missed = []
        control = self.control
        self.slot = min(self.slot, len(control.grid.stacks) - 1) if control and control.grid else 0
        if not (control and control.kind == "area" and control.enabled):
            self.area_cursor = None
        self.scrolling.apply(roots, control if self._must_reveal else None, self.slot)
        self._must_reveal = False

    def keep_layout(self) -> None:
        """In place of `adopt_layout`, when neither the widgets nor the `look` have changed since that."""
        self._frames_since_use += 1

    def _find_focus_again(self, focused: Widget | None, before: list[Widget]) -> None:
        if focused:
            was_used = self._frames_since_use <= _ECHO_FRAMES
            self.number = successor_of(focused, before, self._roots, was_used=was_used).number
            if self.held and self.held.kind != "scroll":
                self.held.number = self.number  # a click counts only if it ends on the control where it began
        elif self.number is not None:
            choices = self._enabled or self._controls
            self.number = choices[min(self.number, len(choices) - 1)].number

    def _retry_missed_actions(self, before: list[Widget]) -> None:
        """An action whose control changed just then gets one more frame, unless that control has gone."""
        for missed in self._missed:
            old = missed.control
            if old is None:
                continue
            new = successor_of(old, before, self._roots, was_used=False)
            is_in_place = new.number == old.number and len(controls_in(before)) == len(self._controls)
            if new.name == old.name or (is_in_place and new.kind == old.kind):
                self._pending.append(PendingAction(missed.action, new, new.number, is_retry=True))


def _is_on_text_of_slider(control: Widget, point: Point) -> bool:
    x, _ = control.unmirrored(point)
    return control.kind == "slider" and x < control.value_box[0] - _SLIDER_GRAB_MARGIN


def _is_on_left_chevron(choice: Widget, point: Point) -> bool:
    """The left third of a choice's value counts."""
    x, y, width, height = choice.value_box
    return contains((x - _CHEVRON_GRAB_MARGIN, y, width / 3 + _CHEVRON_GRAB_MARGIN, height), point)
