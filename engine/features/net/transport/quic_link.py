"""One QUIC connection as a Link: datagrams as its datagrams, and messages on its first stream.

aioquic has no public way to see what waits to be sent, or to reach a connection's congestion control,
so this file reads a few of its private names, and aioquic is pinned to one minor version.
"""

import hmac
import logging
import math
from dataclasses import dataclass
from typing import cast

from aioquic.quic import events
from aioquic.quic.configuration import QuicConfiguration
from aioquic.quic.connection import QuicConnection
from aioquic.quic.packet import QuicProtocolVersion

from ..errors import PeerError
from .addresses import NetAddress
from .codes import SECRET_SIZE, JoinCode
from .congestion import ALGORITHM, SLOW_FRAME, DelayCongestionControl
from .credentials import fingerprint_of
from .framing import MessageReader, frame_message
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
    LinkClosed,
    LinkEvent,
    LinkOpened,
    MessageCame,
    printable,
    require_size,
)
from .rates import TokenBucket

PROTOCOL = "ecliptic/1"
STREAM = 0
CONNECTION_ID_SIZE = 4  # every packet has one, and a host has few connections to tell apart
KEEPALIVE_PERIOD = 0.25  # seconds; it also finds the end of a cut, where QUIC's own probes back off
ACK_WAIT = 0.04  # seconds for which an acknowledgement waits for a datagram to share its packet
MAX_WAITING_DATAGRAMS = 16
PACKET_OVERHEAD = 200  # bytes, at most: a header, a tag and an acknowledgement
DATAGRAMS_PER_SECOND = 1000  # more are dropped
MESSAGES_PER_SECOND = 500  # more close the link
BURST_SECONDS = 4
LEAST_PACKET_COST = 200  # bytes, so that a limit on bytes also limits packets

WRONG_HOST = "The machine that answered is not the host that made this code."

# A peer's faults become a link's reason. Without a handler, Python would also print them.
logging.getLogger("quic").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class PeerRole:
    """What one end allows the other, and what it says of it."""

    name: str
    max_message: int
    bytes_per_second: int  # more are dropped unread
    window: int  # bytes of the stream that may be buffered out of order; aioquic grows it up to 16 times
    left: str
    silent: str


HOST_ROLE = PeerRole("host", MAX_HOST_MESSAGE, 4_000_000, 1 << 20, HOST_LEFT, HOST_SILENT)
GUEST_ROLE = PeerRole("player", MAX_GUEST_MESSAGE, 250_000, 1 << 16, GUEST_LEFT, GUEST_SILENT)


def quic_configuration(is_guest: bool) -> QuicConfiguration:
    peer = HOST_ROLE if is_guest else GUEST_ROLE
    return QuicConfiguration(
        alpn_protocols=[PROTOCOL],
        congestion_control_algorithm=ALGORITHM,
        connection_id_length=CONNECTION_ID_SIZE,
        idle_timeout=SILENCE_LIMIT,
        is_client=is_guest,
        max_data=peer.window,
        max_datagram_frame_size=MAX_DATAGRAM + 8,  # a frame's size counts its header
        max_stream_data=peer.window,
        migrate_to_preferred_address=False,
        supported_versions=[QuicProtocolVersion.VERSION_1],
    )


