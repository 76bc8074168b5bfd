"""Making a prefab of the selection, and listing how an instance differs from its prefab."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from engine import Socket, Transform, Wheel, world_bounds
from engine.ecs.files import replacing
from engine.ecs.reflect.kinds import relative_path
from engine.errors import require
from engine.maths.matrices import pose_matrix
from engine.maths.vec import Array
from engine.persistence.scenes.entity_keys import ROOT
from engine.persistence.scenes.rewrite import rewritten
from engine.persistence.scenes.scene_file import FORMAT
from engine.persistence.scenes.toml import KeyPath, TomlValue
from engine.tools.editor.clipboard import renamed_key, selected_owners, table_for_copy
from engine.tools.editor.formatting import tidy_number
from engine.tools.editor.preview import ScenePreview
from engine.tools.editor.references import ReferenceRewriter, path_rebaser
from engine.tools.editor.session import EditSession
from engine.tools.editor.tables import ABSENT, RawTable, value_at, with_value, without
from engine.tools.editor.transaction import POSE_FIELDS, Transaction, require_invertible

_TIED_TO_PARENT = (Socket, Wheel)
"""These components work only directly under their present parent."""
_PLACEMENT_KEYS = (("parent",), ("Transform", "position"), ("Transform", "rotation"))
"""These say where an instance stands, so they belong to it and not to its prefab."""
_NOT_OVERRIDES = (("transform",), ("transform", "position"), ("transform", "rotation"))


def make_prefab(session: EditSession, file_name: str) -> None:
    """Write the selection to a new file, and put an instance in its place.

    A single entity becomes the prefab's root. Several go under a new root.
    """
    preview = session.preview
    members = selected_owners(session)
    roots = preview.roots(session.selection)
    path = _new_prefab_path(session, file_name)
    with session.undo_step("Make prefab") as transaction:
        transaction.expose_references(preview.parts_of(members))
        if len(roots) == 1:
            instance = roots[0]
            placement = _take_placement(transaction, instance)
        else:
            instance = transaction.unused_name(path.stem)
            placement = _group_under_new_root(transaction, roots)
        inner_names = _names_in_prefab(transaction, members, instance)
        _write_prefab(transaction, path, inner_names)
        absorbed = [member for member in members if member != instance]
        new_keys = {key: f"{instance}/{renamed_key(inner_names, key)}" for key in preview.parts_of(absorbed)}
        transaction.redirect(new_keys, skipped_owners=members)
        for member in absorbed:
            transaction.delete_table(member)
        transaction.entities[instance] = {"prefab": relative_path(path, session.choices.folder)} | placement
        session.selection = [instance]
    session.choices.forget_files()


def _new_prefab_path(session: EditSession, file_name: str) -> Path:
    stem = file_name.strip().replace("\\", "/").removesuffix(".toml")
    path = session.choices.folder / f"{stem}.toml"
    require(path.name != ".toml", "give the prefab a name")
    is_free = not path.exists() and path != session.document.path
    require(is_free, f"there is a file {path.name} already; choose another name")
    return path


def _names_in_prefab(transaction: Transaction, members: list[str], instance: str) -> dict[str, str]:
    """The member that becomes the instance is named "root", so no other may be."""
    names = {}
    for member in members:
        if member == instance:
            names[member] = ROOT
        elif member == ROOT:
            names[member] = transaction.unused_name(member)
        else:
            names[member] = member
    return names


def _write_prefab(transaction: Transaction, path: Path, inner_names: dict[str, str]) -> None:
    rewriter = ReferenceRewriter(
        transaction.known_classes,
        lambda name: renamed_key(inner_names, transaction.resolve(name)) or name,
        path_rebaser(transaction.preview.path.parent, path.parent),
    )
    tables: RawTable = {}
    for member, inner_name in inner_names.items():
        table = rewriter.rewrite_entity(table_for_copy(transaction.entities[member]))
        if value_at(table, ("parent",)) == ROOT:  # as it is by default
            table = without(table, "parent")
        tables[inner_name] = table
    with replacing(path) as file:
        file.write(rewritten("", {}, {"format": FORMAT, "entities": tables}).encode())


def _take_placement(transaction: Transaction, key: str) -> RawTable:
    """Remove an entity's parent, position and rotation from its table, and return them."""
    placement: RawTable = {}
    for keys in _PLACEMENT_KEYS:
        placement = with_value(placement, keys, transaction.get(key, *keys))
        transaction.put(key, keys, ABSENT)
    return placement


