"""Where the arrows and the pad take the focus, and when they scroll a list instead."""

import math

from engine.features.ui.layout import FIELDS, Node, contains

WAYS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
_ASIDE_COST = 4.0
"""Lying a unit off the line of a move counts as lying so many units farther along it."""
_BEYOND_A_LIST = 1e6
_LONGEST_DETOUR = 6
"""So many moves sideways are tried before a control counts as out of reach."""


class Moves:
    """For one layout. `controls` are those that can take the focus, in order."""

    def __init__(self, roots: list[Node], controls: list[Node]) -> None:
        self._controls = controls
        self._lists = [node for root in roots for node in root.walk() if node.kind == "scroll"]
        self._homes = {node: own for own in self._lists for node in own.walk() if node is not own}

    def target(self, node: Node, dx: int, dy: int) -> Node:
        """The nearest control that way.

        Up and down go to the next in order instead, if that could not be reached otherwise, as beside a
        slider, which takes left and right for itself. So every control can be reached.
        """
        nearest = self._nearest(node, dx, dy)
        if dx or not self._controls:
            return nearest
        following = self.in_order(node, dy)
        home = self._homes.get(following)
        is_entering = home and home is self._homes.get(nearest) and home is not self._homes.get(node)
        if is_entering or self._is_beside(nearest, following) or self._is_beside(node, following):
            return nearest
        return following

    def in_order(self, node: Node, step: int) -> Node:
        """The next control or the one before, going round at the ends."""
        controls = self._controls[::step] or [node]
        beyond = (each for each in controls if ((each.number or 0) - (node.number or 0)) * step > 0)
        return next(beyond, controls[0])

    def unread_list(self, node: Node | None, target: Node | None, dy: int) -> Node | None:
        """A list with text out of view that a move from `node` to `target` would skip."""
        for own in self._lists:
            left = own.inner - own.h - own.value if dy > 0 else own.value
            if left >= 1 and (not node or not target or self._skips(own, node, target, dy)):
                return own
        return None

    def list_to_scroll(self, node: Node | None) -> Node | None:
        """For the right stick: a list of text, or else the one with the focus, or else any."""
        tall = [own for own in self._lists if own.inner > own.h]
        home = self._homes.get(node) if node else None
        return min(tall, key=lambda own: (bool(own.span), own is not home), default=None)

    def _skips(self, own: Node, node: Node, target: Node, dy: int) -> bool:
        start = node.number or 0
        end = target.number or 0
        if start in own.span:
            if end not in own.span or (target.y - node.y) * dy <= 0:
                return True
            distance = target.y - own.y - own.h if dy > 0 else own.y - target.y - target.h
            return distance > own.h / 2
        if any(each.number in own.span for each in self._controls):
            return False
        is_after_start = (own.span.start - 0.5 - start) * dy > 0
        is_before_end = (end - own.span.start + 0.5) * dy > 0
        goes_round = (end - start) * dy <= 0
        return is_after_start or is_before_end if goes_round else is_after_start and is_before_end

    def _is_beside(self, start: Node, goal: Node) -> bool:
        """Whether left or right leads from one to the other."""
        for dx in (1, -1):
            node = start
            for _ in range(_LONGEST_DETOUR):
                if node is goal or node.kind in FIELDS:
                    break
                node = self._nearest(node, dx, 0)
                if node is start:
                    break
            if node is goal:
                return True
        return False

    def _nearest(self, node: Node, dx: int, dy: int) -> Node:
        """The nearest control that way, or else the farthest the other way. A list counts as unrolled."""
        home = self._homes.get(node)
        x, y = _middle(node)
        ahead = []
        behind = []
        for index, other in enumerate(self._controls):
            u, v = _middle(other)
            along = (u - x) * dx + (v - y) * dy
            off_centre = abs(u - x if dy else v - y)
            aside = max(0, off_centre - (other.w + node.w if dy else other.h + node.h) / 2)
            if other is node or (dx and aside):
                continue
            cost = along + _ASIDE_COST * aside + 0.01 * off_centre
            theirs = self._homes.get(other)
            is_hidden = theirs is not None and theirs is not home and not contains(theirs.box, (u, v))
            least = (min(node.w, other.w) if dx else min(node.h, other.h)) / 2
            if home and other.number not in home.span:
                least = 1
                if dy:  # what lies beyond a list comes after all of it
                    along = (v - _middle(home)[1]) * dy
                    cost = math.copysign(_BEYOND_A_LIST, along) + along + _ASIDE_COST * aside
            if along > least and not is_hidden:
                ahead.append((round(cost, 3), index))
            elif along < -1 and not (dx and is_hidden):
                behind.append((round(cost, 3), index))
        return self._controls[min(ahead or behind)[1]] if ahead or behind else node


def _middle(node: Node) -> tuple[float, float]:
    return node.x + node.w / 2, node.y + node.h / 2
