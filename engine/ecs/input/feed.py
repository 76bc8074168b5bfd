"""Where each tick's input comes from, and what frames see of it."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from engine.ecs.effects import Effects
from engine.ecs.input.bindings import STANDARD, Binding
from engine.ecs.input.devices import Devices
from engine.ecs.input.frame import InputFrame
from engine.ecs.input.players import PLAYERS, PRESENT, Seats, own
from engine.ecs.input.script import InputScript


class InputSource:
    def __init__(self) -> None:
        self.bound: dict[str, Binding] = {}
        """Those in force: the game's, and over them the player's."""
        self.given: dict[str, Binding] = {}
        self.chosen: dict[str, Binding] = {}
        self.seats = Seats()
        self.outbox: list[Any] = []
        """The messages that no tick has had."""
        self.rumbles: deque[tuple[int, float, float]] = deque(maxlen=16)
        self.is_idle = False
        """Whether the present frame is a paused one, with no ticks."""
        self.printed_on: Callable[[str], str] = str
        """What the player's keyboard has on a key, once a window knows."""
        self.in_tick: Callable[[], bool] = bool
        self.effects = Effects()
        self.asked: dict[str, None] = {}
        """The bindings that something has read, in the order of their first use."""
        self.expected: list[Callable[[], Iterable[str]]] = []
        """Each gives the bindings that a feature's components will read once ticks run."""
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

    def bind(self, bindings: dict[str, Binding]) -> None:
        self.given |= bindings
        self.bound |= {name: self.chosen.get(name, each) for name, each in bindings.items()}

    def unbind(self, name: str) -> None:
        self.given.pop(name, None)
        if name not in self.chosen:
            self.bound.pop(name, None)

    def choose(self, chosen: dict[str, Binding]) -> None:
        """The player's own bindings, which outlast those of any scene that is loaded."""
        self.chosen, self.bound = chosen, self.given | chosen

    def seat(self) -> None:
        """After a device or an assignment has changed."""
        present = self.seats.fill()
        for player in range(PLAYERS):
            self.devices.set(own(player, PRESENT), float(player in present))

    def go_live(self) -> None:
        """Real devices take over. What a saved game or a program was holding down is let go."""
        self.devices.live = True
        self.devices.physical = {}
        self.devices.resync()
        if self.seats.wanted:
            self.seat()

    def waiting(self) -> list[tuple[str, Any]]:
        return [*self.devices.waiting(), *(("message", each) for each in self.outbox)]

    def resume_from(self, frame: InputFrame, waiting: list[tuple[str, Any]]) -> None:
        self.frame, self.outbox = frame, [each for name, each in waiting if name == "message"]
        self.devices.resume_from(frame, [each for each in waiting if each[0] != "message"])

    def take_frame(self, tick: int, *, for_frames: bool) -> None:
        frame, self.next_frame = self.next_frame, None
        messages, self.outbox = frame.messages if frame else tuple(self.outbox), []
        if frame is None and self.script:
            frame = self.script.frame(tick, self.devices.screen)
        if frame is None:
            frame = self.devices.deal()
        else:
            self.devices.resume_from(frame)
        self.frame, self.rig_captures = replace(frame, messages=messages) if messages else frame, False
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
        if self.is_idle:
            self._for_frame, self.is_idle = self.devices.idle_frame(), False
        self.devices.lately.clear()

    def bindings_in_use(self) -> dict[str, Binding]:
        """The game's own bindings, and the standard ones that something has read or is about to."""
        names = [*self.asked, *(name.lower() for find in self.expected for name in find())]
        return self.bound | {name: STANDARD[name] for name in names if name in STANDARD.keys() - self.bound}
