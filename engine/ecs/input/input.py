"""The Input resource, and the system that gives each tick its snapshot."""

import copy
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal

from engine.ecs.base_world import BaseWorld
from engine.ecs.files import PathLike, check_format, parse_toml, read_text
from engine.ecs.input.bindings import STANDARD, bindings_document, parse_bindings
from engine.ecs.input.controls import control
from engine.ecs.input.feed import InputSource
from engine.ecs.input.frame import HUD_MARGIN, hud_scale
from engine.ecs.input.players import PLAYERS, checked, own
from engine.ecs.input.reading import PlayerInput
from engine.ecs.input.script import InputScript
from engine.ecs.input.tables import keyed
from engine.ecs.reflect.kinds import VEC2
from engine.errors import EngineError, require, require_choice
from engine.maths.vec import Vector


class Input(PlayerInput):
    """What the player is doing in this tick. Systems get it with `world.resource(Input)`.

    It reads as player 0 does, and what is bound here is for every player.
    Keys are places on the keyboard: "w" is the key above "s" in every layout.
    A frame system gets the presses, releases and motion since the last frame, paused or not.
    """

    def __init__(self) -> None:
        self.dead_zone = 0.15
        """The share of a stick's travel that counts as none."""
        self.capture_mouse = False
        """Hide the pointer and keep it in the window, for endless motion."""
        self.sensitivity = 1.0
        """What the real mouse's motion is multiplied by."""
        super().__init__(InputSource(), 0, "")
        self._players = [PlayerInput(self._feed, number, f"{number}:") for number in range(PLAYERS)]

    def player(self, number: int) -> PlayerInput:
        """One of up to four players, counted from 0."""
        return self._players[checked(number)]

    def assign(self, player: int, *devices: Literal["keyboard", "pad"]) -> None:
        """Give a player the keyboard, which several may share, or a pad of their own, or both, or nothing.

        Pads go to the players who lack one, the lowest first, as they are plugged in.
        """
        for each in devices:
            require_choice("a device", each, ("keyboard", "pad"))
        self._feed.seats.wanted[checked(player)] = devices
        self._feed.devices.release_all()
        self._feed.seat()

    def send(self, event: object) -> None:
        """Send an event to the next tick. It counts as input, so recordings and rewinds repeat it."""
        require(not isinstance(event, type), "give send an event, not its class")
        self._feed.outbox.append(copy.deepcopy(event))

    def to_hud(self, pixel: Vector) -> tuple[float, float]:
        """A place such as `mouse_position`, as the `offset` that puts a top left HUD item's corner there."""
        (x, y), scale = VEC2.check(pixel), hud_scale(self._screen())
        return x / scale - HUD_MARGIN, y / scale - HUD_MARGIN

    def from_hud(self, offset: Vector) -> tuple[float, float]:
        """The reverse of `to_hud`."""
        (x, y), scale = VEC2.check(offset), hud_scale(self._screen())
        return (x + HUD_MARGIN) * scale, (y + HUD_MARGIN) * scale

    def _screen(self) -> tuple[int, int]:
        return self._feed.frame.screen if self._feed.in_tick() else self._feed.devices.screen

    @property
    def mouse_motion(self) -> tuple[float, float]:
        """Pixels moved right and down in this tick."""
        return self._feed.shown.motion

    @property
    def mouse_position(self) -> tuple[float, float]:
        """The pointer, in pixels from the window's top left corner."""
        return self._feed.shown.pointer

    @property
    def wheel(self) -> float:
        """Notches that the wheel turned away from the player in this tick."""
        return self._feed.shown.wheel

    def load_bindings(self, path: PathLike) -> None:
        """Rebind the actions and axes that a TOML file names. The others stay."""
        text = self._feed.effects.unwritten().get(Path(path).absolute()) or read_text(path)
        document = parse_toml(text, path)
        try:
            document = keyed(document, ("format", "actions", "axes"), "a bindings file")
            bindings = parse_bindings(document)
        except EngineError as error:
            raise EngineError(f"{path}: {error}") from None
        check_format(document.get("format", 1), 1, path)
        self._feed.bind(bindings)

    def save_bindings(self, path: PathLike) -> None:
        """Write every binding as a file for `load_bindings`."""
        import tomlkit

        text = tomlkit.dumps({"format": 1, **bindings_document(STANDARD | self._feed.bound)})
        self._feed.effects.write_text(path, text)

    def play_script(self, path: PathLike | None) -> None:
        """Take input from a script in place of the devices; None goes back to them."""
        self._feed.script = None if path is None else InputScript(path)

    def press(self, key: str, strength: float = 1.0, player: int = 0) -> None:
        """Put a control down from the next tick on, as a device would."""
        require(0 <= strength <= 1, f"strength runs from 0 to 1, not {strength!r}")
        self._feed.devices.offer(own(checked(player), control(key)), float(strength))

    def release(self, key: str, player: int = 0) -> None:
        """Let a control up, as a device would."""
        self.press(key, 0.0, player)

    def move_mouse(self, right: float, down: float, wheel: float = 0.0) -> None:
        """Move the mouse by some pixels, and turn its wheel, as a device would."""
        self._feed.devices.nudge(float(right), float(down))
        self._feed.devices.scroll(float(wheel))


def source_of(state: Input) -> InputSource:
    """Where an Input's answers come from."""
    return state._feed


def expect_bindings(world: BaseWorld, find: Callable[[Any], Iterable[str]]) -> None:
    """Have the controls screen list the bindings that `find(world)` names, before any tick has read them."""
    source_of(world.resource(Input)).expected.append(lambda: find(world))


def read_input(world: BaseWorld, dt: float) -> None:
    """Take this tick's snapshot: from a replay, or else a script, or else the devices."""
    feed = source_of(world.resource(Input))
    feed.take_frame(world.tick, for_frames=not feed.effects.is_rewinding)
    for message in feed.frame.messages:
        world.emit(copy.deepcopy(message))


def sum_up_input(world: BaseWorld, dt: float) -> None:
    """Let the frame systems see each press once, however many ticks their frame has."""
    source_of(world.resource(Input)).sum_up()
