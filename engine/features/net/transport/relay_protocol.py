"""What a relay and its members say to each other.

A member repeats a request for as long as it stays. The relay answers one that lacks a fresh cookie with
a cookie and nothing else, so an address gets in only by showing that it receives what is sent to it.
Any other packet is one byte, which is a guest's slot, and then what is to be forwarded.
"""

import hashlib
import struct
from enum import IntEnum
from typing import NamedTuple

RELAY_PORT = 4433
ROOM_SIZE = 10
ROOM_KEY_SIZE = 16
NONCE_SIZE = 8
COOKIE_SIZE = 16
MAX_PACKET = 1300
MAX_SLOTS = 64  # a first byte below this is a slot

REQUEST_MARK = b"\xf1ER1"
REPLY_MARK = b"\xf2ER1"
REQUEST = struct.Struct(f"4sB{NONCE_SIZE}s{COOKIE_SIZE}s{ROOM_KEY_SIZE}s")
REPLY = struct.Struct(f"4sB{NONCE_SIZE}s{COOKIE_SIZE}s")  # shorter than a request, so it can't amplify


class RelayVerb(IntEnum):
    HOST = 1
    JOIN = 2
    LEAVE = 3


class RelayStatus(IntEnum):
    ASK_AGAIN = 1
    ADMITTED = 2
    NO_ROOM = 3
    ROOM_FULL = 4
    RELAY_FULL = 5


class RelayRequest(NamedTuple):
    verb: RelayVerb
    nonce: bytes  # the reply repeats it, so that only the relay can answer
    cookie: bytes
    subject: bytes  # a host's room key, or the room that a guest wants


class RelayReply(NamedTuple):
    status: RelayStatus
    nonce: bytes
    cookie: bytes


def room_of(key: bytes) -> bytes:
    """A code holds the room. Only the host holds the key, which is needed to open or move it."""
    return hashlib.sha256(b"ecliptic room" + key).digest()[:ROOM_SIZE]


def write_request(request: RelayRequest) -> bytes:
    return REQUEST.pack(REQUEST_MARK, *request)


def write_reply(reply: RelayReply) -> bytes:
    return REPLY.pack(REPLY_MARK, *reply)


def read_request(packet: bytes) -> RelayRequest | None:
    try:
        mark, verb, nonce, cookie, subject = REQUEST.unpack(packet)
        return RelayRequest(RelayVerb(verb), nonce, cookie, subject) if mark == REQUEST_MARK else None
    except (struct.error, ValueError):
        return None


def read_reply(packet: bytes) -> RelayReply | None:
    try:
        mark, status, nonce, cookie = REPLY.unpack(packet)
        return RelayReply(RelayStatus(status), nonce, cookie) if mark == REPLY_MARK else None
    except (struct.error, ValueError):
        return None
