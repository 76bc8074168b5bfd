"""Saves and recordings from when particles drew from `world.random`.

The rest of the game's chance depended on those draws, so such a file goes on as it did only if they go on.
It is given a ParticleChance whose generator is the world's own.
"""

from collections.abc import Mapping

from engine.ecs.base_world import internals
from engine.ecs.registry import stored_name
from engine.ecs.world import World


def missing_resources(world: World, header: Mapping[str, object]) -> dict[type, object]:
    """The resources to add to a file's state. `header` is a save's document, or a recording's first line."""
    if "own_chance" in header:
        return {}
    known = internals(world).registry.known
    return {cls: cls(world.random) for cls in known if stored_name(cls) == "engine.ParticleChance"}
