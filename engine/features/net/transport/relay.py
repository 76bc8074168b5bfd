"""The relay's rules, with no socket: packets go in, and packets come out."""

import hmac
import secrets
from collections import defaultdict
from dataclasses import dataclass, field
from ipaddress import ip_network

from .addresses import NetAddress, as_ip
from .rates import TokenBucket
from .relay_protocol import (
    COOKIE_SIZE,
    MAX_PACKET,
    MAX_SLOTS,
    ROOM_SIZE,
    RelayReply,
    RelayRequest,
    RelayStatus,
    RelayVerb,
    read_request,
    room_of,
    write_reply,
)

COOKIE_PERIOD = 30.0  # seconds; a cookie is good in its own period and the next
SWEEP_PERIOD = 1.0
LEAST_PACKET_COST = 200  # bytes, so that a limit on bytes also limits packets
REQUEST_BUCKETS = 4096  # networks share these by a keyed hash, so that forged senders cost no memory


@dataclass(frozen=True)
class RelayLimits:
    rooms: int = 100
    rooms_per_network: int = 8  # a network is one IPv4 address, or one IPv6 /64
    guests_per_room: int = 8
    host_bytes_per_second: int = 4_000_000
    guest_bytes_per_second: int = 250_000
    requests_per_second: int = 50  # from one network
    cookies_per_second: int = 10  # to a network that has proved nothing
    idle_seconds: float = 30.0


@dataclass(eq=False)
class RoomMember:
    address: NetAddress
    room: "RelayRoom"
    slot: int | None  # None for the host
    allowance: TokenBucket
    renewed_at: float


@dataclass(eq=False)
class RelayRoom:
    name: bytes
    network: str  # where it was opened from
    host: RoomMember = field(init=False)
    guests: dict[int, RoomMember] = field(default_factory=dict)


