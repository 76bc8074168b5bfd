"""`Commands.spawn` in compiled code.

The code checks a column component's numbers as its constructor would, so that the notes of many spawns can be
copied straight into the tables. `spawn_notes` reads them.
"""

from collections.abc import Sequence
from typing import Any

from engine.compiler.phi import for_each_option
from engine.compiler.translation import Translation
from engine.compiler.values import NONE, CompileError, Const, DeferredCall, DictValue, Number, Tuple, Value
from engine.ecs.each.codegen.components import ComponentValue, checked_field
from engine.ecs.each.codegen.spawn_notes import column_component
from engine.ecs.each.commands import Commands
from engine.ecs.each.spawns import own_copy
from engine.ecs.reflect.fields import needs_arguments
from engine.errors import EngineError


def note_spawn(
    builder: Translation, parent: Number, given: Sequence[Value], ready: tuple[Value, ...] = ()
) -> Value:
    """Write a note for each combination of the classes that the components may have."""
    if not given:
        _check_distinct(ready)
        builder.note(Commands._queue_spawn, Tuple((parent, *ready)))
        return NONE

    def with_option(option: Value) -> Value:
        return note_spawn(builder, parent, given[1:], (*ready, new_component(builder, option)))

    return for_each_option(builder, given[0], with_option)


def new_component(builder: Translation, component: Value) -> Value:
    """A value from which Python builds a component that is no other entity's."""
    match component:
        case Const(type() as cls):
            if needs_arguments(cls):
                raise CompileError(f"{cls.__name__} needs its fields; write {cls.__name__}(...)")
            return new_component(builder, DeferredCall(cls, ()))
        case DeferredCall(type() as cls) if hasattr(cls, "__columns__"):
            return _column_component(builder, cls, _arguments_by_name(component), is_copy=False)
        case DeferredCall(type()):
            return component
        case ComponentValue(storage=storage) if hasattr(storage.table.cls, "__columns__"):
            cls = storage.table.cls
            fields = {name: component.attribute(builder, name) for name in cls.__order__}
            return _column_component(builder, cls, fields, is_copy=True)
        case Number() | Tuple() | Const(str() | int() | float()):
            raise CompileError(f"{component} is not a component; write commands.spawn(Transform(...), ...)")
    return DeferredCall(own_copy, (component,))


def _arguments_by_name(call: DeferredCall) -> dict[str, Value]:
    cls: Any = call.function
    count = call.positional_count
    keywords = dict(zip(call.keywords, call.arguments[count:], strict=True))
    try:
        by_name: dict[str, Value] = cls._by_name(call.arguments[:count], keywords)
    except EngineError as problem:
        raise CompileError(str(problem)) from None
    return by_name


def _column_component(builder: Translation, cls: Any, fields: dict[str, Value], *, is_copy: bool) -> Value:
    values = []
    for name, value in fields.items():
        column = cls.__columns__[name]
        if column.pooled:
            _check_if_constant(cls, name, value)
        else:
            value = checked_field(builder, cls, name, value, is_stored_already=is_copy)
        values.append(value)
    return DeferredCall(column_component, (Const(cls), DictValue(tuple(fields), tuple(values))))


def _check_if_constant(cls: Any, name: str, value: Value) -> None:
    if isinstance(value, Const):
        try:
            cls._check(name, value.value)
        except EngineError as problem:
            raise CompileError(str(problem)) from None


def _check_distinct(components: Sequence[Value]) -> None:
    seen = set()
    for component in components:
        assert isinstance(component, DeferredCall)
        is_column = component.function is column_component
        cls = component.arguments[0].value if is_column else component.function  # type: ignore[attr-defined]
        if cls in seen and cls is not own_copy:
            raise CompileError(f"an entity has one {cls.__name__} at most, but two were given")
        seen.add(cls)
