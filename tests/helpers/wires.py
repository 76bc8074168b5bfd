"""Real transports on loopback, driven by a clock of the test's own."""

from collections import defaultdict

from engine.features.net.transport import DatagramCame, LinkClosed, LinkOpened, MessageCame, connect, listen
from engine.features.net.transport.relay import RelayLimits
from engine.features.net.transport.relay_server import RelayServer

FRAME = 1 / 60


class Wires:
    """Runs frames for its transports and relays, and keeps their events."""

    def __init__(self, listen=listen, connect=connect):
        self.now = 100.0
        self.transports = []
        self.relays = []
        self.events = defaultdict(list)
        self._listen = listen
        self._connect = connect

    def host(self, **options):
        if "relay" not in options:
            options = {"address": "127.0.0.1", "port": 0, **options}
        transport, code = self._listen(**options)
        return self._add(transport), code

    def join(self, code, line=None):
        return self._add(self._connect(code, line))

    def _add(self, transport):
        if hasattr(transport, "_line"):
            transport._line._random.seed(len(self.transports))  # so that each run loses the same packets
        self.transports.append(transport)
        return transport

    def relay(self, port=0, **limits):
        """Start one, and give its address."""
        self.relays.append(RelayServer("127.0.0.1", port, RelayLimits(**limits)))
        return f"127.0.0.1:{self.relays[-1].port}"

    def pair(self, line=None, guest_line=None, **options):
        """A host and a guest whose link is open."""
        host, code = self.host(line=line, **options)
        guest = self.join(code, guest_line)
        self.run_until(lambda: self.links(host) and self.links(guest))
        return host, guest

    def frame(self, seconds=FRAME):
        self.now += seconds
        for transport in self.transports:
            self.events[transport] += transport.receive(self.now)
            transport.flush(self.now)
            for relay in self.relays:
                relay.pump(self.now)

    def run(self, seconds, frame=FRAME):
        for _ in range(round(seconds / frame)):
            self.frame(frame)

    def run_until(self, condition, limit=15):
        """The seconds that it took."""
        began = self.now
        while not condition():
            assert self.now - began < limit, [self.reasons(transport) for transport in self.transports]
            self.frame()
        return self.now - began

    def links(self, transport):
        return [event.link for event in self.events[transport] if isinstance(event, LinkOpened)]

    def link(self, transport):
        (link,) = self.links(transport)
        return link

    def datagrams(self, transport):
        return [event.data for event in self.events[transport] if isinstance(event, DatagramCame)]

    def messages(self, transport):
        return [event.data for event in self.events[transport] if isinstance(event, MessageCame)]

    def reasons(self, transport):
        return [event.reason for event in self.events[transport] if isinstance(event, LinkClosed)]

    def reason(self, transport):
        """Wait for its link to close."""
        self.run_until(lambda: self.reasons(transport))
        (reason,) = self.reasons(transport)
        return reason

    def close(self):
        for transport in self.transports:
            transport.close()
        for relay in self.relays:
            relay.socket.close()
