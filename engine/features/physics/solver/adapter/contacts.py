"""Rapier's contacts: editing them during a step, and reading them after it."""

from typing import Protocol

import rapier3d as rp

from engine.kernels import V3

from .objects import EDITS_CONTACTS, RapierObjects
from .values import ContactPoint, Touch


class ContactEdit:
    """A contact that Rapier is about to solve, between a flagged collider, the ground, and a visitor.

    All is in world space, and each point is on the ground first. Don't keep it past the hook's return.
    """

    def __init__(self, context: rp.ContactModificationContext, points: list[rp.SolverContact]) -> None:
        self._context = context
        self._points = points
        colliders = context.colliders
        ground = colliders[context.collider1]
        visitor = colliders[context.collider2]
        body = context.rigid_body1
        is_dynamic = body is not None and context.bodies[body].is_dynamic
        self._is_ground_first = not is_dynamic and ground.active_hooks.contains(EDITS_CONTACTS)
        normal = context.normal
        if not self._is_ground_first:
            ground, visitor = visitor, ground
            normal = -normal
        self._ground = ground
        self._visitor = visitor
        self.ground: int = ground.user_data
        self.normal = normal.to_tuple()
        """As Rapier found it. It points out of the ground."""

    def points(self) -> list[ContactPoint]:
        """As Rapier found them, less those that have been removed. The other edits don't show here."""
        if self._is_ground_first:
            return [ContactPoint(p.point.to_tuple(), p.point2.to_tuple(), p.dist) for p in self._points]
        return [ContactPoint(p.point2.to_tuple(), p.point.to_tuple(), p.dist) for p in self._points]

    def middle(self) -> V3:
        """The mean of the points on the ground. Most contacts need no edit, and so need no more of them."""
        share = 1 / len(self._points)
        x = y = z = 0.0
        for point in self._points:
            on_ground = point.point if self._is_ground_first else point.point2
            x += on_ground.x * share
            y += on_ground.y * share
            z += on_ground.z * share
        return x, y, z

    def visiting_ball(self) -> tuple[V3, float] | None:
        """The visitor's centre and radius, if it is a ball."""
        ball = self._visitor.shape.as_ball()
        return (self._visitor.translation.to_tuple(), ball.radius) if ball else None

    def visitor_radius(self) -> float:
        """That of a ball, a capsule or a cylinder, and otherwise 0."""
        shape = self._visitor.shape
        rounded = shape.as_ball() or shape.as_capsule() or shape.as_cylinder()
        return rounded.radius if rounded else 0.0

    def point_on_ground(self, point: V3) -> V3:
        """A point of the world, in the ground's space."""
        return self._ground.position.inverse().transform_point(point).to_tuple()

    def direction_in_world(self, direction: V3) -> V3:
        """A direction in the ground's space, in the world."""
        return self._ground.position.transform_vector(direction).to_tuple()

    def set_normal(self, normal: V3) -> None:
        outward = rp.Vec3(*normal)
        self._context.normal = outward if self._is_ground_first else -outward

    def set_point(self, index: int, on_ground: V3, on_visitor: V3, gap: float) -> None:
        if self._is_ground_first:
            self._context.set_solver_contact(index, point=on_ground, point2=on_visitor, dist=gap)
        else:
            self._context.set_solver_contact(index, point=on_visitor, point2=on_ground, dist=gap)

    def keep_only_nearest(self) -> None:
        """Remove all the points but the one with the least gap."""
        if len(self._points) == 1:
            return
        gaps = [point.dist for point in self._points]
        nearest = gaps.index(min(gaps))
        for index in reversed(range(len(gaps))):
            if index != nearest:
                self._context.remove_solver_contact(index)
        self._points = [self._points[nearest]]


class ContactHooks(Protocol):
    """What a step calls, for the colliders that are flagged for it.

    They may be called from several threads at once, and may ask nothing else of Rapier.
    """

    def edit_contact(self, contact: ContactEdit) -> None: ...

    def passes_through(self, collider: int, body: int) -> bool: ...


class RapierHooks:
    """ContactHooks in the form that Rapier calls."""

    def __init__(self, hooks: ContactHooks) -> None:
        self._hooks = hooks

    def modify_solver_contacts(self, context: rp.ContactModificationContext) -> None:
        if points := context.solver_contacts:
            self._hooks.edit_contact(ContactEdit(context, points))

    def filter_contact_pair(self, pair: rp.PairFilterContext) -> rp.SolverFlags | None:
        for collider, body in ((pair.collider1, pair.rigid_body2), (pair.collider2, pair.rigid_body1)):
            if body and self._hooks.passes_through(
                pair.colliders[collider].user_data, pair.bodies[body].user_data
            ):
                return None
        return rp.SolverFlags.COMPUTE_IMPULSES

    def filter_intersection_pair(self, pair: rp.PairFilterContext) -> bool:
        """Sensors report everything."""
        return True


class RapierContacts:
    """Each pair of colliders that it gives has the older entity first."""

    def __init__(self, objects: RapierObjects) -> None:
        self._objects = objects
        self._events = rp.ChannelEventCollector()
        objects.space.event_handler = self._events  # type: ignore[assignment]  # The stubs leave it out.

    def take_changes(self) -> list[tuple[tuple[int, int], bool]]:
        """Each pair that has started (True) or stopped touching, unless a collider has been removed."""
        changes = []
        for event in self._events.drain_collision_events():
            if pair := self._entities(event.collider1, event.collider2):
                changes.append((pair, event.started))
        return changes

    def impulses(self) -> list[tuple[int, int, float]]:
        """Each pair that pressed together in the last step, and how hard."""
        impulses = []
        for contact in self._objects.space.narrow_phase.contact_pairs():
            impulse = contact.total_impulse_magnitude()
            if impulse and (pair := self._entities(contact.collider1, contact.collider2)):
                impulses.append((*pair, impulse))
        return impulses

    def touch(self, a: int, b: int) -> Touch | None:
        """None if the two have no point of contact, as with a sensor."""
        objects = self._objects
        handles = objects.collider_handles
        pair = objects.space.narrow_phase.contact_pair(handles[a], handles[b])
        manifolds = [manifold for manifold in pair.manifolds if manifold.points] if pair else []
        if not (pair and manifolds):
            return None
        deepest = min(manifolds, key=lambda manifold: min(point.dist for point in manifold.points))
        return Touch(
            objects.collider_set[pair.collider1].user_data,
            objects.collider_set[pair.collider2].user_data,
            [ContactPoint(p.local_p1.to_tuple(), p.local_p2.to_tuple(), p.dist) for p in deepest.points],
            deepest.data.normal.to_tuple(),
            pair.total_impulse_magnitude(),
        )

    def wake_neighbours(self, entity: int) -> None:
        """Wake the bodies in each of a collider's contacts."""
        objects = self._objects
        for pair in objects.space.narrow_phase.contact_pairs_with(objects.collider_handles[entity]):
            for collider in map(objects.collider_set.get, (pair.collider1, pair.collider2)):
                if collider and collider.parent:
                    objects.space.wake_up(collider.parent)

    def _entities(self, first: rp.ColliderHandle, second: rp.ColliderHandle) -> tuple[int, int] | None:
        a = self._objects.collider_set.get(first)
        b = self._objects.collider_set.get(second)
        if not (a and b):
            return None
        older, younger = sorted((a.user_data, b.user_data))
        return older, younger
