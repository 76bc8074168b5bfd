"""The messages of one player in one tick, as JSON in which each value has the tag that a save gives it.

Only plain values have a form here, and each object is made by its constructor once its fields are checked.
"""

import enum
import json
import math
from collections.abc import Sequence
from pathlib import PurePath
from types import NoneType

import numpy as np

from engine.ecs.extensions import service
from engine.ecs.reflect.aliases import AnyClass, FieldValue, Instance
from engine.ecs.reflect.fields import fields_of, from_fields
from engine.ecs.reflect.file_fields import names_files
from engine.ecs.reflect.kinds import FilePath
from engine.ecs.reflect.shapes import Shape
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.languages.phrases import Phrase, phrase_from, plain_source
from engine.persistence.peers import limits
from engine.persistence.peers.message_classes import MessageClasses, is_plain_record, is_plugins
from engine.persistence.peers.peer_state import refusing_damage
from engine.persistence.save_document import Packed

_COLLECTIONS: dict[str, AnyClass] = {cls.__name__: cls for cls in (tuple, list, set, frozenset)}
_DTYPES = {np.dtype(code).name: np.dtype(code) for code in "?bBhHiIqQefd"}
_INTEGER_LIMIT = 1 << 64
_TOO_DEEP = f"its values are nested more than {limits.MAX_MESSAGE_DEPTH} deep"


def pack_peer_messages(world: World, messages: Sequence[object]) -> bytes:
    """It refuses whatever the receiver would, and says why."""
    if not messages:
        return b""
    codec = _MessageCodec(world)
    packed = []
    for message in messages:
        try:
            packed.append(codec.pack(message, 0))
            with refusing_damage():
                codec.unpack_message(json.loads(json.dumps(packed[-1])))
        except EngineError as error:
            raise EngineError(f"can't send {message!r:.80} to other players: {error}") from None
    data = json.dumps(packed, separators=(",", ":"), ensure_ascii=False).encode()
    _check_length(data)
    _check_count(messages)
    return data


def unpack_peer_messages(world: World, data: bytes) -> tuple[object, ...]:
    """The reverse of `pack_peer_messages`."""
    if not data:
        return ()
    with refusing_damage():
        _check_length(data)
        packed = json.loads(data.decode())
        require(isinstance(packed, list), "it is no list of messages")
        _check_count(packed)
        messages = tuple(map(_MessageCodec(world).unpack_message, packed))
        pack_peer_messages(world, messages)  # a host must be able to pass on what their constructors made
        return messages


def _check_length(data: bytes) -> None:
    limit = limits.MAX_MESSAGE_BYTES
    require(len(data) <= limit, f"a player's messages take at most {limit} bytes a tick, not {len(data)}")


def _check_count(messages: Sequence[object]) -> None:
    limit = limits.MAX_MESSAGES
    require(len(messages) <= limit, f"a player sends at most {limit} messages a tick, not {len(messages)}")


