"""Where a Scatter's copies stand in a tick, for a game to ask."""

import numpy as np

from engine import EngineError, World
from engine.kernels import Array
from engine.plugin import not_compiled, world_affine_of

from .heightfield import heightfields
from .scatter import Scatter, scatter_error


@not_compiled("call it from a plain system, and keep the result in a resource")
def scatter_matrices(world: World, entity: int) -> Array:
    """The world matrix of each of a Scatter's copies, with the shape (N, 4, 4). `[:, 3, :3]` is positions."""
    from .patches import updated_patches

    scatters = {entity: world.get(entity, Scatter)}
    for _, patches in updated_patches(world, {}, heightfields(world), scatters, world_affine_of):
        try:
            return patches.all_matrices(patches.origin, patches.heading)
        except EngineError as error:
            raise scatter_error(world, entity, error) from None
    return np.zeros((0, 4, 4))
