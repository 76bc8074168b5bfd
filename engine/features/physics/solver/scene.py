"""Rapier's world, and how to find an entity's body or collider in it."""

from typing import NamedTuple

import rapier3d as rp

from engine.kernels import V3, Array, quat, vec
from engine.plugin import Heightfield

LARGEST_NUMBER = 1e15
"""Rapier works in float32, where the products of larger numbers soon overflow."""
IDENTITY = rp.Isometry3()


def isometry(position: Array, rotation: Array) -> rp.Isometry3:
    """Rapier's form of a pose."""
    return rp.Isometry3(tuple(position.tolist()), tuple(rotation.tolist()))


def offset_of(collider: rp.Collider) -> rp.Isometry3:
    """A collider's pose on its body."""
    return collider.position_wrt_parent or IDENTITY


def is_mesh(collider: rp.Collider) -> bool:
    """Whether it is made of triangles."""
    return collider.shape.shape_type == rp.ShapeType.TRIMESH


class CharacterShape(NamedTuple):
    """What a character's shape casts need of its collider. Reading that from Rapier in each tick is slow."""

    body: rp.RigidBody
    offset: rp.Isometry3
    shape: rp.SharedShape
    obstacles: rp.QueryFilter
    """It passes the solid colliders that the character meets, other than its own."""
    capsule_half_size: V3 | None
    """None unless the shape is a capsule."""


class RapierScene:
    """Rapier's objects carry their entities' ids, so a restored world needs no other record of them."""

    def __init__(self, space: rp.PhysicsWorld) -> None:
        self.space = space
        self.body_handles = {body.user_data: handle for handle, body in space.rigid_bodies if body.user_data}
        self.collider_handles = {collider.user_data: handle for handle, collider in space.colliders}
        self.bodies_by_index = {handle.index: body for handle, body in space.rigid_bodies}
        """Each body by its handle's index, since asking Rapier for one costs as much as reading it."""
        self.meshes = {collider.user_data for _, collider in space.colliders if is_mesh(collider)}
        """The entities whose colliders are made of triangles."""
        self.heightfields: dict[int, Heightfield] = {}
        """The heights of each Terrain, whether or not it has a Collider."""
        self.platforms: set[int] = set()
        """The kinematic bodies, other than characters, that are to move in the next step."""
        self.newly_placed: list[int] = []
        """The colliders that have come or been moved since InternalEdges last looked."""
        self.body_revision = 0
        """It rises when a body comes, goes or changes its kind."""
        self.are_queries_stale = False
        """Whether a collider has come or been moved since Rapier last prepared for queries."""
        self.character_shapes: dict[int, CharacterShape] = {}
        """A cache. An entry is dropped when its collider changes."""

    def body(self, entity: int) -> rp.RigidBody:
        return self.bodies_by_index[self.body_handles[entity].index]

    def collider(self, entity: int) -> rp.Collider:
        return self.space.colliders[self.collider_handles[entity]]

    def colliders_of(self, body: rp.RigidBody) -> list[rp.Collider]:
        colliders = self.space.colliders
        return [colliders[handle] for handle in body.colliders]

    def body_of(self, collider: rp.Collider) -> rp.RigidBody | None:
        parent = collider.parent
        return self.bodies_by_index[parent.index] if parent else None

    def owner(self, collider: rp.Collider) -> int:
        """The entity of a collider's body, or 0 if it has none."""
        parent = collider.parent
        return self.bodies_by_index[parent.index].user_data if parent else 0

    def is_scenery(self, collider: rp.Collider) -> bool:
        """Whether a collider has no body, or a fixed one."""
        parent = collider.parent
        return not parent or self.bodies_by_index[parent.index].is_fixed

    def collision_groups(self, body: rp.RigidBody) -> rp.InteractionGroups | None:
        """The layers of a body's first collider, which stand for the whole body in queries."""
        handles = body.colliders
        return self.space.colliders[handles[0]].collision_groups if handles else None

    def pose_of(self, collider: rp.Collider) -> rp.Isometry3:
        """Its pose in the world. Its own `position` lags behind a body that has just been put somewhere."""
        body = self.body_of(collider)
        if body is None:
            return collider.position
        pose: rp.Isometry3 = body.position * offset_of(collider)
        return pose

    def platform_motion(self, entity: int, dt: float) -> tuple[V3, V3]:
        """The velocity and the angular velocity with which a kinematic body is about to move."""
        body = self.body(entity)
        start = body.position
        end = body.next_position
        step = (end.translation - start.translation).to_tuple()
        turn = quat.turn_between(start.rotation.quaternion, end.rotation.quaternion)
        return vec.scale(step, 1 / dt), vec.scale(turn, 1 / dt)

    def refresh_queries(self) -> None:
        """Let queries see the edits. Rapier refreshes every collider at once, so call it only when needed."""
        if self.are_queries_stale:
            self.space.update_query_pipeline()
            self.are_queries_stale = False

    def queries(self) -> rp.QueryPipeline:
        """Rapier's query pipeline, refreshed if need be."""
        if self.are_queries_stale:
            self.refresh_queries()
        return self.space.query_pipeline
