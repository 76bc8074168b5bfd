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
FIRST_WINDOW = 24_000  # bytes in flight
LEAST_WINDOW = 12_000
MOST_WINDOW = 320_000
FIRST_GROWTH = 2.0  # in a round trip, until the line has been full once
GROWTH = 1.15
FULL_DELAY = 0.05  # seconds over the usual round trip
AIMED_DELAY = 0.03
FULL_LOSS = 0.25  # smoothed over a few rounds, since a packet that is overtaken also counts as lost
LOSS_SMOOTHING = 0.3
LEAST_LOSS_SAMPLE = 12_000  # bytes
SHORTEST_ROUND = 0.05  # seconds
LEAST_RTT_COUNT = 3  # in a round, so that one late acknowledgement decides nothing
ROUNDS_REMEMBERED = 200
SLOW_FRAME = 0.06  # seconds


class DelayCongestionControl(QuicCongestionControl):
    """Changes its window after each round trip in which that window was in use.

    It grows until the line is full, and then falls to what the line was seen to deliver.
    """

    # What has been seen in this round.
    _least_rtt: float
    _rtt_count: int
    _frames_with_acks: int
    _most_in_flight: int
    _acked: int
    _lost: int

    def __init__(self, *, max_datagram_size: int) -> None:
        super().__init__(max_datagram_size=max_datagram_size)
        self._window = float(FIRST_WINDOW)
        self._growth = FIRST_GROWTH
        self._loss = 0.0
        self._measured_at = -math.inf
        self._least_rtts: deque[float] = deque(maxlen=ROUNDS_REMEMBERED)
        self._begin_round(-math.inf, 0)
        self.make_room(0)

    def make_room(self, size: int) -> None:
        """Let this many bytes go next, however full the window is."""
        self.congestion_window = max(int(self._window), self.bytes_in_flight + size if size else 0)

    def on_packet_sent(self, *, packet: QuicSentPacket) -> None:
        self.bytes_in_flight += packet.sent_bytes
        self._most_in_flight = max(self._most_in_flight, self.bytes_in_flight)

    def on_packet_acked(self, *, now: float, packet: QuicSentPacket) -> None:
        self._acked += packet.sent_bytes
        self.bytes_in_flight -= packet.sent_bytes

    def on_packets_expired(self, *, packets: Iterable[QuicSentPacket]) -> None:
        self.bytes_in_flight -= sum(packet.sent_bytes for packet in packets)

    def on_packets_lost(self, *, now: float, packets: Iterable[QuicSentPacket]) -> None:
        size = sum(packet.sent_bytes for packet in packets)
        self._lost += size
        self.bytes_in_flight -= size

    def on_persistent_congestion(self) -> None:
        """After a cut, the line is measured afresh."""
        self._window = FIRST_WINDOW
        self._growth = FIRST_GROWTH
        self._loss = 0.0
        self._begin_round(-math.inf, 0)

    def on_rtt_measurement(self, *, now: float, rtt: float) -> None:
        self._least_rtt = min(self._least_rtt, rtt)
        self._rtt_count += 1
        if now > self._measured_at or not self._frames_with_acks:
            self._frames_with_acks += 1
        self._measured_at = now
        seconds = now - self._round_began_at
        is_in_use = self._most_in_flight > self._window / 2 and math.isfinite(seconds)
        # Acknowledgements come once in a frame of the slower machine.
        frame = seconds / self._frames_with_acks
        is_slow = is_in_use and frame > SLOW_FRAME
        if seconds < self._round_length or (self._rtt_count < LEAST_RTT_COUNT and not is_slow):
            return
        self._least_rtts.append(self._least_rtt)
        # The lower quartile and not the least, which jitter would make a fluke.
        base_rtt = sorted(self._least_rtts)[len(self._least_rtts) // 4]
        if is_in_use:
            # A packet that waits for a frame at each end is no sign of a full line.
            waiting = 2 * frame if is_slow else 0.0
            self._resize(base_rtt + waiting, self._acked / seconds)
        self._begin_round(now, max(base_rtt, SHORTEST_ROUND))

    def _resize(self, base_rtt: float, delivery_rate: float) -> None:
        delivered = delivery_rate * (base_rtt + AIMED_DELAY)
        loss = self._lost / max(self._lost + self._acked, LEAST_LOSS_SAMPLE)
        self._loss += LOSS_SMOOTHING * (loss - self._loss)
        delay = self._least_rtt - base_rtt
        if self._loss > FULL_LOSS or delay > FULL_DELAY:
            window = min(self._window, delivered)
            self._growth = GROWTH
        else:
            window = min(self._window * self._growth, max(self._window, 2 * self._growth * delivered))
        self._window = min(max(window, LEAST_WINDOW), MOST_WINDOW)
        self.make_room(0)

    def _begin_round(self, now: float, length: float) -> None:
        self._round_began_at = now
        self._round_length = length
        self._least_rtt = math.inf
        self._rtt_count = 0
        self._frames_with_acks = 0
        self._most_in_flight = 0
        self._acked = 0
        self._lost = 0


register_congestion_control(ALGORITHM, DelayCongestionControl)
