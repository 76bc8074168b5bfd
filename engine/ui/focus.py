"""One screen's focus, and what the player's input comes to for each of its controls.

A screen's function runs once a frame, so input is matched against the layout of the frame before.
"""

import math
from typing import Any, NamedTuple

from engine.ui.layout import FIELDS, SCROLLBAR, Node, contains, place
from engine.ui.line import Line
from engine.visuals.canvas import Box

WAYS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
WAIT_SECONDS, READOUT = 5.0, 66.0
"""How long a key is waited for, and the width of a slider's number."""
_EDITS = {"backspace": ("erase", -1), "delete": ("erase", 1), "home": ("step", -9999), "end": ("step", 9999)}


class Event(NamedTuple):
    verb: str
    control: str
    point: tuple[float, ...] = (0.0, 0.0)
    amount: float = 0.0


class Focus:
    def __init__(self, number: int | None) -> None:
        self.number = number
        self.line = Line()
        self.waiting = 0.0
        """Seconds for which the focused control goes on waiting for a key."""
        self.held: Node | None = None
        """What the mouse went down on."""
        self.roots: list[Node] | None = None
        self.controls: list[Node] = []
        self.scale = 1.0
        """Pixels of the window for each unit."""
        self.scrolled: dict[int | None, float] = {}
        self._actions: list[tuple[int | None, str | None, str, Any]] = []
        self._reveal, self._count = True, 0

    @property
    def node(self) -> Node | None:
        return (
            self.controls[self.number]
            if self.number is not None and self.number < len(self.controls)
            else None
        )

    @property
    def is_typing(self) -> bool:
        return self.node is not None and self.node.kind == "text_field"

    @property
    def has_actions(self) -> bool:
        return bool(self._actions)

    def actions_for(self, node: Node) -> list[tuple[str, Any]]:
        return [
            (v, x)
            for number, kind, v, x in self._actions
            if number == node.number and kind in (None, node.kind)
        ]

    def forget_actions(self) -> None:
        self._actions = []

    def covers(self, pixel: tuple[float, ...]) -> bool:
        point = self._units(pixel)
        return any(node.kind not in ("label", "column") or node.pad for node in self._under(point))

    def point_at(self, pixel: tuple[float, ...], *, lets_go: bool) -> None:
        """The pointer has moved. With `lets_go`, no control keeps the focus once it has left."""
        point = self._units(pixel)
        if self.held:
            self._drag(self.held, point)
        elif not (self.waiting or (self.is_typing and not lets_go)):
            over = next((node for node in self._under(point) if node in self.controls), None)
            if over or (lets_go and not self.is_typing):
                self._go_to(over.number if over else None, reveal=False)

    def act(self, event: Event) -> bool:
        """Returns false if it must wait for the next frame."""
        verb, node = event.verb, self.node
        if any(done in ("press", "bind") for _, _, done, _ in self._actions):
            return False
        if self.roots is None:  # with no layout yet, the controls can only be counted
            if verb in ("down", "next") and self.number is not None:
                self.number += 1
            elif verb in ("press", "left", "right"):
                self._do(*(("press", 0) if verb == "press" else ("step", WAYS[verb][0])))
            return verb in ("down", "next", "press", "left", "right")
        if self.waiting and node:
            if verb != "unclick":
                self.waiting = 0.0
                if event.control != "escape" and event.control.startswith("pad ") == node.value:
                    self._do("bind", event.control)
        elif verb in ("click", "unclick", "wheel"):
            self._use_mouse(event, self._units(event.point))
        elif node:
            self._use_keys(event, node)
        return True

    def settle(self, roots: list[Node], scale: float) -> None:
        """Take a new layout. The focus stays with its control if that has moved in the order."""
        old, self.roots, self.scale = self.node, roots, scale
        nodes = [node for root in roots for node in root.walk()]
        self.controls = [node for node in nodes if node.number is not None and node.kind != "scroll"]
        self.controls.sort(key=lambda node: node.number or 0)
        if self.number is not None and self.controls:
            alike = [n for n in self.controls if old and (n.kind, n.text) == (old.kind, old.text)]
            is_moved = len(alike) == 1 and old and len(self.controls) != self._count
            self.number = alike[0].number if is_moved else min(self.number, len(self.controls) - 1)
        self._count = len(self.controls)
        self.scroll(roots, self.node if self._reveal else None)
        self._reveal = False

    def scroll(self, roots: list[Node], shown: Node | None = None) -> None:
        """Move each list's children to where it is scrolled, and so far that `shown` is in view."""
        for own in [node for root in roots for node in root.walk() if node.kind == "scroll"]:
            offset = self.scrolled.get(own.number, 0.0)
            if shown and shown in own.walk():
                top, spare = shown.y - own.y, min(30.0, (own.h - shown.h) / 2)
                offset = min(max(offset, top + shown.h + spare - own.h), top - spare)
            own.value = self.scrolled[own.number] = offset = max(min(offset, own.inner - own.h), 0.0)
            for child in own.children:
                place(child, child.x, child.y - offset, child.w)

    def _use_keys(self, event: Event, node: Node) -> None:
        verb, line = event.verb, self.line
        if node.kind == "text_field" and verb in ("type", *_EDITS):
            self._do(*_EDITS.get(verb, ("type", event.control)))
        elif node.kind == "text_field" and verb in ("press", "back") and event.control.startswith("pad "):
            line.spelling, line.after = verb == "press" and not line.spelling, 0
        elif line.spelling and verb in ("up", "down"):
            self._do("turn", -WAYS[verb][1])
        elif verb in ("left", "right") and node.kind in FIELDS:
            self._do("step", WAYS[verb][0])
        elif verb in WAYS:
            self._go_to(self._neighbour(node, *WAYS[verb]).number)
        elif verb in ("next", "previous") or (verb == "press" and node.kind == "text_field"):
            self._go_to(((node.number or 0) + (-1 if verb == "previous" else 1)) % len(self.controls))
        elif verb == "press":
            self._press(node, 0)

    def _use_mouse(self, event: Event, point: tuple[float, ...]) -> None:
        under = self._under(point)
        lists = [node for node in under if node.kind == "scroll" and node.inner > node.h]
        over = next((node for node in under if node in self.controls), None)
        if event.verb == "wheel" and lists:
            self.scrolled[lists[-1].number] = self.scrolled.get(lists[-1].number, 0) - 60 * event.amount
        elif event.verb == "click":
            on_bar = lists and point[0] > lists[-1].x + lists[-1].w - SCROLLBAR
            on_text = over and over.kind == "slider" and point[0] < over.track[0] - 12
            self.held = lists[-1] if on_bar else None if on_text else over
            if over:
                self._go_to(over.number, reveal=False)
            if self.held:
                self._drag(self.held, point)
        elif event.verb == "unclick":
            held, self.held = self.held, None
            if held and held.kind in ("slider", "scroll"):
                self._drag(held, point)
            elif held and over and over.number == held.number:
                self._press(
                    over, -1 if over.kind == "choice" and contains(_left_end(over.track), point) else 0
                )

    def _drag(self, node: Node, point: tuple[float, ...]) -> None:
        if node.kind == "slider":
            self._do("drag", min(max((point[0] - node.track[0]) / (node.track[2] - READOUT), 0), 1))
        elif node.kind == "scroll":
            self.scrolled[node.number] = (point[1] - node.y) / node.h * node.inner - node.h / 2

    def _press(self, node: Node, way: int) -> None:
        if node.kind == "key":
            self.waiting = WAIT_SECONDS
        elif node.kind != "text_field":
            self._do("press", way)

    def _do(self, verb: str, value: Any) -> None:
        self._actions.append((self.number, self.node.kind if self.node else None, verb, value))

    def _go_to(self, number: int | None, reveal: bool = True) -> None:
        if number != self.number:
            self.number, self.line, self._reveal = number, Line(), reveal

    def _neighbour(self, node: Node, dx: int, dy: int) -> Node:
        """The nearest control that way, or else the farthest the other way. A list counts as unrolled."""

        def middle(each: Node) -> tuple[float, float]:
            return each.x + each.w / 2, each.y + each.h / 2

        lists = [n for root in self.roots or () for n in root.walk() if n.kind == "scroll"]
        home = next((own for own in lists if node in own.walk()), None)
        hidden = {
            n for own in lists if own is not home for n in own.walk() if not contains(own.box, middle(n))
        }
        ahead, behind, (x, y) = [], [], middle(node)
        for other in [each for each in self.controls if each is not node]:
            u, v = middle(other)
            along = (u - x) * dx + (v - y) * dy
            aside = (
                max(0, abs(u - x) - (other.w + node.w) / 2)
                if dy
                else max(0, abs(v - y) - (other.h + node.h) / 2)
            )
            cost = along + 4 * aside + 0.01 * abs(u - x if dy else v - y)
            leaves = home is not None and other not in home.walk()
            if home and leaves and dy:  # what lies beyond a list comes after all of it
                along = (v - home.y - home.h / 2) * dy
                cost = math.copysign(1e6, along) + along + 4 * aside
            if dx and aside:
                continue
            if along > (1 if leaves else min(node.w, other.w) / 2 if dx else min(node.h, other.h) / 2):
                ahead += [(round(cost, 3), other.number or 0)] * (other not in hidden)
            elif along < -1 and not (dx and other in hidden):
                behind.append((round(cost, 3), other.number or 0))
        return self.controls[min(ahead or behind)[1]] if ahead or behind else node

    def _units(self, pixel: tuple[float, ...]) -> tuple[float, float]:
        return pixel[0] / self.scale, pixel[1] / self.scale

    def _under(self, point: tuple[float, ...]) -> list[Node]:
        """From the outermost in."""
        found, nodes = [], self.roots or []
        while node := next((each for each in reversed(nodes) if contains(each.box, point)), None):
            found.append(node)
            nodes = node.children
        return found


def _left_end(box: Box) -> Box:
    return box[0] - 10, box[1], box[2] / 3 + 10, box[3]
