"""This machine's seat in an online match: turning its devices into a SeatInput, and seats into a frame."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

from engine.ecs.devices.bindings import STANDARD, Binding
from engine.ecs.devices.controls import CONTROLS, SCANCODES
from engine.ecs.devices.frame import EMPTY_FRAME, InputFrame, action_state
from engine.ecs.devices.frame_sums import added_up
from engine.ecs.devices.mentions import mentioned_names
from engine.ecs.devices.players import PLAYERS, PRESENCES, PRESENT, with_player, without_player
from engine.ecs.devices.seat import (
    AT_REST,
    ActionState,
    SeatInput,
    limited_screen,
    rounded_notches,
    rounded_pixels,
    short_name,
    with_releases,
)
from engine.errors import require

if TYPE_CHECKING:
    from engine.ecs.devices.source import InputSource

MessageFitter: TypeAlias = Callable[[tuple[object, ...]], tuple[object, ...]]
"""Gives the first of some messages that one tick can carry, as they will arrive. It raises if none can."""

_UNBOUND_NAMES = frozenset((*CONTROLS, *STANDARD))
"""What a tick can ask about without binding it."""
_NOTCHES = frozenset(("wheel up", "wheel down"))
_PRESSES_KEPT = 128
"""No delay and rollback together span more ticks with a press."""


class SeatDealer:
    """It exists only while online. All of the machine's devices then have player 0's plain names.

    Other machines get every action that the game has bound. They get a key by its own name, or a standard
    binding, only if a tick has asked about it or a tick's code mentions it.
    """

    def __init__(self, source: "InputSource", seat: int) -> None:
        self.seat = seat
        self.fit_messages: MessageFitter = tuple
        self._last_dealt = EMPTY_FRAME
        """The devices' share of the last tick that was taken."""
        self._presses: deque[tuple[int, InputFrame]] = deque(maxlen=_PRESSES_KEPT)
        """The latest ticks that were taken with a press in them, each with the devices' share."""
        self._source = source
        self._unseen = EMPTY_FRAME
        """The sum of the ticks that were taken since the last frame, if they have a script or the wheel."""
        self._systems: list[object] | None = None
        self._mentioned: set[str] = set()
        self._resolved: dict[str, Binding] = {}
        """The controls of each name that is sent."""
        self._resolved_from: tuple[object, ...] = ()
        self._typed: frozenset[str] = frozenset()
        """The keys that went down while a text field had the focus, and have not come up."""
        self._motion_left = (0.0, 0.0)
        """What rounding has held back of the mouse's motion."""
        self._wheel_left = 0.0

    def take(self, tick: int) -> SeatInput:
        """Deal the devices, or the script, for one tick."""
        source = self._source
        if source.script:
            frame = source.script.frame(tick, source.devices.screen)
            source.devices.resume_from(frame)
        else:
            frame = self._without_typing(source.devices.deal())
        actions = self._actions(frame)
        self._last_dealt = frame
        while self._presses and self._presses[-1][0] >= tick:  # the state has jumped back
            self._presses.pop()
        if frame.pressed:
            self._presses.append((tick, frame))
        if source.script or frame.wheel:
            self._unseen = added_up(self._unseen, frame)
        return SeatInput(
            actions,
            motion=self._motion(frame),
            wheel=self._wheel(frame),
            pointer=rounded_pixels(frame.pointer),
            screen=limited_screen(frame.screen),
            messages=self._messages(),
        )

    def frame_for_frame_systems(self) -> InputFrame:
        """What the devices have done since the last frame, even if the match has run no tick."""
        frame = self._source.devices.idle_frame()
        unseen = self._unseen
        self._unseen = EMPTY_FRAME
        if self._source.script:
            last = self._last_dealt
            values = dict.fromkeys(unseen.pressed, 1.0) | last.still_down()
            return replace(unseen, values=values, pointer=last.pointer, screen=last.screen)
        notches = unseen.pressed & _NOTCHES  # only dealing makes these
        values = {name: value for name, value in frame.values.items() if name not in PRESENCES}
        return replace(
            frame,
            values=values | dict.fromkeys(notches, 1.0),
            pressed=(frame.pressed - PRESENCES) | notches,
            released=(frame.released - PRESENCES) | notches,
        )

    def binding(self, name: str) -> Binding:
        """The controls that work a name on this machine.

        They are player 0's, and also those that the game gives to this seat, where player 0 has no other
        use for them. What the player has chosen replaces both.
        """
        source = self._source
        chosen = source.player_bindings.get(f"0:{name}") or source.player_bindings.get(name)
        if chosen:
            return chosen
        first = self._binding_of_player_0(name)
        own = source.bindings.get(f"{self.seat}:{name}")
        if first is None:
            return own or ((name,) if name in CONTROLS else (), None)
        if own is None or own == first:
            return first
        taken: set[str] = set()
        for bound in source.bindings:
            positive, negative = self._binding_of_player_0(without_player(bound)) or ((), None)
            taken.update(positive, negative or ())
        positive = first[0] + tuple(control for control in own[0] if control not in taken)
        negative = (first[1] or ()) + tuple(control for control in own[1] or () if control not in taken)
        return positive, negative or None

    def _binding_of_player_0(self, name: str) -> Binding | None:
        bindings = self._source.bindings
        return bindings.get(f"0:{name}") or bindings.get(name) or STANDARD.get(name)

    def _actions(self, frame: InputFrame) -> dict[str, ActionState]:
        just_asked = self._follow_the_game()
        if not (frame.values or frame.released or just_asked):
            return {}
        actions: dict[str, ActionState] = {}
        for name, binding in self._resolved.items():
            state = action_state(frame, binding)
            if name in just_asked and not state.pressed and (missed := self._missed_press(name, binding)):
                state = state._replace(pressed=True) if state.held else missed._replace(released=True)
            if state != AT_REST and len(actions) < SeatInput.MAX_ACTIONS:
                actions[short_name(name)] = state
        return actions

    def _missed_press(self, name: str, binding: Binding) -> ActionState | None:
        """One that the ticks would have had since they began to ask about a name, but that wasn't sent."""
        first_asked = self._source.read_in_ticks.get(name, self._source.seated_tick)
        states = (action_state(frame, binding) for tick, frame in self._presses if tick >= first_asked)
        return next((state for state in states if state.pressed), None)

    def _follow_the_game(self) -> set[str]:
        """Bring `_resolved` up to date. It returns the unbound names that ticks have just begun to read."""
        source = self._source
        systems = source.tick_systems()
        if systems != self._systems:
            self._systems = systems
            self._mentioned = mentioned_names(systems, _UNBOUND_NAMES) | source.bindings_in_use().keys()
            self._resolved_from = ()
        if self._resolved_from == (source.bindings, source.player_bindings, source.read_in_ticks, self.seat):
            return set()
        self._resolved_from = (
            dict(source.bindings),
            dict(source.player_bindings),
            dict(source.read_in_ticks),
            self.seat,
        )
        bound = {without_player(name) for name in source.game_bindings}
        unbound = ((self._mentioned | source.read_in_ticks.keys()) & _UNBOUND_NAMES) - bound
        just_asked = unbound - self._resolved.keys()
        self._resolved = {name: self.binding(name) for name in (*sorted(bound), *sorted(unbound))}
        return just_asked

    def _without_typing(self, frame: InputFrame) -> InputFrame:
        """Typed keys stay on this machine, even if whatever has the text field lets them through."""
        typed = self._typed
        if frame.pressed and self._source.devices.interceptors.text_box() is not None:
            typed |= frame.pressed.intersection(SCANCODES)
        if not typed:
            return frame
        self._typed = typed.intersection(frame.still_down())
        values = {name: value for name, value in frame.values.items() if name not in typed}
        return replace(frame, values=values, pressed=frame.pressed - typed, released=frame.released - typed)

    def _motion(self, frame: InputFrame) -> tuple[float, float]:
        exact = (frame.motion[0] + self._motion_left[0], frame.motion[1] + self._motion_left[1])
        sent = rounded_pixels(exact)
        self._motion_left = (_remainder(exact[0], sent[0]), _remainder(exact[1], sent[1]))
        return sent

    def _wheel(self, frame: InputFrame) -> float:
        exact = frame.wheel + self._wheel_left
        sent = rounded_notches(exact)
        self._wheel_left = _remainder(exact, sent)
        return sent

    def _messages(self) -> tuple[object, ...]:
        """Those that don't fit in this tick wait for the next."""
        outbox = self._source.outbox
        if not outbox:
            return ()
        waiting = tuple(message for _, message in outbox)
        del outbox[0]  # so that one which can't be sent raises only once
        messages = self.fit_messages(waiting)
        del outbox[: len(messages) - 1]
        return messages


