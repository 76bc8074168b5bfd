"""Fuzz codes, the framing of messages, and the relay. The first byte of an input chooses which.

It opens no socket, and looks up no name.
"""

import struct
from contextlib import suppress

from engine import EngineError
from engine.features.net.errors import PeerError
from engine.features.net.transport import codes, relay_protocol
from engine.features.net.transport.addresses import NetAddress, split_address
from engine.features.net.transport.framing import MessageReader, frame_message
from engine.features.net.transport.relay import Relay, RelayLimits
from engine.features.net.transport.relay_protocol import RelayRequest, RelayVerb

MESSAGE_LIMIT = 300
LIMITS = RelayLimits(rooms=3, rooms_per_network=2, guests_per_room=2)
SENDERS = [NetAddress(host, port) for host in ("192.0.2.1", "192.0.2.2", "2001:db8::1") for port in (1, 2, 3)]
STEP = struct.Struct("BBBB")
"""What to send the relay, from whom, about which room or slot, and the seconds to wait first."""


def read_text(data: bytes) -> None:
    text = data.decode(errors="replace")
    with suppress(EngineError):
        codes.read_code(text)
    with suppress(EngineError):
        split_address(text, "relay")


def read_code_with_checksum(body: bytes) -> None:
    try:
        code = codes.read_code(codes._to_digits(body + codes._checksum(body)))
    except EngineError:
        return
    assert codes.read_code(codes.write_code(code)) == code


def read_stream(data: bytes) -> None:
    """The messages must not depend on how the stream is cut."""

    def messages_of(piece_size: int) -> list[bytes | None]:
        reader = MessageReader(MESSAGE_LIMIT)
        messages = []
        try:
            for start in range(0, len(data), piece_size):
                reader.feed(data[start : start + piece_size])
                messages += iter(reader.next_message, None)
        except PeerError:
            messages.append(None)
        return messages

    assert messages_of(3) == messages_of(len(data) + 1)


def read_relay_packet(data: bytes) -> None:
    relay_protocol.read_reply(data)
    answer = Relay(LIMITS, b"key").handle(data, SENDERS[0], 0.0)
    assert answer is None or len(answer[0]) <= len(data)


def talk_to_relay(data: bytes) -> None:
    """Each sender repeats the last cookie that it was given, which a fuzzer could not guess."""
    relay = Relay(LIMITS, b"key")
    cookies: dict[NetAddress, bytes] = {}
    now = 0.0
    for action, who, subject, wait in STEP.iter_unpack(data[: len(data) // STEP.size * STEP.size]):
        now += wait / 8
        sender = SENDERS[who % len(SENDERS)]
        packet = relay_packet(action, subject, cookies.get(sender, b""))
        answer = relay.handle(packet, sender, now)
        assert len(relay.rooms) <= LIMITS.rooms
        assert len(relay.members) == sum(1 + len(room.guests) for room in relay.rooms.values())
        if answer is None:
            continue
        sent, receiver = answer
        assert len(sent) <= len(packet)
        if reply := relay_protocol.read_reply(sent):
            assert receiver == sender
            cookies[sender] = reply.cookie
        else:
            assert relay.members[receiver].room is relay.members[sender].room


def relay_packet(action: int, subject: int, cookie: bytes) -> bytes:
    key = bytes([subject % 5]) * relay_protocol.ROOM_KEY_SIZE
    if action % 4 == 0:
        return bytes([subject]) + b"carried"
    verb = RelayVerb(action % 4)
    named = key if verb == RelayVerb.HOST else relay_protocol.room_of(key)
    return relay_protocol.write_request(RelayRequest(verb, b"", cookie, named))


DECODERS = (read_text, read_code_with_checksum, read_stream, read_relay_packet, talk_to_relay)


def seeds() -> list[bytes]:
    texts = []
    for host in ("192.0.2.1", "2001:db8::1", "relay.example"):
        for room in (None, bytes(relay_protocol.ROOM_SIZE)):
            secrets = bytes(codes.FINGERPRINT_SIZE), bytes(codes.SECRET_SIZE)
            texts.append(codes.write_code(codes.JoinCode(NetAddress(host, 4433), *secrets, room)))
    bodies = [codes._from_digits(text.replace("-", ""))[: -codes.CHECKSUM_SIZE] for text in texts]
    host, join, forward = (RelayVerb.HOST, 0, 1, 0), (RelayVerb.JOIN, 3, 1, 0), (0, 3, 0, 0)
    by_decoder = {
        read_text: [*map(str.encode, texts), b"[2001:db8::1]:4433", b"relay.example:1"],
        read_code_with_checksum: bodies,
        read_stream: [frame_message(b"") + frame_message(b"hello")],
        read_relay_packet: [relay_packet(RelayVerb.HOST, 0, b"")],
        talk_to_relay: [bytes([*host, *host, *join, *join, *forward])],
    }
    return [
        bytes([DECODERS.index(decode)]) + seed for decode, inputs in by_decoder.items() for seed in inputs
    ]


def run(data: bytes) -> None:
    if data:
        DECODERS[data[0] % len(DECODERS)](data[1:])
