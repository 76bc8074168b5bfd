"""A guest's side of a match. It follows the host's clock, streams and state."""

import math
from collections import deque
from dataclasses import replace

from engine import App
from engine.plugin import SeatInput

from .connection import PeerConnection
from .errors import PeerError
from .forwarding import run_within
from .input_codec import MAX_TICK_BYTES
from .pacing import MAX_DELAY_SECONDS, MAX_PREDICTION_SECONDS
from .peer import Match, Peer
from .protocol import (
    MAX_SEATS,
    MAX_TURNS,
    Drifted,
    GuestUpdate,
    Hello,
    HostState,
    HostUpdate,
    InputRun,
    Seated,
    decode_host_message,
    decode_host_update,
    encode_guest_update,
    encode_message,
)
from .rollback import StateCheck
from .state_transfer import hold_more_parts, load_state
from .transport import DatagramCame, LinkClosed, LinkEvent, LinkOpened, MessageCame, Transport
from .transport.link import GUEST_DROPPED, GUEST_SILENT, HOST_SILENT, SILENCE_LIMIT

STALE_SECONDS = 0.4
"""A guest that is catching up gives no input for older turns, since the others would have to roll back."""
SECONDS_BETWEEN_LOADS = 0.1
"""However often the host sends its state, a guest loads it no more often."""
LONGEST_UNCONFIRMED_SECONDS = 5.0
"""A guest plays on for so long while a state is on its way."""
LONGEST_BACKLOG_SECONDS = 120.0
"""A guest keeps no more input than this for turns that it has yet to run."""


