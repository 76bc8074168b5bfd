"""One link's ping, and the rates at which it sends and takes datagrams."""

import math
from collections import deque

from .protocol import MAX_DATAGRAMS_A_SECOND, STAMP_PERIOD, Stamps
from .transport import Link
from .transport.rates import TokenBucket

BYTES_A_SECOND = 3800
"""What a link's updates aim to stay within. Over it they come less often, down to _LONGEST_GAP."""
_PACKET_OVERHEAD = 70
"""The bytes that IP, UDP and QUIC add to a datagram."""
_BURST_BYTES = 1000
_SHORTEST_GAP = 1 / 90
_QUIET_GAP = 1 / 31
"""With no news, an update only confirms the other side's guesses, which can wait a little."""
_LONGEST_GAP = 1 / 21
_PINGS_KEPT = 15
_LONGEST_PING = 2.0
_MILLISECONDS = 1000


class PeerConnection:
    """What the host and a guest both keep about the other."""

    def __init__(self, link: Link, now: float) -> None:
        self.link = link
        self.heard_at = now
        self.has_news = False
        """Whether there is input to send that the other side can't have guessed."""
        self._sent_at = -math.inf
        self._outgoing = TokenBucket(BYTES_A_SECOND, _BURST_BYTES)
        self._is_over_budget = False
        self._incoming = TokenBucket(MAX_DATAGRAMS_A_SECOND, MAX_DATAGRAMS_A_SECOND)
        self._their_stamp: int | None = None
        self._pings: deque[float] = deque(maxlen=_PINGS_KEPT)
        self._new_ping: float | None = None

    @property
    def ping(self) -> float:
        """The median of the latest round trips, in seconds."""
        return sorted(self._pings)[len(self._pings) // 2] if self._pings else 0.0

    def admits_datagram(self, now: float) -> bool:
        return self._incoming.take(now)

    def note_stamps(self, stamps: Stamps, now: float) -> bool:
        """Returns False for an update that a later one has overtaken."""
        if self._their_stamp is not None and now - self.heard_at < _LONGEST_PING:
            age = (self._their_stamp - stamps.sent) % STAMP_PERIOD / _MILLISECONDS
            if 0 < age < _LONGEST_PING:
                return False
        self._their_stamp = stamps.sent
        self.heard_at = now
        if stamps.echo is not None:
            # Rounding may put the echo a moment after the present.
            milliseconds = (_stamp(now) - stamps.echo + 2) % STAMP_PERIOD - 2
            if milliseconds < _LONGEST_PING * _MILLISECONDS:
                self._new_ping = max(milliseconds, 0) / _MILLISECONDS
        return True

    def end_receiving(self) -> None:
        """Only a frame's newest update gives a ping, since the others have lain waiting for the frame."""
        if self._new_ping is not None:
            self._pings.append(self._new_ping)
            self._new_ping = None

    def is_update_due(self, now: float) -> bool:
        if self._is_over_budget:
            gap = _LONGEST_GAP
        elif self.has_news:
            gap = _SHORTEST_GAP
        else:
            gap = _QUIET_GAP
        return now - self._sent_at >= gap

    def stamps(self, now: float) -> Stamps:
        if self._their_stamp is None:
            return Stamps(_stamp(now), None)
        return Stamps(_stamp(now), (self._their_stamp + _stamp(now - self.heard_at)) % STAMP_PERIOD)

    def send_update(self, data: bytes, now: float) -> None:
        self.link.send_datagram(data)
        self._is_over_budget = not self._outgoing.take(now, len(data) + _PACKET_OVERHEAD)
        self._sent_at = now
        self.has_news = False


def _stamp(seconds: float) -> int:
    return round(seconds * _MILLISECONDS) % STAMP_PERIOD
