"""Finding the bodies and colliders that are not as Rapier has them.

In a small world, one kernel checks them all. In a large one, a ChangeDetector says which rows to check, so
that the cost follows the edits.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from engine import Mesh, World
from engine.kernels import Array, FloatRows, Ints, Table, affine, kernel, with_descendants, world_affine
from engine.plugin import ChangeDetector

from ..components import Collider, RigidBody
from ..records import BODY_STATE, COLLIDER_STATE, BodyStates, ColliderStates, LongRows, as_records, width_of
from .columns import BodyColumns, BodyFields, ColliderColumns, ColliderFields, PhysicsColumns
from .states import body_row_of, check_body, check_collider, is_still_scenery, remember_placement

_FEW_BODIES = 200
_FEW_COLLIDERS = 1000
"""With this many or fewer, checking each body or collider is quicker than comparing their columns."""
_USUAL_ROOM = max(_FEW_BODIES, _FEW_COLLIDERS)
"""Room for so many findings is kept from search to search."""

Change: TypeAlias = tuple[int, int, int, int]
"""An entity, its slot, the bits of `states.py` that say what has changed, and the index of its new state."""
_CHANGE_WIDTH = 4


class ChangedStates(NamedTuple):
    """The bodies, or the colliders, that are not as Rapier has them. It is good until the next search."""

    changes: list[Change]
    """In the order of their entities, since Rapier's results depend on the order of its edits."""
    states: Array
    """What each is now, as a BODY_STATE or a COLLIDER_STATE."""
    numbers: Array
    """A view of `states`, as the "last_synced" column holds them."""


Edits: TypeAlias = tuple[ChangedStates | None, ChangedStates | None]
"""The changed bodies, and the changed colliders."""


class _Findings(NamedTuple):
    """Room for what a search finds."""

    body_changes: LongRows
    body_states: BodyStates
    body_numbers: FloatRows
    """A view of `body_states`."""
    collider_changes: LongRows
    collider_states: ColliderStates
    collider_numbers: FloatRows


class EditFinder:
    """It reports each change until the entity's "last_synced" column has the new state."""

    def __init__(self) -> None:
        self._detector: ChangeDetector | None = None
        """None until the world is large."""
        self._are_bodies_watched = False
        self._findings = _room_for(_USUAL_ROOM)

    def mark(self, rows: Array) -> None:
        """Check these rows next time."""
        if self._detector:
            self._detector.mark(rows)

    def mark_families(self, world: World, rows: Array) -> None:
        """Check these rows and their descendants next time.

        Call it for whatever physics moves. If the game put a body back where the tick began, the
        detector would otherwise see no move, and Rapier would keep the body where physics had left it.
        """
        if self._detector:
            self._detector.mark(with_descendants(world, rows))

    def find_all(self, world: World, columns: PhysicsColumns) -> Edits:
        is_large = columns.body_table.count > _FEW_BODIES or columns.collider_table.count > _FEW_COLLIDERS
        if self._detector or is_large:
            return self._find_among(self._suspect_rows(world, columns.body_table), columns)
        body_count, collider_count = _check_all(columns.bodies, columns.colliders, True, self._findings)
        if body_count or collider_count:
            return _as_edits(self._findings, body_count, collider_count)
        return None, None

    def find_after_restore(self, columns: PhysicsColumns) -> Edits:
        """Check every body and collider, however many there are."""
        findings = self._findings_for(max(columns.body_table.count, columns.collider_table.count))
        return _as_edits(findings, *_check_all(columns.bodies, columns.colliders, True, findings))

    def find_own_moves(self, world: World, columns: PhysicsColumns, rows: Array) -> Edits:
        """Search again, when only physics has moved anything since: these bodies, with their descendants."""
        if not self._detector:
            counts = _check_all(columns.bodies, columns.colliders, False, self._findings)
            return _as_edits(self._findings, *counts)
        family = with_descendants(world, rows)
        self._detector.mark(family)
        return self._find_among(family, columns)

    def _find_among(self, rows: Array, columns: PhysicsColumns) -> Edits:
        findings = self._findings_for(len(rows))
        return _as_edits(findings, *_check_rows(rows, columns.bodies, columns.colliders, findings))

    def _findings_for(self, count: int) -> _Findings:
        return self._findings if count <= _USUAL_ROOM else _room_for(count)

    def _suspect_rows(self, world: World, bodies: Table) -> Array:
        """The rows that may have changed since the last call. Some have no body or collider."""
        if self._detector is None:
            self._detector = ChangeDetector(world)
            self._detector.watch_poses()
            self._detector.watch(Collider, *ColliderFields._fields)
            self._detector.watch(Mesh, "model")
        detector = self._detector
        if bodies.count <= _FEW_BODIES:
            detector.mark(bodies.row_of[: bodies.end])
        elif not self._are_bodies_watched:
            detector.watch(RigidBody, *BodyFields._fields)
            self._are_bodies_watched = True
        return detector.changed_rows()


