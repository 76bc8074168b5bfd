"""The relay on a socket."""

import select
import time
from collections.abc import Callable
from contextlib import suppress

from engine import EngineError

from .relay import SWEEP_PERIOD, Relay, RelayLimits
from .routes import ListeningRoute
from .udp import open_socket


class RelayServer:
    """Call `pump` whenever the socket has packets."""

    def __init__(self, address: str | None, port: int, limits: RelayLimits) -> None:
        try:
            self.socket = open_socket(address, port)
        except OSError as error:
            raise EngineError(f"The relay can't listen on UDP port {port}: {error.strerror}") from None
        self.port: int = self.socket.getsockname()[1]
        self.relay = Relay(limits)
        self._route = ListeningRoute(self.socket)

    def pump(self, now: float) -> None:
        self.relay.expire(now)
        for packet, sender in self._route.receive(now):
            if answer := self.relay.handle(packet, sender, now):
                self._route.send(*answer)


def serve_relay(address: str | None, port: int, rooms: int, report: Callable[[str], object]) -> None:
    """Run a relay until Ctrl-C."""
    server = RelayServer(address, port, RelayLimits(rooms=rooms))
    with server.socket, suppress(KeyboardInterrupt):
        report(f"Relaying on UDP port {server.port}, for up to {rooms} rooms. Ctrl-C stops it.")
        while True:
            select.select([server.socket], [], [], SWEEP_PERIOD)
            server.pump(time.monotonic())
