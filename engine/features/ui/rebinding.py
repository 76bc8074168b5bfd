"""The ready-made screen "controls", on which the player chooses their keys."""

from typing import NamedTuple

from engine import App, World, tr
from engine.plugin import Binding, RawInput

from .actions import is_pad
from .lettering import words_shown
from .ui import Ui

_SIDE_NAMES = {
    "move": ("forward", "back"),
    "turn": ("left", "right"),
    "strafe": ("right", "left"),
    "rise": ("up", "down"),
    "look_sideways": ("left", "right"),
    "zoom": ("in", "out"),
}
_OTHER_SIDE_NAMES = ("+", "\N{MINUS SIGN}")


def translated_label(raw: RawInput, control: str) -> str:
    return words_shown(tr(raw.label(control), context="pad" if is_pad(control) else "key"))


class _BindingRow(NamedTuple):
    """One row of the screen: an action, or one side of an axis."""

    name: str
    binding: Binding
    side: int
    """0 for an action or an axis's positive side, and 1 for its negative side."""
    controls: tuple[str, ...]

    @property
    def title(self) -> str:
        title = self.name.replace("_", " ").capitalize().strip()
        _, negative = self.binding
        if negative is None:
            return tr(title, context="action")
        if self.name in _SIDE_NAMES:
            return tr(f"{title} {_SIDE_NAMES[self.name][self.side]}", context="action")
        return tr(title, context="action") + " " + _OTHER_SIDE_NAMES[self.side]

    def with_controls(self, controls: tuple[str, ...]) -> Binding:
        """The whole binding, with others in place of this row's controls."""
        positive, negative = self.binding
        return (controls, negative) if self.side == 0 else (positive, controls)


class _Clash(NamedTuple):
    """A control of one row that another row has too."""

    control: str
    other: _BindingRow


class ControlsScreen:
    """Lists the bindings that the game uses, each with a button for the keyboard and one for the pad."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._raw = RawInput(app.world)
        self._player = 0
        self._prefix = ""
        """With several players, what starts the name of a binding that is this player's alone."""
        self._shows_all = False

    def controls(self, ui: Ui, world: World) -> None:
        ui.label(tr("Controls"), 34)
        self._choose_player(ui)
        bindings = self._app.input.player(self._player).bindings
        seat = self._raw.own_seat
        if seat is not None:  # the machine has player 0's controls, and those that only its seat has
            bindings |= {
                name: binding
                for name, binding in self._app.input.player(seat).bindings.items()
                if name not in bindings
            }
        unlisted = {}
        if world.tick == 0:  # before play, a level that is still to be loaded may read any standard binding
            standard = self._raw.standard_bindings
            unlisted = {name: binding for name, binding in standard.items() if name not in bindings}
        if unlisted and not bindings:
            self._shows_all = True  # or else the list would shrink to the first row that the player changes
        if self._shows_all:
            bindings |= unlisted
            unlisted = {}
        rows = _rows_of(bindings)
        with ui.scroll(430):
            for row in rows:
                self._show_row(ui, row, self._clashes(row, rows))
        with ui.row():
            if ui.button(tr("Back")):
                self._app.screens.close()
            if ui.button(tr("Use the defaults"), enabled=bool(self._raw.player_bindings)):
                self._raw.player_bindings = {}
            if unlisted and ui.button(tr("More controls")):
                self._shows_all = True

    def _choose_player(self, ui: Ui) -> None:
        players = self._raw.players
        self._prefix = ""
        if self._raw.own_seat is not None:
            self._player = 0
            self._prefix = "0:" if len(players) > 1 else ""
        elif len(players) > 1:
            self._player = ui.choice(tr("Player"), self._player + 1, [player + 1 for player in players]) - 1
            self._prefix = f"{self._player}:"

    def _show_row(self, ui: Ui, row: _BindingRow, clashes: list[_Clash]) -> None:
        with ui.row(gap=8):
            ui.label(row.title, 19, align="left", width=220)
            self._show_key(ui, row, clashes, for_pad=False)
            self._show_key(ui, row, clashes, for_pad=True)
        if clashes:
            control, other = clashes[0]
            text = tr("{key} is also {action}", key=self._label(control), action=other.title)
            ui.label(text, 16, color=self._app.screens.theme.warning, align="right")

    def _show_key(self, ui: Ui, row: _BindingRow, clashes: list[_Clash], *, for_pad: bool) -> None:
        """The button for a row's controls on one device. A new control replaces the first of them."""
        controls = [control for control in row.controls if is_pad(control) == for_pad]
        has_clash = any(clash.control in controls for clash in clashes)
        color = self._app.screens.theme.warning if has_clash else None
        text = ", ".join(map(self._label, controls)) or "-"
        new = ui.key(text, pad=for_pad, color=color, width=200)
        if new:
            staying = [control for control in row.controls if control not in (new, *controls[:1])]
            self._raw.player_bindings |= {self._stored_name(row): row.with_controls((new, *staying))}

    def _stored_name(self, row: _BindingRow) -> str:
        """A choice for every player would be hidden by a binding for this one alone."""
        personal = f"{self._player}:{row.name}"
        if personal in self._raw.game_bindings or personal in self._raw.player_bindings:
            return personal
        return self._prefix + row.name

    def _label(self, control: str) -> str:
        return translated_label(self._raw, control)

    def _clashes(self, row: _BindingRow, rows: list[_BindingRow]) -> list[_Clash]:
        """Two rows that the game itself gave one control, as it may for walking and driving, don't clash."""
        clashes = []
        for control in row.controls:
            for other in rows:
                if other is row or control not in other.controls:
                    continue
                if not (self._is_default(control, row) and self._is_default(control, other)):
                    clashes.append(_Clash(control, other))
        return clashes

    def _is_default(self, control: str, row: _BindingRow) -> bool:
        """Whether a row would have this control if the player had chosen nothing."""
        defaults = self._raw.standard_bindings | self._raw.game_bindings
        binding = defaults.get(self._prefix + row.name) or defaults.get(row.name)
        return binding is not None and control in (binding[row.side] or ())


def _rows_of(bindings: dict[str, Binding]) -> list[_BindingRow]:
    rows = []
    for name, binding in bindings.items():
        for side, controls in enumerate(binding):
            if controls is not None:
                rows.append(_BindingRow(name, binding, side, controls))
    return rows
