"""The text that a host sends to a friend.

It is Crockford's base 32 of: a byte of flags, a port, a fingerprint, a secret, a room if there is a relay,
an IP address or a name, and a checksum.
"""

import base64
import hashlib
import unicodedata
from dataclasses import dataclass
from ipaddress import ip_address

from engine import EngineError

from .addresses import NetAddress, as_ip, is_one_machine
from .relay_protocol import ROOM_SIZE

FINGERPRINT_SIZE = 12
SECRET_SIZE = 12
CHECKSUM_SIZE = 4
MAX_TEXT = 2000
GROUP = 7  # letters between dashes

VERSION = 0x50  # in the high half of the flags
HAS_ROOM = 0x01
HAS_NAME = 0x02

STANDARD_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
DIGITS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
LOOKALIKES = str.maketrans("OIL", "011")

MISTYPED = "That code is incomplete or has a typo. Copy the whole of it, and nothing else."
OTHER_VERSION = "That code is from a different version of the game."


@dataclass(frozen=True)
class JoinCode:
    address: NetAddress  # the host's, or the relay's if there is a room
    fingerprint: bytes
    secret: bytes
    room: bytes | None = None


def write_code(code: JoinCode) -> str:
    ip = as_ip(code.address.host)
    flags = VERSION
    if code.room is not None:
        flags |= HAS_ROOM
    if ip is None:
        flags |= HAS_NAME
    host = code.address.host.encode() if ip is None else ip.packed
    body = bytes([flags]) + code.address.port.to_bytes(2) + code.fingerprint + code.secret
    body += (code.room or b"") + host
    digits = _to_digits(body + _checksum(body))
    return "-".join(digits[start : start + GROUP] for start in range(0, len(digits), GROUP))


def digits_of(text: str) -> str:
    """They are the same however a code has been typed."""
    letters = [letter for letter in unicodedata.normalize("NFKC", text).upper() if letter.isalnum()]
    return "".join(letters).translate(LOOKALIKES)


def read_code(text: str) -> JoinCode:
    """Letter case, spaces and punctuation don't matter. Anything else that is wrong raises EngineError."""
    if not isinstance(text, str) or len(text) > MAX_TEXT:
        raise EngineError(MISTYPED)
    data = _from_digits(digits_of(text))
    body = data[:-CHECKSUM_SIZE]
    if not body or data[-CHECKSUM_SIZE:] != _checksum(body):
        raise EngineError(MISTYPED)
    flags = body[0]
    if flags & ~(HAS_ROOM | HAS_NAME) != VERSION:
        raise EngineError(OTHER_VERSION)

    fields = []
    rest = body[1:]
    for size in (2, FINGERPRINT_SIZE, SECRET_SIZE, ROOM_SIZE if flags & HAS_ROOM else 0):
        fields.append(rest[:size])
        rest = rest[size:]
    port, fingerprint, secret, room = fields
    try:
        host = rest.decode("ascii") if flags & HAS_NAME else str(ip_address(rest))
    except ValueError:
        raise EngineError(MISTYPED) from None
    address = NetAddress(str(as_ip(host) or host), int.from_bytes(port))
    if not (address.port and is_one_machine(address.host)):
        raise EngineError(MISTYPED)
    return JoinCode(address, fingerprint, secret, room or None)


def _checksum(body: bytes) -> bytes:
    return hashlib.sha256(body).digest()[:CHECKSUM_SIZE]


def _to_digits(data: bytes) -> str:
    return base64.b32encode(data).decode().rstrip("=").translate(str.maketrans(STANDARD_DIGITS, DIGITS))


def _from_digits(digits: str) -> bytes:
    standard = digits.translate(str.maketrans(DIGITS, STANDARD_DIGITS))
    try:
        data = base64.b32decode(standard + "=" * (-len(standard) % 8))
    except ValueError:
        raise EngineError(MISTYPED) from None
    if _to_digits(data) != digits:
        raise EngineError(MISTYPED)
    return data
