"""Input that nobody planned, for every player."""

import random

from engine.ecs.devices.controls import CONTROLS, PAD_ANALOG
from engine.ecs.devices.frame import InputFrame
from engine.ecs.devices.players import PLAYERS, PRESENT, with_player
from engine.ecs.devices.source import InputSource

_STRETCH_TICKS = 40
"""For so long, each player keeps to some controls. Otherwise "restart" would never let play go on."""
_SHARE_IN_USE = 0.3
_CHANCE_OF_PRESS = 0.1
_CHANCE_OF_RELEASE = 0.06
_LARGEST_MOTION = 12
"""In pixels a tick."""


class RandomInput:
    """Presses and lets go of every key, button and stick, and moves the mouse."""

    def __init__(self, source: InputSource, seed: int) -> None:
        self._source = source
        self._random = random.Random(seed)
        self._ticks = 0
        self._in_use: dict[str, bool] = {}
        """The controls that may be pressed in this stretch, each with whether it can be partly down."""
        self._down: dict[str, float] = {}
        width, height = source.devices.screen
        self._pointer = (width / 2, height / 2)

    def next_frame(self) -> InputFrame:
        if self._ticks % _STRETCH_TICKS == 0:
            self._choose_controls()
        self._ticks += 1
        before = self._down
        self._down = self._next_controls()
        motion = self._move_pointer()
        pressed = frozenset(self._down.keys() - before.keys())
        return InputFrame(
            values=self._down,
            pressed=pressed,
            released=frozenset(before.keys() - self._down.keys()),
            motion=motion,
            wheel=float(("wheel up" in pressed) - ("wheel down" in pressed)),
            pointer=self._pointer,
            screen=self._source.devices.screen,
        )

    def _choose_controls(self) -> None:
        self._in_use = {}
        for player in range(PLAYERS):
            for control in CONTROLS:
                if self._random.random() < _SHARE_IN_USE:
                    self._in_use[with_player(player, control)] = control in PAD_ANALOG

    def _next_controls(self) -> dict[str, float]:
        chance = self._random.random
        down = {name: value for name, value in self._down.items() if chance() > _CHANCE_OF_RELEASE}
        for name, is_analog in self._in_use.items():
            if name not in self._down and chance() < _CHANCE_OF_PRESS:
                down[name] = self._random.uniform(0.5, 1.0) if is_analog else 1.0
        for player in self._source.seats.wanted:
            down[with_player(player, PRESENT)] = 1.0
        return down

    def _move_pointer(self) -> tuple[float, float]:
        right = float(self._random.randint(-_LARGEST_MOTION, _LARGEST_MOTION))
        down = float(self._random.randint(-_LARGEST_MOTION, _LARGEST_MOTION))
        width, height = self._source.devices.screen
        x, y = self._pointer
        self._pointer = ((x + right) % width, (y + down) % height)
        return right, down