class QuicLink:
    """A guest's first message is the secret, and the host's is empty. Each opens the link on arrival."""

    def __init__(self, quic: QuicConnection, code: JoinCode) -> None:
        self.bytes_sent = 0  # all that UDP carries
        self.bytes_received = 0
        self.is_open = False
        self.is_closed = False
        self.connection_ids = {quic.host_cid, quic.original_destination_connection_id}
        self._quic = quic
        self._congestion = cast(DelayCongestionControl, quic._loss._cc)
        self._code = code
        self._is_guest = quic.configuration.is_client
        self._own = GUEST_ROLE if self._is_guest else HOST_ROLE
        self._peer = HOST_ROLE if self._is_guest else GUEST_ROLE
        self._is_peer_checked = not self._is_guest
        self._events: list[LinkEvent] = []
        self._reader = MessageReader(SECRET_SIZE)
        self._datagrams: list[bytes] = []
        self._sent_at = -math.inf
        self._spoke_at = -math.inf
        self._flushed_at = math.inf
        self._close_reason: str | None = None
        self._byte_allowance = TokenBucket(self._peer.bytes_per_second, self._peer.bytes_per_second)
        self._datagram_allowance = TokenBucket(DATAGRAMS_PER_SECOND, DATAGRAMS_PER_SECOND)
        self._message_allowance = TokenBucket(MESSAGES_PER_SECOND, MESSAGES_PER_SECOND * BURST_SECONDS)

    def send_datagram(self, data: bytes) -> None:
        require_size("A datagram", data, MAX_DATAGRAM)
        if self.is_open:
            self._datagrams.append(bytes(data))
            del self._datagrams[:-MAX_WAITING_DATAGRAMS]

    def send_message(self, data: bytes) -> None:
        require_size("A message", data, self._own.max_message)
        if not self.is_open:
            return
        if self._unacknowledged() + len(data) > self._own.max_message + MAX_HOST_MESSAGE:
            self.close("The connection is too slow for this game.")
        elif self._quic.can_send_stream_data(STREAM):
            self._quic.send_stream_data(STREAM, frame_message(data))

    def close(self, reason: str) -> None:
        if not self.is_closed:
            self._close_reason = printable(reason)
            self._end(reason)

    @property
    def has_begun(self) -> bool:
        return self._quic.get_peer_address() is not None

    def take_packet(self, data: bytes, sender: NetAddress, now: float) -> None:
        if self.is_closed or not self._byte_allowance.take(now, max(len(data), LEAST_PACKET_COST)):
            return
        self.bytes_received += len(data)
        try:
            self._quic.receive_datagram(data, sender, now)
        except Exception as error:  # Whatever aioquic makes of a peer's bytes must not end the game.
            self._refuse(f"a packet that can't be read ({type(error).__name__})")
        self._read_quic_events(now)

    def take_events(self, now: float) -> list[LinkEvent]:
        silent_at = self._quic._close_at
        if self.is_open and silent_at is not None and silent_at <= now and not self._quic.is_closing():
            self.close(self._peer.silent)  # QUIC would end it without a word to a peer that is only slow.
        if self.has_begun and not self.is_closed:
            # aioquic reports a peer's close only when its draining period ends, and nothing needs that wait.
            due = self._quic.get_timer()
            if due is not None and (due <= now or self._quic.is_closing()):
                self._quic.handle_timer(max(due, now))
                self._read_quic_events(now)
        taken = self._events
        self._events = []
        return taken

    def packets_to_send(self, now: float) -> list[tuple[bytes, NetAddress]]:
        if self.is_closed:
            return []
        if self.is_open and now - self._flushed_at > SLOW_FRAME:
            self._make_up_for_slow_frame(now, now - self._flushed_at)
        self._flushed_at = now
        # Datagrams are written before the stream, so with room of their own they never wait for it.
        room = 0
        if self._datagrams:
            self._spoke_at = now
            room = sum(len(data) + PACKET_OVERHEAD for data in self._datagrams)
            for data in self._datagrams:
                self._quic.send_datagram_frame(data)
            self._datagrams.clear()
        elif self.is_open and now - self._spoke_at >= KEEPALIVE_PERIOD:
            self._spoke_at = now
            self._quic.send_ping(0)
            room = PACKET_OVERHEAD
        elif self.is_open and now - self._sent_at < ACK_WAIT and not self._unacknowledged():
            return []
        self._congestion.make_room(room)
        packets = self._quic.datagrams_to_send(now)
        self._quic._datagrams_pending.clear()  # What could not go at once would be stale later.
        if packets:
            self._sent_at = now
            self.bytes_sent += sum(len(data) for data, _ in packets)
        self._read_quic_events(now)
        return packets

    def farewell(self, now: float) -> list[tuple[bytes, NetAddress]]:
        """Once the link is closed, the packets that tell the peer why. There are none if it knows."""
        if self._close_reason is None:
            return []
        self._quic.close(reason_phrase=self._close_reason)
        self._close_reason = None
        return self._quic.datagrams_to_send(now)

    def _make_up_for_slow_frame(self, now: float, seconds: float) -> None:
        """aioquic expects a call within a millisecond, so it sends a few packets and puts off its answers."""
        pacer = self._quic._loss._pacer
        pacer.bucket_max = max(pacer.bucket_max, seconds)
        for space in self._quic._loss.spaces:
            if space.ack_at is not None:
                space.ack_at = min(space.ack_at, now)

    def _unacknowledged(self) -> int:
        stream = self._quic._streams.get(STREAM)
        return 0 if stream is None else len(stream.sender._buffer)

    def _read_quic_events(self, now: float) -> None:
        try:
            while not self.is_closed and (event := self._quic.next_event()):
                self._on_quic_event(event, now)
        except PeerError as error:
            self._refuse(str(error))

    def _on_quic_event(self, event: events.QuicEvent, now: float) -> None:
        match event:
            case events.DatagramFrameReceived(data=data):
                if len(data) > MAX_DATAGRAM:
                    raise PeerError(
                        f"a datagram of {len(data):,} bytes is over the limit of {MAX_DATAGRAM:,}"
                    )
                if self.is_open and self._datagram_allowance.take(now):
                    self._events.append(DatagramCame(self, data))
            case events.StreamDataReceived():
                if event.stream_id != STREAM or event.end_stream or not self._is_peer_checked:
                    raise PeerError("data outside the stream of messages")
                self._reader.feed(event.data)
                while (message := self._reader.next_message()) is not None:
                    self._on_message(message, now)
            case events.StreamReset() | events.StopSendingReceived():
                raise PeerError("an end to the stream of messages")
            case events.HandshakeCompleted() if self._is_guest:
                self._check_host(event)
            case events.ConnectionIdIssued():
                self.connection_ids.add(event.connection_id)
            case events.ConnectionIdRetired():
                self.connection_ids.discard(event.connection_id)
            case events.ConnectionTerminated():
                self._end(self._reason_for(event))

    def _check_host(self, handshake: events.HandshakeCompleted) -> None:
        certificates = handshake.peer_certificates
        if certificates and hmac.compare_digest(fingerprint_of(certificates[0]), self._code.fingerprint):
            self._is_peer_checked = True
            self._quic.send_stream_data(STREAM, frame_message(self._code.secret))
        else:
            self.close(WRONG_HOST)

    def _on_message(self, message: bytes, now: float) -> None:
        if self.is_open:
            if not self._message_allowance.take(now):
                raise PeerError(f"more than {MESSAGES_PER_SECOND} messages a second")
            self._events.append(MessageCame(self, message))
            return
        if not self._is_guest and not hmac.compare_digest(message, self._code.secret):
            raise PeerError("a secret that is not this game's")
        self.is_open = True
        self._reader.limit = self._peer.max_message
        self._events.append(LinkOpened(self))
        if not self._is_guest:
            self.send_message(b"")

    def _reason_for(self, event: events.ConnectionTerminated) -> str:
        if event.frame_type is None:  # The peer's game closed it, and not QUIC.
            return printable(event.reason_phrase) or self._peer.left
        if event.reason_phrase == "Idle timeout":
            return self._peer.silent
        return f"The connection failed: {printable(event.reason_phrase) or f'error {event.error_code}'}."

    def _refuse(self, what: str) -> None:
        self.close(f"The {self._peer.name} sent what is not allowed: {what}.")

    def _end(self, reason: str) -> None:
        if self.is_open or self._is_guest:
            self._events.append(LinkClosed(self, reason))
        self.is_open = False
        self.is_closed = True
