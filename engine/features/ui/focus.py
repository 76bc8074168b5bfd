"""One screen's focus, and what the player's input comes to for each of its controls.

A screen's function runs once a frame, so input is matched against the layout of the frame before.
"""

from collections.abc import Hashable

from engine.plugin import Box

from .actions import SCROLLS, TAB_STEPS, Action, PendingAction
from .caret import Caret
from .following import successor_of
from .hand import Hand
from .moves import FocusMoves
from .pointing import Pointing
from .scrolling import Scrolling
from .widget import (
    Point,
    Widget,
    controls_in,
    walk,
)

_KEY_WAIT_SECONDS = 5.0
_CHANGING_VERBS = ("press", "release", "right click", "drop", "bind")
_ECHO_FRAMES = 10
"""A change to a screen within this many frames of a control's use is put down to that use."""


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
        self._containers: list[Widget] = []
        self._roots: list[Widget] = []
        self._controls: list[Widget] = []
        self.enabled: list[Widget] = []
        self._pending: list[PendingAction] = []
        self._missed: list[PendingAction] = []
        """Those whose control was not made again in this frame."""
        self._frames_since_use = _ECHO_FRAMES
        self.must_reveal = True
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
    def must_wait(self) -> bool:
        """Whether that use may change the screen, so that further input has to wait for the next frame."""
        is_changing = any(pending.action.verb in _CHANGING_VERBS for pending in self._pending)
        return is_changing or bool(self.pointing.right_clicked)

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
        return self.number, self.control_look, self.must_reveal, self.scrolling.offsets.copy()

    def can_use(self, verb: str) -> bool:
        """Whether the screen has anything for this verb to act on. If not, the game may have the key."""
        if verb in ("up", "down", *SCROLLS) and self.moves().list_to_scroll(None):
            return True
        if verb in TAB_STEPS:
            return self.tabs() is not None
        if verb == "right press":
            return any(widget.wants_right_click or widget.grid for widget in self.path)
        return bool(self.enabled) and verb not in SCROLLS

    def in_pixels(self, box: Box) -> Box:
        """A box of the last layout, in the window's pixels."""
        x, y, width, height = box
        scale = self.pointing.scale
        return x * scale, y * scale, width * scale, height * scale

    # Before the screen's function runs: what its MouseHandler and its KeyHandler both do

    def right_click(self, path: list[Widget], slot: int | None) -> None:
        """While a stack is carried, it puts down one of it."""
        if self.hand.lifted is None:
            self.pointing.right_clicked = path
            if slot is not None:
                self.act(Action("right click", slot), path[-1])
        elif slot is not None:
            self.put_down(path[-1], slot, only_one=True)
        else:
            self.hand.cancel()

    def put_down(self, slots: Widget, slot: int, *, only_one: bool = False) -> None:
        assert slots.grid is not None
        if self.hand.is_from(slots.grid, slot):
            self.hand.cancel()
        elif self.hand.put_down(slots.grid, slot, only_one=only_one):
            self.act(Action("drop", slot), slots)

    def press(self, control: Widget, direction: int = 0) -> None:
        if control.kind == "key":
            self.key_wait = _KEY_WAIT_SECONDS
        elif control.kind != "text_field":
            self.act(Action("press", direction))

    def act(self, action: Action, control: Widget | None = None) -> None:
        """By default, it is for the focused control."""
        number = control.number if control else self.number
        self._pending.append(PendingAction(action, control or self.control, number))

    def go_to(self, number: int | None, *, reveal: bool = True) -> None:
        if number != self.number:
            self.number = number
            self.slot = 0
            self.area_cursor = None
            self.caret = Caret()
            self.must_reveal = reveal

    def moves(self) -> FocusMoves:
        return FocusMoves(self._roots, self.enabled)

    def tabs(self) -> Widget | None:
        """Those with the focus, or else the screen's first."""
        all_tabs = [control for control in self.enabled if control.kind == "tabs"]
        return self.control if self.control in all_tabs else next(iter(all_tabs), None)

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
        self.enabled = [control for control in self._controls if control.enabled]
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
        self.scrolling.apply(roots, control if self.must_reveal else None, self.slot)
        self.must_reveal = False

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
            choices = self.enabled or self._controls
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
