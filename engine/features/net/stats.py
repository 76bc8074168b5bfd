"""The figures of a match."""

from dataclasses import dataclass


@dataclass
class NetStats:
    """`app.net.stats`: how the present match is going, or how the last one went. Frames may read it."""

    ping: float = 0.0
    """Seconds to the host and back, with the waits for frames. The host has that of its farthest guest."""
    delay: int = 0
    """The ticks by which input is held back. It is 0 unless ticks are too slow to run again in a frame."""
    corrections: int = 0
    """How many times a wrong guess at another player's input has been rolled back."""
    repairs: int = 0
    """How many times this guest has drifted and got the host's state. The host counts those of all guests."""
    last_repair: str = ""
    """The report of the latest repair, which names the tick and the components. It is printed too."""
    checked_tick: int = 0
    """The latest confirmed tick whose state has a checksum, which is one in each second."""
    checksum: str = ""
    """That checksum, which is the same on every machine that hasn't drifted."""
    bytes_sent: int = 0
    """All that this machine has sent in the match."""
    bytes_received: int = 0
    """All that it has received."""
