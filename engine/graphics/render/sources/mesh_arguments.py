"""What `Draws.mesh` makes of its arguments. A source gives the same ones for a camera and each shadow."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from engine.assets.loading import MODEL, ModelSource, resolve_model
from engine.assets.material import Material
from engine.ecs.reflect.kinds import Color, rgba
from engine.errors import require
from engine.graphics.render.sources.draw_key import Look, ModelPart, casting_parts, model_parts
from engine.maths import vec
from engine.maths.colors import to_linear
from engine.maths.vec import Array

# Instances that differ in either of these flags can't share a draw call.
TRANSLUCENT = 1
MIRRORED = 2


class ShownModel:
    """A model, with the parts of each way in which it has been drawn."""

    def __init__(self, source: ModelSource) -> None:
        self._source = source  # While it lives, no other object has its id.
        self.model = resolve_model(MODEL.check(source))
        center, radius = self.model.bounding_sphere
        self.center = vec.of(center)
        self.radius = float(radius)
        self._parts: dict[tuple[Material | None, int, bool, bool], list[ModelPart]] = {}

    def parts(self, material: Material | None, flags: int, posed: bool, for_shadows: bool) -> list[ModelPart]:
        key = material, flags, posed, for_shadows
        parts = self._parts.get(key)
        if parts is None:
            if for_shadows:
                parts = casting_parts(self.parts(material, flags, posed, for_shadows=False))
            else:
                look = Look(material, bool(flags & MIRRORED), bool(flags & TRANSLUCENT))
                parts = model_parts(self.model, look, posed=posed)
            self._parts[key] = parts
        return parts


class ShownModels(dict[int, ShownModel]):
    """Those of one camera and its shadows, by their sources' ids. It lasts for only one picture."""

    def find(self, source: ModelSource) -> ShownModel:
        key = id(source)
        if key not in self:
            self[key] = ShownModel(source)
        return self[key]


def tint_rows(colors: Color | ArrayLike, count: int) -> Array:
    """Linear colours: one row for all the instances, or a row for each. Don't write to it."""
    if type(colors) is str or (type(colors) is tuple and {*map(type, colors)} <= {float, int}):
        return _tint_of(colors)
    return to_linear(rows_of_four("colors", colors if np.ndim(colors) == 2 else rgba(colors), count))


@lru_cache(maxsize=256)
def _tint_of(color: str | tuple[float, ...]) -> Array:
    return to_linear([rgba(color)])


def rows_of_four(name: str, numbers: ArrayLike, count: int) -> Array:
    """A copy, with one row for all the instances or a row for each."""
    rows = np.array(numbers, float, order="C")
    require(rows.shape in ((4,), (count, 4)), f"{name} needs four numbers, or four for each matrix")
    return rows.reshape(-1, 4)