class _MessageCodec:
    """Packs and unpacks values for one world."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._classes = service(world, MessageClasses)

    def pack(self, value: Instance, depth: int) -> Packed:
        require(depth <= limits.MAX_MESSAGE_DEPTH, _TOO_DEEP)
        cls = type(value)
        if cls in (NoneType, bool, int, float, str):
            atom: Packed = value
            return atom
        if cls in _COLLECTIONS.values():
            items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
            return [cls.__name__, *(self.pack(item, depth + 1) for item in items)]
        if cls is dict:
            return ["mapping", *([self.pack(part, depth + 1) for part in pair] for pair in value.items())]
        if cls is Phrase:
            source: Instance = plain_source(value)
            return ["phrase", source]
        if isinstance(value, np.ndarray | np.generic) and value.dtype.name in _DTYPES:
            require(value.size <= limits.MAX_MESSAGE_BYTES, "it holds too large an array")
            return ["array" if isinstance(value, np.ndarray) else "number", value.dtype.name, value.tolist()]
        require(not isinstance(value, FilePath | PurePath), "a message can't name a file")
        require(
            is_plain_record(cls) or getattr(cls, "__message__", False),
            f"a {cls.__name__} is not plain data; use numbers, text, enums, collections and dataclasses",
        )
        name = self._classes.name_of(self._world, cls)
        if isinstance(value, enum.Flag):
            return ["member", name, *(bit.name for bit in value)]
        if isinstance(value, enum.Enum):
            return ["member", name, value.name]
        return [
            "value",
            name,
            {field: self.pack(getattr(value, field), depth + 1) for field in fields_of(cls)},
        ]

    def unpack_message(self, packed: FieldValue) -> object:
        match packed:
            case ["value" | "member", str(name), *_]:
                cls = self._classes.find(self._world, name)
                self._classes.require_message(self._world, cls)
                return self._unpack(packed, {cls}, 0)
        raise EngineError("a message is an object of one of the game's dataclasses")

    def _unpack(self, packed: FieldValue, annotated: set[type], depth: int) -> object:
        """`annotated` has the classes that the field names. No other of the engine's may stand in it."""
        require(depth <= limits.MAX_MESSAGE_DEPTH, _TOO_DEEP)

        def inner(item: FieldValue) -> object:
            return self._unpack(item, annotated, depth + 1)

        match packed:
            case None | bool() | int() | float() | str():
                _check_atoms(packed)
                return packed
            case [str(tag), *items] if tag in _COLLECTIONS:
                return _COLLECTIONS[tag](map(inner, items))
            case ["mapping", *pairs]:
                return {inner(key): inner(value) for key, value in pairs}
            case ["phrase", source]:
                _check_atoms(source)
                phrase = phrase_from(source) if _is_short_phrase(source) else None
                require(phrase is not None, "a translated text is too long")
                return phrase
            case ["array" | "number" as tag, str(dtype), numbers]:
                array = np.array(numbers, _DTYPES[dtype])
                require(np.isfinite(array).all(), "a number in it is not finite")
                return array if tag == "array" else array.reshape(())[()]
            case ["member", str(name), *members]:
                return _member_of(self._class_named(name, annotated), members)
            case ["value", str(name), dict(fields)]:
                return self._record(self._class_named(name, annotated), fields, depth)
        raise ValueError(f"unknown value {packed!r:.60}")

    def _class_named(self, name: str, annotated: set[type]) -> type:
        cls = self._classes.find(self._world, name)
        is_expected = cls in annotated or not is_plugins(self._world, cls)
        is_plain = is_plain_record(cls) or getattr(cls, "__message__", False)
        require(is_expected and is_plain, f"a message can't hold a {cls.__name__} there")
        return cls

    def _record(self, cls: type, packed: dict[str, FieldValue], depth: int) -> object:
        fields = fields_of(cls)
        require(
            packed.keys() == fields.keys() and not issubclass(cls, enum.Enum),
            f"{cls.__name__} has other fields",
        )
        values = {}
        for name, field in fields.items():
            values[name] = self._unpack(packed[name], set(field.shape.classes()), depth + 1)
            _check_field(f"{cls.__name__}.{name}", field.shape, values[name], field.default)
        return from_fields(cls, values)


def _check_field(label: str, shape: Shape, value: object, default: object) -> None:
    if value is None and default is None:
        return
    require(value is None or not names_files(shape), f"{label} names a file, which a message can't")
    require(shape.fits(value), f"{label} holds {value!r:.60}, which its annotation doesn't allow")


def _check_atoms(value: object) -> None:
    """Refuse what would spoil the state of a game that kept it."""
    match value:
        case float():
            require(math.isfinite(value), "a number in it is not finite")
        case int():
            require(abs(value) < _INTEGER_LIMIT, "a whole number in it has over 64 bits")
        case str():
            require("\0" not in value, "a text in it has a null character")
            value.encode()  # this raises for half of a surrogate pair
        case list():
            for item in value:
                _check_atoms(item)


def _is_short_phrase(source: FieldValue) -> bool:
    """A phrase may repeat the phrase within it, and so on, which multiplies its length."""
    return _longest_wording(source) <= limits.MAX_MESSAGE_BYTES


def _longest_wording(source: FieldValue) -> int:
    if isinstance(source, str):
        return len(source)
    text, plural, _, _, values = source
    lengths = [_longest_wording(value) for _, _, value in values]
    wording = text + (plural or "")
    return int(len(wording) + sum(lengths) + wording.count("{") * max(lengths, default=0))


def _member_of(cls: AnyClass, names: list[str]) -> object:
    require(issubclass(cls, enum.Enum), f"{cls.__name__} is no enum")
    if not issubclass(cls, enum.Flag):
        (name,) = names
        return cls[name]
    flags = cls(0)
    for name in names:
        flags |= cls[name]
    return flags
