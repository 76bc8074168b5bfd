"""A model's nodes as entities."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from engine.assets.model import Model, ModelFile, ShowsModel
from engine.ecs.hierarchy.transform import Transform
from engine.maths import affine, linear


def model_entities(
    model: Model,
) -> Iterator[tuple[str, str | None, dict[type, dict[str, Any]]]]:
    """Each node's unique name, its parent's name, and the fields of its components."""
    source, shown_by = model.source, ShowsModel.__subclasses__()[0]
    assert source is not None
    file = source if isinstance(source, ModelFile) else ModelFile(source)
    names: list[str] = []
    taken: dict[str, int] = {}
    unspent = {-1: np.eye(4)}  # a shear, which no Transform holds, goes into the vertices below it
    for index, node in enumerate(model.nodes):
        name = base = node.name or "node"
        while name in taken:
            taken[base] += 1
            name = f"{base}.{taken[base]}"
        taken[name] = 1
        names.append(name)
        matrix = linear.matmul(node.matrix, unspent[node.parent])
        pose = affine.decompose(affine.of(matrix))
        unspent[index] = unspent[-1] if pose else matrix
        made: dict[type, dict[str, Any]] = {
            Transform: dict(zip(("position", "rotation", "scale"), pose or (), strict=False))
        }
        if node.parts and pose:
            made[shown_by] = {"model": replace(file, node=index)}
        yield name, names[node.parent] if node.parent >= 0 else None, made
        for number, (geometry, material) in enumerate(() if pose else node.parts):
            yield (
                f"{name}/{number}",
                name,
                {shown_by: {"model": geometry.transformed(matrix), "material": material}},
            )
