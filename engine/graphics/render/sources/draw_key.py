"""One draw call, less its instances."""

from functools import cache
from typing import NamedTuple

import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.loading import resolve_texture
from engine.assets.material import Material
from engine.assets.skinning import SkinnedPart
from engine.assets.texture import Texture, alpha_mode
from engine.maths.vec import Array


class Look(NamedTuple):
    geometry: Geometry
    material: Material
    alpha: str
    mirrored: bool = False
    billboard: bool = False
    welded: bool = False
    skin: SkinnedPart | None = None
    places: Array | None = None
    """As in a Piece."""
    uses: tuple[str, ...] = ()
    """What it reads of the instances' extra rows, as the shaders' defines name it."""


class Draw(NamedTuple):
    look: Look
    start: int
    count: int  # type: ignore[assignment]

    @property
    def run(self) -> slice:
        return slice(self.start, self.start + self.count)


@cache
def soft_spot() -> Texture:
    y, x = np.mgrid[-1:1:64j, -1:1:64j]
    alpha = (1 - x * x - y * y).clip(0) ** 2
    return Texture(np.dstack([np.full((64, 64, 3), 255), (alpha * 255).round()]).astype(np.uint8))


def alpha_of(material: Material, geometry: Geometry, translucent: bool) -> str:
    if material.alpha != "auto":
        return "blend" if translucent and material.alpha != "add" else material.alpha
    if (
        translucent
        or material.color[3] < 1
        or (geometry.colors is not None and geometry.colors[:, 3].min() < 1)
    ):
        return "blend"
    return alpha_mode(resolve_texture(material.texture)) if material.texture else "opaque"


def look_of(
    geometry: Geometry, material: Material, mirrored: bool, translucent: bool, places: Array | None = None
) -> Look:
    flipped = mirrored != (places is not None and np.linalg.det(places[0]) < 0)
    uses = ("VALUES",) if material.shader or material.vertex_shader else ()
    return Look(
        geometry, material, alpha_of(material, geometry, translucent), bool(flipped), places=places, uses=uses
    )
