"""Copying entities: within the scene, and through the clipboard."""

import json
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine import Transform
from engine.ecs.files import parse_toml
from engine.errors import EngineError, require
from engine.maths import affine
from engine.maths.vec import Array
from engine.persistence.scenes.entity_keys import GONE, ROOT
from engine.persistence.scenes.rewrite import rewritten
from engine.tools.editor.document import Revision
from engine.tools.editor.references import ReferenceRewriter, path_rebaser
from engine.tools.editor.session import EditSession
from engine.tools.editor.tables import ABSENT, RawTable, RawValue, value_at, with_value, without
from engine.tools.editor.transaction import POSE_FIELDS, Transaction

_MATRICES_COMMENT = "# Places in the world: "
"""This comment ends a copy of children. It has their matrices, for a scene that lacks their parents."""


class _LastCut(NamedTuple):
    """What is needed to restore the references to entities that are cut and then pasted back."""

    text: str
    scene_before: Revision
    """The scene as it was, with every reference to what was cut written out."""


_last_cuts: WeakKeyDictionary[EditSession, _LastCut] = WeakKeyDictionary()


def duplicate(session: EditSession) -> None:
    """Copy the selection in place, and select the copies."""
    with session.undo_step("Duplicate") as transaction:
        tables = {name: table_for_copy(transaction.entities[name]) for name in selected_owners(session)}
        _add_copies(session, transaction, tables)


def copy(session: EditSession) -> str:
    """The selection as the text of a scene. Its paths are absolute, so any other scene can take it."""
    transaction = session.new_transaction()
    to_absolute = path_rebaser(session.choices.folder, None)
    rewriter = ReferenceRewriter(transaction.known_classes, transaction.resolve, to_absolute)
    tables: RawTable = {}
    for name in selected_owners(session):
        tables[name] = rewriter.rewrite_entity(table_for_copy(transaction.entities[name]))
    text = rewritten("", {}, {"entities": tables})
    children = [key for key in session.movable_selection() if session.preview.parent_of(key)]
    if children:
        matrices = {key: transaction.world_matrix(key).tolist() for key in children}
        text += f"\n{_MATRICES_COMMENT}{json.dumps(matrices)}\n"
    return text


def cut(session: EditSession) -> str:
    """Copy and delete. If the text is pasted back, whatever referred to the entities does so again."""
    text = copy(session)
    before = session.new_transaction()
    before.expose_references(session.preview.parts_of(selected_owners(session)))
    session.delete("Cut")
    _last_cuts[session] = _LastCut(text, before.to_revision())
    return text


def paste(session: EditSession, text: str) -> None:
    """Add the entities of a scene's text, and select them."""
    tables = _entities_in(text)
    require(tables, "the clipboard holds no entities")
    with session.undo_step("Paste") as transaction:
        to_relative = path_rebaser(session.choices.folder, session.choices.folder)
        rewriter = ReferenceRewriter(transaction.known_classes, new_path=to_relative)
        tables = {name: rewriter.rewrite_entity(table) for name, table in tables.items()}
        new_names = _add_copies(session, transaction, tables)
        for name, matrix in _matrices_in(text).items():
            if name in new_names and transaction.get(new_names[name], "parent") is ABSENT:
                _set_matrix(transaction, new_names[name], matrix)
        last_cut = _last_cuts.get(session)
        if last_cut and last_cut.text.split() == text.split():  # a clipboard may change the line ends
            _restore_references(transaction, last_cut.scene_before, new_names)


def table_for_copy(table: RawTable) -> RawTable:
    """Only the original answers to its former names."""
    return without(table, "formerly")


def selected_owners(session: EditSession) -> list[str]:
    """The selection and its descendants, as far as they have tables, in the file's order."""
    preview = session.preview
    require(session.selection, "select something first")
    for key in preview.roots(session.selection):
        if preview.is_part(key):
            raise EngineError(f"{key} is part of a prefab: select {preview.owners[key]}, or edit the prefab")
    selected = set(preview.with_descendants(session.selection))
    return [name for name in session.document.current.entities if name in selected]


