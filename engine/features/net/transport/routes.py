"""The ways in which packets travel: to a listening port, from a guest's own socket, or through a relay."""

import math
import secrets
import socket
from contextlib import suppress
from typing import Protocol

from .addresses import NetAddress, as_ip
from .relay_protocol import (
    MAX_SLOTS,
    NONCE_SIZE,
    RelayRequest,
    RelayStatus,
    RelayVerb,
    read_reply,
    write_request,
)
from .udp import NameLookup, ReplySources, open_socket, read_packets, send_packet

THE_HOST = NetAddress("host", 0)  # what a guest calls the other end, whichever way it is reached
RETRY_PERIOD = 0.25  # seconds between requests to a relay that has not answered yet
RENEWAL_PERIOD = 2.0
LOOKUP_PERIOD = 5.0  # seconds before a name that was not found is tried again
RELAY_PATIENCE = 6.5  # seconds without an answer that make a problem
ROOM_PATIENCE = 3.0  # seconds for which a guest waits for a room, since its host may be about to open it

REFUSALS = {
    RelayStatus.NO_ROOM: "The relay at {} has no such game. The host may have left: ask for a new code.",
    RelayStatus.ROOM_FULL: "The relay at {} has no space for more players in that game.",
    RelayStatus.RELAY_FULL: "The relay at {} is full. Try again later, or use another.",
}


class PacketRoute(Protocol):
    is_ready: bool  # whether what is sent can get anywhere yet
    problem: str | None

    def receive(self, now: float) -> list[tuple[bytes, NetAddress]]: ...

    def send(self, data: bytes, peer: NetAddress) -> None: ...

    def close(self) -> None: ...


class ListeningRoute:
    """A host's or a relay's open port."""

    def __init__(self, udp: socket.socket) -> None:
        self.is_ready = True
        self.problem: str | None = None
        self._socket = udp
        self._sources = ReplySources.of(udp)

    def receive(self, now: float) -> list[tuple[bytes, NetAddress]]:
        if self._sources is not None:
            return self._sources.read_packets()
        return read_packets(self._socket)

    def send(self, data: bytes, peer: NetAddress) -> None:
        if self._sources is not None:
            self._sources.send_packet(data, peer)
        else:
            send_packet(self._socket, data, peer)

    def close(self) -> None:
        self._socket.close()


class DialingRoute:
    """Talks to one machine. If its name has several addresses, the first to answer is kept."""

    def __init__(self, address: NetAddress) -> None:
        self.is_ready = False
        self.problem: str | None = None
        self._address = address
        self._lookup = NameLookup(address)
        self._look_again_at = math.inf
        self._sockets: dict[NetAddress, socket.socket] = {}

    def receive(self, now: float) -> list[tuple[bytes, NetAddress]]:
        if not self.is_ready:
            self._open(now)
        for target, udp in self._sockets.items():
            packets = [(data, THE_HOST) for data, sender in read_packets(udp) if _is_same(sender, target)]
            if packets:
                del self._sockets[target]
                self.close()
                self._sockets = {target: udp}
                return packets
        return []

    def send(self, data: bytes, peer: NetAddress) -> None:
        for target, udp in self._sockets.items():
            send_packet(udp, data, target)

    def close(self) -> None:
        for udp in self._sockets.values():
            udp.close()
        self._sockets = {}

    def _open(self, now: float) -> None:
        if now >= self._look_again_at:
            self._lookup = NameLookup(self._address)
            self._look_again_at = math.inf
        found = self._lookup.found
        if found is None or self._look_again_at < math.inf:
            return
        for target in found:
            with suppress(OSError):
                self._sockets[target] = open_socket(_local_end(target.host), 0)
        self.is_ready = bool(self._sockets)
        if self.is_ready:
            self.problem = None
            return
        self._look_again_at = now + LOOKUP_PERIOD
        if found:
            self.problem = f"This machine has no network that reaches {self._address}."
        else:
            self.problem = f"The name {self._address.host} was not found. Check it, and your connection."


def _local_end(target: str) -> str:
    """Play within one machine opens no port to the network."""
    ip = as_ip(target)
    is_loopback = ip is not None and ip.is_loopback
    if ":" in target:
        return "::1" if is_loopback else "::"
    return "127.0.0.1" if is_loopback else "0.0.0.0"


def _is_same(one: NetAddress, other: NetAddress) -> bool:
    return one == other or (one.port == other.port and as_ip(one.host) == as_ip(other.host))


class RelayedRoute:
    """A member of a relay's room. A host knows each guest by its slot, which stands in for a port."""

    def __init__(self, relay: NetAddress, verb: RelayVerb, subject: bytes) -> None:
        self.is_ready = False
        self.problem: str | None = None
        self._relay = relay
        self._route = DialingRoute(relay)
        self._request = RelayRequest(verb, secrets.token_bytes(NONCE_SIZE), b"", subject)
        self._status = RelayStatus.ASK_AGAIN
        self._ask_at = -math.inf
        self._began_at: float | None = None
        self._unanswered = 0

    def receive(self, now: float) -> list[tuple[bytes, NetAddress]]:
        packets = []
        for data, _ in self._route.receive(now):
            if data and data[0] < MAX_SLOTS:
                is_host = self._request.verb == RelayVerb.HOST
                packets.append((data[1:], NetAddress("slot", data[0]) if is_host else THE_HOST))
            else:
                self._take_reply(data, now)
        if self._route.is_ready and now >= self._ask_at:
            self._route.send(write_request(self._request), THE_HOST)
            self._ask_at = now + RETRY_PERIOD
            self._unanswered += 1
        self.problem = self._route.problem or self._find_problem(now)
        return packets

    def send(self, data: bytes, peer: NetAddress) -> None:
        self._route.send(bytes([peer.port]) + data, THE_HOST)

    def close(self) -> None:
        if self._request.cookie:
            self._route.send(write_request(self._request._replace(verb=RelayVerb.LEAVE)), THE_HOST)
        self._route.close()

    def _take_reply(self, data: bytes, now: float) -> None:
        reply = read_reply(data)
        if reply is None or reply.nonce != self._request.nonce:
            return
        self._unanswered = 0
        self._status = reply.status
        if reply.status == RelayStatus.ADMITTED:
            self.is_ready = True
            self._ask_at = now + RENEWAL_PERIOD
        elif not self._request.cookie:
            self._ask_at = now
        self._request = self._request._replace(cookie=reply.cookie)

    def _find_problem(self, now: float) -> str | None:
        if self._began_at is None:
            self._began_at = now
        if self._unanswered * RETRY_PERIOD > RELAY_PATIENCE:
            return f"The relay at {self._relay} doesn't answer. Is it running, with its UDP port open?"
        if self._status == RelayStatus.NO_ROOM and now - self._began_at < ROOM_PATIENCE:
            return None
        refusal = REFUSALS.get(self._status)
        return None if refusal is None else refusal.format(self._relay)
