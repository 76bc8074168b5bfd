"""Where each tick's input comes from, and what frames see of it."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, Protocol

from engine.ecs.devices.bindings import STANDARD, Binding
from engine.ecs.devices.devices import Devices, InputEvent
from engine.ecs.devices.frame import EMPTY_FRAME, InputFrame
from engine.ecs.devices.frame_sums import added_up, seats_added_up, with_messages
from engine.ecs.devices.played_bindings import PlayedBindings
from engine.ecs.devices.players import (
    PLAYERS,
    PRESENCES,
    PRESENT,
    Seats,
    player_of,
    with_player,
    without_player,
)
from engine.ecs.devices.script import InputScript
from engine.ecs.effect_gate import EffectGate

if TYPE_CHECKING:
    from engine.ecs.devices.seat_dealer import SeatDealer

MESSAGE = "message"
"""The kind of a waiting InputEvent whose data is an event from `Input.send`, named for its sender."""
BINDINGS = "bindings"
"""The kind of a waiting InputEvent whose data is from `PlayedBindings.describe`."""
_MOST_WAITING_RUMBLES = 16
_LONGEST_ROLLBACK = 120
"""A tick that is further back than so many follows a load."""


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
        self.split_area: Callable[[int], tuple[float, ...] | None] = lambda player: None
        """Gives the share of the picture that a player's HUD has while all share one screen, if any."""

        self.bindings: dict[str, Binding] = {}
        """Those in force: the game's, and over them the player's."""
        self.game_bindings: dict[str, Binding] = {}
        self.player_bindings: dict[str, Binding] = {}
        self._played_bindings = PlayedBindings()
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
        self.outbox: list[tuple[int, object]] = []
        """The events from `Input.send` that no tick has had, each after its sender."""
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

        self.dealer: SeatDealer | None = None
        """None unless this machine is in an online match."""
        self._former_seat: int | None = None
        """This machine's seat in a match that has ended, until the next tick."""
        self.next_seats: InputFrame | None = None
        """What the match has for the next tick."""
        self.read_in_ticks: dict[str, int] = {}
        """The names that the ticks of a match have asked about, each with the tick that first did."""
        self.seated_tick = 0
        """The tick of a match that is running, or ran last."""
        self.tick_systems: Callable[[], list[object]] = list
        """Gives the functions that run in ticks."""
        self.register_message: Callable[[type], object] = lambda cls: None
        """Makes a message's class known to the world, so that a save can hold one that is waiting."""
        self._sent_by_ticks: list[tuple[int, object]] = []
        """Online, what a tick has sent. Every machine has it already, so it is state, and not input."""
        self._newest_seated_tick = -1
        self._seats_since_last_frame = EMPTY_FRAME
        """The sum of a match's ticks that no frame system has seen yet."""

    @property
    def shown(self) -> InputFrame:
        """The input that the running system is to see."""
        return self._for_frame_systems if self.phase.in_frame else self.frame

    @property
    def own_seat(self) -> int | None:
        """The player that this machine is in an online match."""
        return self.dealer.seat if self.dealer else None

    @property
    def shown_seat(self) -> int | None:
        """The player whose view fills the window, or None if all share it.

        A match that has ended keeps its view while its last tick is on show, as it is behind a menu.
        """
        if self.dealer:
            return self.dealer.seat
        return self._former_seat if self.frame.seats else None

    @property
    def screen_size(self) -> tuple[int, int]:
        """The window's size. In a tick, it is as that tick's input has it, so that a replay sees the same."""
        return self.frame.screen if self.phase.in_tick else self.devices.screen

    def bind(self, bindings: dict[str, Binding], *, by_scene: bool = False) -> None:
        """Add to the game's bindings. Where the player has chosen others, theirs stay in force."""
        if by_scene or self.phase.in_tick:
            for name, binding in bindings.items():
                self._played_bindings.note(name, self.game_bindings.get(name), binding)
        self._bind(bindings)

    def _bind(self, bindings: dict[str, Binding]) -> None:
        self.game_bindings |= bindings
        for name, binding in bindings.items():
            self.bindings[name] = self.player_bindings.get(name, binding)

    def unbind(self, name: str, *, by_scene: bool = False) -> None:
        """Take away one of the game's bindings."""
        if by_scene:
            self._played_bindings.note(name, self.game_bindings.get(name), None)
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

    def take_seat(self, seat: int | None) -> None:
        """Have all of this machine's devices act as one seat of a match, or with None as was assigned."""
        from engine.ecs.devices.seat_dealer import SeatDealer

        if self.dealer and seat is not None:
            self.dealer.seat = seat
            return
        if self.dealer is None and seat is None:
            return
        self._former_seat = self.own_seat
        self.dealer = None if seat is None else SeatDealer(self, seat)
        self.seats.is_one_player = seat is not None
        self.next_seats = None
        self._sent_by_ticks = []
        self._newest_seated_tick = -1
        if self.seats.wanted and self.devices.live:  # a key that is down would come up under another name
            self.devices.release_all()
        for control, value in list(self.devices.physical.items()):
            if seat is not None and player_of(control) and without_player(control) != PRESENT:
                self.devices.set(control, 0.0)
                self.devices.set(without_player(control), value)

    def send(self, player: int, message: object) -> None:
        """Queue a message for the next tick. Online, one that can't travel is refused at once."""
        if self.dealer is None:
            self.outbox.append((player, message))
        elif self.phase.in_tick:
            self._sent_by_ticks.append((player, message))
        else:
            self.dealer.fit_messages((message,))
            self.outbox.append((self.dealer.seat, message))
        self.register_message(type(message))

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
        """The input that no tick has had yet, for a snapshot. Online, a machine's own is no part of that."""
        if self.dealer:
            events: list[InputEvent] = [(BINDINGS, self._played_bindings.describe(self.game_bindings))]
            messages = self._sent_by_ticks
        else:
            events = self.devices.waiting()
            messages = self.outbox
        return events + [(with_player(sender, MESSAGE), message) for sender, message in messages]

    def resume_from(self, frame: InputFrame, waiting: list[InputEvent]) -> None:
        """Go on from a snapshot, which holds its last tick's input and what `waiting` gave."""
        self.frame = frame
        messages = [(player_of(kind), data) for kind, data in waiting if without_player(kind) == MESSAGE]
        described = [data for kind, data in waiting if kind == BINDINGS]
        if self.dealer:
            self._sent_by_ticks = messages
            if described:
                self._take_up_bindings(described[0])
            return
        self.outbox = messages
        if described or frame.seats:  # it is from a match, whose players' devices are elsewhere
            self.devices.resync()
        else:
            self.devices.resume_from(
                frame, [event for event in waiting if without_player(event[0]) != MESSAGE]
            )

    def _take_up_bindings(self, described: str) -> None:
        for name, binding in self._played_bindings.take_up(described, self.game_bindings).items():
            if binding is None:
                self.unbind(name)
            else:
                self._bind({name: binding})

    def begin_tick(self, tick: int) -> None:
        """Take a tick's input: from a match, a replay or a rewind, or else a script, or else the devices."""
        self._former_seat = None
        self.tick_captures_mouse = False
        if self.next_seats:
            self._begin_seated_tick(with_messages(self.next_seats, self._sent_by_ticks), tick)
            return
        frame = self.next_frame
        self.next_frame = None
        if frame and frame.seats:
            if self.dealer is None:
                self.outbox = []
                self.devices.resync()
            self._newest_seated_tick = -1
            self._begin_seated_tick(frame, tick)
            return
        messages = [] if frame else self._sent_by_ticks + self.outbox
        follows_match = frame is None and self.frame.seats
        self.outbox = []
        self._sent_by_ticks = []
        if frame is None and self.script:
            frame = self._with_players(self.script.frame(tick, self.devices.screen))
        if frame is None:
            frame = self.devices.deal()
        else:
            self.devices.resume_from(frame)
        if follows_match:
            frame = self._after_match(frame)
        if messages:
            frame = with_messages(frame, messages)
        self.frame = frame
        has_news = frame.pressed or frame.released or frame.wheel or frame.messages or frame.motion != (0, 0)
        if self._pressed_while_idle:
            frame = replace(frame, pressed=frame.pressed - self._pressed_while_idle)
            self._pressed_while_idle = frozenset()
        if has_news and not self.effects.is_rewinding:
            self._since_last_frame = added_up(self._since_last_frame, frame)

    def _with_players(self, frame: InputFrame) -> InputFrame:
        """A script stands in for the devices, so every player who was assigned any is present."""
        if not self.seats.wanted:
            return frame
        present = {with_player(player, PRESENT) for player, kinds in self.seats.wanted.items() if kinds}
        before = PRESENCES.intersection(self.frame.still_down())
        return replace(
            frame,
            values=dict(frame.values) | dict.fromkeys(sorted(present), 1.0),
            pressed=frame.pressed | (present - before),
            released=frame.released | (before - present),
        )

    def _after_match(self, frame: InputFrame) -> InputFrame:
        """The seats of the last tick give way to this machine's own players, who depart and join as usual."""
        before = PRESENCES.intersection(self.frame.still_down())
        present = PRESENCES.intersection(frame.still_down())
        if not self.seats.wanted:
            present |= before & {PRESENT}  # with no players assigned, player 0 stays
        return replace(
            frame,
            pressed=(frame.pressed - PRESENCES) | (present - before),
            released=(frame.released - PRESENCES) | (before - present),
        )

    def _begin_seated_tick(self, frame: InputFrame, tick: int) -> None:
        """The frame systems hear of a tick only when it first runs, and not again in a rollback."""
        self.frame = frame
        self.seated_tick = tick
        self.next_seats = None
        self._sent_by_ticks = []
        is_new = not 0 <= self._newest_seated_tick - tick < _LONGEST_ROLLBACK
        if is_new and not self.effects.is_rewinding:
            self._newest_seated_tick = tick
            self._seats_since_last_frame = seats_added_up(self._seats_since_last_frame, frame)

    def begin_frame(self) -> None:
        """Sum up the input for the frame systems. A tap in any of a frame's ticks is held for that frame."""
        news = self._since_last_frame
        last = self.frame
        self._since_last_frame = EMPTY_FRAME
        if last.seats or self.dealer:
            self.is_idle = False
            self._for_frame_systems = self._frame_of_a_match()
        elif self.is_idle:
            self.is_idle = False
            self._for_frame_systems = self.devices.idle_frame()
            pressed = self._pressed_while_idle | self._for_frame_systems.pressed
            self._pressed_while_idle = pressed.intersection(self.devices.physical)
        elif news is EMPTY_FRAME and _is_steady(last):
            self._for_frame_systems = last
        else:
            values = {name: last.values.get(name, 1.0) for name in news.pressed} | last.still_down()
            self._for_frame_systems = replace(news, values=values, pointer=last.pointer, screen=last.screen)
        self.devices.end_frame()

    def _frame_of_a_match(self) -> InputFrame:
        """Each seat's input since the last frame. Online, the controls and the mouse are this machine's."""
        seated = self._seats_since_last_frame
        self._seats_since_last_frame = EMPTY_FRAME
        if not seated.seats:
            last = self.frame
            seats = tuple(seat and seat.predicted() for seat in last.seats)
            seated = InputFrame(last.still_down(), pointer=last.pointer, screen=last.screen, seats=seats)
        if self.dealer is None:
            return seated
        own = self.dealer.frame_for_frame_systems()
        if not seated.seats:
            return own
        return replace(
            own,
            values={**own.values, **seated.values},
            pressed=own.pressed | seated.pressed,
            released=own.released | seated.released,
            messages=seated.messages,
            senders=seated.senders,
            seats=seated.seats,
        )


def _is_steady(frame: InputFrame) -> bool:
    """Whether nothing happens in it, though controls may be held."""
    has_news = frame.pressed or frame.released or frame.wheel or frame.messages or frame.motion != (0.0, 0.0)
    return not has_news
