"""Building the lists, sets and dicts that are written out in the code, and the methods of such a dict."""

from collections.abc import Iterable, Mapping, Sequence

from engine.compiler.operators import elements
from engine.compiler.sequences import RunTimeMapping, RunTimeSequence
from engine.compiler.sets import SetLiteral
from engine.compiler.translation import Replacement, Translation
from engine.compiler.unsupported import UNKNOWN_STATEMENT
from engine.compiler.values import NONE, CompileError, Const, DictValue, Tuple, Value, lift


def collect(items: Sequence[Value], cls: type) -> Value:
    """`cls` is tuple, list or set."""
    if cls is set:
        return SetLiteral(tuple(items))
    return Tuple(tuple(items), cls)


def make_list(builder: Translation, items: Value, /) -> Value:
    """`list(items)`. No list can be changed, so one whose length may vary serves as its own copy."""
    if isinstance(items, DictValue):
        items = lift(items.keys)
    if isinstance(items, RunTimeMapping):
        items = items.key_list(builder)
    if isinstance(items, RunTimeSequence) and items.known_class(builder) is None:
        return items
    return Tuple(tuple(elements(builder, items)), list)


def make_dict(keys_and_values: Sequence[Value]) -> DictValue:
    """The operands are keys and values in turn. The keys must be constants."""
    keys = [key.value for key in keys_and_values[::2] if isinstance(key, Const)]
    values = keys_and_values[1::2]
    if len(keys) != len(values):
        raise CompileError(UNKNOWN_STATEMENT)
    return _dict_of(keys, values)


def extended(builder: Translation, start: Value, more: Value) -> Value:
    """Python builds a literal in parts if it is long, is all constants, or has a star in it."""
    if isinstance(start, DictValue) and isinstance(more, DictValue):
        return _dict_of(start.keys + more.keys, start.items + more.items)
    if isinstance(start, SetLiteral) or (isinstance(start, Tuple) and start.cls is set):
        return SetLiteral((*start.items, *elements(builder, more)), is_in_order=False)
    if isinstance(start, Tuple) and start.cls is list:
        return Tuple((*start.items, *elements(builder, more)), list)
    raise CompileError(UNKNOWN_STATEMENT)


def _dict_of(keys: Iterable[object], values: Iterable[Value]) -> DictValue:
    """As in Python, a key that is repeated keeps its first position and its last value."""
    table = dict(zip(keys, values, strict=True))
    return DictValue(tuple(table), tuple(table.values()))


def get(builder: Translation, table: Value, key: Value, default: Value = NONE) -> Value:
    return builder.run(_item_or_default, table, key, default)


def _item_or_default(table: Mapping[object, object], key: object, default: object) -> object:
    """This is compiled."""
    return table[key] if key in table else default  # noqa: SIM401 (it is what `get` compiles to)


def _keys(builder: Translation, table: DictValue) -> Value:
    return lift(table.keys)


def _values(builder: Translation, table: DictValue) -> Value:
    return Tuple(table.items)


def _items(builder: Translation, table: DictValue) -> Value:
    pairs = [Tuple((lift(key), value)) for key, value in zip(table.keys, table.items, strict=True)]
    return Tuple(tuple(pairs))


DICT_METHODS: dict[str, Replacement] = {"get": get, "keys": _keys, "values": _values, "items": _items}
