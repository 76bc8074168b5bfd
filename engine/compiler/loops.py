"""What a `for` loop can go over, and the builtins `len`, `range`, `zip`, `reversed` and `enumerate`."""

import enum
import operator
from dataclasses import dataclass
from functools import partial

from engine.compiler import numbers
from engine.compiler.code import Reg, whole
from engine.compiler.comparisons import equality
from engine.compiler.operators import as_bool, binary, container_of, flag, truth, unary
from engine.compiler.phi import as_number, for_each_option, present
from engine.compiler.subscripts import item, sequence_index
from engine.compiler.translation import Translation, error
from engine.compiler.values import (
    Advance,
    CompileError,
    Const,
    DictValue,
    Either,
    IteratorValue,
    Number,
    Tuple,
    Value,
    Vector,
    lift,
)


@dataclass(frozen=True, eq=False)
class RangeValue(Value):
    """A `range`."""

    start: Reg
    stop: Reg
    step: Reg

    def __str__(self) -> str:
        return "a range"

    def length(self, builder: Translation) -> Value:
        return builder.run(_range_length, *(Number(reg, int) for reg in (self.start, self.stop, self.step)))

    def item(self, builder: Translation, index: Value) -> Value:
        position = sequence_index(builder, index, self.length(builder))
        return Number(builder.op("add", self.start, builder.op("mul", position, self.step)), int)

    def iterate(self, builder: Translation) -> IteratorValue:
        counter = builder.cell("i64")
        builder.store(self.start, counter)

        def advance() -> Advance:
            current = builder.load("i64", counter)
            is_rising = builder.op("icmp sgt", self.step, 0)
            is_below_stop = builder.op("icmp slt", current, self.stop)
            is_above_stop = builder.op("icmp sgt", current, self.stop)
            has_item = builder.select(is_rising, is_below_stop, is_above_stop)
            if self.step == whole(1):
                following = builder.op("add", current, 1)
            else:  # A longer step could overflow and come back into the range, so it saturates.
                following = numbers.intrinsic(builder, "sadd.sat", current, self.step)
            builder.store(following, counter)
            return flag(has_item), lambda: Number(current, int)

        return IteratorValue(advance)


@dataclass(frozen=True, eq=False)
class ZipValue(Value):
    """A `zip`, or an `enumerate`."""

    iterators: tuple[IteratorValue, ...]
    iterables: tuple[Value, ...]
    """What it was given to loop over."""
    first_number: Value | None = None
    """Where an `enumerate` starts counting."""

    def __str__(self) -> str:
        return "an iterator"

    def iterate(self, builder: Translation) -> IteratorValue:
        def advance() -> Advance:
            advances = [iterator.advance() for iterator in self.iterators]
            all_have_items: Value = Const(bool(advances))
            for has_item, _ in advances:
                if _is_known_false(all_have_items) or _is_known_false(has_item):
                    all_have_items = Const(False)
                else:
                    all_have_items = binary(builder, operator.and_, all_have_items, has_item)
            return all_have_items, lambda: Tuple(tuple(get_item() for _, get_item in advances))

        return IteratorValue(advance)


def _is_known_false(value: Value) -> bool:
    return isinstance(value, Const) and not value.value


def make_range(
    builder: Translation, first: Value, stop: Value | None = None, step: Value | None = None, /
) -> Value:
    start = first
    if stop is None:
        start = Const(0)
        stop = first
    if step is None:
        step = Const(1)
    arguments = [as_number(builder, value) for value in (start, stop, step)]
    if any(numbers.is_float(argument.cls) for argument in arguments):
        raise CompileError("range takes whole numbers, and was given a float; put int() around it")
    builder.fail_if(builder.negated(truth(builder, step)), error(ValueError, "a range's step can't be zero"))
    return RangeValue(*(numbers.convert(builder, argument, int).reg for argument in arguments))


def make_zip(builder: Translation, *iterables: Value, strict: Value | None = None) -> Value:
    """With `strict`, the lengths are compared before the loop starts."""
    if strict is not None:
        for other in iterables[1:]:
            differs = equality(builder, operator.ne, length(builder, iterables[0]), length(builder, other))
            is_error = truth(builder, binary(builder, operator.and_, as_bool(builder, strict), differs))
            builder.fail_if(is_error, error(ValueError, "zip's arguments differ in length"))
    return ZipValue(tuple(iterate(builder, iterable) for iterable in iterables), iterables)


def make_reversed(builder: Translation, value: Value, /) -> Value:
    if not isinstance(value, RangeValue):
        return iterate_by_index(builder, value, backward=True)
    arguments = [Number(reg, int) for reg in (value.start, value.stop, value.step)]
    return builder.run(_reversed_range, *arguments)


def _range_length(start: int, stop: int, step: int) -> int:
    """This is compiled."""
    return max(0, -((start - stop) // step))


def _reversed_range(start: int, stop: int, step: int) -> range:
    """This is compiled."""
    count = -((start - stop) // step)
    last = start + (count - 1) * step
    return range(last, start - step, -step)


def make_enumerate(builder: Translation, value: Value, start: Value | None = None) -> Value:
    start = start or Const(0)
    counter = make_range(builder, start, Const(numbers.INT64_MAX))
    return ZipValue((iterate(builder, counter), iterate(builder, value)), (value,), start)


def length(builder: Translation, value: Value, /) -> Value:
    """`len(value)`."""
    value = present(builder, value)
    match value:
        case Either():
            return for_each_option(builder, value, partial(length, builder))
        case Vector(size=size):
            return Const(size)
        case Tuple(items=items) | DictValue(items=items):
            return Const(len(items))
        case Const(enum.EnumType() | str() as constant):
            return Const(len(constant))
    return value.length(builder)


def count_up_to(builder: Translation, stop: Value) -> IteratorValue:
    """`iter(range(stop))`."""
    return RangeValue(whole(0), as_number(builder, stop).reg, whole(1)).iterate(builder)


def iterate_by_index(builder: Translation, value: Value, *, backward: bool = False) -> IteratorValue:
    """An iterator over whatever has a length and items. Each item is read when its turn comes."""
    size = length(builder, value)
    if _is_known_false(size):
        return IteratorValue(lambda: (Const(False), lambda: value))
    counter = count_up_to(builder, size)

    def advance() -> Advance:
        has_item, get_index = counter.advance()

        def get_item() -> Value:
            index = get_index()
            if backward:
                index = unary(builder, operator.invert, index)  # 0, 1, 2 become -1, -2, -3.
            return item(builder, value, index)

        return has_item, get_item

    return IteratorValue(advance)


def iterate(builder: Translation, value: Value) -> IteratorValue:
    """`iter(value)`."""
    value = present(builder, value)
    if isinstance(value, Tuple) and container_of(value) is set:
        value = Tuple(value.items)
    elif isinstance(value, Const) and hasattr(value.value, "__members__"):  # an enum's class
        value = lift(tuple(value.value))
    elif isinstance(value, DictValue):
        value = lift(value.keys)
    if isinstance(value, Vector | Tuple | Either):
        return iterate_by_index(builder, value)
    return value.iterate(builder)
