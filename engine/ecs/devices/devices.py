"""Device events, queued as they come and dealt out to ticks."""

import math
from collections import deque
from collections.abc import Iterable
from typing import Any, TypeAlias

from engine.ecs.devices.frame import EMPTY_FRAME, InputFrame
from engine.ecs.devices.interceptor import InterceptorStack
from engine.ecs.devices.measures import DEFAULT_SCREEN, THRESHOLD
from engine.ecs.devices.players import PRESENT, player_of, without_player

InputEvent: TypeAlias = tuple[str, Any]
"""A control with its new value, or one of the kinds below with its data. Saves hold these pairs."""
MOTION = "motion"
"""Its data is the pixels moved right and down."""
POINTER = "pointer"
"""Its data is where the pointer now is."""
WHEEL = "wheel"
"""Its data is the notches turned."""
PART_NOTCH = "part notch"
"""Its data is how far the wheel has turned since its last whole notch."""

_MOST_RECENT_EVENTS = 256
_NOTCH_DIGITS = 6
"""Sums of a trackpad's steps are rounded to this many decimals, so that ten tenths make a notch."""


class Devices:
    """The keyboard, the mouse and the pads.

    A press reaches exactly one tick, however short it is and however many ticks a frame has.
    """

    def __init__(self) -> None:
        self.pointer = (0.0, 0.0)
        """Where the pointer is right now, in the window's pixels."""
        self.screen = DEFAULT_SCREEN
        """The window's size right now."""
        self.density = 1.0
        """Real pixels for each of the window's."""
        self.physical: dict[str, float] = {}
        """What is down right now, ahead of the ticks."""
        self.live = False
        """Whether real devices are behind `physical`, so that a restore can't change it."""
        self.interceptors = InterceptorStack()
        self.recent: deque[InputEvent] = deque(maxlen=_MOST_RECENT_EVENTS)
        """What has come since the last frame, for a frame that has no ticks."""
        self._queue: deque[InputEvent] = deque()
        """What no tick has had yet."""
        self._dealt_down: dict[str, float] = {}
        """What is down, as far as the ticks know."""
        self._dealt_pointer = self.pointer
        self._part_notch = 0.0
        """What a trackpad's steps have added up to, short of a whole notch."""
        self._steady_frame = EMPTY_FRAME
        """The input of the last tick in which nothing happened. Most ticks have the same."""
        self._menu_control = ""
        """The last control that an interceptor took, until a frame after its release."""
        self._menu_control_age: int | None = None
        """The frames since it came up. None while it is down."""

    def is_intercepted(self, control: str, value: float) -> bool:
        """Offer a change to the interceptors. Letting go is never kept from the game."""
        name = without_player(control)
        is_taken = self.interceptors.takes(name, value)
        if control == self._menu_control:
            self._menu_control_age = None if value else 0
        elif is_taken and control != WHEEL:
            # A shared keyboard reports each key for all of its players, of whom the first counts.
            is_echo = name == without_player(self._menu_control) and self._menu_control_age is None
            if not is_echo:
                self._menu_control = control
                self._menu_control_age = None
        return is_taken

    @property
    def menu_player(self) -> int:
        """The player who is working a menu right now, or else 0."""
        return player_of(self._menu_control)

    def end_frame(self) -> None:
        """Forget what the frame systems have been shown."""
        self.recent.clear()
        if self._menu_control and self._menu_control_age is not None:
            self._menu_control_age += 1
            if self._menu_control_age > 1:
                self._menu_control = ""

    def offer(self, control: str, value: float) -> None:
        """As `set`, unless an interceptor takes it."""
        if not self.is_intercepted(control, value):
            self.set(control, value)

    def set(self, control: str, value: float) -> None:
        """Give a control a new value, from 0 for up to 1 for fully down."""
        previous = self.physical.get(control, 0.0)
        if previous == value:
            return
        if (previous >= THRESHOLD) != (value >= THRESHOLD):
            self.recent.append((control, value))
        self._queue.append((control, value))
        _store(self.physical, control, value)

    def move(self, dx: float, dy: float) -> None:
        """Note motion of the mouse, unless an interceptor takes it. Call it once `pointer` has moved."""
        if self.interceptors.takes_motion():
            self._queue.append((POINTER, self.pointer))
        else:
            self._queue_motion(dx, dy)

    def _queue_motion(self, dx: float, dy: float) -> None:
        self.recent.append((MOTION, (dx, dy)))
        self._queue.append((MOTION, (dx, dy)))
        self._queue.append((POINTER, self.pointer))

    def move_with_pointer(self, dx: float, dy: float) -> None:
        """Move the mouse, and the pointer by as much."""
        self.pointer = (self.pointer[0] + dx, self.pointer[1] + dy)
        self.move(dx, dy)

    def scroll(self, notches: float) -> None:
        """Turn the wheel, unless an interceptor takes that."""
        if notches and self.is_intercepted(WHEEL, notches):
            return
        self.recent.append((WHEEL, notches))
        self._queue.append((WHEEL, notches))

    def release_all(self) -> None:
        """Let go of every control. Players keep their devices."""
        for control in list(self.physical):
            if without_player(control) != PRESENT:
                self.set(control, 0.0)

    def idle_frame(self) -> InputFrame:
        """What the devices did since the last frame, whether or not a tick has seen it."""
        changes = [(name, value) for name, value in self.recent if name not in (MOTION, WHEEL)]
        motions = [value for name, value in self.recent if name == MOTION]
        pressed = frozenset(name for name, value in changes if value >= THRESHOLD)
        return InputFrame(
            values=dict.fromkeys(pressed, 1.0) | self.physical,
            pressed=pressed,
            released=frozenset(name for name, value in changes if value < THRESHOLD),
            motion=(_total(dx for dx, _ in motions), _total(dy for _, dy in motions)),
            wheel=_total(value for name, value in self.recent if name == WHEEL),
            pointer=self.pointer,
            screen=self.screen,
        )

    def resync(self) -> None:
        """Forget what happened while no tick ran, except for what is down now."""
        self._dealt_pointer = self.pointer
        self._queue = deque()
        for control in sorted({*self._dealt_down, *self.physical}):
            if self._dealt_down.get(control) != self.physical.get(control):
                self._queue.append((control, self.physical.get(control, 0.0)))

    def waiting(self) -> list[InputEvent]:
        """What a program has fed in that no tick has had yet. A real player's events are not state."""
        if self.live:
            return []
        events = [(name, value) for name, value in self._queue if name != POINTER]
        if self._part_notch:
            events.append((PART_NOTCH, self._part_notch))
        return events

    def resume_from(self, frame: InputFrame, waiting: Iterable[InputEvent] = ()) -> None:
        """Go on as if `frame` had just been dealt, and `waiting` had come since."""
        down = frame.still_down()
        self._dealt_down = {name: value for name, value in down.items() if not name.startswith(WHEEL)}
        if self.live:
            self.resync()
            return
        self.physical = dict(self._dealt_down)
        self.pointer = frame.pointer
        self._part_notch = 0.0
        self.resync()
        for name, value in waiting:
            if name == MOTION:
                dx, dy = value
                self.pointer = (self.pointer[0] + dx, self.pointer[1] + dy)
                self._queue_motion(dx, dy)
            elif name == WHEEL:
                self._queue.append((name, value))
            elif name == PART_NOTCH:
                self._part_notch = value
            else:
                self.set(name, value)

    def deal(self) -> InputFrame:
        """Take the next tick's share of the queue."""
        if self._queue:
            return self._deal_from_queue()
        steady = self._steady_frame
        has_moved = steady.pointer != self._dealt_pointer
        if has_moved or steady.values != self._dealt_down or steady.screen != self.screen:
            steady = InputFrame(dict(self._dealt_down), pointer=self._dealt_pointer, screen=self.screen)
            self._steady_frame = steady
        return steady

    def _deal_from_queue(self) -> InputFrame:
        pressed: set[str] = set()
        released: set[str] = set()
        dx = 0.0
        dy = 0.0
        wheel = 0.0
        clicked_at = None
        while self._queue:
            name, value = self._queue[0]
            if name == MOTION:
                dx += value[0]
                dy += value[1]
            elif name == POINTER:
                self._dealt_pointer = value
            elif name == WHEEL:
                wheel += value
            else:
                is_down = value >= THRESHOLD
                if is_down != (self._dealt_down.get(name, 0.0) >= THRESHOLD):
                    is_click = name.startswith("mouse")
                    # A second press waits for the next tick. So does a click that follows some
                    # motion, so that a drag covers exactly the motion made with the button down.
                    if name in released or (is_click and (dx or dy)):
                        break
                    edges = pressed if is_down else released
                    edges.add(name)
                    if is_click:
                        clicked_at = self._dealt_pointer
                _store(self._dealt_down, name, value)
            self._queue.popleft()
        if self._completes_a_notch(wheel):
            notch = "wheel up" if wheel > 0 else "wheel down"
            pressed.add(notch)
            released.add(notch)
        taps = dict.fromkeys(pressed & released, 1.0)
        return InputFrame(
            values=self._dealt_down | taps,
            pressed=frozenset(pressed),
            released=frozenset(released),
            motion=(dx, dy),
            wheel=wheel,
            pointer=clicked_at or self._dealt_pointer,
            screen=self.screen,
        )

    def _completes_a_notch(self, wheel: float) -> bool:
        """Add to the wheel's turn so far. A change of direction starts the count again."""
        if wheel * self._part_notch < 0:
            self._part_notch = 0.0
        total = self._part_notch + wheel
        notches = math.trunc(round(total, _NOTCH_DIGITS))
        self._part_notch = round(total - notches, _NOTCH_DIGITS)
        return notches != 0


def _store(down: dict[str, float], control: str, value: float) -> None:
    """Set a control's value in a dict that holds only those which are down."""
    if value:
        down[control] = value
    else:
        down.pop(control, None)


def _total(values: Iterable[float]) -> float:
    """An exact sum. Adding 0.0 turns a negative zero into a plain one."""
    return math.fsum(values) + 0.0
