"""The `Scenery` resource in compiled code. A question is one call of a kernel, by its address."""

import math
from collections.abc import Sequence
from functools import cache
from operator import attrgetter

from engine.compiler import vectors
from engine.compiler.code import Reg, real, whole
from engine.compiler.deferred_effects import Place
from engine.compiler.globals import InputObject
from engine.compiler.kernels.entries import write_c_function
from engine.compiler.kernels.interpreter import KernelInterpreter
from engine.compiler.operators import as_float, flag, floats
from engine.compiler.runtime.signatures import signatures_of
from engine.compiler.translation import Replacements, Translation
from engine.compiler.values import Const, Number, Value
from engine.ecs.scenery import questions
from engine.ecs.scenery.box_tree import STACK_SIZE
from engine.ecs.scenery.grids import first_level_height
from engine.ecs.scenery.records import SceneryArrays
from engine.ecs.scenery.scenery import Scenery

_ANY_DISTANCE = Const(math.inf)
_LEVEL_HEIGHT = "ecliptic.level_height"
_WHOLE_NUMBERS = ("grid_count", "recent_root")
"""The fields of SceneryArrays that are not arrays."""


def _input(builder: Translation, scenery: InputObject, path: str, llvm_type: str) -> Reg:
    """A number or an array of the PackedScenery, which is brought up to date once before each run."""
    source = scenery.source
    packed = builder.inputs.source(source.name, source, "packed", attrgetter("_packed"))
    return builder.inputs.word(path, llvm_type, attrgetter(path), packed)


def _ask(
    builder: Translation, scenery: InputObject, question: int, arguments: Sequence[Number]
) -> list[Number]:
    """Call `questions.answer_one`. Returns the three numbers of its answer."""
    numbers = builder.cell("double", questions.ARGUMENT_COUNT)
    for index in range(questions.ARGUMENT_COUNT):
        builder.store(arguments[index].reg if index < len(arguments) else real(0.0), numbers, index)
    arrays = []
    for name in SceneryArrays._fields:
        arrays.append(_input(builder, scenery, f"arrays.{name}", "i64" if name in _WHOLE_NUMBERS else "ptr"))
    function = builder.cast("inttoptr", _input(builder, scenery, "answer_address", "i64"), "ptr")
    stack = builder.cell("i32", STACK_SIZE)
    first = builder.invoke(function.text, "double", *arrays, whole(question), stack, numbers)
    answer = [first, builder.load("double", numbers, 1), builder.load("double", numbers, 2)]
    return [Number(reg, float) for reg in answer]


def _ground_point(builder: Translation, point: Value) -> list[Number]:
    """Nothing reads a point's y, so (x, z) is taken as (x, x, z)."""
    numbers = floats(builder, point, 2, 3)
    return [numbers[0], numbers[0], numbers[-1]]


@cache
def _level_height_text() -> dict[str, str]:
    """What a module needs in order to call `first_level_height`. It is translated as a kernel is."""
    builder = KernelInterpreter(Place("", 0), checks_bounds=False)
    (signature,) = signatures_of(first_level_height)
    definition = write_c_function(builder, first_level_height, signature, _LEVEL_HEIGHT, is_exported=False)
    return {**builder.declarations, _LEVEL_HEIGHT: definition}


# The methods. Error messages call each by the name of the method that it replaces.


def _height(builder: Translation, scenery: InputObject, point: Value) -> Value:
    x, y, z = _ground_point(builder, point)
    needs_search = builder.op("icmp eq", _input(builder, scenery, "is_one_level_grid", "i64"), 0)
    # Calling the search rare keeps the lookup's numbers in registers, which costs the search nothing.
    search, lookup = builder.branch(needs_search, is_rare=True)
    joined = builder.block()

    builder.here = search
    found = _ask(builder, scenery, questions.HEIGHT, [x, y, z])[0].reg
    builder.jump(joined)

    builder.here = lookup
    builder.declarations |= _level_height_text()
    grids = _input(builder, scenery, "arrays.grids", "ptr")
    heights = _input(builder, scenery, "arrays.heights", "ptr")
    looked_up = builder.invoke(f"@{_LEVEL_HEIGHT}", "double", grids, heights, x.reg, z.reg)
    builder.jump(joined)

    builder.here = joined
    return Number(builder.phi(joined, [(found, search), (looked_up, lookup)]), float)


def _normal(builder: Translation, scenery: InputObject, point: Value) -> Value:
    return vectors.make(builder, _ask(builder, scenery, questions.NORMAL, _ground_point(builder, point)))


def _raycast(
    builder: Translation,
    scenery: InputObject,
    origin: Value,
    direction: Value,
    distance: Value = _ANY_DISTANCE,
) -> Value:
    arguments = [*floats(builder, origin, 3), *floats(builder, direction, 3), as_float(builder, distance)]
    return _ask(builder, scenery, questions.RAYCAST, arguments)[0]


def _is_clear(builder: Translation, scenery: InputObject, a: Value, b: Value) -> Value:
    answer = _ask(builder, scenery, questions.IS_CLEAR, [*floats(builder, a, 3), *floats(builder, b, 3)])
    return flag(builder.op("fcmp one", answer[0].reg, real(0.0)))


SCENERY_REPLACEMENTS: Replacements = {
    Scenery.height: _height,
    Scenery.normal: _normal,
    Scenery.raycast: _raycast,
    Scenery.is_clear: _is_clear,
}
