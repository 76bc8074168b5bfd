"""SIMD instructions for the loops where LLVM doesn't find them by itself.

`maths.simd` has the same functions in plain Python, and the bits are the same.
"""

import math
from collections.abc import Sequence

from engine.compiler.code import FALSE, Reg, real, whole
from engine.compiler.kernels.arrays import KernelArray
from engine.compiler.operators import as_float, elements, flag
from engine.compiler.phi import as_number, cases
from engine.compiler.translation import Replacements, Translation
from engine.compiler.values import Number, Tuple, Value
from engine.maths import affine, simd
from engine.maths.simd import BOXES_PER_GROUP

_TWO_FLOATS = "<2 x double>"
_EIGHT_FLOATS = "<8 x double>"
_EIGHT_FLAGS = "<8 x i1>"
_EIGHT_INTS = "<8 x i32>"
_MATRIX_WIDTH = 12
"""An affine matrix is stored as three axes and an origin, of three numbers each."""
_DIAGONAL_AND_ORIGIN = (0, 4, 8, 9, 10, 11)
"""The numbers of a matrix that `affine.is_finite` adds up."""


def _shuffle(builder: Translation, a: Reg, b: Reg, *lanes: int) -> Reg:
    """A SIMD vector of these lanes. Those of `b` are numbered on from those of `a`."""
    element_type = a.type.split()[-1].rstrip(">")
    mask = ", ".join(f"i32 {lane}" for lane in lanes)
    instruction = f"shufflevector {a}, {b}, <{len(lanes)} x i32> <{mask}>"
    return builder.value(f"<{len(lanes)} x {element_type}>", instruction)


def _packed(builder: Translation, regs: Sequence[Reg]) -> Reg:
    """A SIMD vector with one of these in each lane."""
    vector = Reg(f"<{len(regs)} x {regs[0].type}>", "poison")
    for lane, reg in enumerate(regs):
        vector = builder.value(vector.type, f"insertelement {vector}, {reg}, i32 {lane}")
    return vector


def _regs_of(builder: Translation, numbers: Value) -> list[Reg]:
    return [as_number(builder, number).reg for number in elements(builder, numbers)]


def _tuple_of(regs: Sequence[Reg]) -> Tuple:
    return Tuple(tuple(Number(reg, float) for reg in regs))


# Composing four matrices


class _FourRows:
    """Four rows of an array, transposed so that each register holds one column, with a lane for each row.

    They move between memory and registers two columns at a time.
    """

    def __init__(self, builder: Translation, array: Value, rows: Sequence[Reg], width: int) -> None:
        assert isinstance(array, KernelArray)
        self._builder = builder
        self._width = width
        self._row_pointers = [builder.offset(f"[{width} x double]", array.pointer, row) for row in rows]

    def load(self) -> list[Reg]:
        builder = self._builder
        columns = {}
        for start in range(0, self._width, 2):
            first = min(start, self._width - 2)  # If the width is odd, the last two pairs overlap.
            pairs = [builder.load(_TWO_FLOATS, pointer, alignment=8) for pointer in self._pointers_to(first)]
            even_rows = _shuffle(builder, pairs[0], pairs[2], 0, 1, 2, 3)
            odd_rows = _shuffle(builder, pairs[1], pairs[3], 0, 1, 2, 3)
            columns[first] = _shuffle(builder, even_rows, odd_rows, 0, 4, 2, 6)
            columns[first + 1] = _shuffle(builder, even_rows, odd_rows, 1, 5, 3, 7)
        return [columns[column] for column in range(self._width)]

    def store(self, columns: Sequence[Reg]) -> None:
        """The width must be even."""
        for first in range(0, self._width, 2):
            for lane, pointer in enumerate(self._pointers_to(first)):
                pair = _shuffle(self._builder, columns[first], columns[first + 1], lane, lane + 4)
                self._builder.store(pair, pointer, alignment=8)

    def _pointers_to(self, column: int) -> list[Reg]:
        return [self._builder.offset("double", row, column) for row in self._row_pointers]


