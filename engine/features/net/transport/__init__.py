"""How bytes reach another machine.

`link` has the interface, and `line` simulates a bad connection. `memory` is a network with no sockets.
`opening` starts a real one from `addresses` and `codes`. Its packets take one of the `routes`, over `udp`.
`quic` admits peers by their `credentials`, and `quic_link` is a connection, with `framing` and `congestion`.
`relay_protocol` is what a relay's members say, `relay` has its rules, and `relay_server` its socket.
"""

from .link import (
    MAX_DATAGRAM,
    MAX_GUEST_MESSAGE,
    MAX_HOST_MESSAGE,
    SILENCE_LIMIT,
    DatagramCame,
    LineQuality,
    Link,
    LinkClosed,
    LinkEvent,
    LinkOpened,
    MessageCame,
    Transport,
)
from .opening import connect, listen
from .relay_server import serve_relay

__all__ = [
    "MAX_DATAGRAM",
    "MAX_GUEST_MESSAGE",
    "MAX_HOST_MESSAGE",
    "SILENCE_LIMIT",
    "DatagramCame",
    "LineQuality",
    "Link",
    "LinkClosed",
    "LinkEvent",
    "LinkOpened",
    "MessageCame",
    "Transport",
    "connect",
    "listen",
    "serve_relay",
]
