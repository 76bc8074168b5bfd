"""What Python's operations mean in a system, where that differs from the general compiler."""

from collections.abc import Sequence

from engine.compiler import vectors
from engine.compiler.deferred_effects import Place
from engine.compiler.interpreter import Call, Interpreter
from engine.compiler.operations import Operation
from engine.compiler.reflection import Reflection
from engine.compiler.values import NONE, Value, Vector, mapped
from engine.ecs.each.codegen.hierarchy import HIERARCHY_REPLACEMENTS
from engine.ecs.each.codegen.input import INPUT_REPLACEMENTS
from engine.ecs.each.codegen.int_arrays import check_item_assignment
from engine.ecs.each.codegen.scenery import SCENERY_REPLACEMENTS
from engine.ecs.each.codegen.sums import SUMMED, SumWriter
from engine.ecs.each.run import Run
from engine.ecs.reflect.fields import fields_of, parameters_of
from engine.ecs.reflect.shapes import is_record

_REPLACEMENTS = {**HIERARCHY_REPLACEMENTS, **INPUT_REPLACEMENTS, **SCENERY_REPLACEMENTS}
_REFLECTION = Reflection(is_record, parameters_of, fields_of)


class SystemInterpreter(Interpreter):
    """Translates an `each` function."""

    def __init__(self, run: Run) -> None:
        code = run.function.__code__
        super().__init__(run, Place(code.co_filename, code.co_firstlineno), _REPLACEMENTS, _REFLECTION)
        self.sums = SumWriter(self)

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
            case "set_item":
                check_item_assignment(self, operands[0], operands[2])
        return super()._evaluate(call, operation, operands)

    def _construct(self, cls: type, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        """A column component copies the vectors that it is given, where any other class keeps them."""
        call = super()._construct(cls, arguments, keywords)
        if not hasattr(cls, "__columns__"):
            return call
        return mapped(call, Vector, lambda vector: vectors.make(self, vectors.read(self, vector), vector.cls))
