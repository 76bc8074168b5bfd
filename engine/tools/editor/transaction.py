"""One undo step while it is being made: a working copy of the scene's tables, and the ways to change it."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np

from engine import Transform
from engine.ecs.base_world import internals
from engine.ecs.reflect import kinds
from engine.ecs.reflect.aliases import FieldValue
from engine.ecs.reflect.fields import fields_of
from engine.errors import require
from engine.maths import affine, quat, vec
from engine.maths.vec import Array
from engine.persistence.scenes.classes import resource_classes
from engine.persistence.scenes.entity_keys import ROOT, current_key, full_key, part_name, with_current_parts
from engine.persistence.scenes.expand import WrittenValue
from engine.persistence.scenes.scene_file import FORMAT
from engine.persistence.scenes.toml import KeyPath, same_value
from engine.persistence.scenes.update import FieldUpdater
from engine.tools.editor.document import Revision
from engine.tools.editor.formatting import ROUNDING_ERROR, format_field, tidy_new_parts, tidy_number
from engine.tools.editor.preview import ScenePreview
from engine.tools.editor.references import ReferenceRewriter, path_rebaser
from engine.tools.editor.tables import ABSENT, RawTable, RawValue, value_at, with_value, without
from engine.tools.inspector import FieldChoices

POSE_FIELDS = ("position", "rotation", "scale")
Numbers: TypeAlias = Sequence[float] | Array
Pose: TypeAlias = tuple[Numbers, Numbers, Numbers]
"""A position, a rotation and a scale, relative to the parent."""

_SAME_ROTATION_DOT = 1 - 1e-13
"""Two quaternions whose dot product is at least this large are taken for one rotation."""


class Transaction:
    """The preview goes on showing the revision that this began from, so nothing here changes the world.

    A transaction that is dropped, as when an edit raises, has had no effect.
    """

    def __init__(self, base: Revision, preview: ScenePreview, choices: FieldChoices) -> None:
        self.preview = preview
        self.world = preview.world
        self.data = base.data
        """The whole scene. The entities in it are out of date: `entities` has the present ones."""
        self.entities = dict(base.entities)
        self.source_names = dict(base.source_names)
        """As in a Revision."""
        self.pictures = base.pictures
        """As in a Revision. Replace it, and never change it in place."""
        registry = internals(self.world).registry
        self.known_classes = resource_classes(registry) | registry.components()
        """By name. A component's value may name any of them, as a cut-scene's step does."""
        self._base = base
        self._encoder = choices.encoder
        self._updater = FieldUpdater(choices.encoder, choices.decoder)
        self._renamed = preview.all_renamed()
        self._last_numbers: dict[str, int] = {}
        """The last number tried after each stem, so that naming many copies doesn't start again each time."""

    def to_revision(self) -> Revision:
        source_names = {name: old for name, old in self.source_names.items() if name != old}
        revision = replace(self._base, data=self.data, source_names=source_names, pictures=self.pictures)
        if self.entities:
            return revision.with_entities(self.entities)
        if revision.entities:  # the last one has been deleted
            return replace(revision, data=without(self.data, "entities") or {"format": FORMAT})
        return revision

    # Names

    def unused_name(self, name: str) -> str:
        """The name itself if it is free, or else its stem with a number: "cube2", "cube3" and so on."""
        stem = re.sub(r"\d+$", "", name) or name
        while self._is_taken(name):
            number = self._last_numbers.get(stem, 1) + 1
            self._last_numbers[stem] = number
            name = f"{stem}{number}"
        return name

    def _is_taken(self, name: str) -> bool:
        return (
            name in self.entities
            or name in self._renamed
            or name in self.preview.ids
            or name in internals(self.world).store.named
        )

    def resolve(self, name: str) -> str:
        """The key that a name in the file means. They differ if it is an entity's former name."""
        return name if name in self.preview.ids else current_key(name, self._renamed)

    def delete_table(self, owner: str) -> None:
        del self.entities[owner]
        self.source_names.pop(owner, None)

    # Raw values

    def get(self, key: str, *keys: str) -> RawValue:
        """What the scene's own file says of an entity under these keys, or ABSENT."""
        owner, prefix = self._locate(key)
        return value_at(self._table_of(owner), (*prefix, *keys))

    def put(self, key: str, keys: KeyPath, value: RawValue, *, keep_empty: bool = False) -> None:
        """Write into an entity's table, or for a part of a prefab, into its instance's overrides."""
        owner, prefix = self._locate(key)
        table = self._table_of(owner)
        # An instance can also be described as an override of its prefab's root. Only one may say this.
        if owner == key and value_at(table, ("overrides", ROOT, *keys)) is not ABSENT:
            table = without(table, "overrides", ROOT, *keys)
        self.entities[owner] = with_value(table, (*prefix, *keys), value, keep_empty=keep_empty)

    def _locate(self, key: str) -> tuple[str, KeyPath]:
        """A key's owner, and where in the owner's table the key is described."""
        owner = self.preview.owners.get(key, key)
        if owner == key:
            return owner, ()
        return owner, ("overrides", part_name(owner, key))

    def _table_of(self, owner: str) -> RawTable:
        """An owner's table, with its overrides under the names that its parts have now."""
        table = self.entities[owner]
        if owner not in self.preview.renamed:
            return table
        overrides = value_at(table, ("overrides",))
        if not isinstance(overrides, dict):
            return table
        return with_value(table, ("overrides",), with_current_parts(owner, overrides, self._renamed))

    # Fields

    def inherited_fields(self, key: str, cls: type) -> RawTable | None:
        """The fields that prefabs give a component, or None if they give no such component."""
        description = self.preview.descriptions.get(key)
        if description is None:
            return None
        layers = [layer for layer in description.layers.get(cls, ()) if layer.file.path != self.preview.path]
        if not layers and cls not in description.from_model:
            return None
        fields: RawTable = dict(description.from_model.get(cls, {}))
        for layer in layers:
            if isinstance(layer.raw, dict):
                fields |= _with_lower_case_keys(layer.raw)
        return fields

    def set_field(self, key: str, cls: type, name: str, value: FieldValue) -> None:
        """A field that is set to its default leaves the file, unless it must override a prefab's value."""
        inherited = self.inherited_fields(key, cls)
        old_raw = self.get(key, cls.__name__, name)
        raw = self.format_value(cls, name, value, old_raw)
        is_inherited = inherited is not None and name.lower() in inherited
        if not is_inherited and self._is_default(cls, name, value):
            raw = ABSENT
        if raw is old_raw or same_value(raw, old_raw):
            return
        # Where no prefab gives the component, even an empty table is needed to keep it.
        self.put(key, (cls.__name__, name), raw, keep_empty=inherited is None)
        if cls is Transform and old_raw is ABSENT:
            self._sort_pose_fields(key)

    def _is_default(self, cls: type, name: str, value: FieldValue) -> bool:
        return not self._encoder.table(cls, {name: value})

    def _sort_pose_fields(self, key: str) -> None:
        table = self.get(key, "Transform")
        if isinstance(table, dict):
            in_order = {name: table[name] for name in POSE_FIELDS if name in table}
            self.put(key, ("Transform",), in_order | table)

    def format_value(self, cls: type, name: str, value: FieldValue, old_raw: RawValue) -> RawValue:
        """What to write for a field. Whatever part of it hasn't changed stays as it was typed."""
        formatted = format_field(self._encoder, cls, name, value)
        shape = fields_of(cls)[name].shape
        if old_raw is ABSENT or shape.kind is kinds.QUAT:
            return formatted
        encoded = self._encoder.field(cls, name, value)
        merged = self._updater.updated_value(shape, old_raw, None, encoded)
        return tidy_new_parts(merged, encoded, formatted)

    # Poses

    def set_pose(self, key: str, pose: Pose) -> None:
        """Only the numbers that differ from the preview's are written."""
        position, rotation, scale = pose
        old = self.transform_of(key)
        self._set_vector(key, "position", old.position.tolist(), position)
        if abs(quat.dot(quat.of(rotation), quat.of(old.rotation.tolist()))) < _SAME_ROTATION_DOT:
            is_identity = abs(rotation[3]) > _SAME_ROTATION_DOT
            self.set_field(key, Transform, "rotation", quat.IDENTITY if is_identity else rotation)
        self._set_vector(key, "scale", old.scale.tolist(), scale)

    def _set_vector(self, key: str, name: str, old_vector: list[float], new_vector: Numbers) -> None:
        vector = []
        for old, new in zip(old_vector, new_vector, strict=True):
            vector.append(old if abs(old - new) < ROUNDING_ERROR else float(tidy_number(new)))
        if vector != old_vector:
            self.set_field(key, Transform, name, vector)

    def pose_under(self, key: str, parent_matrix: Array) -> Pose:
        """The pose that keeps an entity in place under a new parent, or else comes nearest."""
        require_invertible(parent_matrix)
        local = affine.of(self.world_matrix(key) @ np.linalg.inv(parent_matrix))
        scale_signs = vec.of(self.transform_of(key).scale)
        return affine.decompose(local, scale_signs) or affine.nearest_pose(local)

    def has_transform(self, key: str) -> bool:
        return self.world.has(self.preview.ids[key], Transform)

    def transform_of(self, key: str) -> Transform:
        """An entity's Transform in the preview, or a default one if it has none."""
        if self.has_transform(key):
            return self.world.get(self.preview.ids[key], Transform)
        return Transform()

    def world_matrix(self, key: str | None) -> Array:
        """The identity for no entity, or for one without a Transform."""
        if key and self.has_transform(key):
            return self.world.world_matrix(self.preview.ids[key])
        return np.eye(4)

    # References

    def redirect(self, new_keys: dict[str, str], skipped_owners: Iterable[str] = ()) -> None:
        """Make whatever refers to a key of this dict refer to its value, in the resources too."""

        def new_name(name: str) -> str:
            return new_keys.get(self.resolve(name), name)

        rewriter = ReferenceRewriter(self.known_classes, new_name)
        for owner in self.expose_references(new_keys.keys()) - set(skipped_owners):
            self.entities[owner] = rewriter.rewrite_entity(self.entities[owner])
        resources = value_at(self.data, ("resources",))
        if isinstance(resources, dict):
            rewriter = ReferenceRewriter(resource_classes(internals(self.world).registry), new_name)
            self.data = with_value(self.data, ("resources",), rewriter.rewrite_entity(resources))

    def expose_references(self, keys: Collection[str]) -> set[str]:
        """Have every reference to these keys written in the scene itself. Return the owners that have any.

        A prefab may name an entity outside it. Its file isn't ours to edit, so its instance gets an override
        that says the same, and that can then be changed.
        """
        preview = self.preview
        entities = set(preview.entities_of(keys))
        referrers = {
            owner
            for owner, targets in preview.references.items()
            if targets & entities and owner in self.entities
        }
        for instance in filter(preview.is_instance, referrers):
            outside_keys = {key for key in keys if preview.owners[key] != instance}
            for part in preview.parts[instance]:
                is_deleted = self.get(part) is False
                if not is_deleted:
                    self._expose_parent(part, outside_keys)
                    self._expose_fields(part, outside_keys)
        return referrers

    def _expose_parent(self, part: str, targets: set[str]) -> None:
        written_parent = self.preview.descriptions[part].parent
        if not (written_parent and written_parent.scope):  # no prefab gives it
            return
        parent = self.preview.parent_of(part)
        if parent in targets and self.get(part, "parent") is ABSENT:
            self.put(part, ("parent",), parent)

    def _expose_fields(self, part: str, targets: set[str]) -> None:
        # A field names one of the targets if blanking their names changes it.
        blanker = ReferenceRewriter(self.known_classes, lambda name: "" if name in targets else name)
        for cls, layers in self.preview.descriptions[part].layers.items():
            fields = self._fields_from_prefabs(cls, layers)
            blanked = blanker.rewrite_fields(cls, fields)
            for name, raw in fields.items():
                if raw != blanked[name] and self.get(part, cls.__name__, name) is ABSENT:
                    self.put(part, (cls.__name__, name), raw)

    def _fields_from_prefabs(self, cls: type, layers: list[WrittenValue]) -> RawTable:
        """What prefabs say of a component, with names and paths as the scene itself would write them."""
        fields: RawTable = {}
        for layer in layers:
            if layer.scope and isinstance(layer.raw, dict):
                rewriter = ReferenceRewriter(
                    self.known_classes,
                    partial(self._key_in_scope, layer.scope),
                    path_rebaser(layer.file.folder, self.preview.path.parent),
                )
                fields |= _with_lower_case_keys(rewriter.rewrite_fields(cls, layer.raw))
        return fields

    def _key_in_scope(self, scope: str, name: str) -> str:
        """A name in a prefab means one of the prefab's own parts, or else an entity of the scene."""
        part = full_key(scope, name)
        return part if part in self.preview.ids else name


def require_invertible(parent_matrix: Array) -> None:
    require(np.linalg.det(parent_matrix), "nothing can keep its place under a parent whose scale is zero")


def _with_lower_case_keys(table: RawTable) -> RawTable:
    return {name.lower(): raw for name, raw in table.items()}
