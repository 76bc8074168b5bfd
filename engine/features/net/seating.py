"""The host's list of guests, and who gets which seat."""

import hmac
import math
from dataclasses import dataclass, field

from .connection import PeerConnection
from .protocol import MAX_TURNS, InputRun
from .transport import Link
from .transport.codes import digits_of

ABANDONED_SECONDS = 3.0
"""If no seat is free, a newcomer gets one whose player has been silent so long, as after a crash."""
_TOKEN_BYTES = 16


def seat_token(key: bytes, code: str) -> bytes:
    """What gets an App its seat back. It differs by match, so that no host can use it in another's."""
    return hmac.digest(key, digits_of(code).encode(), "sha256")[:_TOKEN_BYTES]


@dataclass(eq=False)
class SeatedGuest:
    """What the host knows of one guest."""

    connection: PeerConnection
    seat: int
    held: bytes
    """From its Hello, or from its first report of drift."""
    serial: int = 1
    """That of the last state that it was sent, or of the one that it is owed."""
    sent_serial: int = 0
    loaded_serial: int = 0
    state_turn: int = 0
    """The turn of the last state that it was sent."""
    shared_until: int | None = None
    """The turn of the first jump since then."""
    report: str = ""
    """What has drifted, if it is owed a repair."""
    reported_serial: int = 0
    acknowledged: list[int] = field(default_factory=list)
    """For each seat, the first turn that it lacks. It is empty until its first state is sent."""
    filled_until: int = 0
    """Before this turn, its stream may differ from what it sent."""
    is_silent: bool = True
    """Whether the host is filling its stream, as it does until its first input comes."""
    affordable: int = MAX_TURNS
    newest_run: InputRun | None = None
    """The input that has come from it in this frame, and has yet to be decoded."""

    @property
    def is_owed_state(self) -> bool:
        return self.sent_serial < self.serial

    def owe_state(self) -> None:
        self.serial = self.sent_serial + 1


class Seating:
    """The seats from 1 on. The host has 0."""

    def __init__(self, seats: int) -> None:
        self.guests: dict[int, SeatedGuest] = {}
        self.state_sent_at = dict.fromkeys(range(1, seats), -math.inf)
        """It outlasts the seat's guest, so that joining again and again earns no more states."""
        self._seats = seats
        self._tokens: dict[int, bytes] = {}
        """Those of the last guest in each seat."""

    @property
    def taken(self) -> tuple[bool, ...]:
        return True, *(seat in self.guests for seat in range(1, self._seats))

    def guest_of(self, link: Link) -> SeatedGuest | None:
        return next((guest for guest in self.guests.values() if guest.connection.link is link), None)

    def seat_for(self, token: bytes, now: float) -> int | None:
        """A newcomer's seat, which a guest who is gone may still have. None if the game is full."""
        seats = range(1, self._seats)
        own = [seat for seat in seats if self._tokens.get(seat) == token]
        unused = [seat for seat in seats if seat not in self._tokens]
        free = [seat for seat in seats if seat not in self.guests]
        abandoned = [
            seat
            for seat, guest in self.guests.items()
            if guest.loaded_serial and now - guest.connection.heard_at > ABANDONED_SECONDS
        ]
        return next(iter(own + unused + free + abandoned), None)

    def add(self, guest: SeatedGuest, token: bytes) -> None:
        self.guests[guest.seat] = guest
        self._tokens[guest.seat] = token

    def remove(self, guest: SeatedGuest, *, keeps_seat: bool) -> None:
        """With `keeps_seat`, newcomers get other seats while there are any."""
        del self.guests[guest.seat]
        if not keeps_seat:
            del self._tokens[guest.seat]