class MatchGuest(Peer):
    def __init__(self, app: App, transport: Transport, hello: Hello) -> None:
        super().__init__(app, transport, "joining")
        self._hello = hello
        self._connection: PeerConnection | None = None
        self._serial = 0
        """That of the last state that was loaded."""
        self._loaded_at = -math.inf
        self._waiting_state: HostState | None = None
        """One that has come ahead of the input which leads up to it."""
        self._has_reported = False
        """Whether the host has been told that the present state has drifted."""
        self._unsent_report: Drifted | None = None
        self._has_listed_parts = False
        """Whether the host has heard of the large parts that play has made, such as a level's shapes."""
        self._host_checksums: dict[int, int] = {}
        self._host_turn: int | None = None
        """What the newest update of this frame says."""
        self._stood_still_at = -math.inf
        """When the last frame ended that was long enough for the host to drop this machine."""
        self._run_start = 0
        """The first turn of this machine's latest unbroken run of input."""
        self._run_end = 0
        self._unsent: deque[tuple[object, ...]] = deque()
        """The messages of each tick that has yet to be sent, or that came too late for the host."""

    @property
    def may_jump(self) -> bool:
        return False

    # Receiving

    def _receive(self, events: list[LinkEvent], seconds: float) -> None:
        if seconds > SILENCE_LIMIT:
            self._stood_still_at = self._now
        if self._match:
            self._match.clock.advance_as_guest(seconds)
        try:
            for event in events:
                if not self.is_over:
                    self._take_event(event)
            if self._match and self._waiting_state and not self.is_over:
                self._load_if_ready(self._match, self._waiting_state)
        except PeerError as error:
            self._lose(f"The match was left, because of what the host sent: {error}.")
        if self._connection:
            self._connection.end_receiving()
            self.stats.ping = self._connection.ping
        if self._match and self._host_turn is not None:
            # Half a turn makes up for the host's count being of whole ones.
            self._match.clock.note_host(self._host_turn + self.stats.ping / 2 * self._rate + 0.5)
            self._host_turn = None

    def _take_event(self, event: LinkEvent) -> None:
        match event:
            case LinkOpened(link):
                self._connection = PeerConnection(link, self._now)
                link.send_message(encode_message(self._hello))
            case LinkClosed(_, reason):
                self._lose(self._explain(reason))
            case MessageCame(_, data):
                message = decode_host_message(data)
                if isinstance(message, Seated):
                    self._take_seats(message)
                else:
                    self._take_state(message)
            case DatagramCame(_, data) if self._match and self._connection:
                if self._connection.admits_datagram(self._now):
                    update = decode_host_update(data)
                    if self._connection.note_stamps(update.stamps, self._now):
                        self._take_update(self._match, update)

    def _explain(self, reason: str) -> str:
        """A machine that stood still may find only silence, if the host's farewell met a full socket."""
        heard_at = self._connection.heard_at if self._connection else math.inf
        is_silent_since_stall = heard_at < self._stood_still_at + SILENCE_LIMIT / 2
        if reason == GUEST_SILENT or (reason == HOST_SILENT and is_silent_since_stall):
            return GUEST_DROPPED
        return reason

    def _take_seats(self, seated: Seated) -> None:
        if self.seat not in (0, seated.seat):
            raise PeerError("it moved this player to another seat")
        self.seat = seated.seat
        self.taken = seated.taken
        if self._match is None:
            self.state = "joining" if seated.has_begun or all(seated.taken) else "waiting"

    def _take_update(self, match: Match, update: HostUpdate) -> None:
        if len(update.runs) != len(match.streams.of):
            raise PeerError("it has the wrong number of seats")
        for seat, run in enumerate(update.runs):
            self._take_run(match, seat, run)
        self.state = "playing"
        self._host_turn = update.turn
        self.stats.delay = min(update.delay, self._turns(MAX_DELAY_SECONDS))
        if update.serial == self._serial:
            match.rollback.limit = max(match.rollback.limit, update.confirmed)
            check_turn = update.confirmed - update.confirmed % self._rate
            is_to_come = match.rollback.confirmed < check_turn <= self._furthest_turn(match)
            if update.checksum is not None and is_to_come:
                self._host_checksums[check_turn] = update.checksum

    def _take_run(self, match: Match, seat: int, run: InputRun) -> None:
        stream = match.streams.of[seat]
        while stream.end < run.first:
            if stream.end not in stream.expected:
                raise PeerError("it left out some input")
            stream.append(stream.expected[stream.end])
        if not run.data or stream.end > self._furthest_turn(match):
            return
        for given in match.codec.decode(run.data)[stream.end - run.first :]:
            own = stream.expected.get(stream.end)
            if own and own.messages and not (given and given.messages):
                self._unsent.append(own.messages)
            stream.append(given)

    def _furthest_turn(self, match: Match) -> int:
        return match.rollback.turn + self._turns(LONGEST_BACKLOG_SECONDS)

    # States

    def _take_state(self, state: HostState) -> None:
        if not self.seat or self._waiting_state or state.serial != self._serial + 1:
            raise PeerError("it sent a state out of turn")
        if self._match is None:
            self._begin(state)
        elif state.turn < self._match.rollback.confirmed or state.shared_until > state.turn:
            raise PeerError("it sent a state for a time that is past")
        else:
            self._waiting_state = state

    def _begin(self, state: HostState) -> None:
        codec = self._take_seat(state.names)
        before = codec.decode(state.before)
        if not self.seat < len(before) <= MAX_SEATS:
            raise PeerError("it has the wrong number of seats")
        load_state(self._app, state.data)
        self._match = Match(self, self._app, codec, state.turn, before)
        self._match.rollback.limit = state.turn
        if not state.turn:  # those who are here will be in the first tick
            for stream, is_taken in zip(self._match.streams.of, self.taken, strict=False):
                if is_taken:
                    stream.guess = SeatInput()
        self._serial = state.serial
        self.state = "joining"

    def _load_if_ready(self, match: Match, state: HostState) -> None:
        if match.streams.known < state.turn or self._now - self._loaded_at < SECONDS_BETWEEN_LOADS:
            return
        rollback = match.rollback
        if not state.report:  # ticks that began from a drifted state prove nothing
            rollback.limit = max(rollback.limit, state.shared_until)
            if rollback.turn < state.shared_until:
                return  # The turns before it are true, and may have lasting effects, so they run first.
        self._loaded_at = self._now
        rollback.correct()
        rollback.replace_state(
            state.turn, lambda: load_state(self._app, state.data), smoothly=bool(state.report)
        )
        rollback.limit = state.turn
        self._serial = state.serial
        self._waiting_state = None
        self._has_reported = False
        self._host_checksums = {}
        if state.report:
            self._note_repair(state.report)

    def _settle_edit(self, match: Match) -> None:
        match.rollback.undo_edit()

    def on_check(self, check: StateCheck) -> bool:
        super().on_check(check)
        hosts = self._host_checksums.pop(check.turn, None)
        is_agreed = hosts == int(check.whole, 16)
        if hosts is not None and not is_agreed and not self._has_reported:
            self._has_reported = True
            self._unsent_report = Drifted(self._serial, check.turn, check.parts)
        return is_agreed and not self._has_reported

    # Playing

    def _play(self, match: Match, seconds: float) -> None:
        rollback = match.rollback
        self._correct(match)
        last_allowed = min(
            match.streams.known + self._turns(MAX_PREDICTION_SECONDS),
            rollback.confirmed + self._turns(LONGEST_UNCONFIRMED_SECONDS),
        )
        due = match.clock.turns_due(rollback.turn)
        most = rollback.costs.most_ticks_in_frame(seconds, self._rate)
        for done in range(min(due, last_allowed - rollback.turn, most)):
            if due - done <= self._turns(STALE_SECONDS):
                self._extend_own_input(match)
            rollback.run_next()
        match.streams.forget_before(rollback.oldest_needed)

    def _extend_own_input(self, match: Match) -> None:
        stream = match.streams.of[self.seat]
        first_open = max(stream.end, match.rollback.turn)
        if self._run_end < first_open:
            self._run_start = first_open
            self._run_end = first_open
        while self._run_end <= match.rollback.turn + self.stats.delay:
            given = self._with_oldest_messages(self._take_own_input(match, self._run_end))
            previous = stream.at(self._run_end - 1)
            if self._connection and (given.messages or previous is None or given != previous.predicted()):
                self._connection.has_news = True
            stream.expected[self._run_end] = given
            self._run_end += 1

    def _with_oldest_messages(self, given: SeatInput) -> SeatInput:
        if not self._unsent:
            return given
        if given.messages:
            self._unsent.append(given.messages)
        return replace(given, messages=self._unsent.popleft())

    # Sending

    def _send(self) -> None:
        connection = self._connection
        match = self._match
        if connection is None:
            return
        self._count_bytes([connection.link])
        if report := self._unsent_report:
            held = b"" if self._has_listed_parts else hold_more_parts(self._app)
            connection.link.send_message(encode_message(replace(report, held=held)))
            self._has_listed_parts = True
            self._unsent_report = None
        if match is None or not connection.is_update_due(self._now):
            return
        stream = match.streams.of[self.seat]
        first = max(stream.end, self._run_start)
        inputs = [stream.at(turn) for turn in range(first, self._run_end)]
        update = GuestUpdate(
            connection.stamps(self._now),
            self._serial,
            match.rollback.costs.affordable_ticks(MAX_TURNS),
            acknowledged=tuple(stream.end for stream in match.streams.of),
            run=run_within(match.codec, first, inputs, MAX_TICK_BYTES),
        )
        connection.send_update(encode_guest_update(update), self._now)
