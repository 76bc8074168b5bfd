"""Looking up the methods that compiled code may call on Random and on Commands."""

import inspect
from types import FunctionType

from engine.compiler.values import CompileError


def public_method(cls: type, name: str, hint: str = "") -> FunctionType:
    """A class's method of this name. If it has none, the error lists those that it has, and then `hint`."""
    methods = {}
    for member_name, member in vars(cls).items():
        if inspect.isfunction(member) and not member_name.startswith("_"):
            methods[member_name] = member
    if name not in methods:
        raise CompileError(f"{cls.__name__} has no {name!r}; it has {', '.join(methods)}{hint}")
    return methods[name]
