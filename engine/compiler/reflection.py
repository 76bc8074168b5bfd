"""How the compiler learns the fields of a class that compiled code constructs, such as an event."""

import inspect
from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol


class HasDefault(Protocol):
    """A field's description, of which the compiler reads only the default."""

    @property
    def default(self) -> object: ...


class Reflection(NamedTuple):
    """Whoever starts a translation supplies these, since the compiler knows nothing of components."""

    is_record: Callable[[type], bool]
    """Whether compiled code may read the fields of an instance that it has constructed."""
    parameters_of: Callable[[type], Mapping[str, bool]]
    """The constructor's parameters in order, and whether each is required."""
    fields_of: Callable[[type], Mapping[str, HasDefault]]
    """The same parameters with their defaults. It is called again before each run of a system."""


def _is_record(cls: type) -> bool:
    return hasattr(cls, "__dataclass_fields__") or hasattr(cls, "_fields")


def _parameters_of(cls: type) -> dict[str, bool]:
    return {name: parameter.default is parameter.empty for name, parameter in _fields_of(cls).items()}


def _fields_of(cls: type) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(cls).parameters


BY_SIGNATURE = Reflection(_is_record, _parameters_of, _fields_of)
"""It reads a class's signature, which is enough for the NamedTuples of a kernel."""
