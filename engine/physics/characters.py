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
        moved = controller.move_shape(
            dt, *sets, collider.shape, start, vec.mul((x, y, z), dt), solid, hits.append
        )
        controller.solve_character_collision_impulses(
            dt, *sets, collider.shape, start, body.mass, hits, solid
        )
        transform.move(moved.translation.to_tuple(), "world")
        slopes = [hit.hit.normal1.y for hit in hits]
        too_steep = (
            bool(slopes) and max(slopes) < math.cos(character.max_slope) and moved.is_sliding_down_slope
        )
        character.grounded = moved.grounded and y <= 0 and not too_steep
        stopped = character.grounded or (y > 0 and min(slopes, default=0) < -0.7)
        character.velocity = x, 0.0 if stopped else y, z
    return bool(characters)
