"""The `Commands` parameter in compiled code.

Each call leaves a note of its arguments. After the loop, Python makes the same call on the real Commands.
"""

import inspect
from types import FunctionType

from engine.compiler.translation import Translation
from engine.compiler.values import NONE, CompileError, Const, DeferredCall, DictValue, Method, Tuple, Value
from engine.ecs.each.codegen.components import entity_id
from engine.ecs.each.codegen.members import public_method
from engine.ecs.each.commands import Commands

_HINT = ". For anything else, emit an event, and act on it in a plain system"


class CommandsValue(Value):
    """The system's Commands."""

    def __str__(self) -> str:
        return "Commands"

    def attribute(self, builder: Translation, name: str) -> Value:
        method = public_method(Commands, name, _HINT)

        def write_call(builder: Translation, _: Value, *arguments: Value, **keywords: Value) -> Value:
            _note_call(builder, method, _bind(method, arguments, keywords))
            return NONE

        write_call.__name__ = name  # for error messages
        return Method(write_call, self, writes_code=True)


def _bind(method: FunctionType, arguments: tuple[Value, ...], keywords: dict[str, Value]) -> dict[str, Value]:
    """The arguments of a call by their parameters' names, in order, without `self`."""
    parameters = list(inspect.signature(method).parameters.values())[1:]
    try:
        return inspect.Signature(parameters).bind(*arguments, **keywords).arguments
    except TypeError:
        names = ", ".join(parameter.name for parameter in parameters)
        raise CompileError(f"write commands.{method.__name__}({names})") from None


def _note_call(builder: Translation, method: FunctionType, arguments: dict[str, Value]) -> None:
    if "entity" in arguments:
        arguments["entity"] = entity_id(builder, arguments["entity"])
    event = arguments.get("event")
    if isinstance(event, Const) and isinstance(event.value, type):
        raise CompileError(f"give emit an event, not its class: write {event}(...)")
    if method is Commands.remove and isinstance(arguments["tag"], DeferredCall):
        raise CompileError("give remove a component's class, with no () after it")
    no_keywords = DictValue((), ())
    builder.note(method, Tuple((Tuple(tuple(arguments.values())), no_keywords)))
