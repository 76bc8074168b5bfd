"""Which of the player's input goes to menus, and what it means there."""

from collections.abc import Sequence

from engine.plugin import Interceptor, RawInput

from .actions import DIRECTIONS, SCROLLS, MenuEvent, is_pad
from .caret import typeable
from .key_handler import EDITING_KEYS
from .stack import OpenScreen, ScreenStack

_VERBS = {
    **{direction: direction for direction in DIRECTIONS},
    **{f"pad {direction}": direction for direction in DIRECTIONS},
    "tab": "next",
    "return": "press",
    "enter": "press",
    "pad a": "press",
    "escape": "back",
    "pad b": "back",
}
"""What each control means to any screen."""
_VERBS_WHILE_PAUSED = {
    **{f"pad left stick {direction}": direction for direction in DIRECTIONS},
    "space": "press",
    "pad right stick up": "scroll up",
    "pad right stick down": "scroll down",
    "page up": "scroll up",
    "page down": "scroll down",
}
"""The controls that a screen leaves to the game, unless it has paused the game."""
_VERBS_IF_USED = {
    "pad left shoulder": "tab left",
    "pad right shoulder": "tab right",
    "pad x": "right press",
}
"""The controls that a screen leaves to the game, unless it has a widget that they work."""
_WINDOW_KEYS = ("f1", "f3", "f11")
_SHIFTS = ("left shift", "right shift")
_MOUSE_VERBS = {"mouse left": "click", "mouse right": "right click"}
_MOUSE_BUTTONS = ("mouse left", "mouse middle", "mouse right", "mouse back", "mouse forward")
_WHEEL_NOTCHES = {"wheel up": 1.0, "wheel down": -1.0}
_REPEATED_VERBS = (*DIRECTIONS, *SCROLLS, "backspace", "delete")
_FIRST_REPEAT_SECONDS = 0.4
_REPEAT_SECONDS = 0.08
_LONGEST_FRAME_SECONDS = 0.1
"""A slow frame counts as no longer than this, so that a tap during it doesn't repeat."""
_HELD = 0.5
"""How far a stick or a trigger must go to count as down."""