def _compose_four(builder: Translation, columns: Value, rows: Value, parents: Value) -> Value:
    """It runs the ordinary formulas of `affine`, on numbers that have a lane for each row."""
    position, rotation, scale, world = elements(builder, columns)
    row_regs = _regs_of(builder, rows)
    parent_regs = _regs_of(builder, parents)
    positions = _tuple_of(_FourRows(builder, position, row_regs, 3).load())
    rotations = _tuple_of(_FourRows(builder, rotation, row_regs, 4).load())
    scales = _tuple_of(_FourRows(builder, scale, row_regs, 3).load())
    local = builder.run(affine.compose, positions, rotations, scales)
    has_parent = _packed(builder, [builder.op("icmp ne", parent, 0) for parent in parent_regs])

    def with_no_parents() -> Value:
        return _tuple_of(_flattened(builder, local))

    def with_some_parents() -> Value:
        flat = _FourRows(builder, world, parent_regs, _MATRIX_WIDTH).load()
        parent_rows = [_tuple_of(flat[start : start + 3]) for start in range(0, _MATRIX_WIDTH, 3)]
        product = builder.run(affine.combine, local, Tuple(tuple(parent_rows)))
        pairs = zip(_flattened(builder, product), _flattened(builder, local), strict=True)
        return _tuple_of([builder.select(has_parent, combined, alone) for combined, alone in pairs])

    first_two = builder.op("or", parent_regs[0], parent_regs[1])
    last_two = builder.op("or", parent_regs[2], parent_regs[3])
    has_any_parent = builder.op("icmp ne", builder.op("or", first_two, last_two), 0)
    case = builder.cast("zext", has_any_parent, "i64")
    matrices = _regs_of(builder, cases(builder, case, [with_no_parents, with_some_parents]))
    _FourRows(builder, world, row_regs, _MATRIX_WIDTH).store(matrices)
    return flag(_are_all_finite(builder, matrices))


def _flattened(builder: Translation, matrix: Value) -> list[Reg]:
    return [reg for row in elements(builder, matrix) for reg in _regs_of(builder, row)]


def _are_all_finite(builder: Translation, matrices: list[Reg]) -> Reg:
    """A sum less itself is NaN unless the sum is finite."""
    total = matrices[_DIAGONAL_AND_ORIGIN[0]]
    for index in _DIAGONAL_AND_ORIGIN[1:]:
        total = builder.op("fadd", total, matrices[index])
    difference = builder.op("fsub", total, total)
    are_nan = builder.value("<4 x i1>", f"fcmp uno {difference}, {difference.text}")
    return builder.op("icmp eq", builder.cast("bitcast", are_nan, "i4"), 0)


# Testing eight boxes


def _push_near(
    builder: Translation, nodes: KernelArray, corners: Value, sphere: Value, queue: KernelArray, ends: Value
) -> Value:
    """It stores eight numbers on the queue, of which those of the boxes in reach come first."""
    *center, squared_reach = _each_in_every_lane(builder, sphere)
    squared_distances = _squared_distances(builder, nodes, _regs_of(builder, corners), center)
    mask = _mask_of(builder, _compare(builder, "ole", squared_distances, squared_reach))
    return Number(_push_lanes(builder, mask, queue, ends), int)


def _push_nearest_last(
    builder: Translation, nodes: KernelArray, corners: Value, sphere: Value, stack: KernelArray, ends: Value
) -> Value:
    *center, squared_reach = _each_in_every_lane(builder, sphere)
    squared_distances = _squared_distances(builder, nodes, _regs_of(builder, corners), center)
    are_near = _compare(builder, "ole", squared_distances, squared_reach)
    near = _mask_of(builder, are_near)
    least = _least_in_every_lane(builder, squared_distances, are_near)
    nearest = _trailing_zeros(builder, _mask_of(builder, _compare(builder, "oeq", squared_distances, least)))
    nearest = builder.op("and", nearest, BOXES_PER_GROUP - 1)  # With none in reach, any lane will do.
    all_but_nearest = builder.op("xor", builder.op("shl", whole(1), nearest), -1)
    count = _push_lanes(builder, builder.op("and", near, all_but_nearest), stack, ends)
    first_box, top = _regs_of(builder, ends)
    nearest_box = builder.cast("trunc", builder.op("add", first_box, nearest), "i32")
    builder.store(nearest_box, stack.pointer, builder.op("add", top, count))
    return Number(builder.pure("llvm.ctpop.i64", "i64", near), int)


def _push_lanes(builder: Translation, mask: Reg, queue: KernelArray, ends: Value) -> Reg:
    """Queue the boxes that have a bit in the mask, and return their count."""
    lanes = builder.load(_EIGHT_INTS, builder.constant_bytes(_lanes_by_mask()), mask, alignment=4)
    first_box, tail = _regs_of(builder, ends)
    boxes = builder.op("add", lanes, _in_every_lane(builder, builder.cast("trunc", first_box, "i32")))
    builder.store(boxes, builder.offset("i32", queue.pointer, tail), alignment=4)
    return builder.pure("llvm.ctpop.i64", "i64", mask)


def _better_lanes(builder: Translation, nodes: KernelArray, start: Value, point: Value, best: Value) -> Value:
    squared_distances, indices = _points_of_group(builder, nodes, start, point)
    least, lowest_index = _each_in_every_lane(builder, best)
    are_tied = _compare(builder, "oeq", squared_distances, least)
    win_ties = builder.op("and", are_tied, _compare(builder, "olt", indices, lowest_index))
    are_better = builder.op("or", _compare(builder, "olt", squared_distances, least), win_ties)
    return Number(_mask_of(builder, are_better), int)


