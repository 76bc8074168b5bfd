"""Which of the player's input goes to menus, and what it means there."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from engine.ecs.input.controls import PAD_ANALOG
from engine.ecs.input.devices import Devices
from engine.ecs.input.frame import THRESHOLD
from engine.features.ui.focus import SCROLLS, Event, Focus
from engine.features.ui.line import typeable
from engine.features.ui.moves import WAYS

_VERBS = {prefix + way: way for way in WAYS for prefix in ("", "pad ")} | {"tab": "next"}
_VERBS |= dict.fromkeys(("return", "enter", "pad a"), "press") | dict.fromkeys(("escape", "pad b"), "back")
_WHILE_PAUSED = {f"pad left stick {way}": way for way in WAYS} | {"space": "press"}
_WHILE_PAUSED |= {"pad right stick up": "scroll up", "pad right stick down": "scroll down"}
_WHILE_PAUSED |= {"page up": "scroll up", "page down": "scroll down"}
_EDITING = ("backspace", "delete", "home", "end")
_REPEATED = (*WAYS, *SCROLLS, "backspace", "delete")
_FIRST_REPEAT, _REPEAT = 0.4, 0.08


@dataclass
class Page:
    """A screen's function, with how it behaves."""

    function: Callable[..., object]
    pauses: bool = False
    keys: tuple[str, ...] = ()
    closable: bool = True
    panel: bool = True
    when: Callable[[Any], object] | None = None
    during: str | None = None
    skip: Callable[[], object] | None = None
    """For a first screen, what stands in for the player where it isn't shown."""


@dataclass(eq=False)
class Shown:
    name: str
    page: Page
    focus: Focus
    events: deque[Event] = field(default_factory=deque)


class Router:
    """`targets` gives the top screen if there is one, and then the HUDs that the mouse can reach."""

    def __init__(
        self, devices: Devices, targets: Callable[[], list[Shown]], opens: Callable[[str], bool]
    ) -> None:
        self._devices, self._targets, self._opens = devices, targets, opens
        self._held: set[str] = set()
        self._repeating: tuple[Event, float] | None = None

    def take(self, control: str, value: float) -> bool:
        """A control that was taken stays taken until it is let go."""
        if control == "wheel":
            return self._mouse(
                Event("wheel", "wheel up" if value > 0 else "wheel down", self._devices.pointer, value)
            )
        if control in self._held:
            if value < THRESHOLD:
                self._let_go(control)
            return True
        if (
            value >= THRESHOLD
            and self._devices.physical.get(control, 0) < THRESHOLD
            and self._pressed(control)
        ):
            self._held.add(control)
            return True
        return False

    def let_go_of_all(self) -> None:
        for control in [*self._held]:
            self._let_go(control)

    def type(self, text: str) -> None:
        for shown in self._targets():
            if shown.focus.is_typing:
                shown.focus.line.composing = ""
                shown.events.append(Event("type", text))

    def compose(self, text: str) -> None:
        """Show what an input method has so far."""
        for shown in self._targets():
            if shown.focus.is_typing:
                shown.focus.line.composing = typeable(text)

    def repeat(self, seconds: float) -> None:
        if self._repeating and (targets := self._targets()):
            event, wait = self._repeating
            self._repeating = event, wait - min(seconds, 0.1)
            if wait <= 0 and not targets[0].focus.waiting:
                targets[0].events.append(event)
                self._repeating = event, _REPEAT

    def _let_go(self, control: str) -> None:
        self._held.remove(control)
        if self._repeating and self._repeating[0].control == control:
            self._repeating = None
        for shown in self._targets() if control == "mouse left" else ():
            shown.events.append(Event("unclick", control, self._devices.pointer))

    def _pressed(self, control: str) -> bool:
        targets = self._targets()
        if control.startswith("mouse"):
            return self._mouse(
                Event("click" if control == "mouse left" else "", control, self._devices.pointer)
            )
        typist = next((each for each in targets if each.focus.is_typing or each.focus.waiting), None)
        if typist and typist.focus.line.composing and not control.startswith("pad "):
            return True  # the key is the input method's
        top = typist or next((each for each in targets if each.name), None)
        if top is None or not (verb := self._verb(top, control)):
            return self._opens(control)
        top.events.append(Event(verb, self._typed(control) if verb == "type" else control))
        if verb in _REPEATED and not (control in PAD_ANALOG and top.focus.waiting):
            self._repeating = top.events[-1], _FIRST_REPEAT
        return True

    def _verb(self, shown: Shown, control: str) -> str:
        page, focus = shown.page, shown.focus
        if focus.waiting:
            return "key"
        if (
            focus.is_typing
            and control not in _VERBS
            and not control.startswith("pad ")
            and not _is_function(control)
        ):
            return control if control in _EDITING else "type"
        verb = _VERBS.get(control) or (_WHILE_PAUSED.get(control, "") if page.pauses else "")
        if verb == "back" or control in page.keys:
            return "back" if page.closable or focus.line.spelling else ""
        if focus.roots is not None and not focus.can_use(verb):
            return ""
        return "previous" if verb == "next" and self._shifted() else verb

    def _mouse(self, event: Event) -> bool:
        for shown in self._targets():
            if shown.page.pauses or shown.focus.waiting or shown.focus.covers(event.point):
                shown.events.append(event)
                return True
            if not shown.name and event.verb == "click":
                shown.focus.number = None
        return False

    def _typed(self, control: str) -> str:
        """A window sends text by itself, as the keyboard's layout gives it. With none, keys stand for it."""
        text = "" if self._devices.live else " " if control == "space" else control * (len(control) == 1)
        return text.upper() if self._shifted() else text

    def _shifted(self) -> bool:
        return not {"left shift", "right shift"}.isdisjoint({*self._held, *self._devices.physical})


def _is_function(key: str) -> bool:
    return key[0] == "f" and key[1:].isdigit()
