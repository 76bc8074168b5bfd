"""One screen's focus, and what the player's input comes to for each of its controls.

A screen's function runs once a frame, so input is matched against the layout of the frame before.
"""

from collections.abc import Hashable

from .actions import DIRECTIONS, SCROLLS, Action, MenuEvent, PendingAction
from .caret import Caret
from .following import successor_of
from .layout import place
from .moves import FocusMoves
from .widget import (
    FIELDS,
    READOUT_WIDTH,
    SCROLLBAR_WIDTH,
    Point,
    Widget,
    contains,
    controls_in,
    lists_in,
    walk,
    widgets_at,
)

_KEY_WAIT_SECONDS = 5.0
_SCROLL_STEP = 60.0
_REVEAL_MARGIN = 30.0
"""A list scrolls this far past the focused control, to show that there is more."""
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

    def __init__(self, number: int | None) -> None:
        self.number = number
        """That of the focused control. Before the first layout, it is a rank among the enabled ones."""
        self.caret = Caret()
        self.key_wait = 0.0
        """Seconds for which the focused control goes on waiting for a key."""
        self.held: Widget | None = None
        """What the mouse went down on: a control, or a list's scroll bar."""
        self.has_layout = False
        self.scale = 1.0
        """Pixels of the window for each unit."""
        self._roots: list[Widget] = []
        self._controls: list[Widget] = []
        self._enabled: list[Widget] = []
        self._scrolled: dict[int, float] = {}
        """How far down each list is, by its number."""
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
    def is_typing(self) -> bool:
        control = self.control
        return control is not None and control.enabled and control.kind == "text_field"

    @property
    def has_actions(self) -> bool:
        """Whether the screen's function is about to see a control being used."""
        return bool(self._pending)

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
        return self.number, self.control_look, self._must_reveal, self._scrolled.copy()

    def can_use(self, verb: str) -> bool:
        """Whether the screen has anything for this verb to act on. If not, the game may have the key."""
        if verb in ("up", "down", *SCROLLS) and self._moves().list_to_scroll(None):
            return True
        return bool(self._enabled) and verb not in SCROLLS

    def covers(self, pixel: Point) -> bool:
        """Whether a click there is the screen's. Bare text lets it through to the game."""
        widgets = widgets_at(self._roots, self._in_units(pixel))
        return any(widget.kind not in ("label", "column") for widget in widgets)

    # Before the screen's function runs: input

    def point_at(self, pixel: Point, *, lets_go: bool) -> None:
        """The pointer has moved. With `lets_go`, no control keeps the focus once the pointer has left it."""
        point = self._in_units(pixel)
        if self.held:
            self._drag(self.held, point)
            return
        if self.key_wait or (self.is_typing and not lets_go):
            return
        control = self._enabled_control_at(point)
        if control:
            self._go_to(control.number, reveal=False)
        elif lets_go and not self.is_typing:
            self._go_to(None, reveal=False)

    def handle(self, event: MenuEvent) -> bool:
        """Act on an event. Returns false if it must wait for the next frame."""
        if any(pending.action.verb in ("press", "bind") for pending in self._pending):
            return False  # that may change the screen
        if not self.has_layout:
            return self._handle_before_layout(event.verb)
        control = self.control
        if self.key_wait and control:
            self._bind(event, control)
        elif event.verb == "click":
            self._click(self._in_units(event.pixel))
        elif event.verb == "unclick":
            self._unclick(self._in_units(event.pixel))
        elif event.verb == "wheel":
            self._scroll_by(self._overflowing_list_at(self._in_units(event.pixel)), -event.notches)
        elif event.verb in SCROLLS:
            self._scroll_by(self._moves().list_to_scroll(control), SCROLLS[event.verb])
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
            self._act(Action("step", dx))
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
        elif dx and control.kind in FIELDS:
            self._act(Action("step", dx))
        elif is_text_field and verb == "press":
            self._move("next", control)
        elif verb == "press":
            self._press(control)
        else:
            self._move(verb, control)

    def _move(self, verb: str, start: Widget | None) -> None:
        moves = self._moves()
        if start and verb in ("next", "previous"):
            self._go_to(moves.in_order(start, 1 if verb == "next" else -1).number)
        elif verb in DIRECTIONS:
            dx, dy = DIRECTIONS[verb]
            target = moves.target(start, dx, dy) if start else None
            unread = moves.unread_list(start, target, dy) if dy else None
            if unread:
                self._scroll_by(unread, dy)
            elif target:
                self._go_to(target.number)

    def _click(self, point: Point) -> None:
        x, _ = point
        scroll = self._overflowing_list_at(point)
        control = self._enabled_control_at(point)
        if scroll and x > scroll.x + scroll.width - SCROLLBAR_WIDTH:
            self.held = scroll
        elif control and control.kind == "slider" and x < control.value_box[0] - _SLIDER_GRAB_MARGIN:
            self.held = None  # a click on its text only gives it the focus
        else:
            self.held = control
        if control:
            self._go_to(control.number, reveal=False)
        if self.held:
            self._drag(self.held, point)

    def _unclick(self, point: Point) -> None:
        held = self.held
        self.held = None
        if held is None:
            return
        control = self._enabled_control_at(point)
        if held.kind in ("slider", "scroll"):
            self._drag(held, point)
        elif control and control.number == held.number:
            goes_back = control.kind == "choice" and _is_on_left_chevron(control, point)
            self._press(control, -1 if goes_back else 0)

    def _drag(self, held: Widget, point: Point) -> None:
        x, y = point
        if held.kind == "slider":
            left, _, width, _ = held.value_box
            self._act(Action("drag", min(max((x - left) / (width - READOUT_WIDTH), 0), 1)))
        elif held.kind == "scroll":
            share = (y - held.y) / held.height
            self._scrolled[held.list_number] = share * held.content_height - held.height / 2

    def _press(self, control: Widget, direction: int = 0) -> None:
        if control.kind == "key":
            self.key_wait = _KEY_WAIT_SECONDS
        elif control.kind != "text_field":
            self._act(Action("press", direction))

    def _scroll_by(self, scroll: Widget | None, steps: float) -> None:
        if scroll:
            step = min(_SCROLL_STEP, scroll.height / 2)
            self._scrolled[scroll.list_number] = self._scrolled.get(scroll.list_number, 0.0) + step * steps

    def _act(self, action: Action) -> None:
        self._pending.append(PendingAction(action, self.control, self.number))

    def _go_to(self, number: int | None, *, reveal: bool = True) -> None:
        if number != self.number:
            self.number = number
            self.caret = Caret()
            self._must_reveal = reveal

    def _moves(self) -> FocusMoves:
        return FocusMoves(self._roots, self._enabled)

    def _in_units(self, pixel: Point) -> Point:
        return pixel[0] / self.scale, pixel[1] / self.scale

    def _enabled_control_at(self, point: Point) -> Widget | None:
        return next((widget for widget in widgets_at(self._roots, point) if widget in self._enabled), None)

    def _overflowing_list_at(self, point: Point) -> Widget | None:
        """The innermost one."""
        return next((widget for widget in reversed(widgets_at(self._roots, point)) if widget.overflows), None)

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

    # After it has run: the new layout

    def adopt_layout(self, roots: list[Widget], scale: float) -> None:
        """The focus stays with its control, even one that has moved or been disabled."""
        focused = self.control
        before = self._roots
        self.has_layout = True
        self.scale = scale
        self._roots = roots
        self._controls = controls_in(roots)
        self._enabled = [control for control in self._controls if control.enabled]
        self._frames_since_use += 1
        if self._controls:
            self._find_focus_again(focused, before)
            self._retry_missed_actions(before)
        self._missed = []
        self.scroll_lists(roots, self.control if self._must_reveal else None)
        self._must_reveal = False

    def keep_layout(self) -> None:
        """In place of `adopt_layout`, when neither the widgets nor the `look` have changed since that."""
        self._frames_since_use += 1

    def scroll_lists(self, roots: list[Widget], reveal: Widget | None = None) -> None:
        """Move each list's children to where it is scrolled, and so far that `reveal` is in view."""
        for scroll in lists_in(roots):
            offset = self._scrolled.get(scroll.list_number, 0.0)
            if reveal and reveal in walk(scroll.children):
                top = reveal.y - scroll.y
                margin = min(_REVEAL_MARGIN, (scroll.height - reveal.height) / 2)
                offset = min(max(offset, top + reveal.height + margin - scroll.height), top - margin)
            offset = max(min(offset, scroll.content_height - scroll.height), 0.0)
            scroll.scrolled = offset
            self._scrolled[scroll.list_number] = offset
            for child in scroll.children:
                place(child, child.x, child.y - offset, child.width)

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


def _is_on_left_chevron(choice: Widget, point: Point) -> bool:
    """The left third of a choice's value counts."""
    x, y, width, height = choice.value_box
    return contains((x - _CHEVRON_GRAB_MARGIN, y, width / 3 + _CHEVRON_GRAB_MARGIN, height), point)
