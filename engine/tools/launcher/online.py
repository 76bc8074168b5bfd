"""`--host` and `--join`, for `ecliptic play` and for a built game."""

from dataclasses import dataclass

from engine.app.app import App
from engine.ecs.base_world import internals
from engine.errors import require

_DEFAULT_PLAYERS = 2


@dataclass(frozen=True, kw_only=True)
class OnlineRequest:
    """Those options as they were given. Making one refuses those that don't go together."""

    host: bool = False
    join: str | None = None
    players: int | None = None
    port: int | None = None
    address: str | None = None
    relay: str | None = None

    def __post_init__(self) -> None:
        require(not self.host or self.join is None, "give --host or --join, not both")
        for name in ("players", "port", "address", "relay"):
            require(self.host or getattr(self, name) is None, f"--{name} goes with --host")

    @property
    def is_wanted(self) -> bool:
        return self.host or self.join is not None

    def carry_out(self, app: App) -> None:
        """Host or join, if either was asked for. A game that lacks an online screen gets the standard one."""
        if not self.is_wanted:
            return
        if self.join is not None:
            app.net.join(self.join)
        else:
            players = _DEFAULT_PLAYERS if self.players is None else self.players
            code = app.net.host(players, address=self.address, port=self.port, relay=self.relay)
            print(f"Send this code to the other players, for --join:\n{code}", flush=True)
        may_have_menus = not internals(app.world).plugins.why_missing("Screens")
        if may_have_menus and "online" not in app.screens:
            app.screens.add_online()
