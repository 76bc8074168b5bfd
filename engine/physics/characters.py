"""Moving characters through the scenery."""

import math

import rapier3d as rp

from engine.maths import vec
from engine.physics.components import Character, RigidBody
from engine.physics.mirror import Mirror
from engine.transform.transform import Transform
from engine.transform.world import World

SKIN = 0.01
"""The gap that a character keeps from what it touches."""


def move_characters(world: World, mirror: Mirror, gravity: float, dt: float) -> bool:
    """Returns whether there were any."""
    space = mirror.space
    characters = world._query(Character, Transform, RigidBody)
    for entity, (character, transform, body) in characters:
        collider = space.colliders[mirror.colliders[entity]]
        own = space.rigid_bodies[mirror.bodies[entity]]
        x, y, z = character.velocity
        y += gravity * dt
        controller = rp.KinematicCharacterController(
            offset=rp.CharacterLength.absolute(SKIN),
            autostep=rp.CharacterAutostep(
                rp.CharacterLength.absolute(character.step_height), rp.CharacterLength.absolute(0.1), False
            ),
            max_slope_climb_angle=character.max_slope,
            min_slope_slide_angle=character.max_slope,
            snap_to_ground=rp.CharacterLength.absolute(character.step_height)
            if character.grounded and y <= 0
            else None,
        )
        solid = rp.QueryFilter(
            groups=collider.collision_groups, exclude_rigid_body=mirror.bodies[entity]
        ).exclude_sensors()
        start = own.next_position * (collider.position_wrt_parent or rp.Isometry3())
        hits: list[rp.CharacterCollision] = []
        sets = space.rigid_bodies, space.colliders, space.query_pipeline
        carried = _ride(space, collider.shape, start, solid) if character.grounded else vec.ZERO
        # Pressed into a floor, the controller now and then loses a whole step. It snaps down by itself.
        step = (x * dt + carried[0], 0.0 if character.grounded and y <= 0 else y * dt, z * dt + carried[2])
        # Rapier uses the time only to carry a character on platforms, which it does in fits and starts.
        moved = controller.move_shape(1e-9, *sets, collider.shape, start, step, solid, hits.append)
        controller.solve_character_collision_impulses(
            dt, *sets, collider.shape, start, body.mass, hits, solid
        )
        transform.move(vec.add(moved.translation.to_tuple(), (0.0, carried[1], 0.0)), "world")
        slopes = [hit.hit.normal1.y for hit in hits]
        too_steep = (
            bool(slopes) and max(slopes) < math.cos(character.max_slope) and moved.is_sliding_down_slope
        )
        character.grounded = moved.grounded and y <= 0 and not too_steep
        stopped = character.grounded or (y > 0 and min(slopes, default=0) < -0.7)
        character.velocity = x, 0.0 if stopped else y, z
    return bool(characters)


def _ride(space: rp.PhysicsWorld, shape: rp.SharedShape, pose: rp.Isometry3, solid: rp.QueryFilter) -> vec.V3:
    """How far the kinematic body underfoot is about to carry this place."""
    options = rp.ShapeCastOptions(10 * SKIN, stop_at_penetration=False)
    found = space.query_pipeline.cast_shape(pose, (0.0, -1.0, 0.0), shape, options, solid)
    owner = space.colliders[found[0]].parent if found else None
    if owner is None or not space.rigid_bodies[owner].is_kinematic:
        return vec.ZERO
    platform = space.rigid_bodies[owner]
    aboard = platform.position.inverse().transform_point(pose.translation)
    return vec.sub(
        *(vec.of(at.transform_point(aboard)) for at in (platform.next_position, platform.position))
    )
