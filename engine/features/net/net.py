"""`app.net`."""

from typing import Literal

from engine import App, EngineError

from .stats import NetStats
from .transport import LineQuality


class Net:
    """`app.net`: playing a game for several players at one machine online, with its systems unchanged."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._line = LineQuality()
        self.stats = NetStats()
        """Figures about the match."""

    @property
    def state(self) -> Literal["offline", "waiting", "joining", "playing", "lost"]:
        """Ticks stand still while "waiting" for players or "joining". "lost" is offline, with a `reason`."""
        return "offline"

    @property
    def reason(self) -> str:
        """Why the match was lost, or why nobody can reach this host, in words for the player."""
        return ""

    @property
    def player(self) -> int:
        """This machine's seat. The host has 0, and so does an App that is offline."""
        return 0

    @property
    def players(self) -> list[int]:
        """The seats that are taken."""
        return []

    @property
    def seats(self) -> int:
        """How many players the match has room for."""
        return 0

    @property
    def code(self) -> str:
        """The code that was last hosted or joined."""
        return ""

    def host(
        self,
        players: int = 2,
        *,
        address: str | None = None,
        port: int | None = None,
        relay: str | None = None,
    ) -> str:
        """Open a match for 2 to 4 players, and return the code that lets a friend in."""
        raise EngineError("hosting is not there yet")

    def join(self, code: str) -> None:
        """Start to join a match. It returns at once."""
        raise EngineError("joining is not there yet")

    def start(self) -> None:
        """Begin a match that is waiting, with those who have come. The others may join late."""

    def leave(self) -> None:
        """Leave the match, and be "offline"."""

    def simulate(self, latency: float = 0.0, jitter: float = 0.0, loss: float = 0.0) -> None:
        """Make the line worse for all that this machine sends."""
        self._line.latency = latency
        self._line.jitter = jitter
        self._line.loss = loss
