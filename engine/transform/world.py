"""The World: entities in a hierarchy of poses."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from engine.core.many import Many
from engine.core.store import Store
from engine.core.world import BaseWorld
from engine.errors import EngineError, require
from engine.maths import affine, quat, vec
from engine.maths.affine import Affine
from engine.maths.vec import Array, Vector
from engine.transform.chain import drawn_map, jumps_of, poses_of, world_map
from engine.transform.hierarchy import update_hierarchy
from engine.transform.transform import Transform

A = TypeVar("A")


class World(BaseWorld):
    """Everything that is simulated: entities, their components, resources and events.

    Each World owns an esper context, so code from esper's manual works on the one last used.
    """

    def __init__(self, seed: int = 0) -> None:
        super().__init__(seed)
        self._transforms = self._table(Transform)
        self._store.after_reconcile = _relink
        self._alpha = 1.0

    def spawn(self, *components: object, name: str | None = None, parent: int | None = None) -> int:
        """Make an entity. A component that is on another entity already is copied."""
        store = self._store
        store.sync()
        if name is not None:
            self._check_name(name)
        if parent is not None:
            self._record(parent)
        by_type = store.complete(components)
        if Many in map(type, components):
            raise EngineError("Component.many(...) is for spawn_many")
        if parent is not None and Transform not in by_type:
            by_type[Transform] = Transform()
        entity = store.create(by_type)
        if name is not None:
            store.rename(entity, name)
        if parent is not None:
            self._link(entity, int(parent))
        return entity

    def spawn_many(
        self, count: int, *components: object, parent: int | Sequence[int] | Array | None = None
    ) -> list[int]:
        """Make `count` entities at once, under one parent or under one each.

        `Component.many(...)` gives each its own values. Any other component is copied to all.
        """
        store = self._store
        store.sync()
        require(isinstance(count, int | np.integer) and count >= 0, f"count can't be {count!r}")
        by_type = store.complete(components)
        if parent is None:
            return store.create_many(int(count), by_type)
        parents = np.full(count, parent) if np.ndim(parent) == 0 else np.asarray(parent)
        require(parents.shape == (count,), f"expected one parent, or {count}, not {parents.size}")
        ids, which = np.unique(parents, return_inverse=True)
        distinct = ids.tolist()
        for each in distinct:
            self._record(each)
        entities = store.create_many(int(count), {Transform: Transform()} | by_type)
        for each in distinct:
            self._place(each)
        for entity, each in zip(entities, which, strict=True):
            store.link(entity, distinct[each])
        self._transforms["parent"][self._rows.find(np.array(entities))] = self._rows.find(ids)[which]
        return entities

    def add(self, entity: int, *components: object) -> None:
        """Give the entity these components, in place of any of the same types."""
        super().add(entity, *components)
        if Transform in map(type, components):
            self._link(int(entity), self._store.parents.get(entity))

    def remove(self, entity: int, component: type[A]) -> A:
        """Take a component off the entity, and return it."""
        store = self._store
        if (
            component is Transform
            and self.exists(entity)
            and (entity in store.parents or entity in store.children)
        ):
            raise EngineError(
                f"{store.describe(entity)} needs its Transform while it has a parent or children"
            )
        return super().remove(entity, component)

    def parent_of(self, entity: int) -> int | None:
        """The entity's parent, if it has one."""
        self._record(entity)
        return self._store.parents.get(entity)

    def children_of(self, entity: int) -> list[int]:
        """The entity's children, in id order."""
        self._record(entity)
        return sorted(self._store.children.get(entity, ()))

    def set_parent(self, child: int, parent: int | None, keep_world: bool = False) -> None:
        """Move `child` under `parent`, or detach it if that is None.

        Its local pose stays, unless `keep_world` asks for its world matrix to stay instead.
        """
        store = self._store
        self._record(child)
        if parent is not None:
            self._record(parent)
            if self._descends(parent, child):
                raise EngineError(
                    f"{store.describe(parent)} can't be the parent of {store.describe(child)}: "
                    "that would make a cycle"
                )
        if store.parents.get(child) == parent:
            return
        pose = self._pose_under(child, parent) if keep_world else None
        transform = self._place(child)
        if pose:
            transform.position, transform.rotation, transform.scale = pose
        self._link(int(child), None if parent is None else int(parent))

    def world_matrix(self, entity: int) -> Array:
        """The entity's 4x4 matrix in world space, true now."""
        return affine.to_matrix(self.get(entity, Transform)._world_map())

    def world_matrices(self, entities: Sequence[int] | Array) -> Array:
        """The world matrices of many entities, as an array of shape (N, 4, 4)."""
        self._store.sync()
        ids = np.asarray(entities, np.int64)
        rows = self._rows.find(ids)
        for entity in ids[~self._transforms["present"][rows]][:1].tolist():
            self.get(entity, Transform)
        update_hierarchy(self, 0.0)
        matrices = np.zeros((len(rows), 4, 4))
        matrices[:, :, :3] = self._transforms["world"][rows].reshape(-1, 4, 3)
        matrices[:, 3, 3] = 1
        return matrices

    def drawn_matrix(self, entity: int) -> Array:
        """The world matrix as the present frame shows it, between two ticks. Not for tick systems."""
        self.get(entity, Transform)
        return affine.to_matrix(self._drawn_map(entity, self._alpha))

    def teleport(self, entity: int, position: Vector | None = None, rotation: Vector | None = None) -> None:
        """Set an entity's local pose with no smear, on it, its children or whatever follows it."""
        transform = self.get(entity, Transform)
        place = transform.position if position is None else vec.of(position, "position")
        turn = transform.rotation if rotation is None else quat.of(rotation)
        transform.position, transform.rotation = place, turn
        transform._jumps += 1
        self._transforms["smooth"][self._rows.of[entity]] = False

    def _map(self, entity: int | None) -> Affine | None:
        """The world map of a target, or None if it has gone or has no pose."""
        row = self._rows.of.get(entity or 0, 0)
        return world_map(poses_of(self._transforms), row) if self._transforms["present"][row] else None

    def _drawn_map(self, entity: int, alpha: float) -> Affine:
        t = self._transforms
        return drawn_map(poses_of(t), t["previous"], t["smooth"], self._rows.of[entity], alpha)

    def _jumps(self, entity: int) -> int:
        return jumps_of(self._transforms["parent"], self._transforms["_jumps"], self._rows.of[entity])

    def _check_name(self, name: str) -> None:
        store = self._store
        require(isinstance(name, str) and name, f"a name is some text, not {name!r}")
        if name in store.named:
            holder = store.named[name]
            require(self._is_leaving(holder), f"entity {holder} is named {name!r} already; names must differ")
            store.rename(holder, None)

    def _is_leaving(self, entity: int | None) -> bool:
        """Whether the entity goes when the present system returns."""
        while entity is not None and entity not in self._store.despawning:
            entity = self._store.parents.get(entity)
        return entity is not None

    def _descends(self, entity: int, root: int) -> bool:
        """Search up from `entity` and down from `root` in step, so the shorter way sets the cost."""
        parents, children = self._store.parents, self._store.children
        ancestor: int | None = entity
        below = [iter((root,))]
        while ancestor is not None and below:
            if ancestor == root:
                return True
            ancestor = parents.get(ancestor)
            member = next(below[-1], None)
            if member is None:
                below.pop()
            elif member in children:
                below.append(iter(children[member]))
        return False

    def _pose_under(self, child: int, parent: int | None) -> tuple[vec.V3, quat.Q4, vec.V3]:
        own, above = self._map(child) or affine.IDENTITY, self._map(parent) or affine.IDENTITY
        x, y, z = (affine.turn_back(above, axis) for axis in own[:3])
        signs = vec.of(self._transforms["scale"][self._rows.of[child]])
        pose = affine.decompose((x, y, z, affine.apply_back(above, own[3])), signs)
        if pose is None:
            flat = affine.determinant(own) * affine.determinant(above) == 0
            cause = "a scale is zero" if flat else "an uneven scale shears it, and a Transform holds no shear"
            raise EngineError(
                f"{self._store.describe(child)} can't keep its world matrix: {cause}; "
                "change that scale, or pass keep_world=False"
            )
        return pose

    def _place(self, entity: int) -> Transform:
        """The entity's Transform, which it gains if it has none."""
        if Transform not in self._store.records[entity]:
            self._store.attach(entity, Transform())
        return self._store.records[entity][Transform]  # type: ignore[no-any-return]

    def _link(self, child: int, parent: int | None) -> None:
        if parent is not None:
            self._place(parent)
        self._store.link(child, parent)
        row, arrays = self._rows.of[child], self._transforms.arrays
        arrays["parent"][row] = self._rows.of.get(parent or 0, 0)
        arrays["smooth"][row] = arrays["resting"][row] = False


def _relink(store: Store) -> None:
    """Mend the hierarchy after Transforms were replaced or removed through esper."""
    have = store.context.members.get(Transform, set())
    for entity in sorted((store.parents.keys() | store.children.keys()) - have):
        store.attach(entity, Transform())
    children, parents = np.array(list(store.parents)), np.array(list(store.parents.values()))
    store.rows.tables[Transform]["parent"][store.rows.find(children)] = store.rows.find(parents)
