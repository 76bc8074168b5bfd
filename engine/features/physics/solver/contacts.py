"""From Rapier's collision events to ours."""

import math
from operator import attrgetter
from typing import NamedTuple

import rapier3d as rp

from engine import World
from engine.kernels import V3, vec

from ..components import ContactBegan, ContactEnded, Contacts
from .fast_bodies import BodyMotions, body_motions, velocity_of
from .scene import RapierScene

_DEPTH_TOLERANCE = 0.005
"""The points that are within this many metres of the deepest one make up the place of a contact."""


class _TouchChange(NamedTuple):
    """Two entities, the older first, that have started or stopped touching."""

    pair: tuple[int, int]
    started: bool


def send_contact_events(world: World, scene: RapierScene, events: list[rp.CollisionEvent]) -> None:
    """Call it before the step's velocities are read back, since it reports those that the bodies met at."""
    contacts = world.resource(Contacts)
    changes = _touch_changes(scene, events)
    began = {change.pair for change in changes if change.started}
    for pair in contacts.parted:
        if pair in began:  # Its collider was only made anew, as when it changes size.
            contacts.touching.add(pair)
        else:
            world.emit(ContactEnded(*pair))
    contacts.parted = []
    if not changes:
        return
    motions = body_motions(world)
    for pair, started in sorted(changes, key=attrgetter("pair")):
        if started and pair not in contacts.touching:
            contacts.touching.add(pair)
            world.emit(_contact_began(world, scene, motions, *pair))
        elif not started and pair in contacts.touching:
            contacts.touching.remove(pair)
            world.emit(ContactEnded(*pair))


def _touch_changes(scene: RapierScene, events: list[rp.CollisionEvent]) -> list[_TouchChange]:
    """The events of colliders that have been removed are left out."""
    colliders = scene.space.colliders
    changes = []
    for event in events:
        first = colliders.get(event.collider1)
        second = colliders.get(event.collider2)
        if first and second:
            older, younger = sorted((first.user_data, second.user_data))
            changes.append(_TouchChange((older, younger), event.started))
    return changes


def _contact_began(world: World, scene: RapierScene, motions: BodyMotions, a: int, b: int) -> ContactBegan:
    pair = scene.space.narrow_phase.contact_pair(scene.collider_handles[a], scene.collider_handles[b])
    manifolds = [manifold for manifold in pair.manifolds if manifold.points] if pair else []
    if not (pair and manifolds):
        visitor = b if scene.collider(a).is_sensor else a
        return ContactBegan(a, b, scene.collider(visitor).translation.to_tuple())

    manifold = min(manifolds, key=_least_distance)
    first = scene.space.colliders[pair.collider1]
    second = scene.space.colliders[pair.collider2]
    first_velocity = velocity_of(world, motions, scene.owner(first))
    second_velocity = velocity_of(world, motions, scene.owner(second))
    greatest_distance = _least_distance(manifold) + _DEPTH_TOLERANCE
    deepest = [point for point in manifold.points if point.dist <= greatest_distance]
    # Both have moved on since they met, so the place is taken from the slower.
    if vec.dot(first_velocity, first_velocity) <= vec.dot(second_velocity, second_velocity):
        place = first.position.transform_point(_mean([point.local_p1.to_tuple() for point in deepest]))
    else:
        place = second.position.transform_point(_mean([point.local_p2.to_tuple() for point in deepest]))

    normal = manifold.data.normal.to_tuple()
    closing_speed = max(vec.dot(vec.sub(first_velocity, second_velocity), normal), 0.0)
    if first.user_data != a:
        normal = vec.scale(normal, -1.0)
    return ContactBegan(a, b, place.to_tuple(), normal, closing_speed, pair.total_impulse_magnitude())


def _least_distance(manifold: rp.ContactManifold) -> float:
    """It is negative where the two shapes overlap."""
    return min(point.dist for point in manifold.points)


def _mean(points: list[V3]) -> V3:
    x, y, z = (math.fsum(coordinates) / len(points) for coordinates in zip(*points, strict=True))
    return x, y, z
