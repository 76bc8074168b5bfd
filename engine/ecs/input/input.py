"""The Input resource, and the systems that bring it up to date for each tick and each frame."""

import copy
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.devices.bindings import STANDARD, bindings_document, parse_bindings
from engine.ecs.devices.controls import checked_control
from engine.ecs.devices.players import PLAYERS, checked_player, names_a_player, with_player
from engine.ecs.devices.script import InputScript
from engine.ecs.devices.source import InputSource
from engine.ecs.devices.tables import checked_table
from engine.ecs.files import PathLike, check_format, parse_toml, read_text
from engine.ecs.input.reading import PlayerInput
from engine.errors import EngineError, require, require_choice

W = TypeVar("W", bound=BaseWorld)
_BINDINGS_FORMAT = 1


class Input(PlayerInput):
    """What the player is doing in this tick. Systems get it with `world.resource(Input)`.

    It reads as player 0 does, and what is bound here is for every player.
    Keys are places on the keyboard: "w" is the key above "s" in every layout.
    A frame system gets the presses, releases and motion since the last frame, paused or not.
    Online, a frame system gets those of this machine's devices.
    """

    def __init__(self, source: InputSource | None = None) -> None:
        self.dead_zone = 0.15
        """The share of a stick's travel that counts as none."""
        self.sensitivity = 1.0
        """What the real mouse's motion is multiplied by."""
        super().__init__(source or InputSource(), 0, binds_for_all=True)
        self._players = [PlayerInput(self._source, player) for player in range(PLAYERS)]

    def player(self, number: int) -> PlayerInput:
        """One of up to four players, counted from 0."""
        return self._players[checked_player(number)]

    def assign(self, player: int, *devices: Literal["keyboard", "pad"]) -> None:
        """Give a player the keyboard, which several may share, or a pad of their own, or both, or nothing.

        Pads go to the players who lack one, the lowest first, as they are plugged in.
        Online, each machine's devices are its own player's, whatever was assigned.
        """
        for device in devices:
            require_choice("a device", device, ("keyboard", "pad"))
        self._source.seats.wanted[checked_player(player)] = devices
        if self._source.dealer is None:
            self._source.devices.release_all()
        self._source.seat_players()

    def load_bindings(self, path: PathLike) -> None:
        """Rebind the actions and axes that a TOML file names. The others stay."""
        text = self._source.effects.unwritten().get(Path(path).absolute()) or read_text(path)
        document = parse_toml(text, path)
        try:
            document = checked_table(document, ("format", "actions", "axes"), "a bindings file")
            bindings = parse_bindings(document)
        except EngineError as error:
            raise EngineError(f"{path}: {error}") from None
        check_format(document.get("format", 1), _BINDINGS_FORMAT, path)
        self._source.bind(bindings)

    def save_bindings(self, path: PathLike) -> None:
        """Write every binding as a file for `load_bindings`."""
        import tomlkit

        document = {"format": _BINDINGS_FORMAT, **bindings_document(STANDARD | self._source.bindings)}
        self._source.effects.write_text(path, tomlkit.dumps(document))

    def play_script(self, path: PathLike | None) -> None:
        """Take input from a script in place of the devices; None goes back to them."""
        self._source.script = None if path is None else InputScript(path)

    def press(self, key: str, strength: float = 1.0, player: int = 0) -> None:
        """Put a control down from the next tick on, as a device would. Online, it is this machine's."""
        require(0 <= strength <= 1, f"strength runs from 0 to 1, not {strength!r}")
        player = checked_player(player)
        control = with_player(0 if self._source.dealer else player, checked_control(key))
        self._source.devices.offer(control, float(strength))

    def release(self, key: str, player: int = 0) -> None:
        """Let a control up, as a device would."""
        self.press(key, 0.0, player)

    def move_mouse(self, right: float, down: float, wheel: float = 0.0) -> None:
        """Move the mouse by some pixels, and turn its wheel, as a device would."""
        self._source.devices.move_with_pointer(float(right), float(down))
        self._source.devices.scroll(float(wheel))

    def type_text(self, text: str) -> None:
        """Type into the text field that has the focus, if any, as a keyboard would."""
        self._source.devices.interceptors.type_text(str(text))

    def _others_have_input(self) -> bool:
        """Whether any player but 0 has a control down. Compiled systems ask, to save work."""
        frame = self._source.shown
        return bool(frame.seats or self._source.dealer) or any(map(names_a_player, frame.values))

    def _captures_mouse(self) -> bool:
        """Whether the game or a camera rig has asked for this machine's mouse."""
        if self.capture_mouse or self._source.tick_captures_mouse:
            return True
        return any(player.capture_mouse and player._has_this_mouse() for player in self._players)


def expect_bindings(world: W, find: Callable[[W], Iterable[str]]) -> None:
    """Have the controls screen list the bindings that `find(world)` names, before any tick has read them."""
    internals(world).input.expected_bindings.append(partial(find, world))


def read_input(world: BaseWorld, dt: float) -> None:
    """Take this tick's snapshot: from a replay, or else a script, or else the devices."""
    source = world._internals.input
    source.begin_tick(world.tick)
    for message in source.frame.messages:
        world.emit(copy.deepcopy(message))


def sum_up_input(world: BaseWorld, dt: float) -> None:
    """Let the frame systems see each press once, however many ticks their frame has."""
    internals(world).input.begin_frame()
