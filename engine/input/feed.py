"""Where each tick's input comes from, and what frames see of it."""

from collections.abc import Callable
from dataclasses import replace

from engine.input.bindings import STANDARD, Binding
from engine.input.devices import Devices
from engine.input.frame import InputFrame
from engine.input.script import InputScript


class Feed:
    def __init__(self) -> None:
        self.bound: dict[str, Binding] = {}
        self.asked: dict[str, None] = {}
        self.devices = Devices()
        self.frame = InputFrame()
        """The last tick's input."""
        self.script: InputScript | None = None
        self.next_frame: InputFrame | None = None
        """What a replay or a rewind has for the next tick."""
        self.rig_captures = False
        """Whether a camera rig wanted the mouse in the last tick."""
        self.in_frame: Callable[[], bool] = bool
        self._unseen = self._for_frame = InputFrame()

    @property
    def shown(self) -> InputFrame:
        """The input that the running system is to see."""
        return self._for_frame if self.in_frame() else self.frame

    def take_frame(self, tick: int, *, for_frames: bool) -> None:
        frame, self.next_frame = self.next_frame, None
        if frame is None and self.script:
            frame = self.script.frame(tick, self.devices.screen)
        if frame is None:
            frame = self.devices.deal()
        else:
            self.devices.resume_from(frame)
        self.frame, self.rig_captures = frame, False
        if for_frames and (frame.pressed or frame.released or frame.wheel or any(frame.motion)):
            old = self._unseen
            motion = old.motion[0] + frame.motion[0], old.motion[1] + frame.motion[1]
            edges = old.pressed | frame.pressed, old.released | frame.released
            self._unseen = InputFrame({}, *edges, motion, old.wheel + frame.wheel)

    def sum_up(self) -> None:
        """Start a frame. A tap in any of its ticks is held for this frame, and for no other."""
        unseen, last, self._unseen = self._unseen, self.frame, InputFrame()
        values = {name: last.values.get(name, 1.0) for name in unseen.pressed} | last.still_down()
        self._for_frame = replace(unseen, values=values, pointer=last.pointer, screen=last.screen)

    def bindings_in_use(self) -> dict[str, Binding]:
        """The game's own bindings, and the standard ones that something has read."""
        return self.bound | {n: STANDARD[n] for n in self.asked if n in STANDARD and n not in self.bound}
