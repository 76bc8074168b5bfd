"""A simulated bad line, which delays, reorders and drops what is sent."""

import heapq
import math
from itertools import count
from random import Random
from typing import Generic, TypeVar

from .link import LineQuality

Packet = TypeVar("Packet")


class SimulatedLine(Generic[Packet]):
    """Holds packets until they are due."""

    def __init__(self, quality: LineQuality, random: Random) -> None:
        self.quality = quality
        self._random = random
        self._order = count()
        self._last_put_at = -math.inf
        self._last_due = 0.0
        self._held: list[tuple[float, int, Packet]] = []

    def is_lost(self) -> bool:
        """Draw whether a packet is dropped."""
        return self._random.random() < self.quality.loss

    def delay(self) -> float:
        """Draw the seconds that a packet takes."""
        jitter = self._random.uniform(-self.quality.jitter, self.quality.jitter)
        return max(self.quality.latency + jitter, 0.0)

    def put(self, packet: Packet, now: float) -> None:
        """Packets that are sent together stay together, as on a real line."""
        if now != self._last_put_at:
            self._last_put_at = now
            self._last_due = now + self.delay()
        if not self.is_lost():
            heapq.heappush(self._held, (self._last_due, next(self._order), packet))

    def take_due(self, now: float) -> list[Packet]:
        due = []
        while self._held and self._held[0][0] <= now:
            due.append(heapq.heappop(self._held)[-1])
        return due
