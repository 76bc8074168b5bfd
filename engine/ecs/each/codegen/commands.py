"""The `Commands` parameter in compiled code.

Each call leaves a note of its arguments. After the loop, Python makes the same call on the real Commands.
"""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from types import FunctionType

from engine.compiler.operations import Operation
from engine.compiler.operators import as_float
from engine.compiler.phi import for_each_option
from engine.compiler.translation import Translation
from engine.compiler.unification import is_numeric
from engine.compiler.values import NONE, CompileError, Const, DeferredCall, Method, Tuple, Value, lift
from engine.ecs.each.codegen.components import ComponentValue, entity_id
from engine.ecs.each.codegen.members import public_method
from engine.ecs.each.codegen.spawns import new_component, note_spawn
from engine.ecs.each.commands import NO_ENTITY_YET, Commands, float_fields
from engine.ecs.reflect.fields import parameters_of
from engine.ecs.reflect.shapes import is_record

_HINT = ". For anything else, emit an event, and act on it in a plain system"


class CommandsValue(Value):
    """The system's Commands."""

    def __str__(self) -> str:
        return "Commands"

    def attribute(self, builder: Translation, name: str) -> Value:
        method = public_method(Commands, name, _HINT)

        def write_call(builder: Translation, _: Value, *arguments: Value, **keywords: Value) -> Value:
            _note_call(builder, method, _bind(method, arguments, keywords))
            return _SPAWN_RESULT if method is Commands.spawn else NONE

        write_call.__name__ = name  # for error messages
        return Method(write_call, self, writes_code=True)


class _SpawnResult(Value):
    """What `spawn` gives, which may only be dropped."""

    def used_by(self, operation: Operation, operands: Sequence[Value]) -> Value:
        raise CompileError(NO_ENTITY_YET)


_SPAWN_RESULT = _SpawnResult()


def _bind(method: FunctionType, arguments: tuple[Value, ...], keywords: dict[str, Value]) -> dict[str, Value]:
    """A value for each of a method's parameters but `self`, by name and in order."""
    parameters = list(inspect.signature(method).parameters.values())[1:]
    try:
        given = inspect.Signature(parameters).bind(*arguments, **keywords).arguments
    except TypeError:
        names = ", ".join(str(parameter.replace(annotation=parameter.empty)) for parameter in parameters)
        raise CompileError(f"write commands.{method.__name__}({names})") from None
    values: dict[str, Value] = {}
    for parameter in parameters:
        if parameter.kind is parameter.VAR_POSITIONAL:
            values[parameter.name] = Tuple(given.get(parameter.name, ()))
        else:
            values[parameter.name] = given.get(parameter.name) or lift(parameter.default)
    return values


def _note_call(builder: Translation, method: FunctionType, arguments: dict[str, Value]) -> None:
    if method is Commands.spawn:
        components = arguments["components"].items  # type: ignore[attr-defined]
        note_spawn(builder, entity_id(builder, arguments["parent"]), components)
        return
    if method is Commands.emit:
        for_each_option(builder, arguments["event"], partial(_note_event, builder, arguments["after"]))
        return
    if "entity" in arguments:
        arguments["entity"] = entity_id(builder, arguments["entity"])
    if method is Commands.add:
        for_each_option(builder, arguments["tag"], partial(_note_addition, builder, arguments["entity"]))
        return
    if method is Commands.remove and isinstance(arguments["tag"], DeferredCall):
        raise CompileError("give remove a component's class, with no () after it")
    builder.note(method, Tuple(tuple(arguments.values())))


def _note_addition(builder: Translation, entity: Value, component: Value) -> Value:
    if isinstance(component, ComponentValue):
        component = new_component(builder, component)
    builder.note(Commands.add, Tuple((entity, component)))
    return NONE


def _note_event(builder: Translation, after: Value, event: Value) -> Value:
    """An event that is made here and sent now skips the copying and converting of `Commands.emit`."""
    if isinstance(event, Const) and isinstance(event.value, type):
        raise CompileError(f"give emit an event, not its class: write {event}(...)")
    is_for_now = isinstance(after, Const) and after.value == 0
    if is_for_now and isinstance(event, DeferredCall) and _is_plain_record(event.function):
        builder.note(Commands._queue_event, Tuple((_with_floats(builder, event),)))
    else:
        builder.note(Commands.emit, Tuple((event, after)))
    return NONE


def _is_plain_record(cls: object) -> bool:
    """Whether its fields get just what its constructor is given, or defaults that need no converting."""
    if not isinstance(cls, type) or not is_record(cls) or hasattr(cls, "__post_init__"):
        return False
    parameters = inspect.signature(cls).parameters
    return not any(name in parameters and type(parameters[name].default) is int for name in float_fields(cls))


def _with_floats(builder: Translation, record: DeferredCall) -> DeferredCall:
    """The record with a float for each number that is given for a float field."""
    cls = record.function
    assert isinstance(cls, type)
    names = [*list(parameters_of(cls))[: record.positional_count], *record.keywords]
    arguments = []
    for name, argument in zip(names, record.arguments, strict=True):
        is_converted = name in float_fields(cls) and is_numeric(argument)
        arguments.append(as_float(builder, argument) if is_converted else argument)
    return replace(record, arguments=tuple(arguments))
