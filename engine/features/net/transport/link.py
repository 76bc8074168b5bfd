"""What the rest of online play knows of a network: links, their events and their limits."""

from dataclasses import dataclass
from typing import Protocol

from engine import EngineError

MAX_DATAGRAM = 1100  # bytes, so that one fits in a packet of any network
MAX_GUEST_MESSAGE = 64 * 1024
MAX_HOST_MESSAGE = 32 * 1024 * 1024
MAX_REASON = 400  # characters
SILENCE_LIMIT = 10.0  # seconds without a packet, after which a link closes

HOST_SILENT = f"The connection to the host was lost: nothing came for {SILENCE_LIMIT:g} seconds."
GUEST_SILENT = f"The connection to the player was lost: nothing came for {SILENCE_LIMIT:g} seconds."
GUEST_DROPPED = (
    f"The host dropped this player, because nothing came from this machine for {SILENCE_LIMIT:g} seconds. "
    "Join again with the same code to come back."
)
HOST_LEFT = "The host has left."
GUEST_LEFT = "The player has left."


@dataclass
class LineQuality:
    """What is done to all that this machine sends, to try a bad line. It may be edited at any time."""

    latency: float = 0.0  # seconds
    jitter: float = 0.0  # seconds, either side of the latency
    loss: float = 0.0  # the share of packets that are dropped

    @property
    def is_cut(self) -> bool:
        """With a loss of 1, nothing comes in either."""
        return self.loss >= 1


class Link(Protocol):
    """One peer that has proved that it holds the code. Sending on a closed link does nothing."""

    bytes_sent: int
    bytes_received: int

    def send_datagram(self, data: bytes) -> None:
        """Send at most MAX_DATAGRAM bytes in the next flush. They may be lost, doubled or reordered."""

    def send_message(self, data: bytes) -> None:
        """Send at most MAX_GUEST_MESSAGE or MAX_HOST_MESSAGE bytes. They come whole, once and in order."""

    def close(self, reason: str) -> None:
        """End the link. Both ends get a LinkClosed with this reason. Messages on their way may be lost."""


@dataclass(frozen=True)
class LinkOpened:
    link: Link


@dataclass(frozen=True)
class DatagramCame:
    link: Link
    data: bytes


@dataclass(frozen=True)
class MessageCame:
    link: Link
    data: bytes


@dataclass(frozen=True)
class LinkClosed:
    """A link's last event. A guest also gets one, with no LinkOpened before it, if its join fails."""

    link: Link
    reason: str


LinkEvent = LinkOpened | DatagramCame | MessageCame | LinkClosed


class Transport(Protocol):
    """A host's or a guest's end of the network. `now` is in seconds, on any clock that never goes back."""

    @property
    def problem(self) -> str | None:
        """Why nobody can reach this host at present, such as a relay that doesn't answer."""

    def receive(self, now: float) -> list[LinkEvent]:
        """What has happened since the last call. It never blocks."""

    def flush(self, now: float) -> None:
        """Send what is due. Call it in every frame, since it also keeps the links alive."""

    def close(self) -> None:
        """Tell the peers that this machine has left, and free the socket."""


def require_size(what: str, data: bytes, limit: int) -> None:
    """Refuse to send what the peer would refuse to take."""
    if len(data) > limit:
        raise EngineError(f"{what} of {len(data):,} bytes is too large to send: the limit is {limit:,}")


def printable(reason: str) -> str:
    """A peer's text, cut short and with no control characters, so that it is safe to show."""
    return "".join(letter if letter.isprintable() else " " for letter in reason[:MAX_REASON])
