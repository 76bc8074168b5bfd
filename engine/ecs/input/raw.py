"""What a menu needs of input: the devices as they are now, interception, and the player's own bindings."""

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.devices.bindings import STANDARD, Binding
from engine.ecs.devices.controls import label_of
from engine.ecs.devices.interceptor import Interceptor
from engine.ecs.input.input import Input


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
        return self._source.tick_captures_mouse or self._world.resource(Input).capture_mouse

    @property
    def sent(self) -> tuple[object, ...]:
        """The events from `Input.send` that no tick has had yet, as during a pause."""
        return tuple(self._source.outbox)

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
