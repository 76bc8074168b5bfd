"""The host's side of a match. Its streams and its state are the ones that count."""

import sys
from collections import deque

from engine import App, EngineError
from engine.plugin import SeatInput

from .connection import PeerConnection
from .edit_watch import EditWatch
from .errors import PeerError
from .forwarding import runs_for
from .identity import difference
from .pacing import MAX_DELAY_SECONDS, MAX_PREDICTION_SECONDS, PATIENCE_SECONDS, InputDelay
from .peer import Match, Peer
from .protocol import (
    HELLO_SECONDS,
    MAX_NAMES,
    MAX_SEATS,
    MAX_TURNS,
    Drifted,
    GuestUpdate,
    Hello,
    HostState,
    HostUpdate,
    Seated,
    decode_guest_message,
    decode_guest_update,
    encode_host_update,
    encode_message,
)
from .rollback import StateCheck
from .seating import SeatedGuest, Seating
from .state_transfer import pack_state
from .transport import DatagramCame, Link, LinkClosed, LinkEvent, LinkOpened, MessageCame, Transport

SECONDS_BETWEEN_STATES = 1.0
"""However a seat's guests drift or come and go, they can't make the host send states more often."""
SECONDS_BETWEEN_JUMPS = 0.2
"""The host's own edits, such as a drag in the inspector, are sent this often."""
LONGEST_WAIT_TO_BEGIN = 10.0
"""Seconds for which the first tick waits for the guests to load the state."""
LONGEST_BACKLOG_SECONDS = 60.0
"""A guest that is further behind is dropped."""
_MOST_STRANGERS = 8
_CHECKS_KEPT = 30
_MOST_NAMED_PARTS = 12


