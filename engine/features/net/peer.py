"""What the host and a guest have in common: each is the App's TickDriver for the length of a match."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from engine import App
from engine.plugin import RawInput, SeatInput, TickControl

from .input_codec import InputCodec
from .pacing import LONGEST_COUNTED_FRAME, MatchClock
from .rollback import Rollback, StateCheck
from .stats import NetStats
from .streams import SeatStreams
from .transport import Link, LinkEvent, Transport

NetState: TypeAlias = Literal["offline", "waiting", "joining", "playing", "lost"]


class Match:
    """What a machine has once play has begun."""

    def __init__(
        self, peer: "Peer", app: App, codec: InputCodec, turn: int, before: Sequence[SeatInput | None]
    ) -> None:
        self.codec = codec
        self.streams = SeatStreams(turn, before)
        self.rollback = Rollback(app, self.streams, peer, turn)
        self.clock = MatchClock(app.clock.rate, turn)


class Peer(ABC):
    """One machine's side of a match."""

    def __init__(self, app: App, transport: Transport, state: NetState) -> None:
        self.state = state
        self.reason = ""
        self.seat = 0
        self.taken: tuple[bool, ...] = ()
        """For each seat, whether someone has it."""
        self.stats = NetStats()
        self.has_played = False
        """Whether the match got as far as play."""
        self._app = app
        self._rate = app.clock.rate
        self._transport = transport
        self._control = TickControl(app)
        self._raw_input = RawInput(app.world)
        self._match: Match | None = None
        self._now = 0.0
        """The sum of the frames' seconds, which need not be real ones. A very long frame is cut short."""
        self._is_in_frame = False
        self._is_driving = True
        self._counted_bytes: dict[Link, tuple[int, int]] = {}
        self._control.take(self)

    @property
    def is_over(self) -> bool:
        return self.state in ("offline", "lost")

    @property
    @abstractmethod
    def may_jump(self) -> bool: ...

    @abstractmethod
    def _settle_edit(self, match: Match) -> None:
        """Deal with a change that was made to the state since the last tick."""

    @abstractmethod
    def _receive(self, events: list[LinkEvent], seconds: float) -> None: ...

    @abstractmethod
    def _play(self, match: Match, seconds: float) -> None:
        """Correct the past, and run the turns that are due."""

    @abstractmethod
    def _send(self) -> None: ...

    # As a TickDriver

    def run_frame(self, seconds: float) -> float | None:
        self._now += min(seconds, LONGEST_COUNTED_FRAME)
        self._is_in_frame = True
        try:
            self._run_frame(seconds)
        except BaseException:
            self._lose("The match ended, because the game raised an error on this machine.")
            raise
        finally:
            self._is_in_frame = False
            if self.is_over:
                self._release()
        if self._match is None or self.state != "playing":
            return None
        return self._match.clock.alpha(self._match.rollback.turn)

    def _run_frame(self, seconds: float) -> None:
        if self._match and self._is_edited(self._match):
            self._settle_edit(self._match)
        self._receive(self._transport.receive(self._now), seconds)
        if self._match and self.state == "playing":
            self.has_played = True
            self._play(self._match, seconds)
        if not self.is_over:
            self._send()
            self._transport.flush(self._now)

    def on_edit(self) -> None:
        if self._match:
            self._match.rollback.is_edited = True

    def at_confirmed(self, action: Callable[[], object]) -> None:
        if self._match is None:
            self._control.record_state()  # it may have been edited while it waited
            action()
            return
        if self._is_edited(self._match):
            self._settle_edit(self._match)
        self._match.rollback.at_confirmed(action)

    def stop(self) -> None:
        self.state = "offline"
        self.reason = ""
        if not self._is_in_frame:
            self._release()

    # As a RollbackOwner

    def on_check(self, check: StateCheck) -> bool:
        self.stats.checked_tick = check.tick
        self.stats.checksum = check.whole
        return True

    def on_jump(self) -> None:  # noqa: B027
        pass

    # For both sides

    def _is_edited(self, match: Match) -> bool:
        return match.rollback.is_edited

    def _lose(self, reason: str) -> None:
        """End the match when this frame's work is done. The first reason stands."""
        if not self.is_over:
            self.state = "lost"
            self.reason = reason

    def _release(self) -> None:
        if self._is_driving:
            self._is_driving = False
            self._match = None
            self._raw_input.own_seat = None
            self._control.release()
            self._transport.close()

    def _take_seat(self, names: Sequence[str]) -> InputCodec:
        """From now on, this machine's devices act as its seat."""
        codec = InputCodec(self._app.world, names)
        self._raw_input.own_seat = self.seat
        self._raw_input.limit_messages(codec.fit_messages)
        return codec

    def _take_own_input(self, match: Match, turn: int) -> SeatInput:
        return self._raw_input.take_seat_input(self.seat, self._app.tick + turn - match.rollback.turn)

    def _correct(self, match: Match) -> None:
        if match.rollback.correct():
            self.stats.corrections += 1

    def _turns(self, seconds: float) -> int:
        return max(round(seconds * self._rate), 1)

    def _note_repair(self, report: str) -> None:
        self.stats.repairs += 1
        self.stats.last_repair = report
        print(report, file=sys.stderr)

    def _count_bytes(self, links: list[Link]) -> None:
        counted = {link: (link.bytes_sent, link.bytes_received) for link in links}
        for link, (sent, received) in counted.items():
            sent_before, received_before = self._counted_bytes.get(link, (0, 0))
            self.stats.bytes_sent += sent - sent_before
            self.stats.bytes_received += received - received_before
        self._counted_bytes = counted