class Relay:
    """Forwards between each room's host and its guests."""

    def __init__(self, limits: RelayLimits | None = None, key: bytes | None = None) -> None:
        self.limits = limits or RelayLimits()
        self.rooms: dict[bytes, RelayRoom] = {}
        self.members: dict[NetAddress, RoomMember] = {}
        self._key = key or secrets.token_bytes(32)
        self._request_buckets: dict[tuple[int, bool], TokenBucket] = {}
        self._sweep_at = 0.0
        self._left_allowances: dict[int, list[TokenBucket]] = defaultdict(list)
        """By their rates, those of members who have gone."""

    def handle(self, packet: bytes, sender: NetAddress, now: float) -> tuple[bytes, NetAddress] | None:
        """The one packet, never a longer one, that is to be sent because of this one, and where to."""
        self.expire(now)
        if not 1 < len(packet) <= MAX_PACKET:
            return None
        if packet[0] < MAX_SLOTS:
            return self._forward(packet, sender, now)
        request = read_request(packet)
        if request is None:
            return None
        return self._answer(request, sender, now)

    def expire(self, now: float) -> None:
        """Forget those who have stopped asking. Forwarded packets don't count, since they can be forged."""
        if now < self._sweep_at:
            return
        self._sweep_at = now + SWEEP_PERIOD
        for member in list(self.members.values()):
            if now - member.renewed_at > self.limits.idle_seconds:
                self._remove(member.address)

    def _forward(self, packet: bytes, sender: NetAddress, now: float) -> tuple[bytes, NetAddress] | None:
        member = self.members.get(sender)
        if member is None or not member.allowance.take(now, max(len(packet), LEAST_PACKET_COST)):
            return None
        if member.slot is not None:
            return bytes([member.slot]) + packet[1:], member.room.host.address
        guest = member.room.guests.get(packet[0])
        return None if guest is None else (packet, guest.address)

    def _answer(
        self, request: RelayRequest, sender: NetAddress, now: float
    ) -> tuple[bytes, NetAddress] | None:
        period = int(now // COOKIE_PERIOD)
        cookie = self._cookie(sender, period)
        is_proved = hmac.compare_digest(request.cookie, cookie) or hmac.compare_digest(
            request.cookie, self._cookie(sender, period - 1)
        )
        if not self._request_bucket(sender, is_proved).take(now):
            return None
        if not is_proved:
            status = RelayStatus.ASK_AGAIN
        elif request.verb == RelayVerb.HOST:
            status = self._host(room_of(request.subject), sender, now)
        elif request.verb == RelayVerb.JOIN:
            status = self._join(request.subject[:ROOM_SIZE], sender, now)
        else:
            self._remove(sender)
            return None
        return write_reply(RelayReply(status, request.nonce, cookie)), sender

    def _host(self, name: bytes, sender: NetAddress, now: float) -> RelayStatus:
        room = self.rooms.get(name)
        if room is not None and room.host.address == sender:
            room.host.renewed_at = now
            return RelayStatus.ADMITTED
        self._remove(sender)
        if room is None:
            network = _network_of(sender)
            from_there = sum(other.network == network for other in self.rooms.values())
            if len(self.rooms) >= self.limits.rooms or from_there >= self.limits.rooms_per_network:
                return RelayStatus.RELAY_FULL
            room = RelayRoom(name, network)
            self.rooms[name] = room
            allowance = self._allowance(self.limits.host_bytes_per_second)
            room.host = RoomMember(sender, room, None, allowance, now)
        else:
            # The host's router has given it another address.
            del self.members[room.host.address]
            room.host.address = sender
            room.host.renewed_at = now
        self.members[sender] = room.host
        return RelayStatus.ADMITTED

    def _join(self, name: bytes, sender: NetAddress, now: float) -> RelayStatus:
        room = self.rooms.get(name)
        if room is None:
            return RelayStatus.NO_ROOM
        member = self.members.get(sender)
        if member is not None and member.room is room:
            member.renewed_at = now
            return RelayStatus.ADMITTED
        slots = range(min(self.limits.guests_per_room, MAX_SLOTS))
        slot = next((slot for slot in slots if slot not in room.guests), None)
        if slot is None:
            return RelayStatus.ROOM_FULL
        self._remove(sender)
        allowance = self._allowance(self.limits.guest_bytes_per_second)
        room.guests[slot] = RoomMember(sender, room, slot, allowance, now)
        self.members[sender] = room.guests[slot]
        return RelayStatus.ADMITTED

    def _allowance(self, rate: int) -> TokenBucket:
        """A newcomer takes over one that has been left, so leaving and coming back earns no more bytes."""
        left = self._left_allowances[rate]
        return left.pop() if left else TokenBucket(rate, rate)

    def _remove(self, address: NetAddress) -> None:
        member = self.members.pop(address, None)
        if member is None:
            return
        if member.slot is not None:
            del member.room.guests[member.slot]
            self._left_allowances[self.limits.guest_bytes_per_second].append(member.allowance)
            return
        for guest in list(member.room.guests.values()):
            self._remove(guest.address)
        del self.rooms[member.room.name]
        self._left_allowances[self.limits.host_bytes_per_second].append(member.allowance)

    def _cookie(self, address: NetAddress, period: int) -> bytes:
        return hmac.digest(self._key, f"cookie {period} {address}".encode(), "sha256")[:COOKIE_SIZE]

    def _request_bucket(self, sender: NetAddress, is_proved: bool) -> TokenBucket:
        """Proved requests have buckets of their own, so forged ones can't crowd a member out."""
        digest = hmac.digest(self._key, f"bucket {_network_of(sender)}".encode(), "sha256")
        key = (int.from_bytes(digest) % REQUEST_BUCKETS, is_proved)
        if key not in self._request_buckets:
            rate = self.limits.requests_per_second if is_proved else self.limits.cookies_per_second
            self._request_buckets[key] = TokenBucket(rate, 2 * rate)
        return self._request_buckets[key]


def _network_of(address: NetAddress) -> str:
    ip = as_ip(address.host)
    if ip is not None and ip.version == 6:
        return str(ip_network((ip.packed, 64), strict=False))
    return str(ip or address.host)