class MatchHost(Peer):
    def __init__(
        self, app: App, transport: Transport, identity: bytes, seats: int, *, has_joined: bool
    ) -> None:
        """With `has_joined`, an earlier match has told the game's systems that player 0 is here."""
        super().__init__(app, transport, "waiting")
        self._identity = identity
        self._has_joined = has_joined
        self._seating = Seating(seats)
        self.taken = self._seating.taken
        self._strangers: dict[Link, float] = {}
        """The links that have yet to say hello, with the times at which they opened."""
        self._is_told_to_start = False
        self._begin_by = 0.0
        self._names: tuple[str, ...] = ()
        self._checks: deque[StateCheck] = deque(maxlen=_CHECKS_KEPT)
        self._delay = InputDelay(self._rate)
        self._edit_watch = EditWatch(self._control)

    @property
    def may_jump(self) -> bool:
        return True

    @property
    def _guests(self) -> list[SeatedGuest]:
        return list(self._seating.guests.values())

    def start(self) -> None:
        self._is_told_to_start = True

    # Receiving

    def _receive(self, events: list[LinkEvent], seconds: float) -> None:
        self.reason = self._transport.problem or ""
        for event in events:
            try:
                self._take_event(event)
            except PeerError as error:
                self._drop_for_fault(event.link, error)
        for link, opened_at in list(self._strangers.items()):
            if self._now - opened_at > HELLO_SECONDS:
                self._drop(link, "The host dropped this player, who never asked for a seat.")
        for guest in self._guests:
            guest.connection.end_receiving()
            try:
                self._take_newest_run(guest)
            except PeerError as error:
                self._drop_for_fault(guest.connection.link, error)
        if self.state == "waiting":
            self._begin_if_ready()

    def _take_event(self, event: LinkEvent) -> None:
        guest = self._seating.guest_of(event.link)
        match event:
            case LinkOpened(link) if len(self._strangers) < _MOST_STRANGERS:
                self._strangers[link] = self._now
            case LinkOpened(link):
                link.close("Too many players are joining at once. Try again.")
            case LinkClosed(link):
                self._forget(link)
            case MessageCame(link, data) if guest or link in self._strangers:
                message = decode_guest_message(data)
                if isinstance(message, Hello) and guest is None:
                    self._greet(link, message)
                elif isinstance(message, Drifted) and guest is not None:
                    self._take_drift(guest, message)
                else:
                    raise PeerError("it sent a message out of turn")
            case DatagramCame(_, data) if guest and self._match and guest.sent_serial:
                if guest.connection.admits_datagram(self._now):
                    self._take_update(self._match, guest, decode_guest_update(data))

    # Coming and going

    def _greet(self, link: Link, hello: Hello) -> None:
        if refusal := difference(self._identity, hello.identity):
            self._drop(link, refusal)
            return
        seat = self._seating.seat_for(hello.token, self._now)
        if seat is None:
            self._drop(link, f"The game is full: all of its {len(self.taken)} seats are taken.")
            return
        if former := self._seating.guests.get(seat):
            self._drop(former.connection.link, "This player fell silent, and the seat has been given away.")
        del self._strangers[link]
        self._seating.add(SeatedGuest(PeerConnection(link, self._now), seat, hello.held), hello.token)
        self._announce_seats()

    def _drop(self, link: Link, reason: str) -> None:
        link.close(reason)
        self._forget(link)

    def _drop_for_fault(self, link: Link, error: PeerError) -> None:
        self._drop(link, f"The host dropped this player, because {error}.")

    def _forget(self, link: Link) -> None:
        self._strangers.pop(link, None)
        guest = self._seating.guest_of(link)
        if guest is None:
            return
        if self._match and self._match.streams.of[guest.seat].guess:
            self._fill(self._match, guest, self._match.rollback.turn)
            self._append(self._match, guest.seat, None)
        self._seating.remove(guest, keeps_seat=self._match is not None)
        self._announce_seats()

    def _announce_seats(self) -> None:
        self.taken = self._seating.taken
        for guest in self._guests:
            seated = Seated(guest.seat, self.taken, has_begun=self._match is not None)
            guest.connection.link.send_message(encode_message(seated))

    def _begin_if_ready(self) -> None:
        if self._match is None and (all(self.taken) or self._is_told_to_start):
            self._match = self._new_match()
            self._begin_by = self._now + LONGEST_WAIT_TO_BEGIN
        if self._match and (self._now > self._begin_by or all(guest.loaded_serial for guest in self._guests)):
            self.state = "playing"
            for guest in self._guests:
                if guest.loaded_serial:  # the first tick has them, though their input has yet to come
                    guest.is_silent = False
                    self._match.streams.of[guest.seat].guess = SeatInput()

    def _new_match(self) -> Match:
        """Those who were playing at this machine carry on in their seats, and don't join a second time."""
        players = [self._app.input.player(seat) for seat in range(MAX_SEATS)]
        have_joined = self._has_joined or bool(self._raw_input.players)
        before = [SeatInput() if have_joined and player.present else None for player in players]
        while len(before) > len(self.taken) and before[-1] is None:
            before.pop()
        bound = {name.rpartition(":")[2] for name in self._raw_input.game_bindings}
        short = [
            name for name in bound if name.isprintable() and len(name.encode()) <= SeatInput.MAX_NAME_BYTES
        ]
        self._names = tuple(sorted(short)[:MAX_NAMES])
        return Match(self, self._app, self._take_seat(self._names), 0, before)

    # Input

    def _take_update(self, match: Match, guest: SeatedGuest, update: GuestUpdate) -> None:
        streams = match.streams.of
        if not 0 < update.serial <= guest.sent_serial:
            raise PeerError("it claims a state that it was never sent")
        if len(update.acknowledged) != len(streams):
            raise PeerError("it has the wrong number of seats")
        if any(turn > stream.end for turn, stream in zip(update.acknowledged, streams, strict=True)):
            raise PeerError("it claims input that it was never sent")
        if not guest.connection.note_stamps(update.stamps, self._now):
            return
        guest.loaded_serial = max(guest.loaded_serial, update.serial)
        guest.affordable = update.affordable
        guest.acknowledged = list(map(max, guest.acknowledged, update.acknowledged))
        if update.run.data:
            guest.newest_run = update.run

    def _take_newest_run(self, guest: SeatedGuest) -> None:
        """Each run repeats what the host lacks, so one a frame is enough. A flood costs no more decoding."""
        run = guest.newest_run
        guest.newest_run = None
        if run and self._match:
            self._take_input(self._match, guest, run.first, self._match.codec.decode(run.data))

    def _take_input(self, match: Match, guest: SeatedGuest, first: int, run: list[SeatInput | None]) -> None:
        furthest = match.rollback.turn + self._turns(MAX_PREDICTION_SECONDS + 3 * MAX_DELAY_SECONDS) + 2
        if first + len(run) > furthest:
            raise PeerError("it sent input for a time that is too far ahead")
        if any(given is None for given in run):
            raise PeerError("it sent input for an empty seat")
        stream = match.streams.of[guest.seat]
        if first + len(run) <= stream.end:
            return
        self._fill(match, guest, first)
        guest.is_silent = False
        for given in run[stream.end - first :]:
            self._append(match, guest.seat, given)

    def _append(self, match: Match, seat: int, given: SeatInput | None) -> None:
        if match.streams.of[seat].append(given):
            for guest in self._guests:
                guest.connection.has_news |= guest.seat != seat

    def _fill(self, match: Match, guest: SeatedGuest, until: int) -> None:
        """Make the guesses at a guest's input final, so that there is nothing to roll back."""
        stream = match.streams.of[guest.seat]
        if stream.end < until:
            guest.filled_until = until
            while stream.end < until:
                self._append(match, guest.seat, stream.guess)

    def _extend_streams(self, match: Match) -> None:
        """Before a turn, add the host's input, and stand in for the seats that are empty or silent."""
        turn = match.rollback.turn
        own = match.streams.of[0]
        while own.end <= turn + self._delay.turns:
            self._append(match, 0, self._take_own_input(match, own.end))
        for seat, stream in enumerate(match.streams.of):
            while seat and seat not in self._seating.guests and stream.end < own.end:
                self._append(match, seat, None)
        overdue = turn - self._turns(PATIENCE_SECONDS)
        for guest in self._guests:
            stream = match.streams.of[guest.seat]
            if stream.end < overdue and not guest.is_silent:
                guest.is_silent = True
                self._fill(match, guest, turn)
                self._append(match, guest.seat, stream.guess.let_go() if stream.guess else None)
                guest.filled_until = stream.end
            self._fill(match, guest, overdue)

    # Playing

    def _play(self, match: Match, seconds: float) -> None:
        rollback = match.rollback
        match.clock.advance_as_host(seconds, rollback.turn)
        self._choose_delay(match)
        most = rollback.costs.most_ticks_in_frame(seconds, self._rate)
        for _ in range(min(match.clock.turns_due(rollback.turn), most)):
            self._extend_streams(match)
            self._correct(match)
            rollback.run_next()
        self._correct(match)

    def _choose_delay(self, match: Match) -> None:
        guests = [guest for guest in self._guests if not guest.is_silent]
        pings = [guest.connection.ping for guest in guests]
        own = match.rollback.costs.affordable_ticks(MAX_TURNS)
        self._delay.follow(pings, min([own, *(guest.affordable for guest in guests)]), self._now)
        self.stats.ping = max(pings, default=0.0)
        self.stats.delay = self._delay.turns

    # Jumps and drift

    def _run_frame(self, seconds: float) -> None:
        super()._run_frame(seconds)
        if self._match and not self.is_over:
            self._edit_watch.begin()

    def _is_edited(self, match: Match) -> bool:
        if match.rollback.is_edited:
            self._edit_watch.cancel()
        return match.rollback.is_edited or self._edit_watch.finds_edit()

    def _settle_edit(self, match: Match) -> None:
        """The edit was made on top of the guesses, so those become final."""
        for guest in self._guests:
            self._fill(match, guest, match.rollback.turn)
        match.rollback.keep_edit()

    def on_jump(self) -> None:
        assert self._match
        self._checks.clear()
        for guest in self._guests:
            guest.owe_state()
            if guest.shared_until is None:
                guest.shared_until = self._match.rollback.confirmed

    def on_check(self, check: StateCheck) -> bool:
        self._checks.append(check)
        return super().on_check(check)

    def _take_drift(self, guest: SeatedGuest, drifted: Drifted) -> None:
        if not guest.reported_serial < drifted.serial <= guest.sent_serial:
            raise PeerError("it asked twice for the same repair")
        guest.reported_serial = drifted.serial
        guest.held = drifted.held or guest.held
        if drifted.serial == guest.serial:  # or else a later state is on its way
            guest.owe_state()
            guest.report = self._report(guest, drifted)
            self._note_repair(guest.report)

    def _report(self, guest: SeatedGuest, drifted: Drifted) -> str:
        check = next((check for check in self._checks if check.turn == drifted.turn), None)
        if check is None:
            return f"Player {guest.seat} drifted from the host some time ago, and gets the host's state."
        names = sorted({*check.parts, *drifted.parts})
        differing = [name for name in names if check.parts.get(name) != drifted.parts.get(name)]
        named = ", ".join(differing[:_MOST_NAMED_PARTS])
        if len(differing) > _MOST_NAMED_PARTS:
            named += f" and {len(differing) - _MOST_NAMED_PARTS} more"
        return (
            f"Player {guest.seat} had drifted from the host by tick {check.tick}, in {named}, "
            "and gets the host's state."
        )

    # Sending

    def _send(self) -> None:
        self._count_bytes([guest.connection.link for guest in self._guests])
        match = self._match
        if match is None:
            return
        due = [guest for guest in self._guests if self._is_state_due(guest)]
        if due:
            self.at_confirmed(lambda: self._send_states(match, due))
        for guest in self._guests:
            if guest.loaded_serial and self.state == "playing" and guest.connection.is_update_due(self._now):
                guest.connection.send_update(encode_host_update(self._update_for(match, guest)), self._now)
        self._forget_old_input(match)

    def _is_state_due(self, guest: SeatedGuest) -> bool:
        """Only one is on its way at a time."""
        if not guest.is_owed_state or guest.loaded_serial < guest.sent_serial:
            return False
        is_for_jump = guest.sent_serial and guest.shared_until is not None
        gap = SECONDS_BETWEEN_JUMPS if is_for_jump else SECONDS_BETWEEN_STATES
        return self._now - self._seating.state_sent_at[guest.seat] >= gap

    def _send_states(self, match: Match, guests: list[SeatedGuest]) -> None:
        """The world is at the start of the first turn that is not confirmed."""
        turn = match.rollback.confirmed
        before = match.codec.encode([given and given.predicted() for given in match.streams.at(turn - 1)])
        packed: dict[bytes, bytes] = {}
        for guest in guests:
            shared_until = turn if guest.shared_until is None else guest.shared_until
            try:
                if guest.held not in packed:
                    packed[guest.held] = pack_state(self._app, guest.held)
                data = packed[guest.held]
                state = HostState(guest.serial, turn, shared_until, self._names, before, guest.report, data)
                guest.connection.link.send_message(encode_message(state))
            except EngineError as error:
                reason = f"The host's game can't be sent to player {guest.seat}: {error}"
                print(reason, file=sys.stderr)
                guest.connection.link.close(reason)
            guest.sent_serial = guest.serial
            guest.state_turn = turn
            guest.shared_until = None
            guest.report = ""
            guest.acknowledged = guest.acknowledged or [turn] * len(match.streams.of)
            guest.filled_until = max(guest.filled_until, match.streams.of[guest.seat].end)
            self._seating.state_sent_at[guest.seat] = self._now

    def _update_for(self, match: Match, guest: SeatedGuest) -> HostUpdate:
        confirmed = match.rollback.confirmed
        check = self._checks[-1] if self._checks else None
        return HostUpdate(
            guest.connection.stamps(self._now),
            guest.serial,
            match.rollback.turn,
            confirmed,
            self._delay.turns,
            checksum=int(check.whole, 16) if check and confirmed - check.turn < self._rate else None,
            runs=runs_for(guest, match.streams, match.codec),
        )

    def _forget_old_input(self, match: Match) -> None:
        oldest = match.rollback.oldest_needed
        for guest in self._guests:
            lacking = min(guest.acknowledged, default=match.rollback.turn)
            if match.rollback.turn - lacking > self._turns(LONGEST_BACKLOG_SECONDS):
                self._drop(guest.connection.link, "This machine or its line can't keep up with the match.")
            else:
                oldest = min(oldest, lacking)
        match.streams.forget_before(oldest)
