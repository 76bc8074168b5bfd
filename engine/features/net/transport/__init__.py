"""How bytes reach another machine.

`link` has the interface, and `line` simulates a bad connection. `memory` is a network with no sockets.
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
]
