"""The Input resource, and the system that gives each tick its snapshot."""

from engine.core.files import PathLike, check_format, parse_toml, read_text, replacing
from engine.core.world import BaseWorld
from engine.errors import EngineError, require, suggest
from engine.input.bindings import STANDARD, Binding, Controls, bindings_document, controls, parse_bindings
from engine.input.controls import CONTROLS, control
from engine.input.devices import Devices
from engine.input.frame import THRESHOLD, InputFrame
from engine.input.script import InputScript
from engine.input.tables import keyed


class Input:
    """What the player is doing in this tick. Systems get it with `world.resource(Input)`.

    A name is an action or an axis that was bound, or a control such as "space" or "mouse left".
    Keys are places on the keyboard: "w" is the key above "s" in every layout.
    """

    __transient__ = True  # bindings are the player's settings, so a restore leaves them alone

    def __init__(self) -> None:
        self.dead_zone = 0.15
        """The share of a stick's travel that counts as none."""
        self.capture_mouse = False
        """Hide the pointer and keep it in the window, for endless motion."""
        self._bound: dict[str, Binding] = {}
        self._asked: dict[str, None] = {}
        self._devices = Devices()
        self._frame = InputFrame()
        self._script: InputScript | None = None
        self._next_frame: InputFrame | None = None
        self._rig_captures = False

    def held(self, name: str) -> bool:
        """Whether it is down in this tick. The shortest tap is down for one tick."""
        return self._strength(self._controls(name)) >= THRESHOLD

    def pressed(self, name: str) -> bool:
        """Whether it went down in this tick."""
        return not self._frame.pressed.isdisjoint(self._controls(name))

    def released(self, name: str) -> bool:
        """Whether its last control came up in this tick."""
        own, frame = self._controls(name), self._frame
        others = tuple(c for c in own if c not in frame.released)
        return len(others) < len(own) and self._strength(others) < THRESHOLD

    def axis(self, name: str) -> float:
        """From -1 to 1 for an axis, and from 0 to 1 for anything else. The name "" gives 0."""
        if not name:
            return 0.0
        positive, negative = self._binding(name)
        return self._strength(positive) - self._strength(negative or ())

    @property
    def mouse_motion(self) -> tuple[float, float]:
        """Pixels moved right and down in this tick."""
        return self._frame.motion

    @property
    def mouse_position(self) -> tuple[float, float]:
        """The pointer, in pixels from the window's top left corner."""
        return self._frame.pointer

    @property
    def wheel(self) -> float:
        """Notches that the wheel turned away from the player in this tick."""
        return self._frame.wheel

    def bind(self, action: str, *keys: str) -> None:
        """Make these keys or buttons drive an action, in place of any that did."""
        self._bound[_name(action)] = controls(keys), None

    def bind_axis(self, axis: str, positive: Controls, negative: Controls) -> None:
        """Make these controls push an axis each way, in place of any that did."""
        self._bound[_name(axis)] = controls(positive), controls(negative)

    def load_bindings(self, path: PathLike) -> None:
        """Rebind the actions and axes that a TOML file names. The others stay."""
        document = parse_toml(read_text(path), path)
        try:
            document = keyed(document, ("format", "actions", "axes"), "a bindings file")
            bindings = parse_bindings(document)
        except EngineError as error:
            raise EngineError(f"{path}: {error}") from None
        check_format(document.get("format", 1), 1, path)
        self._bound |= bindings

    def save_bindings(self, path: PathLike) -> None:
        """Write every binding as a file for `load_bindings`."""
        import tomlkit

        with replacing(path) as file:
            file.write(tomlkit.dumps({"format": 1, **bindings_document(STANDARD | self._bound)}).encode())

    def play_script(self, path: PathLike | None) -> None:
        """Take input from a script in place of the devices; None goes back to them."""
        self._script = None if path is None else InputScript(path)

    def press(self, key: str, strength: float = 1.0) -> None:
        """Put a control down from the next tick on, as a device would."""
        require(0 <= strength <= 1, f"strength runs from 0 to 1, not {strength!r}")
        self._devices.set(control(key), float(strength))

    def release(self, key: str) -> None:
        """Let a control up, as a device would."""
        self.press(key, 0.0)

    def move_mouse(self, right: float, down: float, wheel: float = 0.0) -> None:
        """Move the mouse by some pixels, and turn its wheel, as a device would."""
        self._devices.nudge(float(right), float(down))
        self._devices.scroll(float(wheel))

    def _strength(self, names: tuple[str, ...]) -> float:
        values = self._frame.values
        return max([values.get(name, 0.0) for name in names], default=0.0) if values else 0.0

    def _controls(self, name: str) -> tuple[str, ...]:
        positive, negative = self._binding(name)
        return positive + (negative or ())

    def _binding(self, name: str) -> Binding:
        name = str(name).lower()
        binding = self._bound.get(name) or STANDARD.get(name)
        if binding:
            self._asked[name] = None
            return binding
        if name not in CONTROLS:
            hint = suggest(name, [*self._bound, *STANDARD, *CONTROLS]) or "; bind it first"
            raise EngineError(f"no action, axis or key is named {name!r}{hint}")
        return (name,), None

    def _in_use(self) -> dict[str, Binding]:
        """The game's own bindings, and the standard ones that something has read."""
        return self._bound | {n: STANDARD[n] for n in self._asked if n in STANDARD and n not in self._bound}


def _name(name: str) -> str:
    require(isinstance(name, str) and name, f"an action or axis needs a name, not {name!r}")
    return name.lower()


def read_input(world: BaseWorld, dt: float) -> None:
    """Take this tick's snapshot: from a replay, or else a script, or else the devices."""
    state = world.resource(Input)
    frame, state._next_frame = state._next_frame, None
    if frame is None and state._script:
        frame = state._script.frame(world.tick, state._devices.screen)
    if frame is None:
        frame = state._devices.deal()
    else:
        state._devices.resume_from(frame)
    state._frame = frame
    state._rig_captures = False
