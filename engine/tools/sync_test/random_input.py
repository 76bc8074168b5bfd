"""Input that nobody planned, for every seat of a match."""

import random

from engine.ecs.devices.bindings import STANDARD, Binding
from engine.ecs.devices.controls import CONTROLS, PAD_ANALOG
from engine.ecs.devices.frame import InputFrame, action_state
from engine.ecs.devices.players import PLAYERS, without_player
from engine.ecs.devices.seat import AT_REST, SeatInput, short_name
from engine.ecs.devices.seat_dealer import frame_of_seats
from engine.ecs.devices.source import InputSource

_STRETCH_TICKS = 40
"""For so long, a player keeps to some controls. Otherwise "restart" would never let play go on."""
_SHARE_IN_USE = 0.3
_CHANCE_OF_PRESS = 0.1
_CHANCE_OF_RELEASE = 0.06
_LARGEST_MOTION = 12
"""In pixels a tick."""
_CYCLE_TICKS = 200
_ABSENCE_TICKS = 20
"""At the end of each cycle, one of the guests is away for so long."""
_OF_CONTROLS: dict[str, Binding] = {control: ((control,), None) for control in CONTROLS}


class RandomInput:
    """Four players, who work every key, button and stick, move their mice, and now and then leave."""

    def __init__(self, source: InputSource, seed: int) -> None:
        self._source = source
        chance = random.Random(seed)
        self._players = [_RandomDevices(chance) for _ in range(PLAYERS)]
        self._ticks = 0
        self._last_seats: list[SeatInput | None] = []

    def next_frame(self) -> InputFrame:
        cycle, tick_of_cycle = divmod(self._ticks, _CYCLE_TICKS)
        self._ticks += 1
        seats: list[SeatInput | None] = [self._next_of(player) for player in range(PLAYERS)]
        if tick_of_cycle >= _CYCLE_TICKS - _ABSENCE_TICKS:
            seats[1 + cycle % (PLAYERS - 1)] = None
        frame = frame_of_seats(seats, self._last_seats)
        self._last_seats = seats
        return frame

    def _next_of(self, player: int) -> SeatInput:
        frame = self._players[player].next_frame(self._source.devices.screen)
        actions = {}
        for name, binding in self._bindings_of(player).items():
            state = action_state(frame, binding)
            if state != AT_REST:
                actions[short_name(name)] = state
        return SeatInput(actions, frame.motion, frame.wheel, frame.pointer, frame.screen)

    def _bindings_of(self, player: int) -> dict[str, Binding]:
        """The player's own, and for any other name, whichever binding the game has."""
        bound = self._source.bindings
        anyones = {without_player(name): binding for name, binding in bound.items()}
        own = {name: bound.get(f"{player}:{name}") or bound.get(name) or anyones[name] for name in anyones}
        return _OF_CONTROLS | STANDARD | own


class _RandomDevices:
    """One player's keyboard, pad and mouse."""

    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._ticks = 0
        self._in_use: list[str] = []
        """The controls that may be pressed in this stretch."""
        self._down: dict[str, float] = {}
        self._from_middle = (0.0, 0.0)
        """Where the pointer is."""

    def next_frame(self, screen: tuple[int, int]) -> InputFrame:
        if self._ticks % _STRETCH_TICKS == 0:
            self._in_use = [control for control in CONTROLS if self._chance.random() < _SHARE_IN_USE]
        self._ticks += 1
        before = self._down
        self._down = self._next_controls()
        pressed = frozenset(self._down.keys() - before.keys())
        right = float(self._chance.randint(-_LARGEST_MOTION, _LARGEST_MOTION))
        down = float(self._chance.randint(-_LARGEST_MOTION, _LARGEST_MOTION))
        x, y = self._from_middle
        self._from_middle = (x + right, y + down)
        width, height = screen
        return InputFrame(
            values=self._down,
            pressed=pressed,
            released=frozenset(before.keys() - self._down.keys()),
            motion=(right, down),
            wheel=float(("wheel up" in pressed) - ("wheel down" in pressed)),
            pointer=((width / 2 + x + right) % width, (height / 2 + y + down) % height),
            screen=screen,
        )

    def _next_controls(self) -> dict[str, float]:
        chance = self._chance.random
        down = {name: value for name, value in self._down.items() if chance() > _CHANCE_OF_RELEASE}
        for name in self._in_use:
            if name not in self._down and chance() < _CHANCE_OF_PRESS:
                down[name] = self._chance.uniform(0.5, 1.0) if name in PAD_ANALOG else 1.0
        return down
