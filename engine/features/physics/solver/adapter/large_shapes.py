"""Keeping large still shapes out of Rapier's snapshots, which would copy every triangle and height.

While a snapshot is taken, a small shape stands in for each. The snapshot holds the real shape's bytes beside
it. Those are made once, and every snapshot shares them.

Rapier notes a swap of shapes as an edit, and its next step would wake bodies and drop contacts for it. A
collision pass over empty structures uses up those notes. It would use up the notes of real edits too, so
shapes are swapped only while there are none.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

import rapier3d as rp

from ...stored_shape import StoredShape
from .objects import RapierObjects
from .shapes import Shape

StoredShapes: TypeAlias = tuple[tuple[int, StoredShape | None], ...]
"""Each collider's entity and shape, or None if Rapier's own snapshot has the shape."""

_LARGE_BYTES = 8192
"""A smaller shape is copied sooner than it is swapped."""
_STAND_IN = rp.SharedShape.ball(1.0)


class _KeptShape(NamedTuple):
    shape: Shape
    stored: StoredShape


class LargeShapes:
    """The meshes and heightfields of the colliders that have no body."""

    def __init__(self, objects: RapierObjects) -> None:
        self._objects = objects
        self._kept: dict[int, _KeptShape | None] = {}
        """By entity. It is None until a snapshot needs it."""

    def note_shape(self, entity: int) -> None:
        """This collider has a new mesh or heightfield."""
        if not self._objects.collider(entity).parent:
            self._kept[entity] = None

    def forget(self, entity: int) -> None:
        self._kept.pop(entity, None)

    @contextmanager
    def left_out(self) -> Iterator[StoredShapes]:
        """Inside this, Rapier's world lacks the shapes whose bytes are given."""
        large = {} if self._objects.has_collider_edits else self._measured()
        try:
            for entity in large:
                self._objects.collider(entity).shape = _STAND_IN
            yield tuple((entity, large[entity].stored if entity in large else None) for entity in self._kept)
        finally:
            self._put_back(large)

    def restore(self, stored: StoredShapes, earlier: "LargeShapes | None") -> None:
        """Complete a world that was just restored. It shares the shapes that `earlier` has too."""
        large = {}
        for entity, shape in stored:
            self._kept[entity] = None
            if shape:
                kept = earlier._kept.get(entity) if earlier else None
                if kept is None or kept.stored != shape:
                    kept = _KeptShape(rp.SharedShape.from_bytes(shape.data), shape)
                large[entity] = kept
        self._kept.update(large)
        self._put_back(large)

    def _measured(self) -> dict[int, _KeptShape]:
        """The shapes to swap. A sensor stays, since the collision pass would test it against the others."""
        large = {}
        for entity, kept in list(self._kept.items()):
            collider = self._objects.collider(entity)
            if collider.is_sensor:
                continue
            if kept is None:
                kept = _KeptShape(collider.shape, StoredShape(collider.shape.to_bytes()))
            if len(kept.stored.data) < _LARGE_BYTES:
                del self._kept[entity]
            else:
                self._kept[entity] = kept
                large[entity] = kept
        return large

    def _put_back(self, large: dict[int, _KeptShape]) -> None:
        if not large:
            return
        for entity, kept in large.items():
            self._objects.collider(entity).shape = kept.shape
        empty = rp.IslandManager(), rp.BroadPhaseBvh(), rp.NarrowPhase(), rp.RigidBodySet()
        rp.CollisionPipeline().step(0.0, *empty, self._objects.collider_set)
