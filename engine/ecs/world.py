"""The World: entities in a hierarchy of poses."""

from collections.abc import Sequence

import numpy as np

from engine.compiler.runtime import not_compiled
from engine.ecs.base_world import BaseWorld, column_table, internals
from engine.ecs.changes import changed_entities
from engine.ecs.component import ColumnComponent
from engine.ecs.hierarchy.placement import drawn_affine_of, world_affine_of
from engine.ecs.hierarchy.propagation import update_hierarchy
from engine.ecs.hierarchy.transform import Transform, entity_affine
from engine.errors import EngineError, require
from engine.maths import affine, quat, vec
from engine.maths.vec import Array, Vector


@not_compiled("take parameters instead: Others to read other entities, and Commands to change the world")
class World(BaseWorld):
    """Everything that is simulated: entities, their components, resources and events.

    Each World owns an esper context, so code from esper's manual works on the one last used.
    """

    def __init__(self, seed: int = 0) -> None:
        super().__init__(seed)
        self._transforms = column_table(self, Transform)
        internals(self).entities.hierarchy_component = Transform

    @not_compiled("take a parameter `commands: Commands`, and use commands.spawn(...)")
    def spawn(self, *components: object, name: str | None = None, parent: int | None = None) -> int:
        """Make an entity. A component that is on another entity already is copied."""
        self._activate()
        entities = self._entities
        parent_row = 0 if parent is None else entities.row_of(parent)
        by_table = entities.complete(components, has_parent=parent is not None)
        if name is not None:
            entities.claim_name(name)
        if parent_row:
            self._ensure_transform(parent_row)
        return entities.spawn(by_table, name, parent_row)

    @not_compiled("take a parameter `commands: Commands`, and use commands.spawn(...)")
    def spawn_many(
        self, count: int, *components: object, parent: int | Sequence[int] | Array | None = None
    ) -> list[int]:
        """Make `count` entities at once, under one parent or under one each.

        `Component.many(...)` gives each its own values. Any other component is copied to all.
        """
        self._activate()
        require(isinstance(count, int | np.integer) and count >= 0, f"count can't be {count!r}")
        by_table = self._entities.complete(components, bulk=True, has_parent=parent is not None)
        parents = None
        if parent is not None:
            parents = self._checked_parents(parent, count)
        entities: list[int] = self._entities.spawn_many(int(count), by_table, parents).tolist()
        return entities

    def changed(self, component: type[ColumnComponent], *fields: str) -> list[int]:
        """The entities whose column component has changed since this system last asked, in id order.

        It counts any edit to these `fields`, or to any, and those that gained the component. The first
        time, that is all that have one. All the code outside systems counts as one more system.
        """
        self._activate()
        return changed_entities(self, component, fields)

    def parent_of(self, entity: int) -> int | None:
        """The entity's parent, if it has one."""
        rows = self._store.rows
        return rows.id_at[rows.links.parent[self._row(entity)]] or None

    def children_of(self, entity: int) -> list[int]:
        """The entity's children, in id order."""
        return self._store.rows.children(self._row(entity))

    def set_parent(self, child: int, parent: int | None, keep_world: bool = False) -> None:
        """Move `child` under `parent`, or detach it if that is None.

        Its local pose stays, unless `keep_world` asks for its world matrix to stay instead.
        """
        store = self._store
        row = self._row(child)
        parent_row = 0 if parent is None else self._row(parent)
        if parent is not None and store.rows.descends(parent_row, row):
            raise EngineError(
                f"{store.describe(parent)} can't be the parent of {store.describe(child)}: "
                "that would make a cycle"
            )
        if store.rows.links.parent[row] == parent_row:
            return
        pose = self._pose_under(child, parent) if keep_world else None
        self._ensure_transform(row)
        if parent_row:
            self._ensure_transform(parent_row)
        if pose:
            transform = self.get(child, Transform)
            transform.position, transform.rotation, transform.scale = pose
        self._transforms["interpolates"][row] = False
        self._transforms["world_is_current"][row] = False
        store.set_parent(row, parent_row)

    def world_matrix(self, entity: int) -> Array:
        """The entity's 4x4 matrix in world space, true now."""
        return affine.to_matrix(entity_affine(self.get(entity, Transform)))

    def world_matrices(self, entities: Sequence[int] | Array) -> Array:
        """The world matrices of many entities, as an array of shape (N, 4, 4)."""
        self._activate()
        ids = np.asarray(entities, np.int64)
        rows = self._transforms.slots_of(self._store.rows.directory.rows_of(ids))
        if not rows.all():
            self.get(ids[rows == 0].item(0), Transform)  # this raises
        update_hierarchy(self, 0.0)
        matrices = np.zeros((len(rows), 4, 4))
        matrices[:, :, :3] = self._transforms["world"][rows].reshape(-1, 4, 3)
        matrices[:, 3, 3] = 1
        return matrices

    def drawn_matrix(self, entity: int) -> Array:
        """The world matrix as the present frame shows it, between two ticks. Not for tick systems."""
        self.get(entity, Transform)  # this raises if it has none
        return affine.to_matrix(drawn_affine_of(self, entity))

    def teleport(self, entity: int, position: Vector | None = None, rotation: Vector | None = None) -> None:
        """Set an entity's local pose with no smear, on it, its children or whatever follows it."""
        transform = self.get(entity, Transform)
        # Both are checked before either is set.
        new_position = None if position is None else vec.of(position, "position")
        if rotation is not None:
            transform.rotation = quat.of(rotation)
        if new_position is not None:
            transform.position = new_position
        transform._jumps += 1
        transforms = self._transforms
        _, row = transform._home()
        transforms.arrays["interpolates"][row] = False
        transforms.arrays["is_unreported"][row] = True

    def _checked_parents(self, parent: int | Sequence[int] | Array, count: int) -> Array:
        """One living parent for each of `count` entities."""
        if np.ndim(parent) == 0:
            self._entities.row_of(parent)
            return np.full(count, parent, np.int64)
        parents = self._entities.ids(parent)
        require(len(parents) == count, f"expected one parent, or {count}, not {len(parents)}")
        self._entities.rows_of(parents)
        return parents

    def _pose_under(self, child: int, parent: int | None) -> tuple[vec.V3, quat.Q4, vec.V3]:
        """The position, rotation and scale with which a child keeps its world matrix under a parent."""
        child_affine = world_affine_of(self, child) or affine.IDENTITY
        parent_affine = world_affine_of(self, parent) or affine.IDENTITY
        x, y, z = (affine.inverse_transform_vector(parent_affine, axis) for axis in child_affine[:3])
        origin = affine.inverse_transform_point(parent_affine, child_affine[3])
        signs = vec.of(self._transforms["scale"][self._transforms.slot_at[self._row(child)]])
        pose = affine.decompose((x, y, z, origin), signs)
        if pose is None:
            if affine.determinant(child_affine) * affine.determinant(parent_affine) == 0:
                cause = "a scale is zero"
            else:
                cause = "an uneven scale shears it, and a Transform holds no shear"
            raise EngineError(
                f"{self._store.describe(child)} can't keep its world matrix: {cause}; "
                "change that scale, or pass keep_world=False"
            )
        return pose

    def _ensure_transform(self, row: int) -> None:
        """Give an entity a Transform if it has none."""
        if not self._transforms.slot_at[row]:
            self._entities.add(self._store.rows.id_at[row], row, {self._transforms: Transform()})
