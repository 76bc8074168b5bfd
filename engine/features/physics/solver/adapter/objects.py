"""Finding Rapier's object for an entity, and the entity for an object."""

from itertools import compress
from operator import attrgetter

import rapier3d as rp

from .values import Box, Pose

IDENTITY = rp.Isometry3()
EDITS_CONTACTS = rp.ActiveHooks.MODIFY_SOLVER_CONTACTS


def as_pose(isometry: rp.Isometry3) -> Pose:
    return Pose(isometry.translation.to_tuple(), isometry.rotation.quaternion)


def as_box(bounds: rp.Aabb) -> Box:
    return Box(bounds.center.to_tuple(), bounds.half_extents.to_tuple())


def offset_of(collider: rp.Collider) -> rp.Isometry3:
    """A collider's pose on its body."""
    return collider.position_wrt_parent or IDENTITY


class RapierObjects:
    """Rapier's objects carry their entities' ids, so a restored world needs no other record of them."""

    def __init__(self, space: rp.PhysicsWorld) -> None:
        self.space = space
        self.collider_set = space.colliders
        self.body_handles: dict[int, rp.RigidBodyHandle] = {}
        self.bodies: dict[int, rp.RigidBody] = {}
        """By entity. They are kept, since asking Rapier for one costs as much as reading it."""
        self.body_entities: dict[int, int] = {}
        """By the index of the body's handle."""
        for handle, body in space.rigid_bodies:
            self.note_body(body.user_data, handle, body)
        colliders = [collider for _, collider in self.collider_set]
        entities = list(map(attrgetter("user_data"), colliders))
        self.collider_handles = dict(zip(entities, self.collider_set.handles(), strict=True))
        hooks = map(attrgetter("active_hooks.bits"), colliders)
        self.editing_contacts = set(compress(entities, map(EDITS_CONTACTS.bits.__and__, hooks)))
        """The colliders that have that flag."""
        self.are_queries_stale = False
        """Whether a collider has come or been moved since Rapier last prepared for queries."""
        self.has_collider_edits = False
        """Whether a collider may have come, gone or changed since the last step."""
        self.revision = 0
        """It rises when a body or a collider goes, and when a collider is told what it meets."""
        self.pushed: list[rp.RigidBody] = []
        """The bodies that have been given a force for the next step."""

    def note_body(self, entity: int, handle: rp.RigidBodyHandle, body: rp.RigidBody) -> None:
        self.body_handles[entity] = handle
        self.bodies[entity] = body
        self.body_entities[handle.index] = entity

    def collider(self, entity: int) -> rp.Collider:
        return self.collider_set[self.collider_handles[entity]]

    def collider_to_edit(self, entity: int) -> rp.Collider:
        self.has_collider_edits = True
        return self.collider_set[self.collider_handles[entity]]

    def body_of(self, collider: rp.Collider) -> rp.RigidBody | None:
        parent = collider.parent
        return self.bodies[self.body_entities[parent.index]] if parent else None

    def pose_of(self, collider: rp.Collider) -> rp.Isometry3:
        """Its pose in the world. Its own `position` lags behind a body that has just been put somewhere."""
        body = self.body_of(collider)
        if body is None:
            return collider.position
        pose: rp.Isometry3 = body.position * offset_of(collider)
        return pose

    def pipeline(self) -> rp.QueryPipeline:
        """Rapier's query pipeline. If it is stale, Rapier refreshes every collider in it."""
        if self.are_queries_stale:
            self.space.update_query_pipeline()
            self.are_queries_stale = False
            self.has_collider_edits = True  # It may move colliders to where their bodies were put.
        return self.space.query_pipeline