def _least_squared_distance(
    builder: Translation, nodes: KernelArray, start: Value, point: Value, lanes: Value, excluded: Value
) -> Value:
    squared_distances, indices = _points_of_group(builder, nodes, start, point)
    lane_bits = _packed(builder, [whole(1 << lane) for lane in range(BOXES_PER_GROUP)])
    bits = builder.op("and", _in_every_lane(builder, as_number(builder, lanes).reg), lane_bits)
    have_bits = builder.value(_EIGHT_FLAGS, f"icmp eq {bits}, {lane_bits.text}")
    are_others = _compare(builder, "one", indices, _in_every_lane(builder, as_float(builder, excluded).reg))
    least = _least_in_every_lane(builder, squared_distances, builder.op("and", have_bits, are_others))
    return Number(builder.value("double", f"extractelement {least}, i32 0"), float)


def _lowest_set_bit(builder: Translation, mask: Value) -> Value:
    return Number(_trailing_zeros(builder, as_number(builder, mask).reg), int)


def _trailing_zeros(builder: Translation, mask: Reg) -> Reg:
    return builder.pure("llvm.cttz.i64", "i64", mask, FALSE)


def _points_of_group(builder: Translation, nodes: KernelArray, start: Value, point: Value) -> tuple[Reg, Reg]:
    """Their squared distances from a point, and their indices."""
    first = as_number(builder, start).reg
    squared_distances = _squared_distances(
        builder, nodes, [first, first], _each_in_every_lane(builder, point)
    )
    indices = builder.offset("double", nodes.pointer, builder.op("add", first, simd.INDEX_OFFSET))
    return squared_distances, builder.load(_EIGHT_FLOATS, indices, alignment=8)


def _least_in_every_lane(builder: Translation, numbers: Reg, counted: Reg) -> Reg:
    """The least of the numbers in the lanes that count, or infinity."""
    least = builder.select(counted, numbers, _in_every_lane(builder, real(math.inf)))
    for distance in (4, 2, 1):
        other = _shuffle(builder, least, least, *(lane ^ distance for lane in range(BOXES_PER_GROUP)))
        least = builder.select(_compare(builder, "olt", other, least), other, least)
    return least


def _compare(builder: Translation, condition: str, a: Reg, b: Reg) -> Reg:
    return builder.value(_EIGHT_FLAGS, f"fcmp {condition} {a}, {b.text}")


def _mask_of(builder: Translation, flags: Reg) -> Reg:
    return builder.cast("zext", builder.cast("bitcast", flags, "i8"), "i64")


def _each_in_every_lane(builder: Translation, numbers: Value) -> list[Reg]:
    return [_in_every_lane(builder, reg) for reg in _regs_of(builder, numbers)]


def _push_near_points(
    builder: Translation, nodes: KernelArray, start: Value, sphere: Value, queue: KernelArray, ends: Value
) -> Value:
    return _push_near(builder, nodes, Tuple((start, start)), sphere, queue, ends)


def _squared_distances(
    builder: Translation, nodes: KernelArray, corners: list[Reg], center: list[Reg]
) -> Reg:
    """From the center to each box. `corners` has where the low and the high corners start in `nodes`."""

    def load_coordinates(corner: Reg, axis: int) -> Reg:
        pointer = builder.offset("double", nodes.pointer, builder.op("add", corner, BOXES_PER_GROUP * axis))
        return builder.load(_EIGHT_FLOATS, pointer, alignment=8)

    def larger(a: Reg, b: Reg) -> Reg:
        return builder.select(_compare(builder, "ogt", a, b), a, b)

    low_corner, high_corner = corners
    zero = _in_every_lane(builder, real(0.0))
    squares = []
    for axis, coordinate in enumerate(center):
        low = load_coordinates(low_corner, axis)
        gap = builder.op("fsub", low, coordinate)
        if high_corner != low_corner:  # A point's gap may be negative, but that has the same square.
            high = load_coordinates(high_corner, axis)
            gap = larger(zero, larger(gap, builder.op("fsub", coordinate, high)))
        squares.append(builder.op("fmul", gap, gap))
    return builder.op("fadd", builder.op("fadd", squares[0], squares[1]), squares[2])


def _in_every_lane(builder: Translation, reg: Reg) -> Reg:
    return _packed(builder, [reg] * BOXES_PER_GROUP)


def _lanes_by_mask() -> bytes:
    """For each 8-bit mask, eight int32s: the numbers of the bits that are set, padded with zeros."""
    table = bytearray()
    for mask in range(1 << BOXES_PER_GROUP):
        lanes = [lane for lane in range(BOXES_PER_GROUP) if mask & (1 << lane)]
        lanes += [0] * (BOXES_PER_GROUP - len(lanes))
        for lane in lanes:
            table += lane.to_bytes(4, "little")
    return bytes(table)


UNCHECKED_REPLACEMENTS: Replacements = {
    simd.compose_four: _compose_four,
    simd.push_near: _push_near,
    simd.push_near_points: _push_near_points,
    simd.push_nearest_last: _push_nearest_last,
    simd.better_lanes: _better_lanes,
    simd.least_squared_distance: _least_squared_distance,
    simd.lowest_set_bit: _lowest_set_bit,
}
