"""Collision layers, which say what meets what."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

import numpy as np

from engine.ecs.reflect.kinds import Kind
from engine.errors import EngineError

LAYERS = 32
"""How many collision layers there are."""


def layer_set(layers: object) -> tuple[int, ...]:
    """Check a list of collision layers, and return it sorted and without repeats."""
    if isinstance(layers, Sequence | set) and all(isinstance(n, int) and 0 <= n < LAYERS for n in layers):
        return tuple(sorted(set(layers)))
    raise EngineError(f"expected a list of layers from 0 to {LAYERS - 1}, not {layers!r}")


Layer: TypeAlias = Annotated[int, Kind("integer", lambda layer: layer_set([layer])[0], np.int64)]
"""The type of a field that holds one collision layer."""

Layers: TypeAlias = Annotated[
    Sequence[int], Kind("layers", layer_set, object, schema={"type": "array", "items": {"type": "integer"}})
]
"""The type of a field that holds a list of collision layers."""
