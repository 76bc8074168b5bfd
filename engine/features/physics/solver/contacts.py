"""From Rapier's collision events to ours."""

import math
from operator import itemgetter

from engine import World
from engine.kernels import V3, vec

from ..components import ContactBegan, ContactEnded, Contacts
from .columns import BodyMotions
from .fast_bodies import velocity_of
from .scene import RapierScene

_DEPTH_TOLERANCE = 0.005
"""The points that are within this many metres of the deepest one make up the place of a contact."""


def send_contact_events(world: World, scene: RapierScene, motions: BodyMotions) -> None:
    """Call it before the step's velocities are read back, since it reports those that the bodies met at."""
    contacts = world.resource(Contacts)
    changes = scene.rapier.contacts.take_changes()
    if not (changes or contacts.parted):
        return
    began = {pair for pair, started in changes if started}
    for pair in contacts.parted:
        if pair in began:  # Its collider was only made anew, as when it changes size.
            contacts.touching.add(pair)
        else:
            world.emit(ContactEnded(*pair))
    contacts.parted = []
    for pair, started in sorted(changes, key=itemgetter(0)):
        if started and pair not in contacts.touching:
            contacts.touching.add(pair)
            world.emit(_contact_began(world, scene, motions, *pair))
        elif not started and pair in contacts.touching:
            contacts.touching.remove(pair)
            world.emit(ContactEnded(*pair))


def _contact_began(world: World, scene: RapierScene, motions: BodyMotions, a: int, b: int) -> ContactBegan:
    colliders = scene.colliders
    touch = scene.rapier.contacts.touch(a, b)
    if touch is None:
        visitor = b if colliders.is_sensor(a) else a
        return ContactBegan(a, b, colliders.stepped_point_in_world(visitor, vec.ZERO))

    first_velocity = velocity_of(world, motions, colliders.owner(touch.first))
    second_velocity = velocity_of(world, motions, colliders.owner(touch.second))
    greatest_gap = min(point.gap for point in touch.points) + _DEPTH_TOLERANCE
    deepest = [point for point in touch.points if point.gap <= greatest_gap]
    # Both have moved on since they met, so the place is taken from the slower.
    if vec.dot(first_velocity, first_velocity) <= vec.dot(second_velocity, second_velocity):
        place = colliders.stepped_point_in_world(touch.first, _mean([point.on_first for point in deepest]))
    else:
        place = colliders.stepped_point_in_world(touch.second, _mean([point.on_second for point in deepest]))

    normal = touch.normal
    closing_speed = max(vec.dot(vec.sub(first_velocity, second_velocity), normal), 0.0)
    if touch.first != a:
        normal = vec.scale(normal, -1.0)
    return ContactBegan(a, b, place, normal, closing_speed, touch.impulse)


def _mean(points: list[V3]) -> V3:
    x, y, z = (math.fsum(coordinates) / len(points) for coordinates in zip(*points, strict=True))
    return x, y, z
