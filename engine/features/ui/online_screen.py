"""The ready-made screen "online": hosting, joining, waiting and leaving."""

from typing import TYPE_CHECKING, Literal

from engine import App, EngineError, World, tr

from .stack import ScreenStack
from .ui import Ui

if TYPE_CHECKING:
    from engine import Net

_WIDTH = 560
_LONGEST_CODE = 600
_LONGEST_RELAY = 260
_GROUPS_IN_A_LINE = 4
_SMALL = 18


class OnlineScreen:
    """`Screens.add_online` describes it. `MatchFollower` opens and closes it as the match goes."""

    def __init__(self, app: App, stack: ScreenStack, most_players: int, relay: str) -> None:
        self._app = app
        self._stack = stack
        self._most_players = most_players
        self._players = 2
        self._relay = relay
        self._typed_code = ""
        self._page: Literal["choose", "host", "join"] = "choose"
        self._notice = ""
        """An error, or word that the code has been copied."""
        self._shown_state = "offline"
        self._shown_version = -1
        """The stack's version when the screen was last shown."""

    def online(self, ui: Ui, world: World) -> None:
        net = self._app.net
        if self._shown_version != self._stack.version:
            self._shown_version = self._stack.version
            self._page = "choose"
            self._notice = ""
        if self._shown_state != net.state:  # A press that was meant for the last page mustn't hit Cancel.
            self._shown_state = net.state
            self._turn_to("choose")
        with ui.column(width=_WIDTH):
            if net.state == "lost":
                self._show_loss(ui, net)
            elif net.state != "offline":
                self._show_match(ui, net)
            elif self._page == "host":
                self._show_hosting(ui, net)
            elif self._page == "join":
                self._show_joining(ui, net)
            else:
                self._show_choice(ui)

    def _show_choice(self, ui: Ui) -> None:
        ui.label(tr("Online"), 34)
        if ui.button(tr("Host a match")):
            self._turn_to("host")
        if ui.button(tr("Join a match")):
            self._turn_to("join")
        if ui.button(tr("Back")):
            self._stack.close()

    def _show_hosting(self, ui: Ui, net: "Net") -> None:
        ui.label(tr("Host a match"), 34)
        if self._most_players > 2:
            self._players = ui.choice(tr("Players"), self._players, range(2, self._most_players + 1))
        self._relay = ui.text_field(tr("Relay"), self._relay, limit=_LONGEST_RELAY)
        self._show_hint(ui, tr("With no relay, friends must be on your network, or you must forward a port."))
        self._show_notice(ui)
        if ui.button(tr("Host")):
            try:
                net.host(self._players, relay=self._relay.strip() or None)
            except EngineError as error:
                self._notice = _as_sentence(str(error))
        if ui.button(tr("Back")):
            self._turn_to("choose")

    def _show_joining(self, ui: Ui, net: "Net") -> None:
        ui.label(tr("Join a match"), 34)
        self._show_hint(ui, tr("Paste the code that the host has sent you."))
        self._typed_code = ui.text_field(tr("Code"), self._typed_code, limit=_LONGEST_CODE)
        if ui.button(tr("Paste")):
            self._typed_code = "".join(self._app.window.clipboard.split())[:_LONGEST_CODE]
            self._notice = "" if self._typed_code else tr("Nothing has been copied.")
        self._show_notice(ui)
        if ui.button(tr("Join"), enabled=bool(self._typed_code.strip())):
            try:
                net.join(self._typed_code.strip())
            except EngineError as error:
                self._notice = _as_sentence(str(error))
        if ui.button(tr("Back")):
            self._turn_to("choose")

    def _show_match(self, ui: Ui, net: "Net") -> None:
        is_host = not self._stack.is_guest
        titles = {"waiting": tr("Waiting for players"), "joining": tr("Joining…"), "playing": tr("Online")}
        ui.label(titles[net.state], 34)
        if net.seats:
            ui.label(tr("Players: {count} of {seats}", count=len(net.players), seats=net.seats))
        if net.state == "playing":
            self._show_hint(ui, tr("Ping: {milliseconds} ms", milliseconds=round(net.stats.ping * 1000)))
        if is_host:
            self._show_code(ui, net)
        if is_host and net.state == "waiting" and net.seats > 2:  # noqa: SIM102
            if ui.button(tr("Start without the others"), enabled=len(net.players) > 1):
                net.start()
        if net.state == "playing" and ui.button(tr("Back")):
            self._stack.close()
        if net.state != "playing":
            leave = tr("Cancel")
        elif is_host:
            leave = tr("End the match")
        else:
            leave = tr("Leave the match")
        if ui.button(leave):
            net.leave()

    def _show_code(self, ui: Ui, net: "Net") -> None:
        self._show_hint(ui, tr("Send this code to your friends. Anyone who has it can join."))
        ui.label(_in_lines(net.code), _SMALL)
        if net.reason:
            ui.label(_as_sentence(net.reason), _SMALL, color=self._stack.theme.warning, width=_WIDTH)
        if ui.button(self._notice or tr("Copy the code")):
            self._app.window.clipboard = net.code
            self._notice = tr("Copied.")

    def _show_loss(self, ui: Ui, net: "Net") -> None:
        ui.label(tr("Not connected"), 34)
        ui.label(_as_sentence(net.reason), color=self._stack.theme.warning, width=_WIDTH)
        if ui.button(tr("Back")):
            net.leave()
            self._stack.close()
        if net.code and ui.button(tr("Try again")):
            try:
                net.join(net.code)
            except EngineError as error:
                self._notice = _as_sentence(str(error))
        self._show_notice(ui)

    def _turn_to(self, page: Literal["choose", "host", "join"]) -> None:
        self._page = page
        self._stack.reset_focus()
        self._notice = ""

    def _show_hint(self, ui: Ui, text: str) -> None:
        ui.label(text, _SMALL, color=self._stack.theme.muted, width=_WIDTH)

    def _show_notice(self, ui: Ui) -> None:
        if self._notice:
            ui.label(self._notice, _SMALL, color=self._stack.theme.warning, width=_WIDTH)


def _in_lines(code: str) -> str:
    groups = code.split("-")
    starts = range(0, len(groups), _GROUPS_IN_A_LINE)
    return "\n".join("-".join(groups[start : start + _GROUPS_IN_A_LINE]) for start in starts)


def _as_sentence(message: str) -> str:
    """The network's own words, which are translated if a catalogue has them."""
    return tr(message[:1].upper() + message[1:].removesuffix(".") + ".")
