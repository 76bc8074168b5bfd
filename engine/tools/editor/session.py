"""The selection, and the edits that can be made to a scene. Each is one undo step, or is refused whole."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine import Transform, World
from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.files import parse_toml
from engine.ecs.reflect.aliases import FieldValue
from engine.errors import EngineError, require
from engine.persistence.scenes.entity_keys import GONE, ROOT
from engine.persistence.scenes.toml import KeyPath
from engine.tools.editor.document import Document, Revision
from engine.tools.editor.formatting import format_field
from engine.tools.editor.marks import EntityMarks, HiddenEntities
from engine.tools.editor.prefab_usage import needs_former_names
from engine.tools.editor.preview import ScenePreview
from engine.tools.editor.tables import ABSENT, RawTable, value_at, with_value, without
from engine.tools.editor.transaction import Pose, Transaction
from engine.tools.inspector import FieldChoices


class _GestureStep(NamedTuple):
    """An undo step, and the gesture in which it was made."""

    gesture: object
    label: str
    revision: Revision


class EditSession:
    """A document, its preview and the selection. It needs no window."""

    def __init__(self, document: Document, world: World) -> None:
        self.document = document
        self.selection: list[str] = []
        """Keys. The last is the one whose fields show. The list is replaced, and never changed in place."""
        self.gesture: object = None
        """While it stays the same and isn't None, as through a drag, edits of one label make one step."""
        self.marks = EntityMarks()
        self.hidden_entities: frozenset[int] = frozenset()
        self.locked_entities: frozenset[int] = frozenset()
        """These two have the marked entities and their descendants."""
        self._marked_revision = document.current
        self._last_step: _GestureStep | None = None
        self.use_world(world)

    def use_world(self, world: World) -> None:
        """Show the document in a new world, as when the user's code has changed."""
        self.world = world
        self.preview = ScenePreview(world, self.document.path)
        self.choices = FieldChoices(world, self.document.path.parent, lambda: self.preview.ids)
        self.refresh()

    def refresh(self) -> None:
        """Bring the preview and the selection up to date with the document."""
        self.document.pictures.show(self.document.current.pictures)
        self.preview.show(self.document.current)
        self._update_marks()
        self.select(self.selection)

    def select(self, keys: Iterable[str]) -> None:
        """Keys that name no entity are dropped."""
        self.selection = [key for key in dict.fromkeys(keys) if key in self.preview.ids]

    def movable_selection(self) -> list[str]:
        """The selected entities that have a Transform, and are under none of the others."""
        roots = self.preview.roots(self.selection)
        return [key for key in roots if self.world.has(self.preview.ids[key], Transform)]

    def draggable_selection(self) -> list[str]:
        """Those of the movable ones that are neither hidden nor locked."""
        return [key for key in self.movable_selection() if self.is_reachable(self.preview.ids[key])]

    # Hiding and locking, which are no part of the document

    def is_reachable(self, entity: int) -> bool:
        """Whether the pointer in the viewport can select it and change it."""
        return entity not in self.hidden_entities and entity not in self.locked_entities

    def set_hidden(self, keys: Iterable[str]) -> None:
        self.marks.hidden = frozenset(keys)
        self._update_marks()

    def set_locked(self, keys: Iterable[str]) -> None:
        self.marks.locked = frozenset(keys)
        self._update_marks()

    def _update_marks(self) -> None:
        preview = self.preview
        self.marks.follow(self._marked_revision, self.document.current, preview.ids)
        self._marked_revision = self.document.current
        self.hidden_entities = frozenset(preview.entities_of(preview.with_descendants(self.marks.hidden)))
        self.locked_entities = frozenset(preview.entities_of(preview.with_descendants(self.marks.locked)))
        service(self.world, HiddenEntities).entities = self.hidden_entities

    # Undo steps

    def new_transaction(self) -> Transaction:
        """A working copy of the scene. Only those that `undo_step` makes are ever committed."""
        return Transaction(self.document.current, self.preview, self.choices)

    @contextmanager
    def undo_step(self, label: str, *, validate: bool = False) -> Iterator[Transaction]:
        """Commit what the block changes. With `validate`, refuse it if it brings a new mistake."""
        old_selection = self.selection
        transaction = self.new_transaction()
        yield transaction
        revision = transaction.to_revision()
        current = self.document.current
        if revision.data != current.data or revision.pictures != current.pictures:
            revision = replace(revision, label=label, selection=(*old_selection, *self.selection))
            old_problems = set(self.preview.all_problems())
            self.document.pictures.show(revision.pictures)
            self.preview.show(revision)
            new_problems = [each for each in self.preview.all_problems() if each not in old_problems]
            if validate and new_problems:
                self.selection = old_selection
                self.refresh()
                raise EngineError(new_problems[0])
            self._commit(revision)
            self._update_marks()
        self.select(self.selection)

    def _commit(self, revision: Revision) -> None:
        continued_step = _GestureStep(self.gesture, revision.label, self.document.current)
        is_continuation = self.gesture is not None and self._last_step == continued_step
        self.document.commit(revision, amend=is_continuation)
        self._last_step = _GestureStep(self.gesture, revision.label, revision)

    def undo(self) -> None:
        if self.document.undo_stack:
            self.selection = list(self.document.current.selection)
        self.document.undo()
        self.refresh()

    def redo(self) -> None:
        if self.document.redo_stack:
            self.document.redo()
            self.selection = list(self.document.current.selection)
            self.refresh()

    # Entities

    def create(self, name: str, table: RawTable) -> None:
        """Add an entity and select it. If the name is taken, it gets a number."""
        with self.undo_step("Create", validate=True) as transaction:
            name = transaction.unused_name(name)
            transaction.entities[name] = table
            self.selection = [name]

    def delete(self, label: str = "Delete") -> None:
        """Delete the selection and its descendants. Whatever referred to them then names no entity."""
        preview = self.preview
        doomed = preview.with_descendants(self.selection)
        # An instance takes all its parts with it, even those that have been given another parent.
        parts_of_doomed = preview.parts_of(key for key in doomed if not preview.is_part(key))
        doomed = preview.with_descendants([*doomed, *parts_of_doomed])
        owners = {key for key in doomed if not preview.is_part(key)}
        with self.undo_step(label) as transaction:
            transaction.redirect(dict.fromkeys(doomed, GONE), skipped_owners=owners)
            _delete_parts(transaction, [key for key in doomed if preview.owners[key] not in owners])
            for owner in owners:
                transaction.delete_table(owner)

    def rename(self, key: str, name: str) -> None:
        """The entity keeps its place in the file, and every reference to it or to its parts follows."""
        name = name.strip()
        if name == key:
            return
        require(
            not self.preview.is_part(key), f"{key} is part of a prefab, so rename it in the prefab's file"
        )
        require(name and "/" not in name and name != GONE, "a name is some text with no / in it")
        with self.undo_step("Rename") as transaction:
            holder = transaction.resolve(name)
            require(holder in (name, key), f"{holder} was formerly {name!r}; take that out of the file first")
            is_available = holder == key or transaction.unused_name(name) == name
            require(is_available, f"there is an entity named {name!r} already")
            transaction.put(key, ("formerly",), self._former_names(key, name) or ABSENT)
            new_keys = {part: name + part.removeprefix(key) for part in self.preview.parts[key]}
            transaction.redirect(new_keys)
            tables = transaction.entities
            transaction.entities = {new_keys.get(owner, owner): table for owner, table in tables.items()}
            transaction.source_names[name] = transaction.source_names.pop(key, key)
            self.selection = [new_keys.get(selected, selected) for selected in self.selection]

    def _former_names(self, key: str, new_name: str) -> list[str]:
        """Other files, and players' saved games, may know an entity by a name that it used to have."""
        renames = self.preview.renamed.get(key, {})
        names = [former for former, present in renames.items() if present == key]
        if key != ROOT and self.document.has_saved_entity(key) and needs_former_names(self.document.path):
            names.append(key)
        return [name for name in names if name != new_name]

    def reparent(self, keys: Iterable[str], parent: str | None) -> None:
        """They keep their places in the world, as nearly as a pose with no shear can."""
        preview = self.preview
        roots = preview.roots(keys)
        makes_cycle = parent in preview.with_descendants(roots)
        require(not makes_cycle, "an entity can't go under itself or its own descendant")
        with self.undo_step("Reparent", validate=True) as transaction:
            for key in roots:
                if preview.parent_of(key) == parent:
                    continue
                transaction.set_pose(key, transaction.pose_under(key, transaction.world_matrix(parent)))
                # A part has a parent by default, so it must say `parent = false` to have none.
                no_parent = False if preview.is_part(key) else ABSENT
                transaction.put(key, ("parent",), parent or no_parent)

    def set_poses(self, label: str, poses: Mapping[str, Pose]) -> None:
        with self.undo_step(label, validate=True) as transaction:
            for key, pose in poses.items():
                transaction.set_pose(key, pose)

    # Components and resources

    def set_fields(self, cls: type, values: Mapping[str, FieldValue]) -> None:
        """Set fields on each selected entity that has the component."""
        components: dict[str, object] = {}
        for key in self.selection:
            if self.world.has(self.preview.ids[key], cls):
                components[key] = self.world.get(self.preview.ids[key], cls)
        shown = next(reversed(components.values()), None)
        first_field = next(iter(values))
        with self.undo_step(f"Set {cls.__name__}.{first_field}", validate=True) as transaction:
            for key, component in components.items():
                for name, value in values.items():
                    merged = _merge_vector(getattr(component, name), getattr(shown, name), value)
                    transaction.set_field(key, cls, name, merged)

    def add_component(self, cls: type, values: Mapping[str, FieldValue]) -> None:
        """Add a component to each selected entity whose files don't give it one."""
        table = {name: format_field(self.choices.encoder, cls, name, value) for name, value in values.items()}
        with self.undo_step(f"Add {cls.__name__}", validate=True) as transaction:
            for key in self.selection:
                if cls not in self.preview.descriptions[key].component_classes():
                    transaction.put(key, (cls.__name__,), table)

    def remove_component(self, cls: type) -> None:
        """Remove a component from the selection. One that a prefab gives is overridden with `false`."""
        with self.undo_step(f"Remove {cls.__name__}") as transaction:
            for key in self.selection:
                for other in self.world.components(self.preview.ids[key]):
                    if cls in getattr(other, "__requires__", ()):
                        raise EngineError(
                            f"{type(other).__name__} needs {cls.__name__}, so remove that first"
                        )
                is_inherited = transaction.inherited_fields(key, cls) is not None
                transaction.put(key, (cls.__name__,), False if is_inherited else ABSENT)

    def revert(self, owner: str, *key_paths: KeyPath) -> None:
        """Take these overrides out of an instance's table."""
        with self.undo_step("Revert") as transaction:
            for keys in key_paths:
                transaction.entities[owner] = without(transaction.entities[owner], *keys)

    def set_from_text(self, owner: str, key: str, text: str) -> None:
        """Give one key of an entity's table this TOML as its value. Blank text removes the key."""
        value = parse_toml(f"value = {text}", key)["value"] if text.strip() else ABSENT
        with self.undo_step(f"Set {key}") as transaction:
            transaction.put(owner, (key,), value)

    def set_resource(self, cls: type, values: Mapping[str, FieldValue]) -> None:
        """Set fields of a resource, and add it to the scene if it isn't there."""
        with self.undo_step(f"Set {cls.__name__}", validate=True) as transaction:
            table_keys: KeyPath = ("resources", cls.__name__)
            if value_at(transaction.data, table_keys) is ABSENT:
                if internals(self.world).registry.traits(cls).scene_settings:
                    table_keys = ()  # its fields stand at the top of the file
                else:
                    transaction.data = with_value(transaction.data, table_keys, {})
            for name, value in values.items():
                keys = (*table_keys, name)
                raw = transaction.format_value(cls, name, value, value_at(transaction.data, keys))
                transaction.data = with_value(transaction.data, keys, raw)

    def remove_resource(self, cls: type) -> None:
        with self.undo_step(f"Set {cls.__name__}", validate=True) as transaction:
            transaction.data = without(transaction.data, "resources", cls.__name__)


def _delete_parts(transaction: Transaction, parts: list[str]) -> None:
    """Leave these parts out of instances that stay, with an override of `false`.

    One that goes with its parent in the prefab needs no override, and loses any that it had.
    """
    preview = transaction.preview
    for key in parts:
        parent = preview.parent_of(key)
        goes_with_parent = (
            parent is not None
            and parent in parts
            and transaction.get(key, "parent") is ABSENT
            and preview.owners[parent] == preview.owners[key]
        )
        transaction.put(key, (), ABSENT if goes_with_parent else False)


def _merge_vector(old: FieldValue, shown: FieldValue, new: FieldValue) -> FieldValue:
    """The user has changed `shown` to `new`. Of a vector, only the numbers that changed replace `old`'s."""
    if isinstance(new, np.ndarray) and np.shape(old) == np.shape(shown) == new.shape:
        return np.where(new == shown, old, new)
    return new
