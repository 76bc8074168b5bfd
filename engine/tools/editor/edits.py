"""What can be done to a scene. Each is one step, and one that is refused changes nothing."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.files import parse_toml
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.persistence.scenes.entity_keys import GONE, ROOT
from engine.persistence.scenes.toml import KeyPath
from engine.tools.editor.change import ABSENT, Change, value_at, with_value
from engine.tools.editor.document import Document, Table
from engine.tools.editor.formatting import spelled
from engine.tools.editor.placers import is_placed_elsewhere
from engine.tools.editor.stage import Stage
from engine.tools.inspector.offers import Offers


class Edits:
    def __init__(self, document: Document, world: World) -> None:
        self.document = document
        self.selection: list[str] = []
        """Keys. The last is the one whose fields show."""
        self.gesture: object = None
        """While it stays the same and isn't None, as through a drag, like edits make one step."""
        self._last: object = None
        self.show_in(world)

    def show_in(self, world: World) -> None:
        self.world, self.stage = world, Stage(world, self.document.path)
        self.offers = Offers(world, self.document.path.parent, lambda: self.stage.ids)
        self.catch_up()

    def catch_up(self) -> None:
        self.stage.show(self.document.now)
        self.select(self.selection)

    def select(self, keys: Iterable[str]) -> None:
        self.selection = [key for key in dict.fromkeys(keys) if key in self.stage.ids]

    def begin(self) -> Change:
        return Change(self.document.now, self.stage, self.offers)

    @contextmanager
    def step(self, label: str, *, checked: bool = False) -> Iterator[Change]:
        """One that is `checked` is refused if it brings a new mistake."""
        selection, change, document = self.selection, self.begin(), self.document
        yield change
        revision = replace(change.revision(), label=label, selection=(*selection, *self.selection))
        if revision.data != document.now.data:
            known = {each for found in self.stage.problems.values() for each in found}
            self.stage.show(revision)
            if checked and (
                new := [e for found in self.stage.problems.values() for e in found if e not in known]
            ):
                self.selection = selection
                self.catch_up()
                raise EngineError(new[0])
            last, self._last = self._last, (self.gesture, label, revision)
            document.commit(
                revision, amend=self.gesture is not None and last == (self.gesture, label, document.now)
            )
        self.select(self.selection)

    def undo(self) -> None:
        self.selection = [*self.document.now.selection] if self.document.past else self.selection
        self.document.undo()
        self.catch_up()

    def redo(self) -> None:
        if self.document.future:
            self.document.redo()
            self.selection = [*self.document.now.selection]
            self.catch_up()

    def create(self, name: str, table: Table) -> str:
        with self.step("Create", checked=True) as change:
            self.selection = [name := change.free_name(name)]
            change.entities[name] = table
        return name

    def delete(self, label: str = "Delete") -> None:
        """Their descendants go too. Whatever referred to them then names no one."""
        stage, doomed = self.stage, self.stage.family(self.selection)
        owners = {key for key in doomed if stage.owners[key] == key}
        doomed = stage.family([*doomed, *(part for owner in owners for part in stage.parts[owner])])
        owners |= {key for key in doomed if stage.owners[key] == key}
        with self.step(label) as change:
            change.redirect(dict.fromkeys(doomed, GONE), overridden=owners)
            parts = [key for key in doomed if stage.owners[key] not in owners]
            for key in parts:
                is_top = (above := stage.parent_of(key)) not in parts or change.get(
                    key, "parent"
                ) is not ABSENT
                change.put(
                    key, (), False if is_top or stage.owners[above or key] != stage.owners[key] else ABSENT
                )
            for owner in owners:
                del change.entities[owner]
                change.former.pop(owner, None)

    def rename(self, key: str, name: str) -> None:
        stage, name = self.stage, name.strip()
        if name == key:
            return
        require(stage.owners[key] == key, f"{key} is part of a prefab, so rename it in the prefab's file")
        require(name and "/" not in name and name != GONE, "a name is some text with no / in it")
        with self.step("Rename") as change:
            holder = change.current(name)
            require(holder in (name, key), f"{holder} was formerly {name!r}; take that out of the file first")
            require(
                holder == key or change.free_name(name) == name, f"there is an entity named {name!r} already"
            )
            self._keep_former_name(change, key, name)
            names = {part: name + part.removeprefix(key) for part in stage.parts[key]}
            change.redirect(names)
            change.entities = {names.get(own, own): table for own, table in change.entities.items()}
            change.former[name] = change.former.pop(key, key)
            self.selection = [names.get(each, each) for each in self.selection]

    def _keep_former_name(self, change: Change, key: str, name: str) -> None:
        """Other files may override a prefab's part, or refer to it, by the name that it had."""
        formers = [former for former, now in self.stage.renamed.get(key, {}).items() if now == key]
        if key != ROOT and self.document.has_saved(key) and is_placed_elsewhere(self.document.path):
            formers.append(key)
        change.put(key, ("formerly",), [each for each in formers if each != name] or ABSENT)

    def reparent(self, keys: Iterable[str], parent: str | None) -> None:
        """They keep their places in the world, as nearly as a pose with no shear can."""
        stage, roots = self.stage, self.stage.roots(keys)
        require(parent not in stage.family(roots), "an entity can't go under itself or its own descendant")
        with self.step("Reparent", checked=True) as change:
            for key in (key for key in roots if stage.parent_of(key) != parent):
                change.set_pose(key, change.pose_under(key, change.matrix_of(parent)))
                change.put(key, ("parent",), parent or (ABSENT if stage.owners[key] == key else False))

    def set_poses(self, label: str, poses: Mapping[str, Iterable[Any]]) -> None:
        with self.step(label, checked=True) as change:
            for key, pose in poses.items():
                change.set_pose(key, pose)

    def set_fields(self, cls: type, values: Mapping[str, Any]) -> None:
        """On each selected entity that has one. Of a vector, only the numbers that changed are set."""
        ids = {key: self.stage.ids[key] for key in self.selection}
        having: dict[str, Any] = {
            key: self.world.get(entity, cls) for key, entity in ids.items() if self.world.has(entity, cls)
        }
        with self.step(f"Set {cls.__name__}.{next(iter(values))}", checked=True) as change:
            for key, component in having.items():
                for name, value in values.items():
                    shown, own = (getattr(each, name) for each in (having[[*having][-1]], component))
                    is_vector = (
                        isinstance(value, np.ndarray) and np.shape(own) == np.shape(shown) == value.shape
                    )
                    change.set_field(
                        key, cls, name, np.where(value == shown, own, value) if is_vector else value
                    )

    def add_component(self, cls: type, values: Mapping[str, Any]) -> None:
        table = {name: spelled(self.offers.encoder, cls, name, value) for name, value in values.items()}
        with self.step(f"Add {cls.__name__}", checked=True) as change:
            for key in self.selection:
                if cls not in self.stage.specs[key].layers | self.stage.specs[key].from_model:
                    change.put(key, (cls.__name__,), table)

    def remove_component(self, cls: type) -> None:
        with self.step(f"Remove {cls.__name__}") as change:
            for key in self.selection:
                for other in self.world.components(self.stage.ids[key]):
                    needs = cls in getattr(other, "__requires__", ())
                    require(not needs, f"{type(other).__name__} needs {cls.__name__}, so remove that first")
                change.put(key, (cls.__name__,), ABSENT if change.inherited(key, cls) is None else False)

    def revert(self, owner: str, *places: KeyPath) -> None:
        """Take these keys out of an entity's table."""
        with self.step("Revert") as change:
            for keys in places:
                change.entities[owner] = with_value(change.entities[owner], keys, ABSENT)

    def retype(self, owner: str, key: str, text: str) -> None:
        """Give a key of an entity's table this TOML, or with none, take it out."""
        value = parse_toml(f"value = {text}", key)["value"] if text.strip() else ABSENT
        with self.step(f"Set {key}") as change:
            change.put(owner, (key,), value)

    def set_resource(self, cls: type, values: Mapping[str, Any] | None) -> None:
        """None takes it out of the scene."""
        with self.step(f"Set {cls.__name__}", checked=True) as change:
            keys: KeyPath = ("resources", cls.__name__)
            is_listed = value_at(change.data, keys) is not ABSENT
            if internals(self.world).registry.traits(cls).scene_settings and not is_listed:
                keys = ()
            elif values is None or not is_listed:
                change.data = with_value(change.data, keys, ABSENT if values is None else {})
            for name, value in (values or {}).items():
                raw = change.spelt(cls, name, value, value_at(change.data, (*keys, name)))
                change.data = with_value(change.data, (*keys, name), raw)

    def placed(self) -> list[str]:
        """The selected entities that a drag moves: those with a pose, and under none of the others."""
        return [
            key for key in self.stage.roots(self.selection) if self.world.has(self.stage.ids[key], Transform)
        ]
