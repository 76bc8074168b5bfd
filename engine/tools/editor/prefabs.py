"""Making a prefab of the selection, and listing how an instance differs from its prefab."""

from collections.abc import Iterator

import numpy as np

from engine.ecs.files import replacing
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect.kinds import relative_path
from engine.errors import require
from engine.features.animation import Socket
from engine.features.physics.vehicle import Wheel
from engine.graphics.components.mesh import world_bounds
from engine.maths.matrices import pose_matrix
from engine.persistence.scenes.entity_keys import ROOT
from engine.persistence.scenes.rewrite import rewritten
from engine.persistence.scenes.scene_file import FORMAT
from engine.persistence.scenes.toml import KeyPath, TomlValue
from engine.tools.editor.change import ABSENT, POSE, Change, value_at, with_value
from engine.tools.editor.copies import as_copy, name_through, whole_selection
from engine.tools.editor.document import Table
from engine.tools.editor.edits import Edits
from engine.tools.editor.formatting import tidy
from engine.tools.editor.references import Mapper, moving
from engine.tools.editor.stage import Stage

_NEED_THEIR_PARENT = (Socket, Wheel)


def make_prefab(edits: Edits, file: str) -> None:
    """Write the selection to a new file, and put an instance in its place. One entity becomes the root."""
    stage, folder = edits.stage, edits.offers.folder
    members, roots = whole_selection(edits), stage.roots(edits.selection)
    path = folder / (file.strip().replace("\\", "/").removesuffix(".toml") + ".toml")
    require(path.name != ".toml", "give the prefab a name")
    require(
        not path.exists() and path != stage.path, f"there is a file {path.name} already; choose another name"
    )
    with edits.step("Make prefab") as change:
        change.spell_out([part for each in members for part in stage.parts[each]])
        name = roots[0] if len(roots) == 1 else change.free_name(path.stem)
        instance = {"prefab": relative_path(path, folder)} | (
            _take_pose(change, name) if name in roots else _centre(change, roots)
        )
        inner = {
            each: ROOT if each == name else change.free_name(each) if each == ROOT else each
            for each in members
        }
        mapper = Mapper(
            change.classes, lambda n: name_through(inner, change.current(n)) or n, moving(folder, path.parent)
        )
        tables = {inner[each]: mapper.entity(as_copy(change.entities[each])) for each in members}
        tables = {
            n: with_value(t, ("parent",), ABSENT) if value_at(t, ("parent",)) == ROOT else t
            for n, t in tables.items()
        }
        with replacing(path) as out:
            out.write(rewritten("", {}, {"format": FORMAT, "entities": dict(tables)}).encode())
        parts = (part for each in members if each != name for part in stage.parts[each])
        change.redirect({part: f"{name}/{name_through(inner, part)}" for part in parts}, overridden=members)
        for each in members:
            if each != name:
                del change.entities[each]
                change.former.pop(each, None)
        change.entities[name], edits.selection = instance, [name]
    edits.offers.look_again()


def _take_pose(change: Change, name: str) -> Table:
    """Its parent, position and rotation are the instance's, and not the prefab's."""
    own: Table = {}
    for keys in (("parent",), ("Transform", "position"), ("Transform", "rotation")):
        own = with_value(own, keys, change.get(name, *keys))
        change.put(name, keys, ABSENT)
    return own


def _centre(change: Change, roots: list[str]) -> Table:
    """Several go under a new root, which stands at the middle of their foot, under their common ancestor.

    One that had another parent, or needs its own, gets that back by an override.
    """
    stage = change.stage
    parent = _common_ancestor(stage, roots)
    above = change.matrix_of(parent)
    require(np.linalg.det(above), "nothing can keep its place under a parent whose scale is zero")
    placed = [key for key in roots if change.is_placed(key)]
    corners = np.vstack([world_bounds(change.world, stage.ids[key]) for key in placed] or [above[3, :3]])
    low = corners.min(axis=0)
    middle = (low + corners.max(axis=0)) / 2
    local = np.array([middle[0], low[1], middle[2], 1]) @ np.linalg.inv(above)
    foot = [tidy(float(each), 2) for each in local[:3]]
    instance: Table = {"parent": parent} if parent else {}
    instance["Transform"] = {"position": foot}
    for key in roots:
        needs_parent = any(change.world.has(stage.ids[key], cls) for cls in _NEED_THEIR_PARENT)
        if stage.parent_of(key) != parent or (parent and needs_parent):
            instance = with_value(instance, ("overrides", key), _place_of(change, key))
        if key in placed:
            change.set_pose(key, change.pose_under(key, pose_matrix(foot) @ above))
        change.put(key, ("parent",), ABSENT)
    return instance


def _common_ancestor(stage: Stage, keys: list[str]) -> str | None:
    lines = []
    for key in keys:
        line = [stage.parent_of(key)]
        while line[-1]:
            line.append(stage.parent_of(line[-1]))
        lines.append(line)
    return next(each for each in lines[0] if all(each in line for line in lines))


def _place_of(change: Change, key: str) -> Table:
    """Its parent and its whole pose, as an override."""
    table: Table = {"parent": change.stage.parent_of(key)}
    if change.is_placed(key):
        own = change.world.get(change.stage.ids[key], Transform)
        table["Transform"] = {
            name: change.spelt(Transform, name, getattr(own, name), change.get(key, "Transform", name))
            for name in POSE
        }
    return table


def overrides_of(table: Table) -> Iterator[tuple[KeyPath, TomlValue]]:
    """Where an instance's table differs from its prefab, and how. Its own place doesn't count."""

    def inside(keys: KeyPath, value: TomlValue, depth: int) -> Iterator[tuple[KeyPath, TomlValue]]:
        if depth and isinstance(value, dict) and value:
            for key, inner in value.items():
                yield from inside((*keys, key), inner, depth - 1)
        elif [key.lower() for key in keys] not in (
            ["transform", POSE[0]],
            ["transform", POSE[1]],
            ["transform"],
        ):
            yield keys, value

    for key, value in table.items():
        if key.lower() not in ("prefab", "parent", "formerly"):
            yield from inside((key,), value, 3 if key.lower() == "overrides" else 1)
