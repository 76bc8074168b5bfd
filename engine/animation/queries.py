"""Questions about a posed model."""

from typing import TYPE_CHECKING

import numpy as np

from engine.animation.animator import Animator
from engine.assets.geometry import Geometry
from engine.core.world import column_table, members, rows_of
from engine.maths import linear
from engine.maths.vec import Array
from engine.transform.world import World
from engine.visuals.mesh import Mesh

if TYPE_CHECKING:
    from engine.animation.cast import Troupe


def node_matrix(world: World, entity: int, node: str | int) -> Array:
    """The 4x4 matrix in world space of a joint or other node of the entity's Mesh, true now.

    `node` is its name in the file, or its index there.
    """
    from engine.animation.cast import blaming
    from engine.animation.posing import joints, pose

    troupe, matrix = _alone(world, entity), np.eye(4)
    with blaming(world, troupe.rows[0]):
        index = troupe.rig.node(node)
    matrix[:, :3] = pose(world, troupe, joints(np.array([index]))).maps[0, 0]
    in_world: Array = linear.matmul(matrix, world.world_matrix(entity))
    return in_world


def reach_of(world: World, troupe: "Troupe") -> float:
    """See `Rig.reach`."""
    from engine.animation.cast import per_value

    table = column_table(world, Animator)
    sets = per_value(table, "morphs", table.slots_of(troupe.rows))
    return troupe.rig.reach(max((abs(weight) for each, _ in sets for _, weight in each), default=0.0))


class AnimatedShapes:
    """See `visuals.mesh.Deformer`."""

    def geometries(self, world: World, entity: int) -> list[Geometry] | None:
        from engine.animation.posing import pose

        if not world.has(entity, Animator):
            return None
        troupe = _alone(world, entity)
        skins, bones = troupe.rig.body
        posed = pose(world, troupe, bones)
        return [skin.posed(posed.maps[0], posed.morphs[0]) for skin in skins]

    def reaches(self, world: World) -> list[tuple[Array, float]]:
        from engine.animation.cast import troupes

        return [(each.rows, reach_of(world, each)) for each in troupes(world, members(world, Animator).rows)]


def _alone(world: World, entity: int) -> "Troupe":
    from engine.animation.cast import troupes

    world.get(entity, Mesh)
    return next(troupes(world, rows_of(world, np.array([entity]))))
