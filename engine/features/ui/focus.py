"""One screen's focus, and what the player's input comes to for each of its controls.

A screen's function runs once a frame, so input is matched against the layout of the frame before.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from engine.features.ui.following import controls_of, follow
from engine.features.ui.layout import FIELDS, SCROLLBAR, Node, contains, place
from engine.features.ui.line import Line
from engine.features.ui.moves import WAYS, Moves
from engine.graphics.canvas import Box

SCROLLS = {"scroll up": -1, "scroll down": 1}
_SCROLL_STEP = 60.0
_ECHO_FRAMES = 10
"""A change to a screen so soon after a control was used is put down to that."""
WAIT_SECONDS, READOUT = 5.0, 66.0
"""How long a key is waited for, and the width of a slider's number."""
_EDITS = {"backspace": ("erase", -1), "delete": ("erase", 1), "home": ("step", -9999), "end": ("step", 9999)}


class Event(NamedTuple):
    verb: str
    control: str
    point: tuple[float, ...] = (0.0, 0.0)
    amount: float = 0.0


@dataclass
class _Action:
    verb: str
    value: Any
    node: Node | None
    """Its control as the player saw it. None before the first layout, when `number` is a rank."""
    number: int | None
    is_retry: bool = False
    is_taken: bool = False

    def is_for(self, node: Node, rank: int) -> bool:
        if self.node is None:
            return rank == self.number
        is_alike = node.kind == self.node.kind if self.is_retry else node.name == self.node.name
        return is_alike and node.number == self.number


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
        self._enabled: list[Node] = []
        self._actions: list[_Action] = []
        self._missed: list[_Action] = []
        self._frames_since_use = _ECHO_FRAMES
        self._reveal = True

    @property
    def node(self) -> Node | None:
        return (
            self.controls[self.number]
            if self.number is not None and self.number < len(self.controls)
            else None
        )

    @property
    def is_typing(self) -> bool:
        return self.node is not None and self.node.enabled and self.node.kind == "text_field"

    @property
    def has_actions(self) -> bool:
        return bool(self._actions)

    def can_use(self, verb: str) -> bool:
        if verb in ("up", "down", *SCROLLS) and Moves(self.roots or [], []).list_to_scroll(None):
            return True
        return bool(self._enabled) and verb not in SCROLLS

    def actions_for(self, node: Node, rank: int) -> list[tuple[str, Any]]:
        """`rank` is its place among the enabled controls."""
        if not self._actions:
            return []
        own = [action for action in self._actions if action.is_for(node, rank)]
        for action in own:
            action.is_taken = True
            self._frames_since_use = 0
        return [(action.verb, action.value) for action in own]

    def forget_actions(self) -> None:
        self._missed = [each for each in self._actions if each.node and not (each.is_taken or each.is_retry)]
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
            over = next((node for node in self._under(point) if node in self._enabled), None)
            if over or (lets_go and not self.is_typing):
                self._go_to(over.number if over else None, reveal=False)

    def act(self, event: Event) -> bool:
        """Returns false if it must wait for the next frame."""
        verb, node = event.verb, self.node
        if any(action.verb in ("press", "bind") for action in self._actions):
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
        elif verb in SCROLLS:
            self._scroll_by(Moves(self.roots, []).list_to_scroll(node), SCROLLS[verb])
        elif node and node.enabled:
            self._use_keys(event, node)
        else:
            self._move(verb, node)
        return True

    def settle(self, roots: list[Node], scale: float) -> None:
        """Take a new layout. The focus stays with its control, even one that has moved or been disabled."""
        old = self.node
        before = self.roots
        self.roots = roots
        self.scale = scale
        self.controls = controls_of(roots)
        self._enabled = [node for node in self.controls if node.enabled]
        self._frames_since_use += 1
        if old and before and self.controls:
            was_used = self._frames_since_use <= _ECHO_FRAMES
            self.number = follow(old, before, roots, was_used=was_used).number
            if self.held and self.held.kind != "scroll":
                # A click counts only if it ends on the control where it began.
                self.held.number = self.number
        elif self.number is not None and self.controls:
            choices = self._enabled or self.controls
            self.number = choices[min(self.number, len(choices) - 1)].number
        self._retry_actions(before)
        self.scroll(roots, self.node if self._reveal else None)
        self._reveal = False

    def _retry_actions(self, before: list[Node] | None) -> None:
        """An action whose control changed just then gets one more frame, unless that control has gone."""
        missed = self._missed
        self._missed = []
        for action in missed if before and self.roots and self.controls else ():
            assert before and self.roots and action.node
            heir = follow(action.node, before, self.roots, was_used=False)
            is_in_place = heir.number == action.node.number and len(controls_of(before)) == len(self.controls)
            if heir.name == action.node.name or (is_in_place and heir.kind == action.node.kind):
                self._actions.append(_Action(action.verb, action.value, heir, heir.number, is_retry=True))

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
        elif verb == "press" and node.kind == "text_field":
            self._move("next", node)
        elif verb == "press":
            self._press(node, 0)
        else:
            self._move(verb, node)

    def _move(self, verb: str, node: Node | None) -> None:
        moves = Moves(self.roots or [], self._enabled)
        if node and verb in ("next", "previous"):
            self._go_to(moves.in_order(node, 1 if verb == "next" else -1).number)
        elif verb in WAYS:
            dx, dy = WAYS[verb]
            target = node and moves.target(node, dx, dy)
            if dy and (unread := moves.unread_list(node, target, dy)):
                self._scroll_by(unread, dy)
            elif target:
                self._go_to(target.number)

    def _scroll_by(self, own: Node | None, steps: float) -> None:
        if own:
            step = min(_SCROLL_STEP, own.h / 2)
            self.scrolled[own.number] = self.scrolled.get(own.number, 0.0) + step * steps

    def _use_mouse(self, event: Event, point: tuple[float, ...]) -> None:
        under = self._under(point)
        lists = [node for node in under if node.kind == "scroll" and node.inner > node.h]
        over = next((node for node in under if node in self._enabled), None)
        if event.verb == "wheel" and lists:
            self._scroll_by(lists[-1], -event.amount)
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
        self._actions.append(_Action(verb, value, self.node, self.number))

    def _go_to(self, number: int | None, reveal: bool = True) -> None:
        if number != self.number:
            self.number, self.line, self._reveal = number, Line(), reveal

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
