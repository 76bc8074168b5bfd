"""A network inside one process, with no socket, no encryption and the caller's clock.

Each end keeps time by its own calls, so their clocks need not agree.
"""

import math
from collections import deque
from dataclasses import dataclass
from random import Random

from .line import SimulatedLine
from .link import (
    GUEST_LEFT,
    GUEST_SILENT,
    HOST_LEFT,
    HOST_SILENT,
    MAX_DATAGRAM,
    MAX_GUEST_MESSAGE,
    MAX_HOST_MESSAGE,
    SILENCE_LIMIT,
    DatagramCame,
    LineQuality,
    Link,
    LinkClosed,
    LinkEvent,
    LinkOpened,
    MessageCame,
    Transport,
    printable,
    require_size,
)

SHORTEST_RETRY = 0.02  # seconds


@dataclass
class ReliableEvent:
    """An event for the far end, which is sent until it gets there."""

    event: LinkEvent
    due: float | None = None


class MemoryLink:
    """One end of a connection."""

    far: "MemoryLink"

    def __init__(self, transport: "MemoryTransport", random: Random) -> None:
        self.transport = transport
        self.bytes_sent = 0
        self.bytes_received = 0
        self.closed = False
        self.cut_until = -math.inf
        self._line: SimulatedLine[DatagramCame | None] = SimulatedLine(transport.line, random)
        self._datagrams: list[bytes] = []
        self._reliable: deque[ReliableEvent] = deque()
        self._inbox: list[LinkEvent | None] = []  # None is a sign of life
        self._opened = False
        self._heard_at: float | None = None

    def send_datagram(self, data: bytes) -> None:
        require_size("A datagram", data, MAX_DATAGRAM)
        if not self.closed:
            self._datagrams.append(bytes(data))
            self.bytes_sent += len(data)

    def send_message(self, data: bytes) -> None:
        require_size("A message", data, MAX_HOST_MESSAGE if self.transport.is_host else MAX_GUEST_MESSAGE)
        if not self.closed:
            self._reliable.append(ReliableEvent(MessageCame(self.far, bytes(data))))
            self.bytes_sent += len(data)

    def close(self, reason: str) -> None:
        if self.closed:
            return
        self.closed = True
        self._inbox = [LinkClosed(self, reason)]
        if not self._is_cut():
            self.far._arrive(LinkClosed(self.far, printable(reason)))

    def open(self) -> None:
        """Start to tell the far end that the link is there."""
        self._reliable.append(ReliableEvent(LinkOpened(self.far)))

    def flush(self, now: float) -> None:
        for data in self._datagrams:
            self._line.put(DatagramCame(self.far, data), now)
        self._datagrams.clear()
        self._line.put(None, now)
        for waiting in self._reliable:
            if waiting.due is None:
                waiting.due = now + self._line.delay()
        self.deliver(now)

    def deliver(self, now: float) -> None:
        """Hand the far end whatever has had its delay."""
        if self.closed:
            return
        is_cut = self._is_cut()
        while self._reliable:
            first = self._reliable[0]
            if first.due is None or first.due > now:
                break
            if is_cut or self._line.is_lost():
                first.due = now + max(2 * self._line.delay(), SHORTEST_RETRY)
            else:
                self.far._arrive(self._reliable.popleft().event)
        for event in self._line.take_due(now):
            if not is_cut:
                self.far._arrive(event)

    def take_events(self, now: float) -> list[LinkEvent]:
        if self._inbox or self._heard_at is None:
            self._heard_at = now
        elif now - self._heard_at > SILENCE_LIMIT:
            self.close(GUEST_SILENT if self.transport.is_host else HOST_SILENT)
        events: list[LinkEvent] = []
        for event in self._inbox:
            if isinstance(event, LinkOpened):
                self._opened = True
                if self.transport.is_host:
                    self.open()
            if event is None or not (self._opened or self._is_failed_join(event)):
                continue
            if isinstance(event, DatagramCame | MessageCame):
                self.bytes_received += len(event.data)
            events.append(event)
        self._inbox.clear()
        return events

    def _is_failed_join(self, event: LinkEvent) -> bool:
        return isinstance(event, LinkClosed) and not self.transport.is_host

    def _arrive(self, event: LinkEvent | None) -> None:
        if not self.closed:
            self._inbox.append(event)
            self.closed = isinstance(event, LinkClosed)

    def _is_cut(self) -> bool:
        return any(
            end.transport.line.is_cut or end.transport.now < max(end.cut_until, end.transport.cut_until)
            for end in (self, self.far)
        )


class MemoryTransport:
    """One machine on a MemoryNetwork."""

    def __init__(self, line: LineQuality, is_host: bool) -> None:
        self.line = line
        self.is_host = is_host
        self.problem: str | None = None
        self.links: list[MemoryLink] = []
        self.now = 0.0
        self.cut_until = -math.inf
        self.closed = False

    def receive(self, now: float) -> list[LinkEvent]:
        self.now = now
        events = []
        for link in self.links:
            link.deliver(now)
            events += link.take_events(now)
        self.links = [link for link in self.links if not link.closed]
        return events

    def flush(self, now: float) -> None:
        self.now = now
        for link in self.links:
            link.flush(now)

    def close(self) -> None:
        self.closed = True
        for link in self.links:
            link.close(HOST_LEFT if self.is_host else GUEST_LEFT)
        self.links = []


class MemoryNetwork:
    """Stands in for the package's `listen` and `connect`. The same seed loses the same packets."""

    def __init__(self, seed: int = 0) -> None:
        self.transports: list[MemoryTransport] = []  # in the order in which they were made
        self._random = Random(seed)
        self._hosts: dict[str, MemoryTransport] = {}

    def listen(
        self,
        address: str | None = None,
        port: int | None = None,
        relay: str | None = None,
        line: LineQuality | None = None,
    ) -> tuple[Transport, str]:
        """A new host, and its code."""
        host = MemoryTransport(line or LineQuality(), is_host=True)
        code = f"MEMORY-{len(self._hosts) + 1}"
        self._hosts[code] = host
        self.transports.append(host)
        return host, code

    def connect(self, code: str, line: LineQuality | None = None) -> Transport:
        """A new guest, which starts to join."""
        guest = MemoryTransport(line or LineQuality(), is_host=False)
        self.transports.append(guest)
        host = self._hosts.get(code.strip().upper())
        answers = host is not None and not host.closed
        if host is None or not answers:
            host = MemoryTransport(LineQuality(), is_host=True)
        near = MemoryLink(guest, self._random)
        far = MemoryLink(host, self._random)
        near.far = far
        far.far = near
        guest.links.append(near)
        host.links.append(far)
        if answers:
            near.open()
        else:
            near.close("The host doesn't answer.")
        return guest

    def cut(self, what: Link | Transport, seconds: float) -> None:
        """Drop all that goes either way over a link, or to and from a machine, from its last call on."""
        if isinstance(what, MemoryLink):
            what.cut_until = what.transport.now + seconds
        elif isinstance(what, MemoryTransport):
            what.cut_until = what.now + seconds
        else:
            raise TypeError(f"{what!r} is not part of a MemoryNetwork")
