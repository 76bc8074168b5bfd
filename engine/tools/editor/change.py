"""One step in the making: the tables that it has changed so far."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect import kinds
from engine.ecs.reflect.fields import fields_of
from engine.errors import EngineError
from engine.maths import affine, quat, vec
from engine.maths.vec import Array
from engine.persistence.scenes.classes import resource_classes
from engine.persistence.scenes.entity_keys import ROOT, current_key, full_key, with_current_parts
from engine.persistence.scenes.scene_file import FORMAT
from engine.persistence.scenes.toml import KeyPath, key_in, same_value
from engine.persistence.scenes.update import FieldUpdater
from engine.tools.editor.document import Revision, Table
from engine.tools.editor.formatting import spelled, tidy
from engine.tools.editor.references import Mapper, moving
from engine.tools.editor.stage import Stage
from engine.tools.inspector.offers import Offers

ABSENT: Any = object()
POSE = ("position", "rotation", "scale")


def value_at(table: Any, keys: KeyPath) -> Any:
    for key in keys:
        table = table.get(key_in(table, key), ABSENT) if isinstance(table, dict) else ABSENT
    return table


def with_value(table: Table, keys: KeyPath, value: Any, *, kept: int = 0) -> Table:
    """A copy, with keys spelt as they were. ABSENT removes one, and emptied tables past the first `kept`."""
    key, new = key_in(table, keys[0]), dict(table)
    if keys[1:]:
        inner = table.get(key)
        if value is ABSENT and not isinstance(inner, dict):
            return table
        own = with_value(inner if isinstance(inner, dict) else {}, keys[1:], value, kept=kept - 1)
        value = own if own or kept > 0 else ABSENT
    new[key] = value
    if value is ABSENT:
        del new[key]
    return new


class Change:
    """The stage shows the revision that this began from."""

    def __init__(self, revision: Revision, stage: Stage, offers: Offers) -> None:
        self.stage, self.world, self.offers, self._revision = stage, stage.world, offers, revision
        self.data, self.entities, self.former = revision.data, dict(revision.entities), dict(revision.former)
        self.classes = internals(self.world).registry.components()
        self._updater = FieldUpdater(offers.encoder, offers.decoder)
        self._counts: dict[str, int] = {}
        self._renamed = stage.all_renamed()

    def revision(self) -> Revision:
        made = replace(
            self._revision, data=self.data, former={a: b for a, b in self.former.items() if a != b}
        )
        if self.entities or not made.entities:
            return made.with_entities(self.entities) if self.entities else made
        return replace(made, data=with_value(self.data, ("entities",), ABSENT) or {"format": FORMAT})

    def free_name(self, wanted: str) -> str:
        stem = re.sub(r"\d+$", "", wanted) or wanted
        while (
            wanted in self.entities
            or wanted in self._renamed
            or wanted in self.stage.ids
            or wanted in internals(self.world).store.named
        ):
            self._counts[stem] = self._counts.get(stem, 1) + 1
            wanted = f"{stem}{self._counts[stem]}"
        return wanted

    def current(self, name: str) -> str:
        """The key that a name in the file means."""
        return name if name in self.stage.ids else current_key(name, self._renamed)

    def place_of(self, key: str) -> tuple[str, KeyPath]:
        """The entity whose table speaks for a key, and where in that table."""
        owner = self.stage.owners.get(key, key)
        return owner, () if owner == key else ("overrides", key.removeprefix(f"{owner}/"))

    def get(self, key: str, *keys: str) -> Any:
        owner, start = self.place_of(key)
        return value_at(self._table_of(owner), (*start, *keys))

    def _table_of(self, owner: str) -> Table:
        """With its overrides under the names that its parts have now."""
        table = self.entities[owner]
        if owner in self.stage.renamed and isinstance(overrides := value_at(table, ("overrides",)), dict):
            return with_value(table, ("overrides",), with_current_parts(owner, overrides, self._renamed))
        return table

    def put(self, key: str, keys: KeyPath, value: Any, *, keep_table: bool = False) -> None:
        owner, start = self.place_of(key)
        table, path = self._table_of(owner), (*start, *keys)
        if owner == key and value_at(table, ("overrides", ROOT, *keys)) is not ABSENT:
            table = with_value(table, ("overrides", ROOT, *keys), ABSENT)
        self.entities[owner] = with_value(table, path, value, kept=len(path) * keep_table)

    def inherited(self, key: str, cls: type) -> Table | None:
        """The fields that prefabs give a component, or None if they give no such component."""
        spec = self.stage.specs.get(key)
        layers = [e for e in spec.layers.get(cls, ()) if e.file.path != self.stage.path] if spec else []
        if not spec or not (layers or cls in spec.from_model):
            return None
        given = {
            name.lower(): raw
            for each in layers
            if isinstance(each.raw, dict)
            for name, raw in each.raw.items()
        }
        return spec.from_model.get(cls, {}) | given

    def set_field(self, key: str, cls: type, name: str, value: Any) -> None:
        inherited, was = self.inherited(key, cls), self.get(key, cls.__name__, name)
        raw = self.spelt(cls, name, value, was)
        if name.lower() not in (inherited or ()) and not self.offers.encoder.table(cls, {name: value}):
            raw = ABSENT
        if raw is not was and not same_value(raw, was):
            self.put(key, (cls.__name__, name), raw, keep_table=inherited is None)
            if cls is Transform and was is ABSENT and isinstance(table := self.get(key, "Transform"), dict):
                self.put(key, ("Transform",), {each: table[each] for each in POSE if each in table} | table)

    def spelt(self, cls: type, name: str, value: Any, was: Any) -> Any:
        """Whatever part of it hasn't changed stays as it was typed."""
        raw, shape = spelled(self.offers.encoder, cls, name, value), fields_of(cls)[name].shape
        if was is ABSENT:
            return raw
        plain = self.offers.encoder.field(cls, name, value)
        if shape.kind is kinds.QUAT:
            return raw
        return _tidied_where_new(self._updater.updated_value(shape, was, None, plain), plain, raw)

    def set_pose(self, key: str, pose: Iterable[Any]) -> None:
        """Its position, rotation and scale. Only those that differ from the stage's are written."""
        entity = self.stage.ids[key]
        now = self.world.get(entity, Transform) if self.world.has(entity, Transform) else Transform()
        for name, value in zip(POSE, pose, strict=True):
            before = getattr(now, name).tolist()
            if name == "rotation":
                if abs(quat.dot(quat.of(value), quat.of(before))) < 1 - 1e-13:
                    self.set_field(
                        key, Transform, name, quat.IDENTITY if abs(value[3]) > 1 - 1e-13 else value
                    )
            elif (
                new := [a if abs(a - b) < 1e-9 else tidy(b) for a, b in zip(before, value, strict=True)]
            ) != before:
                self.set_field(key, Transform, name, [*map(float, new)])

    def pose_under(self, key: str, above: Array) -> tuple[Any, Any, Any]:
        """The pose that keeps an entity in place under a new parent's matrix, or else comes nearest."""
        if not np.linalg.det(above):
            raise EngineError("nothing can keep its place under a parent whose scale is zero")
        local = affine.of(self.matrix_of(key) @ np.linalg.inv(above))
        signs = (
            vec.of(self.world.get(self.stage.ids[key], Transform).scale)
            if self.is_placed(key)
            else (1.0,) * 3
        )
        return affine.decompose(local, signs) or affine.nearest_pose(local)

    def is_placed(self, key: str | None) -> bool:
        return key is not None and self.world.has(self.stage.ids[key], Transform)

    def matrix_of(self, key: str | None) -> Array:
        return self.world.world_matrix(self.stage.ids[key]) if key and self.is_placed(key) else np.eye(4)

    def redirect(self, names: dict[str, str], overridden: Iterable[str] = ()) -> None:
        """Make whatever refers to these keys refer to those."""
        mapper = Mapper(self.classes, lambda name: names.get(self.current(name), name))
        for owner in self.spell_out(names.keys()) - {*overridden}:
            self.entities[owner] = mapper.entity(self.entities[owner])
        if isinstance(resources := value_at(self.data, ("resources",)), dict):
            known = resource_classes(internals(self.world).registry)
            self.data = with_value(self.data, ("resources",), Mapper(known, mapper.name).entity(resources))

    def spell_out(self, keys: Collection[str]) -> set[str]:
        """Give overrides to the instances whose prefabs name any of these. Returns all that refer to them."""
        stage, entities = self.stage, {self.stage.ids[key] for key in keys}
        owners = {owner for owner, own in stage.mentions.items() if own & entities and owner in self.entities}
        for owner in filter(stage.is_instance, owners):
            outer = {key for key in keys if stage.owners[key] != owner}
            for part in (part for part in stage.parts[owner] if self.get(part) is not False):
                self._spell_out(part, outer)
        return owners

    def _spell_out(self, key: str, outer: set[str]) -> None:
        stage, spec = self.stage, self.stage.specs[key]
        if (
            spec.parent
            and spec.parent.scope
            and stage.parent_of(key) in outer
            and self.get(key, "parent") is ABSENT
        ):
            self.put(key, ("parent",), stage.parent_of(key))
        for cls, layers in spec.layers.items():
            given: Table = {}
            for raw, source, _, scope in layers:
                if not (scope and isinstance(raw, dict)):
                    continue
                mapper = Mapper(
                    self.classes, _in_scope(scope, stage), moving(source.folder, stage.path.parent)
                )
                given |= {name.lower(): value for name, value in mapper.fields(cls, raw).items()}
            blanked = Mapper(self.classes, lambda name: "" if name in outer else name).fields(cls, given)
            for name in given:
                if given[name] != blanked[name] and self.get(key, cls.__name__, name) is ABSENT:
                    self.put(key, (cls.__name__, name), given[name])


def _in_scope(scope: str, stage: Stage) -> Callable[[str], str]:
    return lambda name: full_key(scope, name) if full_key(scope, name) in stage.ids else name


def _tidied_where_new(mixed: Any, plain: Any, tidied: Any) -> Any:
    """`mixed` has parts of `plain`, which get the spelling of `tidied`, and parts as they were typed."""
    if mixed is plain:
        return tidied
    if all(isinstance(each, list) for each in (mixed, plain, tidied)):
        return [*map(_tidied_where_new, mixed, plain, tidied)]
    if all(isinstance(each, dict) for each in (mixed, plain, tidied)):
        return {k: _tidied_where_new(v, plain[k], tidied[k]) if k in tidied else v for k, v in mixed.items()}
    return mixed
