"""Unpacking a peer's values. A few bytes must not stand for endless work, nor text for a foreign file."""

import dataclasses
import enum
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from types import GeneratorType, NoneType

import numpy as np

from engine.ecs.reflect.aliases import AnyClass, FieldValue, Instance
from engine.ecs.reflect.field_values import FieldValues, settable_shapes
from engine.ecs.reflect.fields import attributes, is_built_in
from engine.ecs.reflect.file_fields import file_fields
from engine.ecs.reflect.outlines import Outline
from engine.ecs.reflect.shapes import is_immutable
from engine.ecs.reflect.walking import Steps
from engine.ecs.world import World
from engine.errors import require
from engine.languages.phrases import Phrase, phrase_from
from engine.maths.vec import Array
from engine.persistence.peers import limits
from engine.persistence.peers.envelope import Envelope
from engine.persistence.peers.game_classes import PeerClasses
from engine.persistence.peers.game_folders import GameFolders
from engine.persistence.save_document import Packed, PackedArray
from engine.persistence.saves.migration import Migration, Values
from engine.persistence.saves.unpacking import Unpacker
from engine.persistence.saves.upgrade import Upgrader
from engine.persistence.world_state import external_objects

_NUMBERS = frozenset({NoneType, bool, int, float})
_BYTES_A_VISIT = 256
"""Going through so many bytes of an array or a text counts as visiting one value."""
_END = object()
_TOO_DEEP = f"its values are nested more than {limits.MAX_DEPTH} deep"


class ValueGuard:
    """Looks through the values of one state before the engine hashes, checks or converts them."""

    def __init__(self, folders: GameFolders) -> None:
        self._folders = folders
        self._visits = 0
        self._file_values: list[object] = []

    def weigh(self, values: Iterable[object]) -> None:
        """Count the work of going through these, as `hash`, `repr` or numpy would."""
        for _ in self._walk(values, into_records=True):
            pass

    def check_keys(self, keys: Sequence[object]) -> None:
        """Those of one dict or set."""
        self.weigh(keys)
        if len(keys) > limits.MAX_EQUAL_HASHES:
            most = max(Counter(str(hash(key)) for key in keys).values())
            require(most <= limits.MAX_EQUAL_HASHES, "a dict or a set has too many keys with one hash")

    def check_files(self, cls: type, values: Mapping[str, object]) -> None:
        """A field that holds a file makes any text into a path."""
        for name in file_fields(cls).intersection(values):
            self._check_texts([values[name]])
            self._file_values.append(values[name])

    def check_files_again(self) -> None:
        """Call it at the end. A list may have been filled after the object that holds it was built."""
        self._check_texts(self._file_values)

    def _check_texts(self, values: Iterable[object]) -> None:
        for value in self._walk(values, into_records=False):
            if isinstance(value, str) and value:
                self._folders.require_inside(value)
            elif isinstance(value, np.ndarray):
                require(value.dtype.kind != "U", "it names files in an array")

    def _walk(self, values: Iterable[object], *, into_records: bool) -> Iterator[object]:
        """Each value that is no number, as often as it is reached. Only a cycle is not followed."""
        unfinished: dict[int, Iterator[object]] = {0: iter(values)}
        while unfinished:
            value = next(next(reversed(unfinished.values())), _END)
            if value is _END:
                unfinished.popitem()
                continue
            if type(value) in _NUMBERS:
                continue
            yield value
            items = () if id(value) in unfinished else _items_of(value, into_records=into_records)
            self._visits += len(items) + _size_of(value) // _BYTES_A_VISIT
            require(self._visits <= limits.MAX_VISITS, "it shares its values too often to be checked")
            if not _NUMBERS.issuperset(map(type, items)):
                unfinished[id(value)] = iter(items)
                require(len(unfinished) <= limits.MAX_DEPTH, _TOO_DEEP)


