"""Mesh deformers: the plugins, such as animation, that pose the meshes of some entities."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.assets.model import Model
from engine.assets.skinned_mesh import MeshPose, skinned_mesh
from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.maths.vec import Array


class Deformer(NamedTuple):
    """The arguments of one call of `add_deformer`, and the rank of the plugin that made it."""

    component: type
    reach: Callable[[World, Array, Model], float]
    pose: Callable[[World, Array, Model, float], MeshPose | None]
    rank: int


class DeformerList(list[Deformer]):
    """A service that holds a world's deformers, in the order of their plugins."""


def add_deformer(
    world: World,
    component: type,
    *,
    reach: Callable[[World, Array, Model], float],
    pose: Callable[[World, Array, Model, float], MeshPose | None],
) -> None:
    """Pose the Mesh of each entity that has `component`, for drawing, shadows, `pick` and `world_bounds`.

    Both functions get the rows of entities that share a model, and must not change the world.
    `reach(world, rows, model)` gives a distance from the model's origin that no posed vertex passes.
    `pose(world, rows, model, alpha)` gives a new MeshPose for those rows, `alpha` of the way through the
    last tick, or None to leave them unposed. It is asked only about entities that are seen, and its `model`
    may be a level of detail. If an entity suits several deformers, that of the last plugin poses it.
    """
    require(isinstance(component, type), f"expected a component's class, not {component!r}")
    require(callable(reach) and callable(pose), "a deformer's reach and pose must be functions")
    deformers = service(world, DeformerList)
    deformers.append(Deformer(component, reach, pose, internals(world).plugins.rank()))
    deformers.sort(key=lambda deformer: deformer.rank)


def pose_arrays(pose: MeshPose, model: Model, count: int) -> tuple[Array, Array]:
    """The joint matrices and morph weights of `count` instances. Raises if they don't suit the model."""
    mesh = skinned_mesh(model)
    joints = len(mesh.skin.joints)
    matrices = np.asarray(pose.joint_matrices)
    if matrices.shape not in ((count, joints, 4, 3), (count, joints, 4, 4)):
        raise _wrong_shape(model, "joint_matrices", (count, joints, 4, 4), matrices)

    weights_shape = count, len(mesh.morph_weights)
    if pose.morph_weights is None:
        return matrices, np.broadcast_to(mesh.morph_weights, weights_shape)
    weights = np.asarray(pose.morph_weights)
    if weights.shape != weights_shape:
        raise _wrong_shape(model, "morph_weights", weights_shape, weights)
    return matrices, weights


def _wrong_shape(model: Model, field: str, expected: tuple[int, ...], array: Array) -> EngineError:
    return EngineError(f"a MeshPose of {model} needs {field} of the shape {expected}, not {array.shape}")
