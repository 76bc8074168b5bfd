"""The Input resource, and the system that gives each tick its snapshot."""

from engine.core.files import PathLike, check_format, parse_toml, read_text, replacing
from engine.core.world import BaseWorld
from engine.errors import EngineError, require, suggest
from engine.input.bindings import STANDARD, Binding, Controls, bindings_document, controls, parse_bindings
from engine.input.controls import CONTROLS, control
from engine.input.feed import Feed
from engine.input.frame import THRESHOLD
from engine.input.script import InputScript
from engine.input.tables import keyed
from engine.plugin import is_repeating


class Input:
    """What the player is doing in this tick. Systems get it with `world.resource(Input)`.

    A name is an action or an axis that was bound, or a control such as "space" or "mouse left".
    Keys are places on the keyboard: "w" is the key above "s" in every layout.
    A frame system gets the presses, releases and motion of all the ticks since the last frame.
    """

    __transient__ = True  # bindings are the player's settings, so a restore leaves them alone

    def __init__(self) -> None:
        self.dead_zone = 0.15
        """The share of a stick's travel that counts as none."""
        self.capture_mouse = False
        """Hide the pointer and keep it in the window, for endless motion."""
        self._feed = Feed()

    def held(self, name: str) -> bool:
        """Whether it is down in this tick. The shortest tap is down for one tick."""
        return self._strength(self._controls(name)) >= THRESHOLD

    def pressed(self, name: str) -> bool:
        """Whether it went down in this tick."""
        return not self._feed.shown.pressed.isdisjoint(self._controls(name))

    def released(self, name: str) -> bool:
        """Whether its last control came up in this tick."""
        own, frame = self._controls(name), self._feed.shown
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
        return self._feed.shown.motion

    @property
    def mouse_position(self) -> tuple[float, float]:
        """The pointer, in pixels from the window's top left corner."""
        return self._feed.shown.pointer

    @property
    def wheel(self) -> float:
        """Notches that the wheel turned away from the player in this tick."""
        return self._feed.shown.wheel

    def bind(self, action: str, *keys: str) -> None:
        """Make these keys or buttons drive an action, in place of any that did."""
        self._feed.bound[_name(action)] = controls(keys), None

    def bind_axis(self, axis: str, positive: Controls, negative: Controls) -> None:
        """Make these controls push an axis each way, in place of any that did."""
        self._feed.bound[_name(axis)] = controls(positive), controls(negative)

    def load_bindings(self, path: PathLike) -> None:
        """Rebind the actions and axes that a TOML file names. The others stay."""
        document = parse_toml(read_text(path), path)
        try:
            document = keyed(document, ("format", "actions", "axes"), "a bindings file")
            bindings = parse_bindings(document)
        except EngineError as error:
            raise EngineError(f"{path}: {error}") from None
        check_format(document.get("format", 1), 1, path)
        self._feed.bound |= bindings

    def save_bindings(self, path: PathLike) -> None:
        """Write every binding as a file for `load_bindings`."""
        import tomlkit

        with replacing(path) as file:
            file.write(
                tomlkit.dumps({"format": 1, **bindings_document(STANDARD | self._feed.bound)}).encode()
            )

    def play_script(self, path: PathLike | None) -> None:
        """Take input from a script in place of the devices; None goes back to them."""
        self._feed.script = None if path is None else InputScript(path)

    def press(self, key: str, strength: float = 1.0) -> None:
        """Put a control down from the next tick on, as a device would."""
        require(0 <= strength <= 1, f"strength runs from 0 to 1, not {strength!r}")
        self._feed.devices.set(control(key), float(strength))

    def release(self, key: str) -> None:
        """Let a control up, as a device would."""
        self.press(key, 0.0)

    def move_mouse(self, right: float, down: float, wheel: float = 0.0) -> None:
        """Move the mouse by some pixels, and turn its wheel, as a device would."""
        self._feed.devices.nudge(float(right), float(down))
        self._feed.devices.scroll(float(wheel))

    def _strength(self, names: tuple[str, ...]) -> float:
        values = self._feed.shown.values
        return max([values.get(name, 0.0) for name in names], default=0.0) if values else 0.0

    def _controls(self, name: str) -> tuple[str, ...]:
        positive, negative = self._binding(name)
        return positive + (negative or ())

    def _binding(self, name: str) -> Binding:
        name = str(name).lower()
        binding = self._feed.bound.get(name) or STANDARD.get(name)
        if binding:
            self._feed.asked[name] = None
            return binding
        if name not in CONTROLS:
            hint = suggest(name, [*self._feed.bound, *STANDARD, *CONTROLS]) or "; bind it first"
            raise EngineError(f"no action, axis or key is named {name!r}{hint}")
        return (name,), None

    def _in_use(self) -> dict[str, Binding]:
        return self._feed.bindings_in_use()


def _name(name: str) -> str:
    require(isinstance(name, str) and name, f"an action or axis needs a name, not {name!r}")
    return name.lower()


def feed_of(state: Input) -> Feed:
    """Where an Input's answers come from."""
    return state._feed


def read_input(world: BaseWorld, dt: float) -> None:
    """Take this tick's snapshot: from a replay, or else a script, or else the devices."""
    feed_of(world.resource(Input)).take_frame(world.tick, for_frames=not is_repeating(world))


def sum_up_input(world: BaseWorld, dt: float) -> None:
    """Let the frame systems see each press once, however many ticks their frame has."""
    feed_of(world.resource(Input)).sum_up()