def frame_of_seats(now: Sequence[SeatInput | None], before: Sequence[SeatInput | None]) -> InputFrame:
    """A tick's input from each seat's. The frame's own mouse and screen are player 0's."""
    require(len(now) <= PLAYERS and len(before) <= PLAYERS, f"a match has at most {PLAYERS} seats")
    seats: list[SeatInput | None] = []
    present = {}
    joined = set()
    departed = set()
    messages: list[object] = []
    senders: list[int] = []
    for player in range(PLAYERS):
        seat = now[player] if player < len(now) else None
        previous = before[player] if player < len(before) else None
        control = with_player(player, PRESENT)
        if seat is not None:
            present[control] = 1.0
            messages += seat.messages
            senders += [player] * len(seat.messages)
            if previous is None:
                joined.add(control)
            else:
                seat = with_releases(seat, previous)
        elif previous is not None:
            departed.add(control)
            seat = previous.let_go()
        seats.append(seat)
    first = seats[0] or EMPTY_FRAME
    return InputFrame(
        values=present,
        pressed=frozenset(joined),
        released=frozenset(departed),
        motion=first.motion,
        wheel=first.wheel,
        pointer=first.pointer,
        screen=first.screen,
        messages=tuple(messages),
        senders=tuple(senders) if any(senders) else (),
        seats=tuple(seats),
    )


def _remainder(exact: float, sent: float) -> float:
    """What rounding took away. What a limit took away is dropped."""
    return exact - sent if abs(exact - sent) < 1 else 0.0
