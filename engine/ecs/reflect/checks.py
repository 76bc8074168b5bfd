"""Refusing a value that doesn't suit its field."""

import functools
from typing import NamedTuple, TypeVar

from engine.ecs.reflect.aliases import AnyClass, FieldValue
from engine.ecs.reflect.fields import REQUIRED, fields_of, is_built_in, per_class
from engine.ecs.reflect.kinds import FILE, Check
from engine.ecs.reflect.shapes import Shape
from engine.errors import EngineError, suggest

C = TypeVar("C", bound="type[Checked]")


def checker(shape: Shape) -> Check:
    """A function that refuses a value which doesn't fit `shape`, and returns any other in its usual form.

    It runs on every assignment, so it leaves the contents of containers unchecked.
    """
    if shape.kind and not shape.optional:
        return shape.kind.check
    options = shape.options
    is_optional = shape.optional
    kind = next((option.kind for option in options if option.kind), None)
    classes = tuple(option.cls for option in options if option.cls and not option.parts)
    takes_files = kind is FILE and any(map(_is_tuple_of_files, options))
    choices: list[object] = []
    for option in options:
        if option.form == "choice":
            choices += option.choices

    def check(value: object) -> FieldValue:
        if (value is None and is_optional) or isinstance(value, classes) or (choices and value in choices):
            return value
        if takes_files and isinstance(value, tuple | list):
            return tuple(map(FILE.check, value))
        if kind:
            return kind.check(value)
        if choices:
            raise EngineError(f"{value!r} is not a choice{suggest(value, map(str, choices))}")
        if len(classes) == len(options):
            expected = " or ".join(cls.__name__ for cls in classes)
            raise EngineError(f"expected {expected}, not {value!r}")
        return value

    return check


def _is_tuple_of_files(shape: Shape) -> bool:
    return shape.cls is tuple and [part.kind for part in shape.parts] == [FILE]


class Checked:
    """A base for dataclasses whose fields are checked by their annotations whenever they are set."""

    def __setattr__(self, name: str, value: object) -> None:
        if name[0] != "_":
            value = _checked(type(self), name, value)
        object.__setattr__(self, name, value)


def quickly_made(cls: C) -> C:
    """Have the constructor of a Checked dataclass check only its arguments, and not its defaults too.

    It is for those that games make afresh in each frame. Their defaults must be immutable.
    """
    record: AnyClass = cls
    plain_init = record.__init__

    @functools.wraps(plain_init)
    def init(self: Checked, *arguments: object, **keywords: object) -> None:
        fields = _fields_from_arguments(cls, arguments, keywords) if type(self) is cls else None
        if fields is None:
            plain_init(self, *arguments, **keywords)
        else:
            self.__dict__.update(fields)

    record.__init__ = init
    return cls


class _Constructor(NamedTuple):
    """What a dataclass's constructor takes."""

    positional: list[str]
    required: list[str]
    defaults: dict[str, object]
    """Each field's, in its usual form, or else REQUIRED."""
    checks: dict[str, Check]


@per_class
def _constructor_of(cls: type) -> _Constructor:
    fields = fields_of(cls)
    checks = _checkers(cls)
    required = [name for name, field in fields.items() if field.default is REQUIRED]
    defaults = {name: REQUIRED if name in required else checks[name](fields[name].default) for name in fields}
    positional = [name for name, field in fields.items() if not field.keyword_only]
    return _Constructor(positional, required, defaults, checks)


def _fields_from_arguments(
    cls: type, arguments: tuple[object, ...], keywords: dict[str, object]
) -> dict[str, object] | None:
    """None if anything is wrong with them. The plain constructor then says what."""
    positional, required, defaults, checks = _constructor_of(cls)
    given = dict(zip(positional, arguments, strict=False)) | keywords
    if len(given) != len(arguments) + len(keywords):
        return None
    fields = {**defaults}
    try:
        for name in given:
            fields[name] = checks[name](given[name])
    except (KeyError, EngineError):
        return None
    for name in required:
        if name not in given:
            return None
    return fields


def check_fields(record: object) -> None:
    """From a frozen dataclass's `__post_init__`, check its fields and put them in their usual form."""
    cls = type(record)
    for name in _checkers(cls):
        object.__setattr__(record, name, _checked(cls, name, getattr(record, name)))


@per_class
def _checkers(cls: type) -> dict[str, Check]:
    return {name: checker(field.shape) for name, field in fields_of(cls).items()}


def _checked(cls: type, name: str, value: object) -> object:
    """A game's class may take attributes that are no fields. On the engine's, such a name is a typo."""
    checks = _checkers(cls)
    if name not in checks:
        if is_built_in(cls) and not hasattr(cls, name):
            raise EngineError(f"{cls.__name__} has no field {name!r}{suggest(name, checks)}")
        return value
    try:
        return checks[name](value)
    except EngineError as error:
        raise EngineError(f"{cls.__name__}.{name}: {error}") from None
