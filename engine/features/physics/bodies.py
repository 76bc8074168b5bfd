"""Carrying out what other features ask of Characters and dynamic bodies."""

import numpy as np

from engine import World
from engine.ecs.spatial.bodies import Bodies, Cylinders, Pedestrians
from engine.ecs.tables import entities_by_row, members, table_of
from engine.maths.vec import Array

from .components import Character, Collider, RigidBody
from .solids import ready_for_queries


class RigidBodies(Bodies):
    """The entities that have a RigidBody. Characters and dynamic bodies are simulated."""

    component = RigidBody

    def are_simulated(self, world: World, rows: Array) -> Array:
        return is_dynamic_or_character(world, rows)

    def ask_to_walk(self, world: World, rows: Array, offsets: Array) -> None:
        bodies = table_of(world, RigidBody)
        np.add.at(bodies["asked"], bodies.slots(rows), offsets * (1, 0, 1))

    def follow_root_motion(self, world: World, rows: Array, offsets: Array, dt: float) -> None:
        """The clip sets a Character's level velocity, where a request to walk would add to it."""
        characters = table_of(world, Character)
        slots = characters.slot_of[rows]
        is_character = slots != 0
        characters["velocity"][slots[is_character], ::2] = offsets[is_character, ::2] / dt
        self.ask_to_walk(world, rows[~is_character], offsets[~is_character])

    def hold(self, world: World, rows: Array) -> None:
        characters = table_of(world, Character)
        character_slots = characters.slot_of[rows]
        character_slots = character_slots[character_slots != 0]
        characters["velocity"][character_slots, 1] = 0
        characters["grounded"][character_slots] = False
        bodies = table_of(world, RigidBody)
        body_slots = bodies.slots(rows)
        bodies["velocity"][body_slots] = 0
        bodies["_walk"][body_slots] = 0

    def have_colliders(self, world: World, rows: Array) -> Array:
        has_collider: Array = table_of(world, Collider).slot_of.take(rows) != 0
        return has_collider

    def collider_bounds(self, world: World, rows: Array) -> Cylinders:
        from .solver.triangles import upright_bounds

        simulation = ready_for_queries(world)
        assert simulation
        entities = entities_by_row(world)[rows].tolist()
        bounds = np.array([upright_bounds(simulation.mirror, entity) for entity in entities])
        return Cylinders(feet=bounds[:, :3], radii=bounds[:, 3], heights=bounds[:, 4])

    def pedestrians(self, world: World) -> Pedestrians | None:
        if not table_of(world, Character).count:
            return None
        table, entities, _, slots = members(world, Character)
        return Pedestrians(entities, table["velocity"][slots])


def is_dynamic_or_character(world: World, rows: Array) -> Array:
    """Whether each row has a Character or a dynamic RigidBody, and so is moved by Rapier."""
    bodies = table_of(world, RigidBody)
    if not bodies.count:
        return np.zeros(len(rows), bool)
    slots = bodies.slot_of.take(rows)
    is_dynamic = bodies.pools["kind"].where(bodies["kind"][slots], "dynamic")
    is_character = table_of(world, Character).slot_of.take(rows) != 0
    is_simulated: Array = (slots != 0) & (is_dynamic | is_character)
    return is_simulated


def walk_dynamic_bodies(world: World, dt: float) -> None:
    """Give each the velocity that it was asked for, in place of what is left of the last tick's.

    The rest of its velocity stays, so it still falls, and can be knocked aside.
    """
    table = table_of(world, RigidBody)
    asked = table["asked"][: table.end]
    walks = table["_walk"][: table.end]
    if not (asked.view(np.int64).any() or walks.view(np.int64).any()):
        return
    slots = np.flatnonzero(asked.any(axis=1) | walks.any(axis=1))
    slots = slots[table_of(world, Character).slot_of[table.row_of[slots]] == 0]
    before = walks[slots]
    velocity = table["velocity"][slots]
    kept = (velocity * before).sum(axis=1) / (before * before).sum(axis=1).clip(1e-30)
    walks[slots] = asked[slots] / dt
    table["velocity"][slots] = velocity + walks[slots] - before * kept.clip(0, 1)[:, None]
    asked[slots] = 0
