"""What Python's operations mean in a system, where that differs from the general compiler."""

import operator
from collections.abc import Sequence

from engine.compiler import vectors
from engine.compiler.code import Reg
from engine.compiler.deferred_effects import Place
from engine.compiler.interpreter import Call, Interpreter
from engine.compiler.loops import RangeValue
from engine.compiler.operations import Operation
from engine.compiler.reflection import Reflection
from engine.compiler.translation import Replacement
from engine.compiler.values import NONE, CompileError, Number, PythonObject, Value, Vector, mapped
from engine.ecs.each.codegen.builtin_remedies import check_builtin_call
from engine.ecs.each.codegen.hierarchy import HIERARCHY_REPLACEMENTS
from engine.ecs.each.codegen.input import INPUT_REPLACEMENTS
from engine.ecs.each.codegen.int_arrays import check_item_assignment
from engine.ecs.each.codegen.numpy_arrays import NUMPY_REPLACEMENTS, fixed_length
from engine.ecs.each.codegen.others import SEARCHES, as_search_argument
from engine.ecs.each.codegen.paths import is_path, joined_path
from engine.ecs.each.codegen.scenery import SCENERY_REPLACEMENTS
from engine.ecs.each.codegen.sums import SUMMED, SumWriter
from engine.ecs.each.run import Run
from engine.ecs.reflect.fields import fields_of, parameters_of
from engine.ecs.reflect.shapes import is_record

_REPLACEMENTS = {**HIERARCHY_REPLACEMENTS, **INPUT_REPLACEMENTS, **NUMPY_REPLACEMENTS, **SCENERY_REPLACEMENTS}
_REFLECTION = Reflection(is_record, parameters_of, fields_of)


class SystemInterpreter(Interpreter):
    """Translates an `each` function."""

    def __init__(self, run: Run) -> None:
        code = run.function.__code__
        super().__init__(run, Place(code.co_filename, code.co_firstlineno), _REPLACEMENTS, _REFLECTION)
        self.sums = SumWriter(self)
        self.measured: dict[Reg, Value] = {}
        """What `len` has been given, by the register that holds its length."""

    def _evaluate(self, call: Call, operation: Operation, operands: list[Value]) -> Value:
        match operation.kind:
            case "attribute_to_update":
                return self.sums.attribute_to_update(operation.detail, operands[0])
            case "item_to_update":
                return self.sums.item_to_update(operands[1], operands[0])
            case "in_place":
                return self.sums.in_place(operation.detail, *operands)
            case "set_attribute" | "set_item" if operands[-1] is SUMMED:
                return NONE
            case "binary" if operation.detail is operator.truediv and is_path(operands[0]):
                return joined_path(self, *operands)
            case "contains" if isinstance(operands[0], RangeValue):
                return self._range_contains(operands[0], operands[1])
            case "attribute":
                value = super()._evaluate(call, operation, operands)
                return self.sums.reads.remember(value, operands[0], operation.detail)
            case "item":
                value = super()._evaluate(call, operation, operands)
                return self.sums.reads.remember(value, operands[0], operands[1])
            case "set_item":
                check_item_assignment(self, operands[0], operands[2])
        return super()._evaluate(call, operation, operands)

    def _fixed_integer(self, reg: Reg) -> int | None:
        try:
            return fixed_length(self, reg)
        except CompileError:
            return super()._fixed_integer(reg)

    def _range_contains(self, numbers: RangeValue, value: Value) -> Value:
        limits = [Number(reg, int) for reg in (numbers.start, numbers.stop, numbers.step)]
        return self.run(_is_in_range, value, *limits)

    def _call_object(
        self, callee: PythonObject, arguments: Sequence[Value], keywords: dict[str, Value]
    ) -> Value:
        check_builtin_call(callee, arguments)
        return super()._call_object(callee, arguments, keywords)

    def _replace_call(
        self,
        callee: PythonObject,
        replacement: Replacement,
        arguments: Sequence[Value],
        keywords: dict[str, Value],
    ) -> Value:
        """A search is written once, whatever classes its numbers have, since two loops can't be joined."""
        if callee in SEARCHES:
            arguments = [as_search_argument(self, argument) for argument in arguments]
        return super()._replace_call(callee, replacement, arguments, keywords)

    def _construct(self, cls: type, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        """A column component copies the vectors that it is given, where any other class keeps them."""
        call = super()._construct(cls, arguments, keywords)
        if not hasattr(cls, "__columns__"):
            return call
        return mapped(call, Vector, lambda vector: vectors.make(self, vectors.read(self, vector), vector.cls))


def _is_in_range(value: float | None, start: int, stop: int, step: int) -> bool:
    """This is compiled, as `value in range(start, stop, step)`."""
    if value is None:
        return False
    is_between = start <= value < stop if step > 0 else stop < value <= start
    return bool(is_between and value == int(value) and int(value) % step == start % step)
