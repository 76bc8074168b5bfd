"""One world's language, and looking messages up in it."""

from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakValueDictionary, ref

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.esper_context import current_context_name

if TYPE_CHECKING:
    from engine.languages.catalogue import Catalogue


class MessageKey(NamedTuple):
    """What a catalogue knows a message by: its `msgctxt`, or "", and its `msgid`."""

    context: str
    text: str


class Translator:
    """The catalogues that are in force for a world."""

    def __init__(self, world: BaseWorld) -> None:
        self.catalogues: list[Catalogue] = []
        """The first that has a message gives it. The list is replaced, and never edited."""
        self._internals = ref(internals(world))
        _by_context[internals(world).context.name] = self

    @property
    def is_in_tick(self) -> bool:
        world_internals = self._internals()
        return world_internals is not None and world_internals.in_tick

    def find(self, key: MessageKey, count: float | None = None) -> str | None:
        """The translation, with its placeholders unfilled, or None if there is none."""
        for catalogue in self.catalogues:
            translation = catalogue.find(key, count)
            if translation:
                return translation
        return None


_by_context: WeakValueDictionary[str, Translator] = WeakValueDictionary()


def translator_of(world: BaseWorld) -> Translator | None:
    """None for a world whose game has not used its languages."""
    return _by_context.get(internals(world).context.name)


def current_translator() -> Translator | None:
    """That of the world which was last used, as for esper's functions. A tick has none."""
    translator = _by_context.get(current_context_name())
    return None if translator is None or translator.is_in_tick else translator
