"""A host's and a guest's Transport, on aioquic, with no thread and no asyncio."""

import math
import secrets
import ssl
from dataclasses import dataclass
from random import Random

from aioquic.buffer import Buffer
from aioquic.quic.configuration import SMALLEST_MAX_DATAGRAM_SIZE
from aioquic.quic.connection import QuicConnection
from aioquic.quic.packet import QuicHeader, QuicPacketType, pull_quic_header

from .addresses import NetAddress
from .codes import SECRET_SIZE, JoinCode
from .credentials import (
    TOKEN_SIZE,
    fingerprint_of,
    is_valid_token,
    make_certificate,
    make_token,
    refusal_of,
)
from .line import SimulatedLine
from .link import GUEST_LEFT, HOST_LEFT, LineQuality, LinkEvent
from .quic_link import CONNECTION_ID_SIZE, QuicLink, quic_configuration
from .rates import TokenBucket
from .routes import THE_HOST, PacketRoute

JOIN_LIMIT = 10.0  # seconds in which a link must open
MAX_HALF_OPEN = 8
MAX_LINKS = 16
HANDSHAKES_PER_SECOND = 4
REFUSALS_PER_SECOND = 10
TOKENS_REMEMBERED = 4096
FAREWELL_COPIES = 4  # QUIC doesn't repeat a close that is lost

STALE_CODE = "That code is not for the game that is hosted there now. Ask for a new one."


@dataclass
class JoiningLink:
    link: QuicLink
    deadline: float


class QuicTransport:
    """What a host and a guest share: links, and the way that their packets take."""

    leaving: str

    def __init__(self, route: PacketRoute, line: LineQuality) -> None:
        self._route = route
        self._line: SimulatedLine[tuple[bytes, NetAddress]] = SimulatedLine(line, Random())
        self._links: list[QuicLink] = []
        self._now = 0.0
        self._is_closed = False

    @property
    def problem(self) -> str | None:
        return self._route.problem

    def receive(self, now: float) -> list[LinkEvent]:
        if self._is_closed:
            return []
        self._now = now
        self._send_due(now)
        for data, sender in self._route.receive(now):
            if not self._line.quality.is_cut:
                self._take_packet(data, sender, now)
        self._watch_joins(now)
        happened = []
        for link in self._links:
            happened += link.take_events(now)
            self._say_farewell(link, now)
        self._links = [link for link in self._links if not link.is_closed]
        return happened

    def flush(self, now: float) -> None:
        if self._is_closed:
            return
        self._now = now
        for link in self._links:
            for packet in link.packets_to_send(now):
                self._line.put(packet, now)
            self._say_farewell(link, now)
        self._send_due(now)

    def close(self) -> None:
        if self._is_closed:
            return
        self.flush(self._now)
        self._is_closed = True
        for link in self._links:
            link.close(self.leaving)
            self._say_farewell(link, self._now)
        self._send_due(math.inf)
        self._route.close()

    def _take_packet(self, data: bytes, sender: NetAddress, now: float) -> None:
        raise NotImplementedError

    def _watch_joins(self, now: float) -> None:
        raise NotImplementedError

    def _say_farewell(self, link: QuicLink, now: float) -> None:
        for packet in link.farewell(now) * FAREWELL_COPIES:
            self._line.put(packet, now)

    def _send_due(self, now: float) -> None:
        for data, peer in self._line.take_due(now):
            self._route.send(data, peer)


