"""`app.net`. The rest of the package is imported only when a game hosts or joins."""

import math
import os
from typing import TYPE_CHECKING, Literal, Protocol

from engine import App, EngineError
from engine.plugin import TickControl, require

from . import transport
from .stats import NetStats
from .transport import LineQuality, Transport

if TYPE_CHECKING:
    from .peer import Peer

_FEWEST_PLAYERS = 2
_MOST_PLAYERS = 4
_KEY_BYTES = 16


class MatchNetwork(Protocol):
    """The `transport` package, or a stand-in for it."""

    def listen(
        self, address: str | None, port: int | None, relay: str | None, line: LineQuality
    ) -> tuple[Transport, str]: ...

    def connect(self, code: str, line: LineQuality) -> Transport: ...


class Net:
    """`app.net`: playing a game for several players at one machine online, with its systems unchanged.

    Every machine runs every tick, and only input is sent. Each machine's devices act as its own seat, at
    once. The others' input is guessed, and when a guess proves wrong, the ticks since then are run again.
    `app.run` and `app.advance` do all of this, and `app.step` is refused.

    The clock can't be paused or scaled, and there is no rewinding. Only the host may load or restore, and
    what it edits in a menu, a hotkey, the inspector or a `player_changes` block is sent to the others.
    A guest's edits are undone. Once a second the machines compare checksums, and a guest that has drifted
    gets the host's state. `app.record` keeps only confirmed ticks, and its file replays offline.
    """

    def __init__(self, app: App) -> None:
        self._app = app
        self._control = TickControl(app)
        self._network: MatchNetwork = transport
        self._line = LineQuality()
        self._key = os.urandom(_KEY_BYTES)
        self._peer: Peer | None = None
        """That of the present match, or of the last one."""
        self._code = ""
        self._has_played = False
        """Whether any match before the present one got as far as play."""

    @property
    def state(self) -> Literal["offline", "waiting", "joining", "playing", "lost"]:
        """No ticks run while "waiting" for players or "joining". "lost" is offline again, with a `reason`."""
        return self._peer.state if self._peer else "offline"

    @property
    def reason(self) -> str:
        """Why the match was lost, or why nobody can reach this host, in words for the player."""
        return self._peer.reason if self._peer else ""

    @property
    def player(self) -> int:
        """This machine's seat. The host has 0, and so has an App that is offline. A tick can't read it."""
        if self._control.is_in_tick:
            raise EngineError(
                "a tick can't read app.net.player, since every machine must run the same tick; "
                "loop over Input.player(n) there, and use app.net.player in a frame system or a menu"
            )
        return self._online.seat if self._online else 0

    @property
    def players(self) -> list[int]:
        """The seats that are taken, for a menu. A tick reads `Input.player(n).present`."""
        return [seat for seat, is_taken in enumerate(self._online.taken if self._online else ()) if is_taken]

    @property
    def seats(self) -> int:
        """How many players the match has room for, or 0 if there is none."""
        return len(self._online.taken) if self._online else 0

    @property
    def code(self) -> str:
        """The code that was last hosted or joined."""
        return self._code

    @property
    def stats(self) -> NetStats:
        """Figures about the present match, or the last one."""
        return self._peer.stats if self._peer else NetStats()

    @property
    def _online(self) -> "Peer | None":
        return self._peer if self._peer and not self._peer.is_over else None

    def host(
        self,
        players: int = 2,
        *,
        address: str | None = None,
        port: int | None = None,
        relay: str | None = None,
    ) -> str:
        """Open a match for 2 to 4 players, and return the code that lets a friend in.

        Play begins from this world's state when the seats are full, or at `start`. A seat that is empty after
        that can be joined at any time. `address` and `port` say where friends find this machine, by default
        on its LAN. `relay` is the "host:port" of an `ecliptic relay` to meet at instead.
        """
        from .host import MatchHost
        from .identity import game_identity

        is_count = hasattr(players, "__index__") and _FEWEST_PLAYERS <= players <= _MOST_PLAYERS
        require(is_count, f"a match has {_FEWEST_PLAYERS} to {_MOST_PLAYERS} players, not {players!r}")
        self._require_offline("app.net.host")
        identity = game_identity(self._app)
        listening, self._code = self._network.listen(address, port, relay, self._line)
        self._note_last_match()
        self._peer = MatchHost(self._app, listening, identity, int(players), has_joined=self._has_played)
        return self._code

    def join(self, code: str) -> None:
        """Start to join a match. It returns at once, and `state` says how it goes.

        The host's state replaces this world's. An App that joins a match again gets its seat back.
        """
        from .guest import MatchGuest
        from .identity import game_identity
        from .protocol import Hello
        from .seating import seat_token
        from .state_transfer import hold_parts

        require(isinstance(code, str), f"a code is the text that app.net.host returned, not {code!r}")
        self._require_offline("app.net.join")
        hello = Hello(seat_token(self._key, code), game_identity(self._app), hold_parts(self._app))
        self._note_last_match()
        self._peer = MatchGuest(self._app, self._network.connect(code, self._line), hello)
        self._code = code

    def start(self) -> None:
        """On the host, begin play with those who have come. The others may join late."""
        from .host import MatchHost

        if not isinstance(self._online, MatchHost):
            raise EngineError("only the host of a match can start it; call app.net.host first")
        self._online.start()

    def leave(self) -> None:
        """Be "offline", and play on from the present state. If the host leaves, the match ends for all.

        Closing the window or the App leaves too.
        """
        require(not self._control.is_in_tick, "app.net.leave is for a menu or a hotkey; a tick can't call it")
        if self._peer:
            self._peer.stop()

    def simulate(self, latency: float = 0.0, jitter: float = 0.0, loss: float = 0.0) -> None:
        """Try a bad line: delay all that this machine sends, give or take `jitter`, and drop a share of it.

        Times are in seconds, one way. `loss=1` cuts the line. It may be called before or during a match.
        """
        for name, seconds in (("latency", latency), ("jitter", jitter)):
            is_time = isinstance(seconds, int | float) and 0 <= seconds < math.inf
            require(is_time, f"{name} is 0 seconds or more, not {seconds!r}")
        require(isinstance(loss, int | float) and 0 <= loss <= 1, f"loss runs from 0 to 1, not {loss!r}")
        self._line.latency = latency
        self._line.jitter = jitter
        self._line.loss = loss

    def _note_last_match(self) -> None:
        if self._peer and self._peer.has_played:
            self._has_played = True

    def _require_offline(self, what: str) -> None:
        self._control.require_free(what)
        require(not self._online, f"{what} can't be called during a match; call app.net.leave() first")
