"""Compiled forms of the functions whose Python forms check their arguments or take arrays of any shape.

Each gives the same bits as the function that it replaces.
"""

from dataclasses import replace

from engine import maths
from engine.compiler import numbers, vectors
from engine.compiler.array_functions import distance, dot, length_of, make_array, matching_floats
from engine.compiler.code import real
from engine.compiler.operators import as_float, elements, elementwise, floats
from engine.compiler.phi import present
from engine.compiler.scalar_functions import float_function
from engine.compiler.translation import Replacements, Translation
from engine.compiler.values import CompileError, Const, DictValue, Number, Tuple, Value, Vector
from engine.maths import functions, quat, rotations, vec

_DERIVED_FROM_POSE = (
    "this is worked out from the pose, so it can't be changed in place; assign a whole new value to it"
)


def _evaluate(builder: Translation, function: Const, *arguments: Value) -> Value:
    """`maths.sin` and the rest. Unlike those of `math`, they never raise."""

    def of_numbers(*operands: Number) -> Number:
        return Number(float_function(builder, function.value.__name__, *operands), float)

    return elementwise(builder, of_numbers, *arguments)


def _normalize(builder: Translation, vector: Value) -> Value:
    length = length_of(builder, vector).reg
    has_length = builder.op("fcmp une", length, real(0.0))
    components = []
    for component in floats(builder, vector):
        scaled = builder.op("fdiv", component.reg, length)
        components.append(Number(builder.select(has_length, scaled, real(0.0)), float))
    return vectors.make(builder, components)


def _cross(builder: Translation, a: Value, b: Value) -> Value:
    first, second = matching_floats(builder, a, b, 3)
    product = builder.run(vec.cross, Tuple(tuple(first)), Tuple(tuple(second)))
    return make_array(builder, product)


def _lerp(builder: Translation, a: Value, b: Value, t: Value) -> Value:
    def between(start: Number, end: Number) -> Number:
        start = numbers.convert(builder, start, float)
        end = numbers.convert(builder, end, float)
        gap = builder.op("fsub", end.reg, start.reg)
        step = builder.op("fmul", gap, as_float(builder, t).reg)
        return Number(builder.op("fadd", start.reg, step), float)

    return elementwise(builder, between, a, b)


def _three_floats(builder: Translation, value: Value, what: Value | None = None) -> Value:
    """`what` names the value in the Python form's error. The compiler's error gives the line instead."""
    return Tuple(tuple(floats(builder, value, 3)))


def _read_only(builder: Translation, items: Value) -> Value:
    return _locked(make_array(builder, items))


def _locked(array: Value) -> Value:
    """A read-only form of a vector, or of each row of a matrix."""
    if isinstance(array, Tuple):
        return replace(array, items=tuple(map(_locked, array.items)))
    assert isinstance(array, Vector)
    return replace(array, locked=_DERIVED_FROM_POSE)


def _four_numbers(builder: Translation, value: Value) -> Value:
    """A quaternion, from four numbers, from a dict of axis and angle, or from one of yaw, pitch and roll."""
    value = present(builder, value)
    if isinstance(value, DictValue):
        table = dict(zip(value.keys, value.items, strict=True))
        if table.keys() == {"axis", "angle"}:
            axis = builder.run(vec.direction, table["axis"])
            return builder.run(quat.axis_angle, axis, table["angle"])
        return builder.call(Const(quat.yaw_pitch_roll), **table)
    if not isinstance(value, Vector | Tuple) or len(elements(builder, value)) != 4:
        raise CompileError(
            f"a rotation is a quaternion, not {value}; make one with maths.yaw_pitch_roll or maths.axis_angle"
        )
    return Tuple(tuple(floats(builder, value)))


def _are_many(builder: Translation, *arguments: Value, **keywords: Value) -> Value:
    """Compiled code handles one vector at a time, so it never takes the paths for arrays of them."""
    return Const(False)


REPLACEMENTS: Replacements = {
    functions.evaluate: _evaluate,
    maths.dot: dot,
    maths.length: length_of,
    maths.distance: distance,
    maths.normalize: _normalize,
    maths.cross: _cross,
    maths.lerp: _lerp,
    vec.of: _three_floats,
    vec.read_only: _read_only,
    quat.four_numbers: _four_numbers,
    rotations.are_many: _are_many,
}
