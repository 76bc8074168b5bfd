"""Copying entities: within the scene, and through the clipboard."""

import json
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from engine.ecs.files import parse_toml
from engine.ecs.hierarchy.transform import Transform
from engine.errors import EngineError, require
from engine.maths import affine
from engine.maths.vec import Array
from engine.persistence.scenes.entity_keys import GONE, ROOT
from engine.persistence.scenes.rewrite import rewritten
from engine.tools.editor.change import ABSENT, POSE, Change, value_at, with_value
from engine.tools.editor.document import Revision, Table
from engine.tools.editor.edits import Edits
from engine.tools.editor.references import Mapper, moving

_PLACES = "# Places in the world: "
"""This comment ends a copy of children. It has their matrices, for a scene that lacks their parents."""


@dataclass
class _Cut:
    text: str
    before: Revision
    """The scene as it was, with every reference to what was cut written out."""


_last_cuts: WeakKeyDictionary[Edits, _Cut] = WeakKeyDictionary()


def duplicate(edits: Edits) -> None:
    with edits.step("Duplicate") as change:
        _add(edits, change, {name: as_copy(change.entities[name]) for name in whole_selection(edits)})


def copied(edits: Edits) -> str:
    """The selection as the text of a scene, which any other scene can take."""
    change = edits.begin()
    mapper = Mapper(change.classes, change.current, moving(edits.offers.folder, None))
    tables: Table = {name: mapper.entity(as_copy(change.entities[name])) for name in whole_selection(edits)}
    children = [key for key in edits.placed() if edits.stage.parent_of(key)]
    places = {key: change.matrix_of(key).tolist() for key in children}
    comment = f"\n{_PLACES}{json.dumps(places)}\n" if places else ""
    return rewritten("", {}, {"entities": tables}) + comment


def cut(edits: Edits) -> str:
    """Copy and delete. If the text is pasted back, whatever referred to them does so again."""
    text = copied(edits)
    change = edits.begin()
    change.spell_out([part for name in whole_selection(edits) for part in edits.stage.parts[name]])
    edits.delete("Cut")
    _last_cuts[edits] = _Cut(text, change.revision())
    return text


def paste(edits: Edits, text: str) -> None:
    try:
        tables = value_at(parse_toml(text, "the clipboard"), ("entities",))
    except EngineError:
        tables = None
    fits = isinstance(tables, dict) and tables and all(isinstance(each, dict) for each in tables.values())
    require(fits, "the clipboard holds no entities")
    with edits.step("Paste") as change:
        mapper = Mapper(change.classes, path=moving(edits.offers.folder, edits.offers.folder))
        names = _add(edits, change, {name: mapper.entity(table) for name, table in tables.items()})
        for name, matrix in _places_in(text).items():
            if name in names and change.get(names[name], "parent") is ABSENT:
                _put_at(change, names[name], matrix)
        last = _last_cuts.get(edits)
        if last and last.text.split() == text.split():
            _mend_references(change, last.before, names)


def as_copy(table: Table) -> Table:
    """Only the original answers to its former names."""
    return with_value(table, ("formerly",), ABSENT)


def whole_selection(edits: Edits) -> list[str]:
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


def name_through(names: dict[str, str], name: str) -> str | None:
    """The new name of one of these, or of one of their parts."""
    owner, slash, part = name.partition("/")
    if name in names or owner not in names:
        return names.get(name)
    return part if names[owner] == ROOT else names[owner] + slash + part


def _add(edits: Edits, change: Change, tables: dict[str, Table]) -> dict[str, str]:
    """The copies refer to each other where the originals did. Returns their names."""
    names = {}
    for name in tables:
        names[name] = change.free_name(name)
        change.entities[names[name]] = {}

    def meant(name: str) -> str:
        key = name if name in names else change.current(name)
        return name_through(names, key) or (key if key in edits.stage.ids else GONE)

    mapper = Mapper(change.classes, meant)
    for name, table in tables.items():
        new = mapper.entity(table)
        if value_at(new, ("parent",)) == GONE:
            new = with_value(new, ("parent",), ABSENT)
        change.entities[names[name]] = new
    edits.selection = [
        new
        for name, new in names.items()
        if not name_through(names, str(value_at(tables[name], ("parent",))))
    ]
    return names


def _places_in(text: str) -> dict[str, Array]:
    """A comment that has been spoilt counts as none."""
    try:
        places = json.loads(text.rpartition(_PLACES)[2])
        return {name: np.asarray_chkfinite(rows, float).reshape(4, 4) for name, rows in places.items()}
    except (ValueError, TypeError, AttributeError):
        return {}


def _put_at(change: Change, name: str, matrix: Array) -> None:
    is_instance = change.get(name, "prefab") is not ABSENT
    for field, value in zip(POSE, affine.nearest_pose(affine.of(matrix)), strict=True):
        is_default = np.allclose(value, getattr(Transform(), field))
        raw = ABSENT if is_default and not is_instance else change.spelt(Transform, field, value, ABSENT)
        change.put(name, ("Transform", field), raw, keep_table=True)


def _mend_references(change: Change, before: Revision, names: dict[str, str]) -> None:
    """An entity that has been renamed since the cut is told by the name that it has in the file."""

    def mended(was: Any, now: Any) -> Any:
        if isinstance(was, dict) and isinstance(now, dict):
            return {key: mended(was.get(key), value) for key, value in now.items()}
        if isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
            return [*map(mended, was, now)]
        return (name_through(names, was) or now) if now == GONE and isinstance(was, str) else now

    earlier = {before.former.get(name, name): table for name, table in before.entities.items()}
    for name, table in [*change.entities.items()]:
        new = mended(earlier.get(change.former.get(name, name)), table)
        if new != table:
            change.entities[name] = new
    resources = value_at(change.data, ("resources",))
    if resources is not ABSENT:
        new = mended(value_at(before.data, ("resources",)), resources)
        change.data = with_value(change.data, ("resources",), new)
    for name, new_name in names.items():
        if name == new_name:
            change.put(name, ("formerly",), value_at(before.entities[name], ("formerly",)))
