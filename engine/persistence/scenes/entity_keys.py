"""The keys of entities in a scene.

An entity's key is its name in the file. A part of a prefab has its instance's key before its own, as in
"lamp/bulb". The key becomes the entity's name in the world, unless it is marked as unnamed.
"""

from collections.abc import Mapping

from engine.persistence.scenes.toml import TomlTable

ROOT = "root"
"""A prefab's entity of this name is the entity that places it."""
ROOT_NODE = "/root"
"""What `overrides` calls a model's node that is named "root", since that word alone means the instance."""
UNNAMED = "#"
"""An entity whose key starts with this gets no name in the world, and nor do its parts."""
GONE = "#gone"
"""What a saved reference to a despawned entity says. It loads as GONE_ID."""


def is_unnamed(key: str) -> bool:
    return key.startswith(UNNAMED) or f"/{UNNAMED}" in key


def full_key(scope: str, name: str) -> str:
    """The key of a prefab's entity. `scope` is its instance's key, or empty for the scene's own entities."""
    if not scope:
        return name
    if name == ROOT_NODE:
        return f"{scope}/{ROOT}"
    return scope if name == ROOT else f"{scope}/{name}"


def part_name(instance: str, key: str) -> str:
    """What an instance's `overrides` call the entity with this key. It undoes `full_key`."""
    if key == instance:
        return ROOT
    name = key.removeprefix(f"{instance}/")
    return ROOT_NODE if name == ROOT else name


def current_key(key: str, renamed: Mapping[str, str]) -> str:
    """What a key has become, since the part, or any instance that it is inside, may have been renamed."""
    if not renamed:
        return key
    current = ""
    for step in key.split("/"):
        current = f"{current}/{step}" if current else step
        current = renamed.get(current, current)
    return current


def with_current_parts(instance: str, overrides: TomlTable, renamed: Mapping[str, str]) -> TomlTable:
    """An instance's overrides, under the names that its parts have now."""
    updated = {}
    for part, table in overrides.items():
        key = current_key(full_key(instance, part), renamed)
        current_part = part_name(instance, key)
        if current_part in overrides:  # a part that is overridden under both names keeps both tables
            updated[part] = table
        else:
            updated[current_part] = table
    return updated
