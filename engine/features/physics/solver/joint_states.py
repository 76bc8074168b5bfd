"""Describing every Joint as a record, to compare with what Rapier was last told."""

import numpy as np

from engine import Transform, World
from engine.kernels import (
    Array,
    Ints,
    Members,
    Poses,
    affine,
    entities_by_row,
    kernel,
    parents_by_row,
    poses_by_row,
    rows_of,
    table_of,
    world_affine,
)

from ..components import RigidBody
from ..records import JOINT_CARRIER, JOINT_SETTINGS, JOINT_STATE, JointCarriers
from ..simulated import is_dynamic_or_character

_KIND_NUMBERS = {"fixed": 1, "hinge": 2, "ball": 3, "slider": 4, "spring": 5, "rope": 6}
"""Saves hold these, in each joint's attachment."""


def describe_joints(world: World, joints: Members) -> Array:
    """The JOINT_STATE of each. With no `b`, the first body is the world and the second is that of `a`."""
    table = joints.table
    slots = joints.slots
    a = table["a"][slots]
    b = table["b"][slots]
    rows = rows_of(world, np.concatenate([a, b]))
    a_exists, b_exists = (rows != 0).reshape(2, -1)
    a_body, b_body = entities_by_row(world)[_body_rows(world, rows)].reshape(2, -1)
    kind_numbers = np.array([_KIND_NUMBERS.get(kind, 0) for kind in table.pools["kind"].values])

    states = np.empty(len(slots), JOINT_STATE)
    ends = states["ends"]
    ends["kind"] = kind_numbers[table["kind"][slots]]
    ends["first_body"] = np.where(b, a_body, 0)
    ends["second_body"] = np.where(b, b_body, a_body)
    ends["axis"] = table["axis"][slots]
    ends["end"] = table["end"][slots]
    states["holds"] = a_exists & (b_exists | (b == 0)) & ~table["broken"][slots]
    states["a"] = a
    states["b"] = b
    for name in JOINT_SETTINGS:
        states[name] = table[name][slots]
    return states


def describe_carriers(world: World, joints: Members, states: Array) -> Array:
    """The JOINT_CARRIER of each. It is all zeros unless the joint has one end on no body.

    The carrier is the scenery that the joint names. With no `b`, it is the joint's own entity, unless
    physics moves that.
    """
    first_bodies = states["ends"]["first_body"]
    second_bodies = states["ends"]["second_body"]
    carriers = np.zeros(len(states), JOINT_CARRIER)
    has_loose_end = ((first_bodies == 0) != (second_bodies == 0)) & (states["holds"] != 0)
    if not has_loose_end.any():
        return carriers

    a = joints.table["a"][joints.slots]
    b = joints.table["b"][joints.slots]
    named_scenery = np.where(first_bodies == 0, a, b)
    body_rows = _body_rows(world, joints.rows)
    is_on_joined_body = entities_by_row(world)[body_rows] == second_bodies
    is_moved_by_physics = is_dynamic_or_character(world, body_rows) | is_on_joined_body
    own_entities = np.where(is_moved_by_physics, 0, joints.entities)
    entities = np.where(b != 0, named_scenery, own_entities)
    entities[~has_loose_end] = 0

    rows = table_of(world, Transform).slot_of.take(rows_of(world, entities))  # It is 0 with no Transform.
    carriers["entity"] = np.where(rows != 0, entities, 0)
    _store_world_poses(rows, poses_by_row(world), carriers)
    return carriers


def _body_rows(world: World, rows: Array) -> Array:
    """The row of the nearest RigidBody on or above each row, or 0."""
    body_slot_of = table_of(world, RigidBody).slot_of
    while True:
        must_climb = (rows != 0) & (body_slot_of[rows] == 0)
        if not must_climb.any():
            return rows
        rows = np.where(must_climb, parents_by_row(world)[rows], rows)


@kernel
def _store_world_poses(rows: Ints, poses: Poses, carriers: JointCarriers) -> None:
    for i, row in enumerate(rows):
        if row:
            matrix = world_affine(poses, row)
            carriers[i].position = matrix[3]
            carriers[i].rotation = affine.rotation(matrix)
