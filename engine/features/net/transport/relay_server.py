"""The relay on a socket."""

import select
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from engine import EngineError

from .addresses import NetAddress
from .relay import SWEEP_PERIOD, Relay, RelayLimits
from .udp import MAX_READS, READ_SIZE, open_socket, read_packets, send_packet

IP_PKTINFO = 8  # Linux's number, which Python names only from 3.12
ANCILLARY_SIZE = 64


class RelayServer:
    """Call `pump` whenever the socket has packets."""

    def __init__(self, address: str | None, port: int, limits: RelayLimits) -> None:
        try:
            self.socket = open_socket(address, port)
        except (OSError, OverflowError) as error:
            raise EngineError(f"The relay can't listen on UDP port {port}: {error}") from None
        self.port: int = self.socket.getsockname()[1]
        self.relay = Relay(limits)
        self._arrivals: dict[NetAddress, list[tuple[int, int, bytes]]] = {}
        self._knows_arrivals = address is None and self._ask_for_arrivals()

    def pump(self, now: float) -> None:
        self.relay.expire(now)
        if self._knows_arrivals:
            self._pump_with_arrivals(now)
            return
        for packet, sender in read_packets(self.socket):
            if answer := self.relay.handle(packet, sender, now):
                send_packet(self.socket, *answer)

    def _ask_for_arrivals(self) -> bool:
        """A server may have several addresses, and a router lets in only replies from the one it sent to."""
        if sys.platform == "linux":
            with suppress(OSError):
                if self.socket.family == socket.AF_INET6:
                    self.socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_RECVPKTINFO, 1)
                else:
                    self.socket.setsockopt(socket.IPPROTO_IP, IP_PKTINFO, 1)
                return True
        return False

    def _pump_with_arrivals(self, now: float) -> None:
        for _ in range(MAX_READS):
            try:
                packet, arrival, _, source = self.socket.recvmsg(READ_SIZE, ANCILLARY_SIZE)
            except OSError:
                break
            sender = NetAddress(*source[:2])
            answer = self.relay.handle(packet, sender, now)
            if answer is None:
                continue
            data, receiver = answer
            if receiver != sender:
                arrival = self._arrivals.get(receiver, [])
            elif sender in self.relay.members:
                self._arrivals[sender] = arrival
            with suppress(OSError):
                self.socket.sendmsg([data], arrival, 0, receiver)
        if len(self._arrivals) > len(self.relay.members):
            self._arrivals = {at: way for at, way in self._arrivals.items() if at in self.relay.members}


def serve_relay(address: str | None, port: int, rooms: int, report: Callable[[str], object]) -> None:
    """Run a relay until Ctrl-C."""
    server = RelayServer(address, port, RelayLimits(rooms=rooms))
    with server.socket, suppress(KeyboardInterrupt):
        report(f"Relaying on UDP port {server.port}, for up to {rooms} rooms. Ctrl-C stops it.")
        while True:
            select.select([server.socket], [], [], SWEEP_PERIOD)
            server.pump(time.monotonic())