def _items_of(value: object, *, into_records: bool) -> Sequence[object]:
    if isinstance(value, Phrase):
        return value.source if into_records else ()
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, set | frozenset | deque):
        return [*value]
    if isinstance(value, dict):
        return [*chain.from_iterable(value.items())]
    if into_records and dataclasses.is_dataclass(value):
        return [*attributes(value).values()]
    return ()


def _size_of(value: object) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    return len(value) if isinstance(value, str | bytes) else 0


class StrictUpgrader(Upgrader):
    """Both machines have one version of the game, so it migrates nothing. It checks what it builds from."""

    def __init__(self, classes: PeerClasses, outlines: dict[str, Outline], guard: ValueGuard) -> None:
        super().__init__(classes, outlines, Migration(), is_format_1=False)
        self._guard = guard

    def build(self, saved_name: str, cls: AnyClass, values: Values, empty: object) -> object:
        if is_built_in(cls) or is_immutable(cls) or hasattr(cls, "__columns__"):
            self._guard.weigh(values.values())
        self._guard.check_files(cls, values)
        require(not issubclass(cls, enum.Enum), f"{saved_name} is an enum")
        return super().build(saved_name, cls, values, empty)


class StrictUnpacker(Unpacker):
    """It gives each array out once, and limits how deep values lie."""

    def __init__(self, world: World, envelope: Envelope, folders: GameFolders) -> None:
        document = envelope.document
        self.guard = ValueGuard(folders)
        classes = PeerClasses(world, document["plugins"], folders)
        upgrader = StrictUpgrader(classes, document["classes"], self.guard)
        arrays = {str(number): array for number, array in enumerate(envelope.arrays)}
        super().__init__(upgrader, folders.follow, arrays, document["branches"], external_objects(world))
        self._depth = 0

    def array(self, number: PackedArray) -> Array:
        return self._arrays.pop(str(number))

    def pooled(self, packed: Packed) -> object:
        value = self.unpack(packed)
        self.guard.weigh([value])
        return value

    def _step(self, packed: FieldValue) -> object:
        match packed:
            case dict():
                raise ValueError("a table stands where a value should")
            case ["frozenset", *items]:
                outcome = self._checked(items, self.guard.check_keys, frozenset)
            case ["phrase", *items]:
                outcome = self._checked(items, self.guard.weigh, phrase_from)
            case ["enum", name, value]:
                member = self._member_by_value
                outcome = self._checked([value], self.guard.weigh, lambda values: member(name, values[0]))
            case ["again", number] if type(number) is not int or number < 0:
                raise ValueError("a value refers to none")
            case ["number", dtype, _] if not (isinstance(dtype, str) and dtype.isalnum()):
                raise ValueError("a number is of no known type")
            case _:
                outcome = super()._step(packed)
        return self._counting_depth(outcome) if type(outcome) is GeneratorType else outcome

    def _checked(
        self,
        items: list[Packed],
        check: Callable[[Sequence[object]], None],
        build: Callable[[Instance], object],
    ) -> object:
        def check_and_build(values: Sequence[object]) -> object:
            check(values)
            return build(values)

        return self._from_items(items, check_and_build)

    def _filled(
        self, container: Instance, fill: Callable[[Instance, Sequence[object]], object], items: list[Packed]
    ) -> object:
        def check_and_fill(container: Instance, values: Sequence[object]) -> None:
            if isinstance(container, set | dict):
                self.guard.check_keys(values if isinstance(container, set) else values[::2])
            fill(container, values)

        return super()._filled(container, check_and_fill, items)

    def _field_values(self, cls: AnyClass | None, values: dict[str, object]) -> FieldValues:
        """A tween or a cut-scene sets these later, so each must be a field."""
        if cls:
            require(values.keys() <= settable_shapes(cls).keys(), f"{cls.__name__} has no such field")
            self.guard.check_files(cls, values)
        return super()._field_values(cls, values)

    def _counting_depth(self, steps: Steps[Packed, object]) -> Steps[Packed, object]:
        self._depth += 1
        require(self._depth <= limits.MAX_DEPTH, _TOO_DEEP)
        value = yield from steps
        self._depth -= 1
        return value
