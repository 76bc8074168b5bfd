"""Where each tick's input comes from, and what frames see of it."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple, Protocol

from engine.ecs.devices.bindings import STANDARD, Binding
from engine.ecs.devices.devices import Devices, InputEvent
from engine.ecs.devices.frame import EMPTY_FRAME, InputFrame
from engine.ecs.devices.players import PLAYERS, PRESENT, Seats, with_player
from engine.ecs.devices.script import InputScript
from engine.ecs.effect_gate import EffectGate

_MESSAGE = "message"
"""The kind of a waiting InputEvent whose data is an event from `Input.send`."""
_MOST_WAITING_RUMBLES = 16


class RunningPhase(Protocol):
    """Which kind of system is running, if any."""

    in_tick: bool
    in_frame: bool


class _NothingRunning:
    """The RunningPhase of a source that belongs to no world."""

    in_tick = False
    in_frame = False


class Rumble(NamedTuple):
    """A request to shake one player's pad."""

    player: int
    strength: float
    seconds: float


class InputSource:
    """The machinery behind `Input`. A world's is `internals(world).input`."""

    def __init__(self, effects: EffectGate | None = None, phase: RunningPhase | None = None) -> None:
        self.effects = effects or EffectGate()
        self.phase = phase or _NothingRunning()
        self.devices = Devices()
        self.seats = Seats()
        self.own_seat: int | None = None
        """The player who has this machine's screen, while online."""
        self.has_seats = False
        """Whether each player had a screen of their own in this tick. A replay of it must say the same."""

        self.bindings: dict[str, Binding] = {}
        """Those in force: the game's, and over them the player's."""
        self.game_bindings: dict[str, Binding] = {}
        self.player_bindings: dict[str, Binding] = {}
        self.bindings_read: dict[str, None] = {}
        """The names of the bindings that something has read, in the order of their first use."""
        self.expected_bindings: list[Callable[[], Iterable[str]]] = []
        """Each gives the bindings that a feature's components will read once ticks run."""
        self.printed_on: Callable[[str], str] = str
        """Gives what the player's keyboard has printed on a key, once a window knows."""

        self.frame = EMPTY_FRAME
        """The last tick's input."""
        self.next_frame: InputFrame | None = None
        """What a replay or a rewind has for the next tick."""
        self.script: InputScript | None = None
        self.outbox: list[object] = []
        """The events from `Input.send` that no tick has had."""
        self.rumbles: deque[Rumble] = deque(maxlen=_MOST_WAITING_RUMBLES)
        """Those that the window has yet to pass to the pads."""
        self.tick_captures_mouse = False
        """Whether a system asked for the mouse in the last tick, as a camera rig does."""
        self.is_idle = False
        """Whether the present frame is a paused one, with no ticks."""
        self._since_last_frame = EMPTY_FRAME
        """The presses, releases and motion of the ticks that no frame system has seen yet."""
        self._pressed_while_idle: frozenset[str] = frozenset()
        """What is held since a pause. The next tick gets those presses, but the frames have had them."""
        self._for_frame_systems = EMPTY_FRAME

    @property
    def shown(self) -> InputFrame:
        """The input that the running system is to see."""
        return self._for_frame_systems if self.phase.in_frame else self.frame

    @property
    def screen_size(self) -> tuple[int, int]:
        """The window's size. In a tick, it is as that tick's input has it, so that a replay sees the same."""
        return self.frame.screen if self.phase.in_tick else self.devices.screen

    def bind(self, bindings: dict[str, Binding]) -> None:
        """Add to the game's bindings. Where the player has chosen others, theirs stay in force."""
        self.game_bindings |= bindings
        for name, binding in bindings.items():
            self.bindings[name] = self.player_bindings.get(name, binding)

    def unbind(self, name: str) -> None:
        """Take away one of the game's bindings."""
        self.game_bindings.pop(name, None)
        if name not in self.player_bindings:
            self.bindings.pop(name, None)

    def set_player_bindings(self, bindings: dict[str, Binding]) -> None:
        """Replace the player's own bindings, which outlast those of any scene that is loaded."""
        self.player_bindings = bindings
        self.bindings = self.game_bindings | bindings

    def bindings_in_use(self) -> dict[str, Binding]:
        """Those in force, and the standard ones that something has read or is about to."""
        names = list(self.bindings_read)
        for find_names in self.expected_bindings:
            names += [name.lower() for name in find_names()]
        in_use = dict(self.bindings)
        for name in names:
            if name in STANDARD:
                in_use.setdefault(name, STANDARD[name])
        return in_use

    def seat_players(self) -> None:
        """Work out who has which device. Call it after a device or an assignment has changed."""
        self.seats.hand_out_pads()
        for player in range(PLAYERS):
            self.devices.set(with_player(player, PRESENT), float(self.seats.has_device(player)))

    def go_live(self, printed_on: Callable[[str], str]) -> None:
        """A window's real devices take over. What a saved game or a program was holding down is let go."""
        self.printed_on = printed_on
        self.devices.live = True
        self.devices.physical = {}
        self.devices.resync()
        if self.seats.wanted:
            self.seat_players()

    def go_offline(self) -> None:
        """The reverse of `go_live`, for when the window closes."""
        self.printed_on = str
        self.devices.live = False
        self.devices.release_all()
        self.devices.density = 1.0

    def waiting(self) -> list[InputEvent]:
        """The input that no tick has had yet, for a snapshot."""
        return self.devices.waiting() + [(_MESSAGE, message) for message in self.outbox]

    def resume_from(self, frame: InputFrame, waiting: list[InputEvent]) -> None:
        """Go on from a snapshot, which holds its last tick's input and what `waiting` gave."""
        self.frame = frame
        self.outbox = [data for kind, data in waiting if kind == _MESSAGE]
        self.devices.resume_from(frame, [(kind, data) for kind, data in waiting if kind != _MESSAGE])

    def begin_tick(self, tick: int) -> None:
        """Take a tick's input: from a replay or a rewind, or else a script, or else the devices."""
        frame = self.next_frame
        self.next_frame = None
        messages = frame.messages if frame else tuple(self.outbox)
        self.outbox = []
        if frame is None and self.script:
            frame = self.script.frame(tick, self.devices.screen)
        if frame is None:
            frame = self.devices.deal()
        else:
            self.devices.resume_from(frame)
        self.frame = replace(frame, messages=messages) if messages else frame
        self.tick_captures_mouse = False
        has_news = frame.pressed or frame.released or frame.wheel or frame.motion != (0.0, 0.0)
        if self._pressed_while_idle:
            frame = replace(frame, pressed=frame.pressed - self._pressed_while_idle)
            self._pressed_while_idle = frozenset()
        if has_news and not self.effects.is_rewinding:
            self._since_last_frame = _added_up(self._since_last_frame, frame)

    def begin_frame(self) -> None:
        """Sum up the input for the frame systems. A tap in any of a frame's ticks is held for that frame."""
        news = self._since_last_frame
        last = self.frame
        self._since_last_frame = EMPTY_FRAME
        if self.is_idle:
            self.is_idle = False
            self._for_frame_systems = self.devices.idle_frame()
            pressed = self._pressed_while_idle | self._for_frame_systems.pressed
            self._pressed_while_idle = pressed.intersection(self.devices.physical)
        elif news is EMPTY_FRAME and _is_steady(last):
            self._for_frame_systems = last
        else:
            values = {name: last.values.get(name, 1.0) for name in news.pressed} | last.still_down()
            self._for_frame_systems = replace(news, values=values, pointer=last.pointer, screen=last.screen)
        self.devices.recent.clear()


def _is_steady(frame: InputFrame) -> bool:
    """Whether nothing happens in it, though controls may be held."""
    has_news = frame.pressed or frame.released or frame.wheel or frame.messages or frame.motion != (0.0, 0.0)
    return not has_news


def _added_up(earlier: InputFrame, later: InputFrame) -> InputFrame:
    """The presses, releases and motion of two ticks together."""
    return InputFrame(
        pressed=earlier.pressed | later.pressed,
        released=earlier.released | later.released,
        motion=(earlier.motion[0] + later.motion[0], earlier.motion[1] + later.motion[1]),
        wheel=earlier.wheel + later.wheel,
    )
