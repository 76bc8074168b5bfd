"""Retired fields and old names in scenes and prefabs, translated in a document that has just been parsed.

Keys in a scene may be in any letter case. Whatever is malformed is left as it is, for the load to report.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from engine.assets.loading import SUFFIXES
from engine.assets.paths import locate
from engine.ecs.files import parse_toml, read_text
from engine.ecs.reflect.aliases import FieldValue
from engine.errors import EngineError
from engine.persistence.migrations import renames

Table = dict[str, FieldValue]
"""A TOML table, whose values may be of any of TOML's types."""

_ROOT = "root"
"""In a prefab or its overrides, the entity that places the prefab."""


class _ScenePart(NamedTuple):
    """What an entity's table says of the entity itself, or of one entity of the prefab that it places."""

    entity: Table
    name: str
    components: Table


def upgrade_scene(document: Table, folder: Path) -> None:
    """Translate a scene in place. Its prefabs are found from `folder`."""
    resources = _table_at(document, "resources")
    _rename_keys(document, renames.FIELDS.get("Environment", {}))
    _rename_classes_and_fields([resources])
    _upgrade_environment([document, _table_at(resources, "environment")])
    upgrade_entities(_table_at(document, "entities").values(), folder)


def upgrade_entities(entities: Iterable[object], folder: Path) -> None:
    """Translate entities' tables in place, with the overrides of the prefabs that they place."""
    parts = []
    for entity in entities:
        if isinstance(entity, dict):
            parts += _parts_of(entity)
    _rename_classes_and_fields(part.components for part in parts)
    for part in parts:
        _upgrade_rigid_body(part, folder)


def _parts_of(entity: Table) -> list[_ScenePart]:
    parts = [_ScenePart(entity, _ROOT, entity)]
    for name, components in _table_at(entity, "overrides").items():
        if isinstance(components, dict):
            parts.append(_ScenePart(entity, name, components))
    return parts


def _rename_classes_and_fields(tables: Iterable[Table]) -> None:
    """Each table holds components or resources, by the names of their classes."""
    field_renames = {class_name.lower(): fields for class_name, fields in renames.FIELDS.items()}
    for table in tables:
        _rename_keys(table, renames.SCENE_CLASSES)
        for class_name, fields in table.items():
            if class_name.lower() in field_renames and isinstance(fields, dict):
                _rename_keys(fields, field_renames[class_name.lower()])


def _rename_keys(table: Table, new_names: Mapping[str, str]) -> None:
    """A key that is there under both names stays, so that the load reports it."""
    for old_name in new_names:
        key = _key_in(table, old_name.lower())
        new_name = renames.current_name(old_name, new_names)
        if key in table and _key_in(table, new_name.lower()) not in table:
            table[new_name] = table.pop(key)


def _upgrade_environment(tables: list[Table]) -> None:
    """`tone_mapping` and `filmic` were two flags, and an automatic `sky_light` was `false`.

    The fields may stand at the top of the file or under `[resources]`, so there are two tables. A file with
    only one flag chooses the whole curve, since a world no longer holds the other flag for it to inherit.
    """
    is_filmic = False
    for table in tables:
        filmic_key = _key_in(table, "filmic")
        if isinstance(table.get(filmic_key), bool):
            is_filmic = table.pop(filmic_key)
            if not any(_key_in(other, "tone_mapping") in other for other in tables):
                table["tone_mapping"] = False
    for table in tables:
        curve_key = _key_in(table, "tone_mapping")
        if isinstance(table.get(curve_key), bool):
            curve = "soft" if table[curve_key] else "none"
            table[curve_key] = "filmic" if is_filmic else curve
        light_key = _key_in(table, "sky_light")
        if table.get(light_key) is False:
            table[light_key] = "auto"


def _upgrade_rigid_body(part: _ScenePart, folder: Path) -> None:
    """`lock_rotation` meant `no_turn="xyz"`.

    An override that has only `no_turn` is left alone, though a prefab's lock once won over it. It can't be
    told from the override that a save writes today.
    """
    body = _table_at(part.components, "rigidbody")
    lock_key = _key_in(body, "lock_rotation")
    if not isinstance(body.get(lock_key), bool):
        return
    no_turn_key = _key_in(body, "no_turn")
    if body.pop(lock_key):
        body[no_turn_key] = "xyz"
    elif no_turn_key not in body and _key_in(part.entity, "prefab") in part.entity:
        body[no_turn_key] = _axes_when_unlocked(part, folder)


def _axes_when_unlocked(part: _ScenePart, folder: Path) -> object:
    """An override of `lock_rotation = false` lifted its prefab's lock, but left the prefab's `no_turn`.

    "xyz" counts as a lock, since the prefab may have been translated and saved already.
    """
    axes = ""
    for components in _layers(part.entity, part.name, folder, ()):
        body = _table_at(components, "rigidbody")
        no_turn = body.get(_key_in(body, "no_turn"), "xyz")
        if no_turn != "xyz":
            axes = no_turn
    return axes


def _layers(entity: Table, part: str, folder: Path, enclosing: tuple[Path, ...]) -> Iterator[Table]:
    """The tables of components that make up a part of an entity, from the innermost prefab's outward."""
    path = _prefab_path(entity, folder)
    if path is not None and path not in enclosing:
        for name, inner in _entities_in(path).items():
            inner_part = _part_within(name, part)
            if inner_part and isinstance(inner, dict):
                yield from _layers(inner, inner_part, path.parent, (*enclosing, path))
    if part == _ROOT:
        yield entity
    override = _table_at(entity, "overrides").get(part)
    if isinstance(override, dict):
        yield override


def _part_within(name: str, part: str) -> str | None:
    """What a prefab's entity of this name calls a part of the prefab. None if that lies elsewhere."""
    if name == _ROOT:
        return part
    if name == part:
        return _ROOT
    if part.startswith(f"{name}/"):
        return part.removeprefix(f"{name}/")
    return None


def _prefab_path(entity: Table, folder: Path) -> Path | None:
    """The scene file that an entity places, if it places one."""
    prefab = entity.get(_key_in(entity, "prefab"))
    with suppress(EngineError):
        if isinstance(prefab, str) and Path(prefab).suffix.lower() not in SUFFIXES:
            return locate(prefab, folder)
    return None


def _entities_in(path: Path) -> Table:
    try:
        return _table_at(parse_toml(read_text(path), path), "entities")
    except EngineError:
        return {}


def _key_in(table: Table, lower_name: str) -> str:
    """The key as it was typed, or the name itself if it isn't there."""
    for key in table:
        if key.lower() == lower_name:
            return key
    return lower_name


def _table_at(table: Table, lower_name: str) -> Table:
    """The table under a key, or a new and empty one if there is none."""
    inner = table.get(_key_in(table, lower_name))
    return inner if isinstance(inner, dict) else {}