class HostTransport(QuicTransport):
    """Accepts those who hold its code. A stranger's packet costs one hash at most."""

    leaving = HOST_LEFT

    def __init__(
        self, route: PacketRoute, line: LineQuality, address: NetAddress, room: bytes | None
    ) -> None:
        super().__init__(route, line)
        certificate, key = make_certificate()
        self.code = JoinCode(address, fingerprint_of(certificate), secrets.token_bytes(SECRET_SIZE), room)
        self._configuration = quic_configuration(is_guest=False)
        self._configuration.certificate = certificate
        self._configuration.private_key = key
        self._joining: list[JoiningLink] = []
        self._used_tokens: dict[bytes, None] = {}  # oldest first
        self._handshakes = TokenBucket(HANDSHAKES_PER_SECOND, HANDSHAKES_PER_SECOND)
        self._refusals = TokenBucket(REFUSALS_PER_SECOND, REFUSALS_PER_SECOND)

    def _take_packet(self, data: bytes, sender: NetAddress, now: float) -> None:
        try:
            header = pull_quic_header(Buffer(data=data), host_cid_length=CONNECTION_ID_SIZE)
        except ValueError:
            return
        for link in self._links:
            if header.destination_cid in link.connection_ids:
                link.take_packet(data, sender, now)
                return
        if header.packet_type == QuicPacketType.INITIAL and len(data) >= SMALLEST_MAX_DATAGRAM_SIZE:
            self._admit(header, data, sender, now)

    def _admit(self, header: QuicHeader, data: bytes, sender: NetAddress, now: float) -> None:
        token = header.token
        if len(token) != TOKEN_SIZE or token in self._used_tokens:
            return
        if not is_valid_token(self.code.secret, token):
            if self._refusals.take(now):
                self._line.put((refusal_of(token), sender), now)
            return
        if len(self._joining) >= MAX_HALF_OPEN or len(self._links) >= MAX_LINKS:
            return
        if not self._handshakes.take(now):
            return
        self._used_tokens[token] = None
        if len(self._used_tokens) > TOKENS_REMEMBERED:
            del self._used_tokens[next(iter(self._used_tokens))]
        quic = QuicConnection(
            configuration=self._configuration, original_destination_connection_id=header.destination_cid
        )
        link = QuicLink(quic, self.code)
        self._links.append(link)
        self._joining.append(JoiningLink(link, now + JOIN_LIMIT))
        link.take_packet(data, sender, now)

    def _watch_joins(self, now: float) -> None:
        for joining in self._joining:
            if now > joining.deadline and not joining.link.is_open:
                joining.link.close("Joining took too long.")
        self._joining = [each for each in self._joining if not (each.link.is_open or each.link.is_closed)]


class GuestTransport(QuicTransport):
    """Joins the host of one code."""

    leaving = GUEST_LEFT

    def __init__(self, route: PacketRoute, line: LineQuality, code: JoinCode) -> None:
        super().__init__(route, line)
        configuration = quic_configuration(is_guest=True)
        configuration.verify_mode = ssl.CERT_NONE  # The link checks the code's fingerprint instead.
        configuration.token = make_token(code.secret)
        self._code = code
        self._refusal = refusal_of(configuration.token)
        self._quic = QuicConnection(configuration=configuration)
        self._link = QuicLink(self._quic, code)
        self._links.append(self._link)
        self._deadline: float | None = None

    def _take_packet(self, data: bytes, sender: NetAddress, now: float) -> None:
        if data == self._refusal and not self._link.is_open:
            self._link.close(STALE_CODE)
        elif self._link.has_begun:
            self._link.take_packet(data, sender, now)

    def _watch_joins(self, now: float) -> None:
        if self._link.is_open or self._link.is_closed:
            return
        if self._deadline is None:
            self._deadline = now + JOIN_LIMIT
        if self._route.problem is not None:
            self._link.close(self._route.problem)
        elif now >= self._deadline:
            self._link.close(self._no_answer())
        elif self._route.is_ready and not self._link.has_begun:
            self._quic.connect(THE_HOST, now)

    def _no_answer(self) -> str:
        if self._code.room is not None:
            return f"The host doesn't answer through the relay at {self._code.address}."
        return (
            f"The host at {self._code.address} doesn't answer. It must be on your network, "
            "or have that UDP port forwarded, or else use a relay."
        )
