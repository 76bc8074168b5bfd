"""Refusing a value that doesn't suit its field."""

from collections.abc import Callable
from typing import Any

from engine.ecs.reflect.fields import fields_of, is_built_in, per_class
from engine.ecs.reflect.shapes import Shape
from engine.errors import EngineError, suggest


def checker(shape: Shape) -> Callable[[Any], Any]:
    """A function that refuses a value unfit for `shape`, and returns a fit one tidied.

    It runs on every assignment, so it leaves containers' contents unchecked.
    """
    if shape.kind and not shape.optional:
        return shape.kind.check
    options, optional = shape.options, shape.optional
    kind = next((option.kind for option in options if option.kind), None)
    classes = tuple(option.cls for option in options if option.cls and not option.parts)
    choices = [choice for option in options if option.form == "choice" for choice in option.choices]

    def check(value: Any) -> Any:
        if (value is None and optional) or isinstance(value, classes) or (choices and value in choices):
            return value
        if kind:
            return kind.check(value)
        if choices:
            raise EngineError(f"{value!r} is not a choice{suggest(value, map(str, choices))}")
        if len(classes) == len(options):
            raise EngineError(f"expected {' or '.join(c.__name__ for c in classes)}, not {value!r}")
        return value

    return check


@per_class
def _checkers(cls: type) -> dict[str, Callable[[Any], Any]]:
    return {name: checker(field.shape) for name, field in fields_of(cls).items()}


class Checked:
    """A base for dataclasses whose fields are checked by their annotations whenever they are set."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name[0] != "_":
            value = _checked(type(self), name, value)
        object.__setattr__(self, name, value)


def check_fields(frozen: Any) -> None:
    """Check and tidy the fields of a frozen dataclass, from its `__post_init__`."""
    for name in _checkers(type(frozen)):
        object.__setattr__(frozen, name, _checked(type(frozen), name, getattr(frozen, name)))


def _checked(cls: type, name: str, value: Any) -> Any:
    checks = _checkers(cls)
    if name not in checks:
        if is_built_in(cls) and not hasattr(cls, name):
            raise EngineError(f"{cls.__name__} has no field {name!r}{suggest(name, checks)}")
        return value
    try:
        return checks[name](value)
    except EngineError as error:
        raise EngineError(f"{cls.__name__}.{name}: {error}") from None
