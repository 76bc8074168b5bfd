"""What a compiled system is given each time that it runs, and what must still hold for its code to be right.

A translation may be pickled for the next launch, along with the functions in its inputs. An inner function or
a lambda is pickled by value, but a module's own function is pickled by name, and loading it imports that
module. So the compiler gives inputs lambdas where it can, and a warm launch need not import it.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Protocol, TypeAlias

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


class Versioned(Protocol):
    """Something that counts its own changes."""

    @property
    def version(self) -> int:
        """It rises with each change."""


@dataclass
class InputWord:
    """One parameter of the compiled function."""

    reg: Reg
    source: InputOrigin | None
    read: Getter
    """Gets a number, or an array for a pointer, from the source's object or else from the run's root."""
    early: bool
    """Whether to read it once before all the others, since reading it may change what they read."""
    depends_on: tuple[Versioned, ...]
    """If there are any, what was read stays right until one of these changes."""

    @property
    def is_pointer(self) -> bool:
        return self.reg.type == "ptr"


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
        """In the order of the parameters: those read in every run come first, and pointers before numbers."""
        return sorted(self._words.values(), key=lambda word: (bool(word.depends_on), not word.is_pointer))

    @property
    def parameters(self) -> list[Reg]:
        return [word.reg for word in self.words]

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
        depends_on: tuple[Versioned, ...] = (),
    ) -> Reg:
        """The register of the word with this source and key. The first call adds it."""
        if (source, key) not in self._words:
            reg = Reg(llvm_type, f"%in{len(self._words)}")
            self._words[source, key] = InputWord(reg, source, read, early, depends_on)
        return self._words[source, key].reg

    def change_reader(self, reg: Reg, read: Getter) -> None:
        """Have a word read in another way, now that more is known about the code that uses it."""
        for word in self._words.values():
            if word.reg == reg:
                word.read = read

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
