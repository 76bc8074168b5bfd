"""Reading and setting `container[index]`."""

import operator
from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from engine.compiler import numbers, vectors
from engine.compiler.code import FALSE, TRUE, Reg, whole
from engine.compiler.operators import are_same, as_vector, broadcast, container_of, is_matrix, unchangeable
from engine.compiler.phi import as_number, cases, for_each_option, present, spread
from engine.compiler.translation import MAX_SIZE, Translation, error
from engine.compiler.values import (
    NONE,
    Choice,
    CompileError,
    Const,
    DeferredCall,
    DictValue,
    Either,
    Maybe,
    Number,
    Tuple,
    Value,
    Vector,
    lift,
)


def position_in(c: Translation, index: Value, length: Value) -> Reg:
    """An index that counts from the start, and has been checked."""
    number, size = as_number(c, index), as_number(c, length).reg
    if numbers.kind_of(number.cls) == "f":
        raise CompileError("an index must be a whole number, and this is a float; put int() around it")
    fault = error(IndexError, "index {} is out of range for {} items", number, length)
    if isinstance(index, Const) and isinstance(length, Const):
        if not -length.value <= index.value < length.value:
            c.fail(fault)
        return whole(index.value % length.value)
    at = numbers.convert(c, number, int).reg
    if not c.is_kernel:
        at = c.select(c.op("icmp slt", at, 0), c.op("add", at, size), at)
    c.check_index(c.op("icmp uge", at, size), fault)
    return at


def array_index(c: Translation, index: Value, length: Value) -> Reg:
    if numbers.kind_of(as_number(c, index).cls) == "b":
        raise CompileError("numpy takes true or false as a mask, and not as an index; put int() around it")
    return position_in(c, index, length)


def item(c: Translation, container: Value, index: Value) -> Value:
    if isinstance(container, Maybe | Choice | Either) or container is NONE:
        return for_each_option(c, container, lambda each: item(c, each, index))
    if isinstance(index, Either):
        return spread(c, [index], partial(item, c, container))
    span = index.value if isinstance(index, Const) and isinstance(index.value, slice) else None
    match container:
        case Vector() if span:
            return vectors.sliced(container, span)
        case Vector() if isinstance(index, Tuple) and index.cls is list:
            return vectors.make(c, [as_number(c, item(c, container, each)) for each in index.items])
        case Const(members) if hasattr(members, "__members__"):
            return item(
                c,
                DictValue(tuple(members.__members__), tuple(map(Const, members.__members__.values()))),
                index,
            )
        case Vector(pointer, _, size, cls):
            at = array_index(c, index, Const(size))
            return numbers.load(c, cls, pointer, vectors.place(c, container, at))
        case Tuple() if container_of(container) is set:
            raise CompileError("a set can't be indexed")
        case Tuple(items, cls) if cls is np.ndarray and isinstance(index, Tuple) and len(index.items) == 2:
            row = item(c, container, index.items[0])
            if isinstance(row, Tuple):
                raise CompileError("take one row of a matrix at a time, as in matrix[3, :3]")
            return item(c, row, index.items[1])
        case Tuple(items) if span:
            return Tuple(items[span], container_of(container))
        case Tuple(items):
            at = (array_index if is_matrix(container) else position_in)(c, index, Const(len(items)))
            if at.text.isdecimal():
                return items[int(at.text)]
            c.fail_if(FALSE if items else TRUE, error(IndexError, "there are no items to index"))
            return _nth(c, items, at)
        case DictValue(keys, items):
            hits = [are_same(c, operator.eq, index, lift(key)) for key in keys]
            at = reduce(lambda found, k: c.select(hits[k], whole(k + 1), found), range(len(keys)), whole(0))
            missing = partial(c.fail, DeferredCall(KeyError, (index,)))
            if TRUE in hits:
                return items[hits.index(TRUE)]
            return cases(c, at, [missing, *(lambda each=each: each for each in items)])
    return container.item(c, index)


def _nth(c: Translation, items: Sequence[Value], at: Reg) -> Value:
    """Numbers of one class are read from memory, which needs no branch."""
    known = [each.value for each in items if isinstance(each, Const)]
    if len(known) == len(items) and {*map(type, known)} in ({int}, {float}):
        cls = type(known[0])
        if cls is float or max(map(abs, known)) < 1 << 63:
            return numbers.load(c, cls, c.constant_bytes(np.array(known, cls).tobytes()), at)
    classes = {each.cls if isinstance(each, Number) else None for each in items}
    if len(items) <= MAX_SIZE and classes in ({int}, {float}):
        vector = vectors.make(c, [as_number(c, each) for each in items], classes.pop())
        return numbers.load(c, vector.cls, vector.pointer, at)
    return cases(c, at, [lambda each=each: each for each in items])


def set_item(c: Translation, container: Value, index: Value, value: Value) -> None:
    container = present(c, container)
    if not isinstance(container, Vector | Tuple | DictValue | Either):
        return container.set_item(c, index, value)
    value = as_vector(c, value)
    if any(isinstance(each, Either) for each in (container, index, value)):
        spread(c, [container, index, value], lambda *given: set_item(c, *given) or NONE)  # type: ignore[func-returns-value]
        return
    if is_matrix(container) and isinstance(index, Tuple) and len(index.items) == 2:
        row = item(c, container, index.items[0])
        if not isinstance(row, Tuple):
            return set_item(c, row, index.items[1], value)
    if not isinstance(container, Vector):
        raise unchangeable(container)
    vectors.check_writable(container)
    if isinstance(index, Const) and isinstance(index.value, slice):
        part = vectors.sliced(container, index.value)
        items = broadcast(c, value)
        if not isinstance(present(c, value), Vector):
            items = [_fitting(c, each, part.cls) for each in items]
        if len(items) not in (1, part.size):
            raise CompileError(f"{value} doesn't fit in {part}")
        vectors.write(c, part, (items * part.size)[: part.size])
    elif isinstance(index, Vector) and index.cls is np.bool_ and index.size == container.size:
        new = as_number(c, value)
        if new.cls in (int, float):
            new = _fitting(c, new, container.cls)
        new = numbers.convert(c, new, container.cls)
        pairs = zip(vectors.read(c, index), vectors.read(c, container), strict=True)
        vectors.write(
            c, container, [Number(c.select(on.reg, new.reg, old.reg), old.cls) for on, old in pairs]
        )
    else:
        at = vectors.place(c, container, array_index(c, index, Const(container.size)))
        number = _fitting(c, as_number(c, value), container.cls)
        numbers.store(c, number, container.cls, container.pointer, at)


def _fitting(c: Translation, number: Number, cls: type) -> Number:
    """numpy won't store a lone number that is out of range, unless it is its own and the array unsigned."""
    is_checked = number.cls in (int, float) or np.dtype(cls).kind == "i"
    if numbers.kind_of(cls) == "i" and is_checked:
        return numbers.fitted(c, numbers.convert(c, number, int), cls)
    return number
