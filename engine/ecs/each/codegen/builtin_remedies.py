"""What to write in a system in place of the builtins that people use on neighbours and tables."""

from collections.abc import Sequence

from engine.compiler.values import CompileError, IteratorValue, Value

_TAKE_THE_FIRST = "write a for loop that ends with `break`, or use others.nearest(point, radius, where=...)"
_REMEDIES: dict[str, str] = {
    "sorted": "take the best with min or max, which have key= and default=, or sort a table beforehand",
    "iter": _TAKE_THE_FIRST,
    "filter": "write a for loop with an `if` in it",
    "map": "write a for loop",
    "isinstance": "compare a field that tells the kinds apart, or give each class a method of the same name",
}


def check_builtin_call(callee: object, arguments: Sequence[Value]) -> None:
    """Refuse a call for which there is better advice than to use a plain system."""
    if getattr(callee, "__module__", None) != "builtins":
        return
    name = getattr(callee, "__name__", "")
    if name in _REMEDIES:
        raise CompileError(f"a compiled system can't call {name}; {_REMEDIES[name]}")
    if callee in (list, tuple) and arguments and isinstance(arguments[0], IteratorValue):
        raise CompileError(
            f"a compiled system can't make a {name} whose length it doesn't know beforehand; "
            "count or test the items in a for loop, or take the best with min or max"
        )
