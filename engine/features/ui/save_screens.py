"""The ready-made screens "save" and "load"."""

import re
from collections.abc import Callable
from datetime import datetime
from textwrap import shorten

from engine import App, EngineError, SavedGame, World, tr
from engine.plugin import require

from .lettering import words_shown
from .stack import ScreenStack
from .ui import Ui

_THUMBNAIL_SIZE = (160, 90)
_LONGEST_SUMMARY = 48
_SLOT_NAME = re.compile(r"Slot (\d+)", re.IGNORECASE)
"""A slot's file has this name in every language."""
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class SaveScreens:
    """The two screens, with the list of saved games that they share with the title and the pause menu."""

    def __init__(self, app: App, stack: ScreenStack) -> None:
        self._app = app
        self._stack = stack
        self.slot_count = 0
        self.summarize: Callable[[World], str] | None = None
        self._games: list[SavedGame] = []
        self._listed_at_version: int | None = None
        """The stack's version when the folder was last read."""
        self._notice = ""
        """The line under the slots: a question, an error, or word that all went well."""

    def saved_games(self) -> list[SavedGame]:
        """The newest first. The folder is read once each time that a screen comes to the top."""
        if "load" in self._stack.definitions and self._listed_at_version != self._stack.version:
            self._read_folder(notice="")
        return self._games

    def save(self, ui: Ui, world: World) -> None:
        games = {game.name.casefold(): game for game in self.saved_games()}
        names = [f"Slot {number + 1}" for number in range(self.slot_count)]
        chosen = self._choose_slot(ui, tr("Save"), [(name, games.get(name.casefold())) for name in names])
        if not chosen:
            return
        question = tr("Press again to replace {slot}.", slot=_shown_name(chosen))
        if chosen.casefold() in games and self._notice != question:
            self._notice = question
            return
        try:
            self._app.saves.save(chosen, self.summarize(world) if self.summarize else None)
        except EngineError as error:
            self._notice = str(error)
        else:
            self._read_folder(notice=tr("Saved."))

    def load(self, ui: Ui, world: World) -> None:
        chosen = self._choose_slot(ui, tr("Load"), [(game.name, game) for game in self.saved_games()])
        if chosen:
            self.load_game(chosen)

    def load_game(self, name: str) -> None:
        """Load a game and close the menus, or else show what went wrong on the screen "load"."""
        try:
            require(not self._stack.is_guest, tr("Only the host can do that."))
            self._app.saves.load(name)
        except EngineError as error:
            if not (self._stack.top and self._stack.top.name == "load"):
                self._stack.open("load")
                self._listed_at_version = self._stack.version  # reading the folder would wipe the notice
            self._notice = str(error)
        else:
            self._stack.close_all()

    def _read_folder(self, notice: str) -> None:
        self._games = self._app.saves.list()
        self._listed_at_version = self._stack.version
        self._notice = notice

    def _choose_slot(self, ui: Ui, title: str, slots: list[tuple[str, SavedGame | None]]) -> str | None:
        """Show a button for each slot, and return the name of the one that was pressed."""
        ui.label(title, 34)
        chosen = None
        with ui.scroll(440, width=620):
            for name, game in slots:
                with ui.row():
                    if game and game.thumbnail:
                        ui.picture(game.thumbnail, _THUMBNAIL_SIZE)
                    if ui.button(_slot_text(name, game), size=19):
                        chosen = name
        notice = self._notice
        if not (notice or slots):
            notice = tr("There are no saved games.")
        ui.label(notice, 18, color=self._stack.theme.accent)
        if ui.button(tr("Back")):
            self._stack.close()
        return chosen


def _slot_text(name: str, game: SavedGame | None) -> str:
    if game is None:
        return _shown_name(name) + "\n" + tr("Empty")
    when = tr("Can't be read") if game.problem else _time_text(game.time)
    return "\n".join(
        words_shown(line) for line in (_shown_name(name), when, _summary_text(game.summary)) if line
    )


def _shown_name(name: str) -> str:
    """A name of the game's own, such as "Autosave", is translated if its catalogue has it."""
    slot = _SLOT_NAME.fullmatch(name)
    return tr("Slot {number}", number=slot[1]) if slot else tr(name)


def _time_text(time: datetime) -> str:
    month = tr(_MONTHS[time.month - 1], context="month")
    return tr("{day} {month} {year}, {time}", day=time.day, month=month, year=time.year, time=f"{time:%H:%M}")


def _summary_text(summary: object) -> str:
    """A game may have saved any data as its summary. Text is shown whole, and anything else is cut short."""
    if summary is None:
        return ""
    if isinstance(summary, str):
        return str(summary)
    if isinstance(summary, dict):
        summary = [f"{key}: {value}" for key, value in summary.items()]
    text = ", ".join(map(str, summary)) if isinstance(summary, list) else str(summary)
    return shorten(text, _LONGEST_SUMMARY)
