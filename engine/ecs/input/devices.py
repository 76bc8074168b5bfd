"""Device events, queued as they come and dealt out to ticks."""

import math
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from engine.ecs.input.frame import THRESHOLD, InputFrame
from engine.ecs.input.players import PRESENT, plain


class Devices:
    """A press reaches exactly one tick, however short it is and however many ticks a frame has."""

    def __init__(self) -> None:
        self.pointer = (0.0, 0.0)
        self.screen = (1280, 720)
        self.density = 1.0
        """Real pixels for each of the window's."""
        self.physical: dict[str, float] = {}
        """What is down right now, ahead of the ticks."""
        self.live = False
        """Whether real devices are behind `physical`, so that a restore can't change it."""
        self.interceptor: Callable[[str, Any], bool] | None = None
        """Is offered each change of a control, and each "wheel". What it takes, the game doesn't get."""
        self.lately: deque[tuple[str, Any]] = deque(maxlen=256)
        """What has come since the last frame, for one that has no ticks."""
        self._queue: deque[tuple[str, Any]] = deque()
        self._down: dict[str, float] = {}
        self._dealt_pointer = self.pointer
        self._part_notch = 0.0
        """What a trackpad's steps have added up to, short of a whole notch."""

    def takes(self, control: str, value: float) -> bool:
        return bool(self.interceptor and self.interceptor(plain(control), value))

    def offer(self, control: str, value: float) -> None:
        """As `set`, unless a menu takes it. Letting go always counts."""
        if not (self.takes(control, value) and value):
            self.set(control, value)

    def set(self, control: str, value: float) -> None:
        if (was := self.physical.get(control, 0.0)) != value:
            if (was >= THRESHOLD) != (value >= THRESHOLD):
                self.lately.append((control, value))
            self._queue.append((control, value))
            self.physical[control] = value
            if not value:
                del self.physical[control]

    def move(self, dx: float, dy: float) -> None:
        """Call it once `pointer` is where the motion ended."""
        self.lately.append(("motion", (dx, dy)))
        self._queue.extend([("motion", (dx, dy)), ("pointer", self.pointer)])

    def nudge(self, dx: float, dy: float) -> None:
        """Move the mouse and the pointer with it."""
        self.pointer = (self.pointer[0] + dx, self.pointer[1] + dy)
        self.move(dx, dy)

    def scroll(self, clicks: float) -> None:
        if not (clicks and self.takes("wheel", clicks)):
            self.lately.append(("wheel", clicks))
            self._queue.append(("wheel", clicks))

    def release_all(self) -> None:
        for control in [each for each in self.physical if plain(each) != PRESENT]:
            self.set(control, 0.0)

    def idle_frame(self) -> InputFrame:
        """What the devices did since the last frame, whether or not a tick has seen it."""
        changes = [(name, value) for name, value in self.lately if name not in ("motion", "wheel")]
        pressed = frozenset(name for name, value in changes if value >= THRESHOLD)
        released = frozenset(name for name, value in changes if value < THRESHOLD)
        dx, dy = (math.fsum(v[axis] for name, v in self.lately if name == "motion") + 0.0 for axis in (0, 1))
        wheel = math.fsum(value for name, value in self.lately if name == "wheel") + 0.0
        values = dict.fromkeys(pressed, 1.0) | self.physical
        return InputFrame(values, pressed, released, (dx, dy), wheel, self.pointer, self.screen)

    def resync(self) -> None:
        """Forget what happened while no tick ran, except for what is down now."""
        self._dealt_pointer = self.pointer
        changed = sorted(
            c for c in {*self._down, *self.physical} if self._down.get(c) != self.physical.get(c)
        )
        self._queue = deque((control, self.physical.get(control, 0.0)) for control in changed)

    def waiting(self) -> list[tuple[str, Any]]:
        """What a program has fed in that no tick has had yet. A player's own events are not state."""
        if self.live:
            return []
        entries = [entry for entry in self._queue if entry[0] != "pointer"]
        if self._part_notch:
            entries.append(("part notch", self._part_notch))
        return entries

    def resume_from(self, frame: InputFrame, waiting: Iterable[tuple[str, Any]] = ()) -> None:
        """Go on as if `frame` had just been dealt."""
        self._down = {c: value for c, value in frame.still_down().items() if not c.startswith("wheel")}
        if not self.live:
            self.physical = dict(self._down)
            self.pointer = frame.pointer
            self._part_notch = 0.0
        self.resync()
        for control, value in () if self.live else waiting:
            if control == "motion":
                self.nudge(*value)
            elif control == "wheel":
                self._queue.append((control, value))
            elif control == "part notch":
                self._part_notch = value
            else:
                self.set(control, value)

    def deal(self) -> InputFrame:
        """The next tick's share of the queue."""
        pressed: set[str] = set()
        released: set[str] = set()
        dx = dy = wheel = 0.0
        clicked_at = None
        while self._queue:
            control, value = self._queue[0]
            if control == "motion":
                dx, dy = dx + value[0], dy + value[1]
            elif control == "pointer":
                self._dealt_pointer = value
            elif control == "wheel":
                wheel += value
            else:
                was, now = self._down.get(control, 0.0) >= THRESHOLD, value >= THRESHOLD
                # A second press waits for the next tick. So does a click that follows some
                # motion, so that a drag covers exactly the motion made with the button down.
                if was != now and (control in released or (control.startswith("mouse") and (dx or dy))):
                    break
                if was != now:
                    (pressed if now else released).add(control)
                if was != now and control.startswith("mouse"):
                    clicked_at = self._dealt_pointer
                self._down[control] = value
                if not value:
                    del self._down[control]
            self._queue.popleft()
        if self._completes_a_notch(wheel):
            notch = "wheel up" if wheel > 0 else "wheel down"
            pressed.add(notch)
            released.add(notch)
        values = self._down | dict.fromkeys(pressed & released, 1.0)
        return InputFrame(
            values,
            frozenset(pressed),
            frozenset(released),
            (dx, dy),
            wheel,
            clicked_at or self._dealt_pointer,
            self.screen,
        )

    def _completes_a_notch(self, wheel: float) -> bool:
        """A change of direction starts the count again."""
        if wheel * self._part_notch < 0:
            self._part_notch = 0.0
        total = self._part_notch + wheel
        notches = math.trunc(round(total, 6))
        self._part_notch = round(total - notches, 6)
        return notches != 0
