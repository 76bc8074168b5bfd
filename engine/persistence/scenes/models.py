"""Describing a model's nodes as entities, for a model file that is placed as a prefab."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from engine.assets.loading import load_model, resolve_model
from engine.assets.model import Model, ModelFile, ShowsModel
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect.aliases import Instance
from engine.ecs.reflect.fields import fields_of
from engine.ecs.reflect.kinds import file_path
from engine.errors import EngineError
from engine.maths import affine, linear

ComponentFields: TypeAlias = dict[type, dict[str, object]]
"""For each class of component, the arguments of its constructor."""

_NO_PARENT = -1
_OUTLINE = "outline for saves"


class ModelEntity(NamedTuple):
    """One entity of a placed model."""

    name: str
    parent: str | None
    """None for an entity that is directly under the instance."""
    components: ComponentFields


def _mesh_class() -> type[Instance]:
    """Mesh, which lies in a higher layer."""
    return ShowsModel.__subclasses__()[0]


def implies_whole_model(components: Sequence[Instance], path: Path) -> bool:
    """Whether an instance of a model with these components would get the Mesh that is among them."""
    for mesh in components:
        if isinstance(mesh, _mesh_class()) and resolve_model(mesh.model) is load_model(path):
            return _has_own_look(mesh) or any(needs_whole_model(type(each)) for each in components)
    return False


def _has_own_look(mesh: Instance) -> bool:
    """Whether a Mesh has anything but its model that a file would have to give."""
    plain = type(mesh)(mesh.model)
    return any(repr(getattr(mesh, name)) != repr(getattr(plain, name)) for name in fields_of(type(mesh)))


def needs_whole_model(component: type) -> bool:
    """Whether a component works on its entity's own Mesh, as an Animator does."""
    return _mesh_class() in getattr(component, "__requires__", ())


def whole_model(path: Path) -> ComponentFields:
    """The components of an instance that shows its model as one Mesh."""
    return {_mesh_class(): {"model": path}}


def model_entities(model: Model) -> Iterator[ModelEntity]:
    """An entity for each node, with parents before their children.

    No Transform can hold a shear. So a sheared node gets the default Transform and passes its matrix down
    to its children, and each of its meshes becomes an entity with that matrix applied to the vertices.
    """
    mesh_class = _mesh_class()
    assert model.source is not None
    file = model.source if isinstance(model.source, ModelFile) else ModelFile(model.source)
    names = _unique_names([node.name or "node" for node in model.nodes])
    identity = np.eye(4)
    passed_down = {_NO_PARENT: identity}
    for index, node in enumerate(model.nodes):
        name = names[index]
        parent = None if node.parent == _NO_PARENT else names[node.parent]
        matrix = linear.matmul(node.matrix, passed_down[node.parent])
        if pose := affine.decompose(affine.of(matrix)):
            passed_down[index] = identity
            position, rotation, scale = pose
            components: ComponentFields = {
                Transform: {"position": position, "rotation": rotation, "scale": scale}
            }
            if node.parts:
                components[mesh_class] = {"model": replace(file, node=index)}
            yield ModelEntity(name, parent, components)
        else:
            passed_down[index] = matrix
            yield ModelEntity(name, parent, {Transform: {}})
            for number, (geometry, material) in enumerate(node.parts):
                mesh: dict[str, object] = {"model": geometry.transformed(matrix), "material": material}
                yield ModelEntity(f"{name}/{number}", name, {mesh_class: mesh})


def node_shown_by(components: ComponentFields) -> ModelFile | None:
    """The node that the Mesh among a model entity's components shows, if it shows one as it is."""
    shown = components.get(_mesh_class(), {}).get("model")
    return shown if isinstance(shown, ModelFile) else None


def outline_of_model(model: Model) -> str:
    """Its entities as JSON, for a save to hold. Each has a name, a parent, a pose and its node's index."""
    if _OUTLINE not in model.cache:
        entities = []
        for name, parent, components in model_entities(model):
            shown = node_shown_by(components)
            entities.append((name, parent, components.get(Transform), shown.node if shown else None))
        model.cache[_OUTLINE] = json.dumps(entities)
    outline: str = model.cache[_OUTLINE]
    return outline


def entities_from_outline(outline: str, path: Path) -> list[ModelEntity]:
    """The entities that the model at this path had. The meshes of sheared nodes are not known."""
    entities = []
    try:
        for name, parent, pose, node in json.loads(outline):
            components: ComponentFields = {}
            if pose is not None:
                components[Transform] = {field: tuple(numbers) for field, numbers in pose.items()}
            if node is not None:
                components[_mesh_class()] = {"model": ModelFile(file_path(path), node=node)}
            entities.append(ModelEntity(str(name), parent and str(parent), components))
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise EngineError(f"the saved game's copy of {path.name} is damaged") from None
    return entities


def _unique_names(node_names: list[str]) -> list[str]:
    """The second "wheel" becomes "wheel.2", and so on."""
    names = []
    counts: dict[str, int] = {}
    for node_name in node_names:
        name = node_name
        while name in counts:
            counts[node_name] += 1
            name = f"{node_name}.{counts[node_name]}"
        counts[name] = 1
        names.append(name)
    return names
