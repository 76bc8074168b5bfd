"""Names for the types that only a running program knows, so that no type checker can follow them."""

from typing import Any, TypeAlias

FieldValue: TypeAlias = Any
"""The value of a field. Its type is whatever the field's Shape says."""

AnyClass: TypeAlias = type[Any]
"""A class of the game's or the engine's, which may have such attributes as `__columns__` or `_fields`."""

Instance: TypeAlias = Any
"""An object of such a class, or the class itself where a type checker would mistake its methods."""

Annotation: TypeAlias = Any
"""Whatever may follow the colon of a field, or a part of that, as the `typing` module returns it."""

Memo: TypeAlias = dict[Any, Any]
"""The memo of `copy.deepcopy`: each copy by the id of its original. Snapshots add some keys of text."""