def renamed_key(new_names: dict[str, str], key: str) -> str | None:
    """The new key of an entity that is in `new_names` or is part of one that is. Any other gives None."""
    if key in new_names:
        return new_names[key]
    owner, _, part = key.partition("/")
    if owner not in new_names:
        return None
    return part if new_names[owner] == ROOT else f"{new_names[owner]}/{part}"


def _add_copies(
    session: EditSession, transaction: Transaction, tables: dict[str, RawTable]
) -> dict[str, str]:
    """Add entities under unused names, select the topmost, and return the new name for each old one.

    The copies refer to each other where the originals did.
    """
    new_names = {}
    for name in tables:
        new_names[name] = transaction.unused_name(name)
        transaction.entities[new_names[name]] = {}  # which keeps the next copy from taking the name

    def new_target(name: str) -> str:
        key = name if name in new_names else transaction.resolve(name)
        copied_key = renamed_key(new_names, key)
        if copied_key:
            return copied_key
        return key if key in session.preview.ids else GONE

    rewriter = ReferenceRewriter(transaction.known_classes, new_target)
    topmost = []
    for name, table in tables.items():
        new_table = rewriter.rewrite_entity(table)
        if value_at(new_table, ("parent",)) == GONE:
            new_table = without(new_table, "parent")
        transaction.entities[new_names[name]] = new_table
        is_parent_copied = renamed_key(new_names, str(value_at(table, ("parent",))))
        if not is_parent_copied:
            topmost.append(new_names[name])
    session.selection = topmost
    return new_names


def _entities_in(text: str) -> dict[str, RawTable]:
    """Text that isn't a scene has none."""
    try:
        tables = value_at(parse_toml(text, "the clipboard"), ("entities",))
    except EngineError:
        return {}
    if isinstance(tables, dict) and all(isinstance(table, dict) for table in tables.values()):
        return tables
    return {}


def _matrices_in(text: str) -> dict[str, Array]:
    """A comment that has been spoilt counts as none."""
    try:
        matrices = json.loads(text.rpartition(_MATRICES_COMMENT)[2])
        return {name: np.asarray_chkfinite(rows, float).reshape(4, 4) for name, rows in matrices.items()}
    except (ValueError, TypeError, AttributeError):
        return {}


def _set_matrix(transaction: Transaction, name: str, matrix: Array) -> None:
    """Write the pose of an entity that isn't in the preview yet."""
    is_instance = transaction.get(name, "prefab") is not ABSENT
    for field, value in zip(POSE_FIELDS, affine.nearest_pose(affine.of(matrix)), strict=True):
        # An instance writes even a default, since its prefab may say otherwise.
        raw = ABSENT
        if is_instance or not np.allclose(value, getattr(Transform(), field)):
            raw = transaction.format_value(Transform, field, value, ABSENT)
        transaction.put(name, ("Transform", field), raw, keep_empty=True)


def _restore_references(transaction: Transaction, before: Revision, new_names: dict[str, str]) -> None:
    """Point each reference that a cut broke at the entity that has been pasted back."""

    def restored(old: RawValue, new: RawValue) -> RawValue:
        if isinstance(old, dict) and isinstance(new, dict):
            return {key: restored(old.get(key), value) for key, value in new.items()}
        if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            return list(map(restored, old, new))
        if new == GONE and isinstance(old, str):
            return renamed_key(new_names, old) or GONE
        return new

    # Entities may have been renamed since the cut, so they are matched by their names in the source.
    old_tables = {before.source_names.get(name, name): table for name, table in before.entities.items()}
    for name, table in list(transaction.entities.items()):
        new_table = restored(old_tables.get(transaction.source_names.get(name, name)), table)
        if new_table != table:
            transaction.entities[name] = new_table
    resources = value_at(transaction.data, ("resources",))
    if resources is not ABSENT:
        resources = restored(value_at(before.data, ("resources",)), resources)
        transaction.data = with_value(transaction.data, ("resources",), resources)
    for name, new_name in new_names.items():
        if name == new_name:  # it is the original again, so it has its former names back
            transaction.put(name, ("formerly",), value_at(before.entities[name], ("formerly",)))
