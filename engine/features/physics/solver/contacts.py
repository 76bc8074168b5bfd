"""From Rapier's collision events to ours."""

import math

import rapier3d as rp

from engine.ecs.world import World
from engine.features.physics.components import ContactBegan, ContactEnded, Contacts
from engine.features.physics.solver.bullets import velocity_of
from engine.features.physics.solver.rapier_sync import RapierSync
from engine.maths import vec
from engine.maths.vec import V3


def report(world: World, mirror: RapierSync, events: list[rp.CollisionEvent]) -> None:
    """Call it before the step's velocities are read back."""
    state, changes = world.resource(Contacts), []
    for event in events:
        first, second = (
            mirror.space.colliders.get(event.collider1),
            mirror.space.colliders.get(event.collider2),
        )
        if first and second:
            a, b = first.user_data, second.user_data
            changes.append((min(a, b), max(a, b), event.started))
    began = {(a, b) for a, b, started in changes if started}
    for pair in state.parted:
        if pair in began:  # its collider was only made anew, as when it changes size
            state.touching.add(pair)
        else:
            world.emit(ContactEnded(*pair))
    state.parted = []
    for a, b, started in sorted(changes, key=lambda change: change[:2]):
        if started != ((a, b) in state.touching):
            state.touching ^= {(a, b)}
            world.emit(_began(world, mirror, a, b) if started else ContactEnded(a, b))


def _began(world: World, mirror: RapierSync, a: int, b: int) -> ContactBegan:
    colliders, handles = mirror.space.colliders, (mirror.colliders[a], mirror.colliders[b])
    pair = mirror.space.narrow_phase.contact_pair(*handles)
    found = [(min(p.dist for p in m.points), m) for m in (pair.manifolds if pair else ()) if m.points]
    if not (pair and found):
        visitor = colliders[handles[colliders[handles[0]].is_sensor]]
        return ContactBegan(a, b, visitor.translation.to_tuple())
    depth, manifold = min(found, key=lambda each: each[0])
    first, second = colliders[pair.collider1], colliders[pair.collider2]
    own, other = (velocity_of(world, mirror.owner(each)) for each in (first, second))
    # Both have moved on since they met, so the place is taken from the slower.
    slower, side = (first, "local_p1") if vec.dot(own, own) <= vec.dot(other, other) else (second, "local_p2")
    points = [getattr(p, side).to_tuple() for p in manifold.points if p.dist <= depth + 0.005]
    middle: V3 = tuple(math.fsum(each) / len(points) for each in zip(*points, strict=True))  # type: ignore[assignment]
    normal = manifold.data.normal.to_tuple()
    return ContactBegan(
        a,
        b,
        slower.position.transform_point(middle).to_tuple(),
        normal if first.user_data == a else vec.scale(normal, -1.0),
        max(vec.dot(vec.sub(own, other), normal), 0.0),
        pair.total_impulse_magnitude(),
    )
