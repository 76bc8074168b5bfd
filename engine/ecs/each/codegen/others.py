"""Others, in compiled code."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.compiler import numbers, vectors
from engine.compiler.code import FALSE, TRUE, Reg, real, whole
from engine.compiler.globals import fetch
from engine.compiler.operators import flag, floats
from engine.compiler.phi import as_number
from engine.compiler.runtime import address_of
from engine.compiler.translation import Translation
from engine.compiler.values import (
    CompileError,
    Const,
    DeferredCall,
    Loop,
    Method,
    Number,
    Tuple,
    Value,
    Vector,
)
from engine.ecs.each.codegen.rows import Home, Row, entity_number
from engine.ecs.each.others import absent, placeless
from engine.ecs.each.others_snapshot import OthersSnapshot
from engine.errors import suggest
from engine.maths import point_tree

_POSITION = "another entity's position is read-only; work on a .copy()"


@dataclass(frozen=True, eq=False)
class OthersValue(Value):
    own: Reg
    """The id of the entity that is running."""
    home: Home
    searched: list[type]
    """The classes that the system searches by distance."""

    def __str__(self) -> str:
        return f"Others[{self.home.table.cls.__name__}]"

    def attribute(self, c: Translation, name: str) -> Value:
        methods: dict[str, Any] = {"within": _within, "nearest": _nearest, "position": _position}
        if name == "__bool__":
            return self.length(c)
        if name not in methods:
            raise CompileError(f"Others has no {name!r}{suggest(name, methods)}")
        return Method(methods[name], self, writes_code=True)

    def length(self, c: Translation) -> Value:
        is_among = c.cast("zext", c.op("icmp sge", self.index(c, self.own), 0), "i64")
        return Number(c.op("sub", self._count(c), is_among), int)

    def contains(self, c: Translation, value: Value) -> Value:
        entity = entity_number(c, value).reg
        return flag(
            c.op("and", c.op("icmp ne", entity, self.own), c.op("icmp sge", self.index(c, entity), 0))
        )

    def item(self, c: Translation, index: Value) -> Value:
        return Row(self.place(c, index), self.home)

    def iterate(self, c: Translation) -> Loop:
        cursor, places = c.cell("i64"), self.array(c, "place_of")
        c.store(whole(0), cursor)

        def next_place(again: str, end: str) -> Reg:
            index = c.load("i64", cursor)
            c.leave_unless(c.op("icmp slt", index, self._count(c)), end)
            c.store(c.op("add", index, 1), cursor)
            return c.load_index(places, index)

        return self.loop(c, next_place)

    def array(self, c: Translation, name: str) -> Reg:
        return self._word(c, name, "ptr", lambda census: getattr(census, name))

    def nodes(self, c: Translation) -> Reg:
        self.searched.append(self.home.table.cls)
        return self._word(c, "tree", "ptr", lambda census: census.tree.nodes, early=True)

    def index(self, c: Translation, entity: Reg) -> Reg:
        cls = self.home.table.cls
        buckets = fetch(c, "", None, (cls, "buckets"), lambda run: _Buckets(run.census(cls)))
        return as_number(c, c.run(_index_of, Number(entity, int), buckets)).reg

    def place(self, c: Translation, given: Value) -> Reg:
        entity = entity_number(c, given).reg
        index = self.index(c, entity)
        missing = c.op("or", c.op("icmp eq", entity, self.own), c.op("icmp slt", index, 0))
        c.fail_if(missing, DeferredCall(absent, (Const(self.home.table.cls), given, Number(self.own, int))))
        return c.load_index(self.array(c, "place_of"), index)

    def position_at(self, c: Translation, place: Reg) -> Vector:
        return vectors.view(c, np.float64, 3, self.array(c, "positions"), place, _POSITION)

    def loop(self, c: Translation, next_place: Callable[[str, str], Reg]) -> Loop:
        """`next_place(again, end)` writes the code that gives a place, or jumps to one of those blocks."""

        def advance() -> tuple[Value, Callable[[], Value]]:
            again, end, done = c.block(), c.block(), c.block()
            c.jump(again)
            c.here = again
            place = next_place(again, end)
            entity = c.load("i64", self.array(c, "ids"), place)
            c.leave_unless(c.op("icmp ne", entity, self.own), again)
            found = c.here
            for c.here in (found, end):
                c.jump(done)
            c.here = done
            place, entity, more = (
                c.phi(done, [(some, found), (none, end)])
                for some, none in ((place, whole(0)), (entity, whole(0)), (TRUE, FALSE))
            )
            return flag(more), lambda: Tuple(
                (Number(entity, int), self.position_at(c, place), Row(place, self.home))
            )

        return Loop(advance)

    def _count(self, c: Translation) -> Reg:
        return self._word(c, "count", "i64", lambda census: len(census.entities))

    def _word(
        self, c: Translation, key: str, kind: str, read: Callable[[OthersSnapshot], Any], early: bool = False
    ) -> Reg:
        cls = self.home.table.cls
        return c.inputs.word((cls, "census", key), kind, lambda run: read(run.census(cls)), early=early)


class _Buckets:
    """The arrays are padded, since compiled code builds in the length of a short one."""

    def __init__(self, census: OthersSnapshot) -> None:
        self.lowest, self.shift, starts = census.buckets
        self.count = len(starts) - 1
        self.starts, self.ids = (
            each if len(each) > 4 else np.resize(each, 5) for each in (starts, census.entities)
        )


def _index_of(entity: int, buckets: _Buckets) -> int:
    if entity < buckets.lowest:
        return -1
    bucket = (entity - buckets.lowest) >> buckets.shift
    if bucket >= buckets.count:
        return -1
    low, high = int(buckets.starts[bucket]), int(buckets.starts[bucket + 1])
    while low < high:
        middle = (low + high) >> 1
        if buckets.ids[middle] == entity:
            return middle
        low, high = (middle + 1, high) if buckets.ids[middle] < entity else (low, middle)
    return -1


def _sphere(c: Translation, point: Value, radius: Value) -> list[Reg]:
    return [each.reg for each in (*floats(c, point, 3), numbers.convert(c, as_number(c, radius), float))]


def _kernel(c: Translation, kernel: Any) -> str:
    name = kernel.__name__
    return c.cast(
        "inttoptr", c.inputs.word(name, "i64", lambda _: address_of(getattr(point_tree, name))), "ptr"
    ).text


def _within(c: Translation, crowd: OthersValue, point: Value, radius: Value) -> Value:
    nodes, sphere = crowd.nodes(c), _sphere(c, point, radius)
    scratch, cursor, last = c.cell("i32", point_tree.SCRATCH), c.cell("i64"), c.cell("i64")
    c.store(Reg("i32", "-1"), scratch)
    for cell in (cursor, last):
        c.store(whole(0), cell)

    def next_place(again: str, end: str) -> Reg:
        at = c.load("i64", cursor)
        ready, c.here = c.branch(c.op("icmp slt", at, c.load("i64", last)))
        count = c.invoke(_kernel(c, point_tree.search), "i64", nodes, *sphere, scratch)
        c.store(whole(0), cursor)
        c.store(count, last)
        c.leave_unless(c.op("icmp ne", count, 0), end)
        c.jump(again)
        c.here = ready
        c.store(c.op("add", at, 1), cursor)
        return c.load_index(scratch, c.op("add", at, point_tree.FOUND))

    return crowd.loop(c, next_place)


def _nearest(c: Translation, crowd: OthersValue, point: Value, radius: Value = Const(math.inf)) -> Value:  # noqa: B008
    nodes, sphere, own = crowd.nodes(c), _sphere(c, point, radius), crowd.index(c, crowd.own)
    index = c.invoke(_kernel(c, point_tree.closest), "i64", nodes, *sphere, own, c.cell("i32", 80))
    found, zero = c.op("icmp sge", index, 0), c.cell("i64")
    c.store(whole(0), zero)
    return Number(
        c.load("i64", c.select(found, c.offset("i64", crowd.array(c, "entities"), index), zero)), int
    )


def _position(c: Translation, crowd: OthersValue, entity: Value) -> Value:
    position = crowd.position_at(c, crowd.place(c, entity))
    c.fail_if(
        c.op("fcmp uno", c.load("double", position.pointer), real(0.0)), DeferredCall(placeless, (entity,))
    )
    return position
