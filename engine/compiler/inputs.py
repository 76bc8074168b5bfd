"""What compiled code is given each time that it runs, and what must still hold for it to be right."""

import struct
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from engine.compiler.code import Reg


@dataclass(eq=False)
class InputOrigin:
    """A Python object that is fetched again before each run, such as a global or a resource's field."""

    name: str
    parent: "InputOrigin | None"
    step: Callable[[Any], Any]
    """It gets the parent's object, or else the run's root."""
    sample: Any
    """The object, while the code is being written."""
    look: Callable[[Any], Any] = type
    """What the code takes for granted about it."""
    seen: Any = None
    is_passed_on: bool = False
    """Whether an event may hold the object, which is then kept in `latest` at each fetch."""
    latest: Any = None


@dataclass
class InputWord:
    reg: Reg
    source: InputOrigin | None
    read: Callable[[Any], Any]
    early: bool


class Inputs:
    def __init__(self, root: Any) -> None:
        self.pretended: Mapping[str, Any] = {}
        """Objects to translate for in place of the real ones, by their sources' names."""
        self._root = root
        self._sources: dict[Hashable, InputOrigin] = {}
        self._words: dict[Hashable, InputWord] = {}

    def restore(self, sources: list[InputOrigin], words: list[InputWord]) -> None:
        """Take those of an earlier translation, which can't be added to."""
        self._sources = dict(enumerate(sources))
        self._words = dict(enumerate(words))

    @property
    def sources(self) -> list[InputOrigin]:
        """Each comes after its parent."""
        return list(self._sources.values())

    @property
    def words(self) -> list[InputWord]:
        return list(self._words.values())

    @property
    def parameters(self) -> list[Reg]:
        return [word.reg for word in self._words.values()]

    def source(
        self, name: str, parent: InputOrigin | None, key: Hashable, step: Callable[[Any], Any]
    ) -> InputOrigin:
        if (parent, key) not in self._sources:
            sample = step(parent.sample if parent else self._root)
            if not parent or parent.name != name:  # one with its parent's name is worked out from that
                sample = self.pretended.get(name, sample)
            self._sources[parent, key] = InputOrigin(name, parent, step, sample)
        return self._sources[parent, key]

    def word(
        self,
        key: Hashable,
        kind: str,
        read: Callable[[Any], Any],
        source: InputOrigin | None = None,
        *,
        early: bool = False,
    ) -> Reg:
        """A number, or for "ptr" an array, that `read` gets from a source's object or from the root."""
        if (source, key) not in self._words:
            self._words[source, key] = InputWord(Reg(kind, f"%in{len(self._words)}"), source, read, early)
        return self._words[source, key].reg

    def source_of(self, reg: Reg) -> InputOrigin | None:
        return next((word.source for word in self._words.values() if word.reg == reg), None)

    def close(self) -> None:
        """Note what was taken for granted, and let go of the objects."""
        for source in self._sources.values():
            source.seen, source.sample = source.look(source.sample), None
        self._root = None
        self._format = struct.Struct("".join("d" if reg.type == "double" else "q" for reg in self.parameters))

    def fetch(self, root: Any, *, checked: bool) -> dict[InputOrigin | None, Any] | None:
        """Each source's object, or None if the code no longer suits them."""
        found: dict[InputOrigin | None, Any] = {None: root}
        try:
            for source in self._sources.values():
                found[source] = value = source.step(found[source.parent])
                if source.is_passed_on:
                    source.latest = value
                if checked and source.look(value) != source.seen:
                    return None
        except Exception:  # compiling again meets the same fault, and can say on which line
            if not checked:
                raise
            return None
        return found

    def pack(self, found: dict[InputOrigin | None, Any]) -> tuple[bytes, list[Any]]:
        """The parameters as 64-bit words, and the arrays that must outlive the run. Each goes as its id()."""
        words = self._words.values()
        for word in words:
            if word.early:
                word.read(found[word.source])
        values = [word.read(found[word.source]) for word in words]
        numbers = (id(v) if w.reg.type == "ptr" else v for w, v in zip(words, values, strict=True))
        return self._format.pack(*numbers), values
