"""Copying entities: within the scene, through the clipboard, and out into a prefab."""

from collections.abc import Iterator

import numpy as np

from engine.core.files import parse_toml, replacing
from engine.editor.change import ABSENT, POSE, Change, value_at, with_value
from engine.editor.edits import Edits
from engine.editor.references import Mapper, moving
from engine.editor.spelling import tidy
from engine.errors import EngineError, require
from engine.maths.matrices import pose_matrix
from engine.reflect.kinds import relative_path
from engine.scene.amend import Table
from engine.scene.expand import ROOT
from engine.scene.plan import GONE
from engine.scene.rewrite import rewritten
from engine.scene.source import FORMAT
from engine.scene.toml import Keys
from engine.visuals.mesh import world_bounds


def duplicate(edits: Edits) -> None:
    _add(edits, "Duplicate", {name: edits.document.now.entities[name] for name in _whole_selection(edits)})


def copied(edits: Edits) -> str:
    """The selection as the text of a scene, which any other scene can take."""
    mapper = Mapper(edits.begin().classes, path=moving(edits.offers.folder, None))
    tables = {name: mapper.entity(edits.document.now.entities[name]) for name in _whole_selection(edits)}
    return rewritten("", {}, {"entities": tables})


def paste(edits: Edits, text: str) -> None:
    try:
        tables = value_at(parse_toml(text, "the clipboard"), ("entities",))
    except EngineError:
        tables = None
    fits = isinstance(tables, dict) and tables and all(isinstance(each, dict) for each in tables.values())
    require(fits, "the clipboard holds no entities")
    mapper = Mapper(edits.begin().classes, path=moving(edits.offers.folder, edits.offers.folder))
    _add(edits, "Paste", {name: mapper.entity(table) for name, table in tables.items()})


def _whole_selection(edits: Edits) -> list[str]:
    """With its descendants, in the file's order."""
    stage = edits.stage
    require(edits.selection, "select something first")
    for key in stage.roots(edits.selection):
        require(
            stage.owners[key] == key,
            f"{key} is part of a prefab: select {stage.owners[key]}, or edit the prefab",
        )
    family = set(stage.family(edits.selection))
    return [name for name in edits.document.now.entities if name in family]


def _through(names: dict[str, str], name: str) -> str | None:
    """The new name of one of these, or of one of their parts."""
    owner, slash, part = name.partition("/")
    if name in names or owner not in names:
        return names.get(name)
    return part if names[owner] == ROOT else names[owner] + slash + part


def _add(edits: Edits, label: str, tables: dict[str, Table]) -> None:
    """The copies refer to each other where the originals did."""
    with edits.step(label) as change:
        names = {}
        for name in tables:
            names[name] = change.free_name(name)
            change.entities[names[name]] = {}
        mapper = Mapper(change.classes, lambda n: _through(names, n) or (n if n in edits.stage.ids else GONE))
        for name, table in tables.items():
            new = mapper.entity(table)
            change.entities[names[name]] = (
                with_value(new, ("parent",), ABSENT) if value_at(new, ("parent",)) == GONE else new
            )
        edits.selection = [
            new
            for name, new in names.items()
            if not _through(names, str(value_at(tables[name], ("parent",))))
        ]


def make_prefab(edits: Edits, file: str) -> None:
    """Write the selection to a new file, and put an instance in its place. One entity becomes the root."""
    stage, folder = edits.stage, edits.offers.folder
    members, roots = _whole_selection(edits), stage.roots(edits.selection)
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
        mapper = Mapper(change.classes, lambda n: _through(inner, n) or n, moving(folder, path.parent))
        tables = {inner[each]: mapper.entity(change.entities[each]) for each in members}
        tables = {
            n: with_value(t, ("parent",), ABSENT) if value_at(t, ("parent",)) == ROOT else t
            for n, t in tables.items()
        }
        with replacing(path) as out:
            out.write(rewritten("", {}, {"format": FORMAT, "entities": tables}).encode())
        parts = (part for each in members if each != name for part in stage.parts[each])
        change.redirect({part: f"{name}/{_through(inner, part)}" for part in parts}, spared=members)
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
    """Several go under a new root, which stands at the middle of their foot."""
    placed = [key for key in roots if change.is_placed(key)]
    corners = np.vstack(
        [world_bounds(change.world, change.stage.ids[key]) for key in placed] or [np.zeros(3)]
    )
    low, high = corners.min(axis=0), corners.max(axis=0)
    foot = [tidy(float(each), 2) for each in ((low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2)]
    for key in roots:
        if key in placed:
            change.set_pose(key, change.pose_under(key, pose_matrix(foot)))
        change.put(key, ("parent",), ABSENT)
    return {"Transform": {"position": foot}}


def overrides_of(table: Table) -> Iterator[tuple[Keys, object]]:
    """Where an instance's table differs from its prefab, and how. Its own place doesn't count."""

    def inside(keys: Keys, value: object, depth: int) -> Iterator[tuple[Keys, object]]:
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
        if key.lower() not in ("prefab", "parent"):
            yield from inside((key,), value, 3 if key.lower() == "overrides" else 1)
