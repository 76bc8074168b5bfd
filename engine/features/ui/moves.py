"""Where the arrows and the pad take the focus, and when they scroll a list instead.

A direction is `dx` and `dy`: one is 0, and the other is 1 for right or down, or -1 for left or up.
"""

import math
from typing import NamedTuple

from engine.plugin import Box

from .widget import STEPPERS, Widget, contains, lists_in, walk

_SIDEWAYS_COST = 4.0
"""Lying a unit clear of the line of a move counts as lying this many units farther along it."""
_OFF_CENTER_COST = 0.01
"""Of two controls that are both on the line, the one nearer its middle wins."""
_BEYOND_A_LIST = 1e6
"""A cost greater than any list's height."""
_LONGEST_DETOUR = 6
"""This many moves sideways are tried before a control counts as out of reach."""


class _MoveRank(NamedTuple):
    """How good a goal a control is for a move. Those ahead come first, and then the cheapest."""

    is_behind: bool
    cost: float


class FocusMoves:
    """The moves in one layout. `controls` are those that can take the focus, in order."""

    def __init__(self, roots: list[Widget], controls: list[Widget]) -> None:
        self._controls = controls
        self._lists = lists_in(roots)
        self._list_of = {widget: scroll for scroll in self._lists for widget in walk(scroll.children)}
        """The innermost scrolling list that each widget is in, if any."""

    def target(self, start: Widget, dx: int, dy: int) -> Widget:
        """The nearest control that way.

        Up and down go to the next in order instead, if that could not be reached otherwise, as beside a
        slider, which takes left and right for itself. So every control can be reached.
        """
        nearest = self._nearest(start, dx, dy)
        if dx or not self._controls:
            return nearest
        following = self.in_order(start, dy)
        scroll = self._list_of.get(following)
        enters_same_list = (
            scroll is not None
            and scroll is self._list_of.get(nearest)
            and scroll is not self._list_of.get(start)
        )
        if enters_same_list or self._is_beside(nearest, following) or self._is_beside(start, following):
            return nearest
        return following

    def in_order(self, start: Widget, step: int) -> Widget:
        """The next control, or with a `step` of -1 the one before, going round at the ends."""
        controls = self._controls[::step] or [start]
        beyond = (control for control in controls if (control.number - start.number) * step > 0)
        return next(beyond, controls[0])

    def unread_list(self, start: Widget | None, target: Widget | None, dy: int) -> Widget | None:
        """A list with text out of view that a move from `start` to `target` would skip."""
        for scroll in self._lists:
            hidden = scroll.content_height - scroll.height - scroll.scrolled if dy > 0 else scroll.scrolled
            if hidden >= 1 and (start is None or target is None or self._skips(scroll, start, target, dy)):
                return scroll
        return None

    def list_to_scroll(self, focused: Widget | None) -> Widget | None:
        """For the right stick: a list of text alone, or else the one with the focus, or else any."""
        focused_list = self._list_of.get(focused) if focused else None
        return min(
            (scroll for scroll in self._lists if scroll.overflows),
            key=lambda scroll: (bool(scroll.control_numbers), scroll is not focused_list),
            default=None,
        )

    def _skips(self, scroll: Widget, start: Widget, target: Widget, dy: int) -> bool:
        """Whether a move up or down would pass over what this list has out of view."""
        numbers = scroll.control_numbers
        if start.number in numbers:
            goes_round = (target.y - start.y) * dy <= 0
            if target.number not in numbers or goes_round:
                return True
            if dy > 0:
                distance_out_of_view = target.y - scroll.y - scroll.height
            else:
                distance_out_of_view = scroll.y - target.y - target.height
            return distance_out_of_view > scroll.height / 2
        if any(control.number in numbers for control in self._controls):
            return False  # the focus will come into it by itself
        place = numbers.start - 0.5  # between the control before the list and the one after it
        is_after_start = (place - start.number) * dy > 0
        is_before_target = (target.number - place) * dy > 0
        goes_round = (target.number - start.number) * dy <= 0
        if goes_round:
            return is_after_start or is_before_target
        return is_after_start and is_before_target

    def _is_beside(self, start: Widget, goal: Widget) -> bool:
        """Whether left or right leads from one to the other."""
        for dx in (1, -1):
            control = start
            for _ in range(_LONGEST_DETOUR):
                if control is goal or control.kind in STEPPERS:
                    break
                control = self._nearest(control, dx, 0)
                if control is start:
                    break
            if control is goal:
                return True
        return False

    def _nearest(self, start: Widget, dx: int, dy: int) -> Widget:
        """The nearest control that way, or else the farthest the other way. A list counts as unrolled."""
        candidates = {}
        for control in self._controls:
            candidate = self._judge(start, control, dx, dy) if control is not start else None
            if candidate is not None:
                candidates[control] = candidate
        return min(candidates, key=candidates.__getitem__, default=start)

    def _judge(self, start: Widget, other: Widget, dx: int, dy: int) -> _MoveRank | None:
        """How good a goal `other` is for a move from `start`. None if the move can't go there."""
        start_x, start_y = start.center
        x, y = other.center
        along = (x - start_x) * dx + (y - start_y) * dy
        if dx:
            off_center = abs(y - start_y)
            sideways = max(0, off_center - (other.height + start.height) / 2)
            least_step = min(start.width, other.width) / 2
            if sideways:  # left and right stay in their row
                return None
        else:
            off_center = abs(x - start_x)
            sideways = max(0, off_center - (other.width + start.width) / 2)
            least_step = min(start.height, other.height) / 2
        cost = along + _SIDEWAYS_COST * sideways + _OFF_CENTER_COST * off_center

        start_list = self._list_of.get(start)
        if start_list and other.number not in start_list.control_numbers:
            least_step = 1
            if dy:  # what lies beyond a list comes after all of it
                along = (y - start_list.center[1]) * dy
                cost = math.copysign(_BEYOND_A_LIST, along) + along + _SIDEWAYS_COST * sideways

        other_list = self._list_of.get(other)
        if other_list and other.grid:  # any of its rows that is in view will do
            y = min(max(other_list.center[1], other.y), other.y + other.height)
        is_in_another_list = other_list is not None and other_list is not start_list
        is_hidden = is_in_another_list and other_list is not None and not contains(other_list.box, (x, y))
        if along > least_step and not is_hidden:
            return _MoveRank(is_behind=False, cost=round(cost, 3))
        if along < -1 and not (dx and is_hidden):
            return _MoveRank(is_behind=True, cost=round(cost, 3))
        return None


def slot_entered(slots: Widget, origin: Box, dx: int, dy: int) -> int:
    """The slot that a move from a box comes to: on the near edge of its grid, and in line with the box."""
    assert slots.grid is not None
    left, top, width, height = origin
    x = slots.center[0] - dx * slots.width if dx else left + width / 2
    y = slots.center[1] - dy * slots.height if dy else top + height / 2
    return slots.grid.index_nearest(*slots.from_corner(slots.unmirrored((x, y))))
