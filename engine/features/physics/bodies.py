"""Carrying out what other features ask of Characters and dynamic bodies."""

import numpy as np

from engine import World
from engine.kernels import Array, entities_by_row, members, table_of
from engine.plugin import Bodies, Cylinders, Pedestrians

from .components import Character, Collider, RigidBody
from .simulated import is_dynamic_or_character
from .solids import ready_for_queries


class RigidBodies(Bodies):
    """The entities that have a RigidBody. Characters and dynamic bodies are simulated."""

    component = RigidBody

    def are_simulated(self, world: World, rows: Array) -> Array:
        return is_dynamic_or_character(world, rows)

    def ask_to_walk(self, world: World, rows: Array, offsets: Array) -> None:
        bodies = table_of(world, RigidBody)
        np.add.at(bodies["requested_walk"], bodies.slots(rows), offsets * (1, 0, 1))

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
        bounds = [upright_bounds(simulation.scene, entity) for entity in entities]
        feet, radii, heights = zip(*bounds, strict=True)
        return Cylinders(feet=np.array(feet), radii=np.array(radii), heights=np.array(heights))

    def pedestrians(self, world: World) -> Pedestrians | None:
        if not table_of(world, Character).count:
            return None
        table, entities, _, slots = members(world, Character)
        return Pedestrians(entities, table["velocity"][slots])