class MenuInput(Interceptor):
    """Takes the input that is meant for menus, and queues it as events for their screens."""

    def __init__(self, stack: ScreenStack, raw_input: RawInput) -> None:
        self._stack = stack
        self._raw = raw_input
        self._taken: set[str] = set()
        """The controls that are down and were taken. Each stays taken until it is let go."""
        self._leaning: set[str] = set()
        """The sticks that were taken, and are on their way down or back up."""
        self._repeating: MenuEvent | None = None
        self._seconds_to_repeat = 0.0

    @property
    def is_left_button_down(self) -> bool:
        """Whether it is down, and went down on a screen."""
        return "mouse left" in self._taken

    @property
    def is_pointer_locked(self) -> bool:
        """Whether the game has captured the mouse, so that there is no pointer for a HUD to be under."""
        return not (self._stack.screens or self._stack.is_clock_paused) and self._raw.game_captures_mouse

    def takes(self, control: str, value: float) -> bool:
        if control == "wheel":
            notch = "wheel up" if value > 0 else "wheel down"
            return self._take_mouse(MenuEvent("wheel", notch, pixel=self._raw.pointer, notches=value))
        if control in self._taken:
            if value < _HELD:
                self._let_go(control)
                self._note_lean(control, value)
            return True
        if value < _HELD:
            return self._take_lean(control, value)
        self._leaning.discard(control)
        # A pad's button comes down only once, so one that the game has down already is another player's.
        is_new_press = self._raw.strength(control) < _HELD or (is_pad(control) and not _is_analog(control))
        if is_new_press and (self._take_press(control) or self._keeps_from_game(control)):
            self._taken.add(control)
            return True
        return False

    def takes_motion(self) -> bool:
        if self._is_dragging() or self._takes_everything():
            return True
        top = self._stack.top
        if top is None or any(map(self._raw.strength, _MOUSE_BUTTONS)):  # the game's own drag goes on
            return False
        return self._raw.game_captures_mouse or top.focus.pointing.covers(self._raw.pointer)

    def release_all(self) -> None:
        self._stack.hand.end_drag()
        self._leaning.clear()
        for control in list(self._taken):
            self._let_go(control)

    def text_box(self) -> Sequence[float] | None:
        if not (self._stack.screens or self._stack.huds):
            return None
        for screen in self._typing_screens():
            if field := screen.focus.control:
                return screen.focus.in_pixels(field.reflected(field.value_box))
        return None

    def type_text(self, text: str) -> None:
        for screen in self._typing_screens():
            screen.focus.caret.composing = ""
            screen.events.append(MenuEvent("type", text=text))

    def compose_text(self, text: str) -> None:
        for screen in self._typing_screens():
            screen.focus.caret.composing = typeable(text)

    def needs_pointer(self) -> bool:
        return self._stack.top is not None

    def help_keys(self) -> dict[str, str]:
        return {key: name for name, definition in self._stack.definitions.items() for key in definition.keys}

    def repeat_held_key(self, seconds: float) -> None:
        """Call it in each frame. An arrow or an editing key that is held down repeats."""
        if self._repeating is None:
            return
        screens = self._stack.taking_input()
        if not screens:
            return
        if self._seconds_to_repeat <= 0 and not screens[0].focus.key_wait:
            screens[0].events.append(self._repeating)
            self._seconds_to_repeat = _REPEAT_SECONDS
        else:
            self._seconds_to_repeat -= min(seconds, _LONGEST_FRAME_SECONDS)

    def _takes_everything(self) -> bool:
        """Online, the ticks go on behind a screen that pauses, and the player must stand still in them."""
        return self._stack.pauses_game and self._stack.is_online

    def _keeps_from_game(self, control: str) -> bool:
        """The window's own keys, such as F11, work all the same."""
        return self._takes_everything() and control not in _WINDOW_KEYS

    def _typing_screens(self) -> list[OpenScreen]:
        return [screen for screen in self._stack.taking_input() if screen.focus.is_typing]

    def _let_go(self, control: str) -> None:
        self._taken.remove(control)
        if self._repeating and self._repeating.control == control:
            self._repeating = None
        if control == "mouse left":
            for screen in self._stack.taking_input():
                screen.events.append(MenuEvent("unclick", control, pixel=self._raw.pointer))

    def _is_dragging(self) -> bool:
        return not self._taken.isdisjoint(_MOUSE_BUTTONS)

    def _note_lean(self, control: str, value: float) -> None:
        if value:
            self._leaning.add(control)
        else:
            self._leaning.discard(control)

    def _take_lean(self, control: str, value: float) -> bool:
        """A stick that works a screen is the screen's all the way, or the game would get its first half."""
        top = self._stack.top
        is_used = top is not None and not self._raw.strength(control) and _is_analog(control)
        is_wanted = is_used and top and (self._takes_everything() or self._verb(top, control))
        if control in self._leaning or is_wanted:
            self._note_lean(control, value)
            return True
        return False

    def _take_mouse(self, event: MenuEvent) -> bool:
        screens = [] if self.is_pointer_locked else self._stack.taking_input()
        for screen in screens:
            if screen.definition.pauses or screen.focus.key_wait or screen.focus.pointing.covers(event.pixel):
                screen.events.append(event)
                return True
            if screen.is_hud and event.verb == "click":
                screen.focus.number = None
        if screens and (self._is_dragging() or self._stack.hand.carried):
            screens[0].events.append(event)
            return True
        return False

    def _take_button(self, control: str) -> bool:
        """One of the mouse's, which may also be among the keys that open and close a screen."""
        top = self._stack.top
        if control in _WHEEL_NOTCHES:
            return self.takes("wheel", _WHEEL_NOTCHES[control])
        if top and control in top.definition.keys and top.definition.closable:
            works_a_widget = control in _MOUSE_VERBS and top.focus.pointing.covers(self._raw.pointer)
            if not (works_a_widget or top.focus.key_wait):
                top.events.append(MenuEvent("back", control))
                return True
        event = MenuEvent(_MOUSE_VERBS.get(control, "key"), control, pixel=self._raw.pointer)
        return self._take_mouse(event) or self._stack.open_by_key(control)

    def _take_press(self, control: str) -> bool:
        if control.startswith(("mouse", "wheel")):
            return self._take_button(control)
        if self._stack.hand.carried and _VERBS.get(control) == "back":
            self._stack.hand.cancel()
            return True
        screen = self._screen_with_keyboard()
        if screen is None:
            return self._stack.open_by_key(control)
        focus = screen.focus
        if (focus.is_typing or focus.key_wait) and focus.caret.composing and not is_pad(control):
            return True  # the key is the input method's
        verb = self._verb(screen, control)
        if not verb:
            is_modifier = control in _SHIFTS and (screen.definition.pauses or focus.can_use("right press"))
            return self._stack.open_by_key(control) or is_modifier
        if verb == "type":
            event = MenuEvent(verb, text=self._text_of_key(control))
        else:
            event = MenuEvent(verb, control)
        screen.events.append(event)
        if verb in _REPEATED_VERBS:
            self._repeating = event
            self._seconds_to_repeat = _FIRST_REPEAT_SECONDS
        return True

    def _screen_with_keyboard(self) -> OpenScreen | None:
        """A HUD has it only while the player is typing or choosing a key there."""
        for screen in self._stack.taking_input():
            if screen.focus.is_typing or screen.focus.key_wait:
                return screen
        return self._stack.top

    def _verb(self, screen: OpenScreen, control: str) -> str:
        """What a key or a pad's control means to a screen, or "" if it means nothing."""
        definition = screen.definition
        focus = screen.focus
        if focus.key_wait:
            return "key"
        if focus.is_typing and not (control in _VERBS or is_pad(control) or _is_function_key(control)):
            return control if control in EDITING_KEYS else "type"
        verb = _VERBS.get(control, "")
        if not verb and definition.pauses:
            verb = _VERBS_WHILE_PAUSED.get(control, "")
        if verb == "back" or control in definition.keys:
            return "back" if definition.closable or focus.takes_back else ""
        if verb == "press" and not is_pad(control) and self._is_shift_down() and focus.can_use("right press"):
            return "right press"
        if control in _VERBS_IF_USED:
            return _VERBS_IF_USED[control] if focus.can_use(_VERBS_IF_USED[control]) else ""
        if focus.has_layout and not focus.can_use(verb):
            return ""
        if verb == "next" and self._is_shift_down():
            return "previous"
        return verb

    def _text_of_key(self, key: str) -> str:
        """A window sends text by itself, as the keyboard's layout gives it. With none, keys stand for it."""
        if self._raw.is_live:
            return ""
        if key == "space":
            return " "
        if len(key) > 1:
            return ""
        return key.upper() if self._is_shift_down() else key

    def _is_shift_down(self) -> bool:
        return any(key in self._taken or self._raw.strength(key) for key in _SHIFTS)


def _is_function_key(key: str) -> bool:
    return key[0] == "f" and key[1:].isdigit()


def _is_analog(control: str) -> bool:
    return " stick " in control or control.endswith(" trigger")
