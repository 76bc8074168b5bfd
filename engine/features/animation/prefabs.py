"""Animating a model that has already been placed as a prefab, with an entity for each node."""

from dataclasses import replace

from engine import Mesh, ModelFile, World
from engine.kernels import Array, rows_of, table_of
from engine.plugin import family_of


def join_placed_models(world: World, entities: Array) -> None:
    """The hook for Animators that are added. One on such an instance gets the whole model as its Mesh."""
    meshes = table_of(world, Mesh)
    models = meshes.pools["model"].values
    indices = meshes["model"][meshes.slots(rows_of(world, entities))]
    default = Mesh().model
    for index in set(indices.tolist()):
        if models[index] == default:
            for entity in entities[indices == index].tolist():
                _join(world, entity)


def _join(world: World, instance: int) -> None:
    """Hide the nodes of the first model below the entity, and show all of that model in their place."""
    whole = None
    for entity in sorted(family_of(world, instance)):
        if not world.has(entity, Mesh):
            continue
        mesh = world.get(entity, Mesh)
        if isinstance(mesh.model, ModelFile) and mesh.model.node is not None:
            whole = whole or replace(mesh.model, node=None)
            if replace(mesh.model, node=None) == whole:
                mesh.visible = False
    if whole:
        world.get(instance, Mesh).model = whole
