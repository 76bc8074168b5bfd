"""The screen on which the player chooses their keys."""

from collections.abc import Callable

from engine.ecs.input.bindings import STANDARD, Binding
from engine.ecs.input.controls import label_of
from engine.ecs.input.input import Input, source_of
from engine.features.ui.theme import Theme
from engine.features.ui.widgets import Ui

Row = tuple[str, int]
"""A binding's name, and 0 for an action or an axis's positive side, or 1 for its negative."""
_SIDES = {
    "move": ("forward", "back"),
    "turn": ("left", "right"),
    "strafe": ("right", "left"),
    "rise": ("up", "down"),
    "look_sideways": ("left", "right"),
    "look_up": ("+", "\N{MINUS SIGN}"),
    "zoom": ("in", "out"),
}


class Rebinding:
    def __init__(self, state: Input) -> None:
        self._input, self._feed, self._player = state, source_of(state), 0
        self._shows_all = False

    def show(self, ui: Ui, theme: Theme, close: Callable[[], None], *, has_played: bool) -> None:
        feed, seated = self._feed, sorted(self._feed.seats.wanted)
        ui.label("Controls", 34)
        if len(seated) > 1:
            self._player = ui.choice("Player", self._player + 1, [each + 1 for each in seated]) - 1
        prefix, bindings = f"{self._player}:" * (len(seated) > 1), self._input.player(self._player).bindings
        unlisted = {name: each for name, each in STANDARD.items() if name not in bindings}
        # Before play, a level that is still to be loaded may read any of them.
        if not has_played and (self._shows_all or not bindings):
            bindings |= unlisted
            unlisted = {}
        rows = {
            (name, k): side
            for name, both in bindings.items()
            for k, side in enumerate(both)
            if side is not None
        }
        with ui.scroll(430):
            for row, controls in rows.items():
                clashes = [
                    (each, other)
                    for each in controls
                    for other in rows
                    if self._clash(prefix, rows, each, row, other)
                ]
                with ui.row(gap=8):
                    ui.label(_title(row, bindings), 19, align="left", width=220)
                    for pad in (False, True):
                        own = [each for each in controls if each.startswith("pad ") == pad]
                        color = theme.warning if any(each in own for each, _ in clashes) else None
                        text = ", ".join(label_of(feed.printed_on(each)) for each in own) or "-"
                        if new := ui.key(text, pad=pad, color=color, width=200):
                            sides = [*bindings[row[0]]]
                            sides[row[1]] = (new, *(each for each in controls if each not in (new, *own[:1])))
                            feed.choose(feed.chosen | {prefix + row[0]: (sides[0] or (), sides[1])})
                for control, other in clashes[:1]:
                    text = f"{label_of(feed.printed_on(control))} is also {_title(other, bindings)}"
                    ui.label(text, 16, color=theme.warning, align="right")
        with ui.row():
            if ui.button("Back"):
                close()
            if ui.button("Use the defaults", enabled=bool(feed.chosen)):
                feed.choose({})
            if unlisted and not has_played and ui.button("More controls"):
                self._shows_all = True

    def _clash(
        self, prefix: str, rows: dict[Row, tuple[str, ...]], control: str, row: Row, other: Row
    ) -> bool:
        """Two that the game itself gave one control, as it may for walking and for driving, don't clash."""

        def is_given(name: str, side: int) -> bool:
            given = self._feed.given.get(prefix + name) or self._feed.given.get(name) or STANDARD.get(name)
            return given is not None and control in (given[side] or ())

        return other != row and control in rows[other] and not (is_given(*row) and is_given(*other))


def _title(row: Row, bindings: dict[str, Binding]) -> str:
    name, side = row
    way = "" if bindings[name][1] is None else _SIDES.get(name, _SIDES["look_up"])[side]
    return f"{name.replace('_', ' ').capitalize()} {way}".strip()
