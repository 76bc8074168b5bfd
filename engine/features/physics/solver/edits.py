"""Finding the rows whose bodies or colliders may have been edited, at a cost that follows the edits."""

from engine import Mesh, World
from engine.kernels import Array, table_of, with_descendants
from engine.plugin import ChangeDetector

from ..components import Collider, RigidBody
from .states import BODY_FIELDS, COLLIDER_FIELDS

_FEW = 64
"""With this many or fewer, checking each body or collider is quicker than comparing their columns."""


class EditFinder:
    """A ChangeDetector that watches whatever Rapier is told of.

    A reported row is only a candidate: in a small world, every body and collider is reported every time.
    `states.py` says what has really changed.
    """

    def __init__(self, world: World) -> None:
        self._detector = ChangeDetector(world)
        self._detector.watch_poses()
        self._are_bodies_watched = False
        self._are_colliders_watched = False

    def mark(self, rows: Array) -> None:
        """Report these rows next time."""
        self._detector.mark(rows)

    def mark_families(self, world: World, rows: Array) -> Array:
        """Report these rows and their descendants next time. Returns all of those, in order.

        Call it for whatever physics moves. If the game put a body back where the tick began, the
        detector would otherwise see no move, and Rapier would keep the body where physics had left it.
        """
        family = with_descendants(world, rows)
        self._detector.mark(family)
        return family

    def changed_rows(self, world: World) -> Array:
        """The rows that may have changed since the last call, in order. Some have no body or collider."""
        detector = self._detector
        bodies = table_of(world, RigidBody)
        if bodies.count <= _FEW:
            detector.mark(bodies.row_of[: bodies.end])
        elif not self._are_bodies_watched:
            detector.watch(RigidBody, *BODY_FIELDS)
            self._are_bodies_watched = True

        colliders = table_of(world, Collider)
        if colliders.count <= _FEW:
            detector.mark(colliders.row_of[: colliders.end])
        elif not self._are_colliders_watched:
            detector.watch(Collider, *COLLIDER_FIELDS)
            detector.watch(Mesh, "model")
            self._are_colliders_watched = True
        return detector.changed_rows()
