"""The player's language, and the game's catalogues, as a game sees them."""

import warnings
from typing import TYPE_CHECKING

from engine.assets.paths import locate
from engine.ecs.effects import effects
from engine.ecs.files import PathLike
from engine.ecs.world import World
from engine.errors import EngineError, EngineWarning, require
from engine.languages.codes import closest, reads_right_to_left, standard_code
from engine.languages.translator import Translator

if TYPE_CHECKING:
    from engine.languages.shelf import CatalogueShelf


class LanguageChoice:
    """`app.runtime.language`: the language that is in force, and the catalogues behind it."""

    def __init__(self, world: World) -> None:
        self.source = "en"
        self.code = "en"
        self.is_chosen = False
        """Whether the game or the player has chosen, and not the system."""
        self.is_right_to_left = False
        self.shelf: CatalogueShelf | None = None
        """None until a catalogue is needed."""
        self._world = world
        self._translator: Translator | None = None

    @property
    def offered(self) -> list[str]:
        return list(dict.fromkeys([self.source, *(self.shelf.languages if self.shelf else ())]))

    def open_shelf(self) -> "CatalogueShelf":
        from engine.languages.shelf import CatalogueShelf

        if self.shelf is None:
            self.shelf = CatalogueShelf()
        return self.shelf

    def switch_to(self, code: str) -> None:
        shelf = self.open_shelf()
        self.code = code
        self.is_right_to_left = reads_right_to_left(code)
        self._world.make_current()
        self._take_catalogues(shelf)
        problems = shelf.problems_of(code)
        if problems:
            others = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
            warnings.warn(f"{problems[0]}{others}. `ecliptic check` lists every mistake", EngineWarning, 1)

    def reload(self) -> list[str]:
        """Take up the catalogues that have been saved, and return what is wrong in those in force."""
        if self.shelf is None:
            return []
        self.shelf.look_for_files()
        self._take_catalogues(self.shelf)
        return self.shelf.problems_of(self.code)

    def _take_catalogues(self, shelf: "CatalogueShelf") -> None:
        if self._translator is None:
            self._translator = Translator(self._world)
        catalogues = shelf.catalogues_for(self.code)
        if catalogues != self._translator.catalogues:
            self._translator.catalogues = catalogues


class Languages:
    """`app.languages`: the game's translations, and the one that the player reads. `tr` uses them."""

    def __init__(self, world: World, choice: LanguageChoice) -> None:
        self._choice = choice
        self._effects = effects(world)

    def add(self, folder: PathLike, *, source: str | None = None) -> None:
        """Use the gettext catalogues in a folder: `ja.po`, or `ja/LC_MESSAGES/messages.po`.

        `source` is the language that the game's own text is in, at first "en". Until a language is chosen,
        it is the system's if the game has that. A later folder's entries override an earlier one's.
        """
        path = locate(folder)
        require(path.is_dir(), f"{path}: there is no such folder; give the one that holds ja.po and the like")
        choice = self._choice
        if source is not None:
            choice.source = _checked_code(source)
        choice.open_shelf().add(path)
        choice.switch_to(choice.code if choice.is_chosen else _system_language(choice.offered))

    @property
    def current(self) -> str:
        """The code of the player's language, such as "ja" or "pt_BR". No tick may depend on it."""
        return self._choice.code

    @current.setter
    def current(self, code: str) -> None:
        standard = _checked_code(code)

        def choose() -> None:
            self._choice.is_chosen = True
            self._choice.switch_to(standard)

        self._effects.lasting(choose)

    @property
    def available(self) -> dict[str, str]:
        """The source's language and those that the game has catalogues for: each one's own name, by code."""
        codes = self._choice.offered
        if codes == ["en"]:
            return {"en": "English"}
        from engine.languages.names import own_name

        return {code: own_name(code) for code in codes}

    @property
    def is_right_to_left(self) -> bool:
        """Whether the current language is written from right to left, as Arabic is. Menus then mirror."""
        return self._choice.is_right_to_left


def _checked_code(text: str) -> str:
    code = standard_code(text)
    if code is None:
        raise EngineError(f'a language is given by its code, such as "ja" or "pt_BR", not {text!r}')
    return code


def _system_language(offered: list[str]) -> str:
    """The first that the system asks for and the game has, or else the source's."""
    from engine.platform.system_languages import system_languages

    for code in filter(None, map(standard_code, system_languages())):
        if match := closest(code, offered):
            return match
    return offered[0]
