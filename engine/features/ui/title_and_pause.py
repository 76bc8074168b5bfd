"""The ready-made screens "title" and "pause", which lead to the others."""

from dataclasses import dataclass

from engine import App, SavedGame, World, tr
from engine.plugin import enter_state

from .save_screens import SaveScreens
from .stack import ScreenStack
from .ui import Ui


@dataclass
class _HubScreen:
    """A screen that ends with buttons for other screens, and Quit."""

    app: App
    stack: ScreenStack
    saves: SaveScreens

    def loadable_games(self) -> list[SavedGame]:
        return [] if self.stack.is_guest else self.saves.saved_games()

    def show_buttons_for(self, ui: Ui, *names: str) -> None:
        """A screen that the game lacks gets no button, and nor does "load" while nothing can be loaded."""
        texts = {"save": tr("Save"), "load": tr("Load"), "online": tr("Online"), "settings": tr("Settings")}
        for name in names:
            if name not in self.stack.definitions or (name == "load" and not self.loadable_games()):
                continue
            if ui.button(texts[name]):
                self.stack.open(name)
        if ui.button(tr("Quit")):
            close = self.app.window.on_close or self.app.quit
            close()


@dataclass
class TitleScreen(_HubScreen):
    """`Screens.add_title` describes it."""

    text: str
    subtitle: str
    state: str | None

    def title(self, ui: Ui, world: World) -> None:
        ui.label(self.text, 84)
        if self.subtitle:
            ui.label(self.subtitle, color=self.stack.theme.accent)
        ui.space(24)
        with ui.column(width=320):
            games = self.loadable_games()
            if games and ui.button(tr("Continue")):
                self.saves.load_game(games[0].name)
            if ui.button(tr("New game") if games else tr("Play")):
                self.start_game()
            self.show_buttons_for(ui, "load", "online", "settings")

    def start_game(self) -> None:
        self.stack.close_all()
        world = self.app.world
        if self.state is None or self.stack.is_guest:
            return
        if self.state != world.state or world.tick:
            enter_state(world, self.state)
            self.stack.forget_state()


class PauseScreen(_HubScreen):
    """`Screens.add_pause` describes it."""

    def pause(self, ui: Ui, world: World) -> None:
        if self.stack.is_online:
            ui.label(tr("Menu"), 44)
            ui.label(tr("The match goes on."), 18, color=self.stack.theme.muted)
        else:
            ui.label(tr("Paused"), 44)
        ui.space(4)
        if ui.button(tr("Resume")):
            self.stack.close()
        self.show_buttons_for(ui, "save", "load", "online", "settings")
