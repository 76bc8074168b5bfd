"""Congestion control for a game's traffic.

aioquic's own halves its window at every loss, so a state would take minutes on a line that drops 5%,
and input would wait behind it. This one takes a growing delay or heavy loss as the sign of a full line.
"""

import math
from collections import deque
from collections.abc import Iterable

from aioquic.quic.congestion.base import QuicCongestionControl, register_congestion_control
from aioquic.quic.packet_builder import QuicSentPacket

ALGORITHM = "ecliptic"
FIRST_WINDOW = 48_000  # bytes in flight
LEAST_WINDOW = 12_000
MOST_WINDOW = 320_000
HEADROOM = 1200  # bytes that any flush may send. Datagrams are written first, so they never wait.
FIRST_GROWTH = 2.0  # in a round trip, until the line has been full once
GROWTH = 1.25
SHRINKAGE = 0.7
FULL_DELAY = 0.05  # seconds over the least round trip
FULL_LOSS = 0.25
SHORTEST_ROUND = 0.05  # seconds
ROUNDS_REMEMBERED = 100


class DelayCongestionControl(QuicCongestionControl):
    """Changes its window once in each round trip in which that window was in use."""

    def __init__(self, *, max_datagram_size: int) -> None:
        super().__init__(max_datagram_size=max_datagram_size)
        self._window = float(FIRST_WINDOW)
        self._growth = FIRST_GROWTH
        self._least_rtts: deque[float] = deque(maxlen=ROUNDS_REMEMBERED)
        self._begin_round(-math.inf)
        self._add_in_flight(0)

    def on_packet_sent(self, *, packet: QuicSentPacket) -> None:
        self._add_in_flight(packet.sent_bytes)
        self._most_in_flight = max(self._most_in_flight, self.bytes_in_flight)

    def on_packet_acked(self, *, now: float, packet: QuicSentPacket) -> None:
        self._acked += packet.sent_bytes
        self._add_in_flight(-packet.sent_bytes)

    def on_packets_expired(self, *, packets: Iterable[QuicSentPacket]) -> None:
        self._add_in_flight(-sum(packet.sent_bytes for packet in packets))

    def on_packets_lost(self, *, now: float, packets: Iterable[QuicSentPacket]) -> None:
        size = sum(packet.sent_bytes for packet in packets)
        self._lost += size
        self._add_in_flight(-size)

    def on_persistent_congestion(self) -> None:
        """After a cut, the line is measured afresh."""
        self._window = min(self._window, FIRST_WINDOW)
        self._growth = FIRST_GROWTH
        self._begin_round(self._round_ends_at)
        self._add_in_flight(0)

    def on_rtt_measurement(self, *, now: float, rtt: float) -> None:
        self._least_rtt = min(self._least_rtt, rtt)
        if now < self._round_ends_at:
            return
        self._least_rtts.append(self._least_rtt)
        if self._most_in_flight > self._window / 2:
            is_delayed = self._least_rtt - min(self._least_rtts) > FULL_DELAY
            if is_delayed or self._lost > FULL_LOSS * (self._lost + self._acked):
                self._window = max(self._window * SHRINKAGE, LEAST_WINDOW)
                self._growth = GROWTH
            else:
                self._window = min(self._window * self._growth, MOST_WINDOW)
            self._add_in_flight(0)
        self._begin_round(now + max(rtt, SHORTEST_ROUND))

    def _begin_round(self, ends_at: float) -> None:
        self._round_ends_at = ends_at
        self._least_rtt = math.inf
        self._most_in_flight = 0
        self._acked = 0
        self._lost = 0

    def _add_in_flight(self, size: int) -> None:
        self.bytes_in_flight += size
        self.congestion_window = max(int(self._window), self.bytes_in_flight + HEADROOM)


register_congestion_control(ALGORITHM, DelayCongestionControl)
