"""What a menu needs of input: the devices as they are now, interception, and the player's own bindings."""

from collections.abc import Callable, Sequence

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.devices.bindings import STANDARD, Binding
from engine.ecs.devices.controls import label_of
from engine.ecs.devices.interceptor import Interceptor
from engine.ecs.devices.players import checked_player
from engine.ecs.devices.seat import SeatInput
from engine.ecs.input.input import Input
from engine.errors import EngineError


class RawInput:
    """The player's devices and bindings as they are right now, ahead of the ticks: `RawInput(world)`.

    It is for menus and tools. A tick must read `Input`, or else it won't replay.
    """

    def __init__(self, world: BaseWorld) -> None:
        self._world = world
        self._source = internals(world).input
        self._devices = self._source.devices

    def intercept(self, interceptor: Interceptor) -> None:
        """Offer all input to an Interceptor, ahead of the game and of those that were added earlier."""
        self._devices.interceptors.add(interceptor)

    def stop_intercepting(self, interceptor: Interceptor) -> None:
        """The reverse of `intercept`."""
        self._devices.interceptors.remove(interceptor)

    def release_all(self) -> None:
        """Have the game take every control as let go, until it is pressed again."""
        self._devices.release_all()

    @property
    def pointer(self) -> tuple[float, float]:
        """The pointer, in the window's pixels from its top left corner."""
        return self._devices.pointer

    @property
    def density(self) -> float:
        """Real pixels for each of the window's. It is above 1 on a HiDPI screen."""
        return self._devices.density

    @property
    def is_live(self) -> bool:
        """Whether a window is open, so that input comes from real devices."""
        return self._devices.live

    @property
    def game_captures_mouse(self) -> bool:
        """Whether the game or a camera rig has asked for the pointer to be hidden and locked."""
        return self._world.resource(Input)._captures_mouse()

    @property
    def sent(self) -> tuple[object, ...]:
        """The events from `Input.send` that no tick has had yet, as during a pause."""
        return tuple(message for _, message in self._source.outbox)

    def strength(self, control: str) -> float:
        """How far the game has one of player 0's controls down, from 0 to 1. From 0.5 on, it is held."""
        return self._devices.physical.get(control, 0.0)

    def label(self, control: str) -> str:
        """A control's name as the player should read it. A key has what their keyboard has printed on it."""
        return label_of(self._source.printed_on(control))

    @property
    def players(self) -> list[int]:
        """The players that `Input.assign` has been called for."""
        return sorted(self._source.seats.wanted)

    @property
    def standard_bindings(self) -> dict[str, Binding]:
        """What the built-in components read unless told otherwise, in the form of `Input.bindings`."""
        return dict(STANDARD)

    @property
    def game_bindings(self) -> dict[str, Binding]:
        """What the game and its scenes have bound. A binding for one player has a name like "1:jump"."""
        return dict(self._source.game_bindings)

    @property
    def player_bindings(self) -> dict[str, Binding]:
        """What the player has chosen, which overrides the game's. Assign a new dict to change them."""
        return dict(self._source.player_bindings)

    @player_bindings.setter
    def player_bindings(self, bindings: dict[str, Binding]) -> None:
        self._source.set_player_bindings(dict(bindings))

    @property
    def own_seat(self) -> int | None:
        """The player that this machine is in an online match, or None. A tick must not depend on it.

        While it is set, snapshots and restores leave this machine's devices and unsent messages alone.
        """
        return self._source.own_seat

    @own_seat.setter
    def own_seat(self, seat: int | None) -> None:
        self._source.take_seat(None if seat is None else checked_player(seat))

    def take_seat_input(self, seat: int, tick: int | None = None) -> SeatInput:
        """Deal this machine's devices, script and messages for one tick. It sets `own_seat`.

        A script needs the `tick` that the input is for, unless that is the next.
        """
        self.own_seat = seat
        assert self._source.dealer is not None
        return self._source.dealer.take(self._world.tick if tick is None else tick)

    def give_seats(self, now: Sequence[SeatInput | None], before: Sequence[SeatInput | None]) -> None:
        """Give the next tick each player's input, with that of the tick before. An empty seat has None."""
        from engine.ecs.devices.seat_dealer import frame_of_seats

        self._source.next_seats = frame_of_seats(now, before)

    def limit_messages(self, fit: Callable[[tuple[object, ...]], tuple[object, ...]]) -> None:
        """Until `own_seat` is None again, have `fit` give the first of some messages that one tick can carry.

        The rest wait. If it raises for a message by itself, so does `Input.send`.
        """
        if self._source.dealer is None:
            raise EngineError("set own_seat before limiting its messages")
        self._source.dealer.fit_messages = fit