def _group_under_new_root(transaction: Transaction, keys: list[str]) -> RawTable:
    """Make the entities' poses relative to a new root, and return the table that places its instance.

    The root stands at the middle of their base, under their common ancestor. An entity that had another
    parent, or needs its own, gets that back by an override.
    """
    preview = transaction.preview
    parent = _common_ancestor(preview, keys)
    parent_matrix = transaction.world_matrix(parent)
    require_invertible(parent_matrix)
    position = _middle_of_base(transaction, keys, parent_matrix)
    root_matrix = pose_matrix(position) @ parent_matrix
    instance: RawTable = {"parent": parent} if parent else {}
    instance["Transform"] = {"position": position}
    for key in keys:
        is_tied = any(transaction.world.has(preview.ids[key], cls) for cls in _TIED_TO_PARENT)
        if preview.parent_of(key) != parent or (parent and is_tied):
            instance = with_value(instance, ("overrides", key), _parent_and_pose(transaction, key))
        if transaction.has_transform(key):
            transaction.set_pose(key, transaction.pose_under(key, root_matrix))
        transaction.put(key, ("parent",), ABSENT)
    return instance


def _middle_of_base(transaction: Transaction, keys: list[str], parent_matrix: Array) -> list[float]:
    """The middle of the underside of the box around some entities, in the space of a parent."""
    entities = transaction.preview.entities_of(filter(transaction.has_transform, keys))
    if entities:
        corners = np.vstack([world_bounds(transaction.world, entity) for entity in entities])
    else:
        corners = parent_matrix[3:, :3]
    low = corners.min(axis=0)
    middle = (low + corners.max(axis=0)) / 2
    local = np.array([middle[0], low[1], middle[2], 1]) @ np.linalg.inv(parent_matrix)
    return [tidy_number(float(coordinate), digits=2) for coordinate in local[:3]]


def _common_ancestor(preview: ScenePreview, keys: list[str]) -> str | None:
    lineages = [list(_ancestors(preview, key)) for key in keys]
    for ancestor in lineages[0]:
        if all(ancestor in lineage for lineage in lineages):
            return ancestor
    return None


def _ancestors(preview: ScenePreview, key: str) -> Iterator[str]:
    ancestor = preview.parent_of(key)
    while ancestor:
        yield ancestor
        ancestor = preview.parent_of(ancestor)


def _parent_and_pose(transaction: Transaction, key: str) -> RawTable:
    """An override that gives an entity its present parent and its whole pose."""
    table: RawTable = {"parent": transaction.preview.parent_of(key)}
    if transaction.has_transform(key):
        transform = transaction.transform_of(key)
        pose = {}
        for name in POSE_FIELDS:
            old_raw = transaction.get(key, "Transform", name)
            pose[name] = transaction.format_value(Transform, name, getattr(transform, name), old_raw)
        table["Transform"] = pose
    return table


def overrides_of(instance: RawTable) -> Iterator[tuple[KeyPath, TomlValue]]:
    """Each field in which an instance's table differs from its prefab. Where it stands doesn't count."""
    for key, value in instance.items():
        if key.lower() in ("prefab", "parent", "formerly"):
            continue
        # A field is at `overrides.PART.COMPONENT.FIELD`, or for the root, at `COMPONENT.FIELD`.
        levels = 3 if key.lower() == "overrides" else 1
        for keys, raw in _leaves((key,), value, levels):
            if tuple(name.lower() for name in keys) not in _NOT_OVERRIDES:
                yield keys, raw


def _leaves(keys: KeyPath, value: TomlValue, levels: int) -> Iterator[tuple[KeyPath, TomlValue]]:
    """The values inside nested tables, at most so many levels down. An empty table counts as a value."""
    if levels and isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _leaves((*keys, key), inner, levels - 1)
    else:
        yield keys, value
