"""What the menus do as an online match begins, stalls and ends."""

from engine import App, World, tr
from engine.plugin import player_changes

from .stack import ScreenDefinition, ScreenStack
from .ui import Ui

_STALL_SECONDS = 0.5
"""After so long without a tick, the player is told that the line is to blame."""
_NOTICE_SECONDS = 4.0
_BEFORE_PLAY = ("waiting", "joining")


class MatchFollower:
    """Opens and closes the screen "online", if the game has it, and shows a line of news over the match."""

    def __init__(self, app: App, stack: ScreenStack) -> None:
        self._app = app
        self._stack = stack
        self.is_active = False
        """Whether the game was online at the last `follow`."""
        self._state = "offline"
        self._has_played = False
        self._players: list[int] = []
        self._last_tick = 0
        self._stalled_seconds = 0.0
        self._notice = ""
        self._notice_seconds = 0.0
        self._sign = ScreenDefinition(self._show_sign, panel=False, when=self._sign_text)

    def follow(self, seconds: float) -> None:
        """Call it in each frame while online, and once more afterwards."""
        net = self._app.net
        if net.state == self._state and self._has_backed_out():
            net.leave()
        if self.is_active != self._stack.is_online:
            self.is_active = self._stack.is_online
            self._on_going_online_or_offline()
        if net.state != self._state:
            self._state = net.state
            self._on_new_state(net.state)
        if net.state == "playing":
            self._follow_players()
        self._notice_seconds -= seconds
        self._stalled_seconds = self._stalled_seconds + seconds if self._app.tick == self._last_tick else 0.0
        self._last_tick = self._app.tick

    def tell(self, notice: str) -> None:
        """Show a line for a few seconds."""
        self._notice = notice
        self._notice_seconds = _NOTICE_SECONDS

    def _on_going_online_or_offline(self) -> None:
        stack = self._stack
        stack.apply_pause()
        stack.huds = [hud for hud in stack.huds if hud.definition is not self._sign]
        if self.is_active:
            stack.add_hud(self._sign)
            self._notice_seconds = 0.0

    def _on_new_state(self, state: str) -> None:
        stack = self._stack
        had_played = self._has_played
        self._has_played = state == "playing" or (had_played and state in _BEFORE_PLAY)
        if "online" not in stack.definitions or (had_played and self._has_played):
            return
        if state in _BEFORE_PLAY:
            self._open_lobby()
        elif state == "playing":
            self._players = list(self._app.net.players)
            self._stalled_seconds = 0.0
            stack.close_players_own()
        else:
            if had_played and stack.first:
                stack.close_all()
                stack.open(stack.first)
            if state == "lost":
                stack.open("online")

    def _open_lobby(self) -> None:
        """Play begins from the host's state, so the host presses the title's Play now."""
        stack = self._stack
        start_game = stack.definitions[stack.first].on_skip if stack.first else None
        if start_game and stack.has_title_open and not stack.is_guest:
            screens = stack.screens
            with player_changes(self._app):
                start_game()
            stack.reopen(screens)
        stack.open("online")

    def _has_backed_out(self) -> bool:
        """Nothing would show why time stands still once the lobby is closed, so closing it leaves."""
        is_in_lobby = self._state in _BEFORE_PLAY and not self._has_played
        return is_in_lobby and "online" in self._stack.definitions and not self._stack.is_open("online")

    def _follow_players(self) -> None:
        players = self._app.net.players
        if players == self._players:
            return
        for seat in set(players) - set(self._players) if self._players else ():
            self.tell(tr("Player {number} has joined.", number=seat + 1))
        for seat in set(self._players) - set(players):
            self.tell(tr("Player {number} has left.", number=seat + 1))
        self._players = list(players)

    def _sign_text(self, world: World) -> str:
        if self._has_played and self._stalled_seconds > _STALL_SECONDS:
            return tr("Waiting for the connection…")
        return self._notice if self._notice_seconds > 0 else ""

    def _show_sign(self, ui: Ui, world: World) -> None:
        with ui.panel(anchor="bottom", offset=(0, -48)):
            ui.label(self._sign_text(world), 17)
