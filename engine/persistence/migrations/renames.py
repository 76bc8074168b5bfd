"""The engine's stored names that have changed. To rename one, add an `"old": "new"` line to its table.

A name may be renamed again by a later line. Class names are written without the prefix that saves give them.
"""

from collections.abc import Container, Mapping
from typing import TypeVar

Value = TypeVar("Value")

BUILT_IN_PREFIX = "engine."

SCENE_CLASSES: dict[str, str] = {}
"""The components and resources that scene files may name. They are renamed in scenes and in saves."""

SAVED_CLASSES: dict[str, str] = {}
"""Every other class: events, records and private resources. In a scene, such a name is a game's own."""

FIELDS: dict[str, dict[str, str]] = {
    "Joint": {"_centre": "_center", "_seat": "_attachment_numbers"},
    "RigidBody": {"_off_centre": "_impulse_at_points", "_force_off_centre": "_force_at_points"},
}
"""Public and private fields, under their class's present name."""

STATES: dict[str, str] = {}
"""The names that plugins give to `add_state`."""

SYSTEMS: dict[str, str] = {}
"""The names of tick systems, under which a save notes how far each has read its events."""


def current_name(name: str, renames: Mapping[str, str]) -> str:
    """The name after every rename in a table."""
    while name in renames:
        name = renames[name]
    return name


def current_class(name: str) -> str:
    """The present name of one of the engine's classes."""
    return current_name(name, SAVED_CLASSES | SCENE_CLASSES)


def current_saved_class(stored_name: str) -> str:
    """The present name for a class in a save. A game's own classes have no prefix, and keep their names."""
    if not stored_name.startswith(BUILT_IN_PREFIX):
        return stored_name
    return BUILT_IN_PREFIX + current_class(stored_name.removeprefix(BUILT_IN_PREFIX))


def current_field(class_name: str, field: str) -> str:
    """The present name of a field. `class_name` is the class's present name."""
    return current_name(field, FIELDS.get(class_name, {}))


def with_current_fields(class_name: str, values: dict[str, Value]) -> dict[str, Value]:
    """The values under their fields' present names."""
    if class_name not in FIELDS:
        return values
    return {current_field(class_name, field): value for field, value in values.items()}


def current_state(name: str, in_use: Container[str]) -> str:
    """The present name of a plugin's state. An old name that is still `in_use` is a game's own."""
    return name if name in in_use else current_name(name, STATES)


def current_system(name: str, in_use: Container[str]) -> str:
    """The present name of a tick system. An old name that is still `in_use` is a game's own."""
    return name if name in in_use else current_name(name, SYSTEMS)
