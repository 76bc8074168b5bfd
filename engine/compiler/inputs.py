"""What a compiled system is given each time that it runs, and what must still hold for its code to be right.

A translation may be pickled for the next launch, along with the functions in its inputs. An inner function or
a lambda is pickled by value, but a module's own function is pickled by name, and loading it imports that
module. So the compiler gives inputs lambdas where it can, and a warm launch need not import it.
"""

import struct
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from engine.compiler.code import Reg
from engine.compiler.values import PythonObject

Getter: TypeAlias = Callable[[PythonObject], PythonObject]
"""It gets one object from another, such as an attribute, an item or a length."""


def identity(value: object) -> object:
    """The `look` of an origin whose very object is built into the code."""
    return value


def axis_length(axis: int) -> Getter:
    """Gets one of the lengths in an object's `shape`."""
    return lambda array: array.shape[axis]


@dataclass(eq=False)
class InputOrigin:
    """A Python object that is fetched again before each run, such as a global or a resource's field."""

    name: str
    """Its path in the user's code, such as "rules.speed". It is empty for the compiler's own checks."""
    parent: "InputOrigin | None"
    step: Getter
    """Fetches the object from the parent's object, or from the run's root if there is no parent."""
    sample: PythonObject
    """The object as it was at compile time. `Inputs.close` drops it."""
    look: Getter = type
    """Gives all that the code assumes about the object. The code is stale once this gives something else."""
    seen: object = None
    """What `look` gave at compile time."""
    is_passed_on: bool = False
    """Whether an event may hold the object."""
    latest: object = None
    """The object that was fetched last, if it is passed on."""


@dataclass
class InputWord:
    """One parameter of the compiled function."""

    reg: Reg
    source: InputOrigin | None
    read: Getter
    """Gets a number, or an array for a pointer, from the source's object or else from the run's root."""
    early: bool
    """Whether to read it once before all the others, since reading it may change what they read."""


Fetched: TypeAlias = dict[InputOrigin | None, object]
"""The object of each origin in one run. The root is under None."""


class Inputs:
    """The origins and words of one translation. Every origin is reached from one root object."""

    def __init__(self, root: object) -> None:
        self.pretended: Mapping[str, object] = {}
        """Objects to translate for in place of the real ones, by the names of their origins."""
        self._root = root
        self._sources: dict[Hashable, InputOrigin] = {}
        self._words: dict[Hashable, InputWord] = {}

    def restore(self, sources: list[InputOrigin], words: list[InputWord]) -> None:
        """Take over those of an earlier translation. No more can be added afterwards."""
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

    def source(self, name: str, parent: InputOrigin | None, key: Hashable, step: Getter) -> InputOrigin:
        """The origin with this parent and key. The first call adds it."""
        if (parent, key) not in self._sources:
            sample = step(parent.sample if parent else self._root)
            # An origin that has its parent's name is worked out from the parent, pretended or not.
            is_derived = parent is not None and parent.name == name
            if not is_derived:
                sample = self.pretended.get(name, sample)
            self._sources[parent, key] = InputOrigin(name, parent, step, sample)
        return self._sources[parent, key]

    def assume_unchanged(self, parent: InputOrigin | None, key: Hashable, step: Getter) -> None:
        """Make the code stale once `step` gets something else from the parent's object."""
        self.source("", parent, key, step).look = identity

    def word(
        self,
        key: Hashable,
        llvm_type: str,
        read: Getter,
        source: InputOrigin | None = None,
        *,
        early: bool = False,
    ) -> Reg:
        """The register of the word with this source and key. The first call adds it."""
        if (source, key) not in self._words:
            reg = Reg(llvm_type, f"%in{len(self._words)}")
            self._words[source, key] = InputWord(reg, source, read, early)
        return self._words[source, key].reg

    def source_of(self, reg: Reg) -> InputOrigin | None:
        """The origin that a register is read from, if it is a word that has one."""
        for word in self._words.values():
            if word.reg == reg:
                return word.source
        return None

    def close(self) -> None:
        """Record what the code assumes, and let go of the objects. Call it before the first run."""
        for source in self._sources.values():
            source.seen = source.look(source.sample)
            source.sample = None
        self._root = None
        self._format = struct.Struct("".join("d" if reg.type == "double" else "q" for reg in self.parameters))

    def fetch(self, root: object, *, checked: bool) -> Fetched | None:
        """Fetch every origin's object. If `checked`, it returns None when the code no longer suits them."""
        objects: Fetched = {None: root}
        try:
            for source in self._sources.values():
                value = source.step(objects[source.parent])
                objects[source] = value
                if source.is_passed_on:
                    source.latest = value
                if checked and source.look(value) != source.seen:
                    return None
        except Exception:  # Compiling again meets the same error, and can say on which line.
            if not checked:
                raise
            return None
        return objects

    def pack(self, objects: Fetched) -> tuple[bytes, list[object]]:
        """The parameters as 64-bit words, and a list that keeps their arrays alive until the run ends.

        An array is passed as its id(), which is its address.
        """
        words = self._words.values()
        for word in words:
            if word.early:
                word.read(objects[word.source])
        values = [word.read(objects[word.source]) for word in words]
        pairs = zip(words, values, strict=True)
        numbers = [id(value) if word.reg.type == "ptr" else value for word, value in pairs]
        return self._format.pack(*numbers), values
