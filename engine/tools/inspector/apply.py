"""Writing the fields that the user has changed into a component, a resource or a record inside one."""

from collections.abc import Mapping
from dataclasses import is_dataclass, replace

from engine.assets.loading import MODEL, load_model, resolve_texture
from engine.assets.texture import Texture
from engine.ecs.reflect.aliases import AnyClass, FieldValue, Instance
from engine.ecs.reflect.fields import fields_of, parameters_of
from engine.errors import require


def apply_edits(record: Instance, edits: Mapping[str, FieldValue]) -> Instance:
    """Return the edited object, or a new one if it is frozen. A value that it refuses changes nothing."""
    cls: AnyClass = type(record)
    _check_files(cls, edits)
    if is_dataclass(cls):
        # Building a copy first runs the class's own checks before the original is touched.
        arguments = {name: value for name, value in edits.items() if name in parameters_of(cls)}
        checked_copy = replace(record, **arguments)
        if record.__dataclass_params__.frozen:
            return checked_copy
    for name, value in edits.items():
        require(not isinstance(record, tuple), "a named tuple can't be edited")
        setattr(record, name, value)
    return record


def _check_files(cls: type, edits: Mapping[str, FieldValue]) -> None:
    """Load each model and texture now, so that a bad file is refused here and not while it is drawn."""
    for name, value in edits.items():
        if not isinstance(value, str) or name not in fields_of(cls):
            continue
        shape = fields_of(cls)[name].shape
        if shape.allows(MODEL):
            load_model(value)
        elif shape.allows(Texture):
            resolve_texture(value)
