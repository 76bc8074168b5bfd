"""The attributes of vectors, tuples, dicts and numbers, and of the records that compiled code constructs."""

import inspect

from engine.compiler.array_functions import VECTOR_METHODS
from engine.compiler.class_members import watch_member
from engine.compiler.globals import fetch
from engine.compiler.literals import DICT_METHODS
from engine.compiler.operators import is_matrix
from engine.compiler.reflection import Reflection
from engine.compiler.sequences import SEQUENCE_METHODS
from engine.compiler.translation import Translation
from engine.compiler.values import (
    UNCOMPILED,
    CompileError,
    Const,
    DeferredCall,
    DictValue,
    Method,
    Tuple,
    Value,
    Vector,
    lift,
)
from engine.errors import suggest

_AXES = ("x", "y", "z", "w")


def vector_attribute(vector: Vector, name: str) -> Value:
    if name in VECTOR_METHODS:
        return Method(VECTOR_METHODS[name], vector, writes_code=True)
    if name == "size":
        return Const(vector.size)
    if name == "shape":
        return lift((vector.size,))
    if name in _AXES:
        hint = f"write [{_AXES.index(name)}]"
    else:
        hint = "use engine.maths, as in maths.length(v) and maths.normalize(v)"
    raise CompileError(f"a vector has no attribute {name!r}; {hint}")


def tuple_attribute(builder: Translation, owner: Tuple, name: str) -> Value:
    """A matrix's or a sequence's method, or a named tuple's field, property or method."""
    if is_matrix(owner) and name in VECTOR_METHODS:
        return Method(VECTOR_METHODS[name], owner, writes_code=True)
    field_names: tuple[str, ...] = getattr(owner.cls, "_fields", ())
    if name in field_names:
        return owner.items[field_names.index(name)]
    if field_names and not name.startswith("_"):
        member = _member(builder, owner.cls, owner, name)
        if member is not None:
            return member
        if not hasattr(owner.cls, name):
            raise CompileError(f"{owner.cls.__name__} has no field {name!r}{suggest(name, field_names)}")
    if name in SEQUENCE_METHODS and issubclass(owner.cls, tuple | list):
        return Method(SEQUENCE_METHODS[name], owner)
    raise _fixed_once_made(owner, name)


def dict_attribute(owner: DictValue, name: str) -> Value:
    if name in DICT_METHODS:
        return Method(DICT_METHODS[name], owner, writes_code=True)
    raise _fixed_once_made(owner, name)


def _fixed_once_made(owner: Value, name: str) -> CompileError:
    return CompileError(
        f"{owner} has no .{name} in a compiled system, where it is fixed once made; "
        f"keep a count or a sum as you go, or {UNCOMPILED}"
    )


def record_attribute(builder: Translation, reflection: Reflection, record: DeferredCall, name: str) -> Value:
    """The record doesn't exist until Python builds it, so its fields come from the call's arguments."""
    cls = record.function
    assert isinstance(cls, type)
    parameters = reflection.parameters_of(cls)
    if name in parameters and not hasattr(cls, "__post_init__"):
        argument_names = [*list(parameters)[: record.positional_count], *record.keywords]
        if name in argument_names:
            return record.arguments[argument_names.index(name)]
        fields_of = reflection.fields_of
        return fetch(builder, name, None, (cls, name), lambda _: fields_of(cls)[name].default)
    member = _member(builder, cls, record, name)
    if member is None:
        raise CompileError(f"can't read {name!r} of {record} that was made here{suggest(name, parameters)}")
    return member


def _member(builder: Translation, cls: type, owner: Value, name: str) -> Value | None:
    """A property's value or a bound method, if the owner's class has either by this name."""
    member = inspect.getattr_static(cls, name, None)
    watch_member(builder, cls, name)
    if isinstance(member, property):
        return builder.call(Const(member.fget), owner)
    return Method(member, owner) if inspect.isfunction(member) else None