def _room_for(count: int) -> _Findings:
    """Each list has a spare item, in which the kernels describe one that turns out not to have changed."""
    body_numbers = np.empty((count + 1, width_of(BODY_STATE)))
    collider_numbers = np.empty((count + 1, width_of(COLLIDER_STATE)))
    return _Findings(
        np.empty((count + 1, _CHANGE_WIDTH), np.int64),
        as_records(body_numbers, BODY_STATE),
        body_numbers,
        np.empty((count + 1, _CHANGE_WIDTH), np.int64),
        as_records(collider_numbers, COLLIDER_STATE),
        collider_numbers,
    )


def _as_edits(findings: _Findings, body_count: int, collider_count: int) -> Edits:
    bodies = None
    colliders = None
    if body_count:
        changes = sorted(findings.body_changes[:body_count].tolist())
        bodies = ChangedStates(changes, findings.body_states, findings.body_numbers)
    if collider_count:
        changes = sorted(findings.collider_changes[:collider_count].tolist())
        colliders = ChangedStates(changes, findings.collider_states, findings.collider_numbers)
    return bodies, colliders


@kernel
def _check_all(
    bodies: BodyColumns, colliders: ColliderColumns, with_scenery: bool, findings: _Findings
) -> tuple[int, int]:
    """Returns how many bodies, and how many colliders, have changed."""
    body_count = 0
    for slot in range(bodies.end):
        if bodies.arrays.row_of[slot]:
            body_count += _note_body(bodies, bodies.arrays.row_of[slot], findings, body_count)

    collider_count = 0
    parent = 0
    parent_matrix = affine.IDENTITY
    is_below_a_body = False
    for slot in range(colliders.end):
        row = colliders.arrays.row_of[slot]
        if not row:
            continue
        if bodies.poses.parent[row] != parent:  # Neighbours often share their parent.
            parent = bodies.poses.parent[row]
            parent_matrix = world_affine(bodies.poses, parent)
            is_below_a_body = body_row_of(bodies, parent) != 0
        is_scenery = not (is_below_a_body or bodies.slot_of[row])
        if is_scenery and (not with_scenery or is_still_scenery(colliders, bodies.poses, row, parent_matrix)):
            continue
        if _note_collider(bodies, colliders, row, findings, collider_count):
            collider_count += 1
        elif is_scenery:
            remember_placement(colliders, bodies.poses, row, parent_matrix)
    return body_count, collider_count


@kernel
def _check_rows(
    rows: Ints, bodies: BodyColumns, colliders: ColliderColumns, findings: _Findings
) -> tuple[int, int]:
    body_count = 0
    collider_count = 0
    for row in rows:
        if bodies.slot_of[row]:
            body_count += _note_body(bodies, row, findings, body_count)
        if colliders.slot_of[row]:
            collider_count += _note_collider(bodies, colliders, row, findings, collider_count)
    return body_count, collider_count


def _note_body(bodies: BodyColumns, row: int, findings: _Findings, index: int) -> int:
    """Put it at `index` in the findings. Returns 1 if it has changed, and so is to stay there."""
    changes = check_body(bodies, row, findings.body_states[index])
    _store_change(findings.body_changes, (bodies.entities[row], bodies.slot_of[row], changes, index))
    return 1 if changes else 0


def _note_collider(
    bodies: BodyColumns, colliders: ColliderColumns, row: int, findings: _Findings, index: int
) -> int:
    changes = check_collider(bodies, colliders, row, findings.collider_states[index])
    _store_change(findings.collider_changes, (bodies.entities[row], colliders.slot_of[row], changes, index))
    return 1 if changes else 0


def _store_change(changes: Array, change: Change) -> None:
    entity, slot, bits, index = change
    changes[index, 0] = entity
    changes[index, 1] = slot
    changes[index, 2] = bits
    changes[index, 3] = index
