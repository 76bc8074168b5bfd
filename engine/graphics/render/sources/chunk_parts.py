"""The draw keys of the geometries that plugins give to `Draws.geometries`, kept from one list to the next."""

from collections.abc import Iterable
from typing import NamedTuple

from engine.assets.geometry import Geometry
from engine.assets.material import PLAIN, Material
from engine.graphics.render.sources.draw_key import (
    ModelPart,
    alpha_of,
    casts_shadows,
    draw_key,
    needs_only_positions,
)


class _ChunkLook(NamedTuple):
    material: Material
    alpha: str
    """That of a geometry with no colours. It changes if the material's texture does."""
    is_mirrored: bool
    for_shadows: bool


class ChunkParts:
    """A geometry is forgotten as soon as one list has gone without it."""

    def __init__(self) -> None:
        self._from_last_list: dict[_ChunkLook, dict[Geometry, ModelPart | None]] = {}
        self._in_use: dict[_ChunkLook, dict[Geometry, ModelPart | None]] = {}

    def parts_of(
        self, geometries: Iterable[Geometry], material: Material, is_mirrored: bool, for_shadows: bool
    ) -> list[ModelPart]:
        """A part for each geometry that shows anything."""
        look = _ChunkLook(material, alpha_of(material, None, translucent=False), is_mirrored, for_shadows)
        known = self._from_last_list.get(look, {})
        found = [(each, known[each] if each in known else _part_of(each, look)) for each in geometries]
        self._in_use.setdefault(look, {}).update(found)
        return [part for _, part in found if part]

    def end_list(self) -> None:
        self._from_last_list = self._in_use
        self._in_use = {}


def _part_of(geometry: Geometry, look: _ChunkLook) -> ModelPart | None:
    """With no ShaderValues, it needs no extra row."""
    if not len(geometry.indices):
        return None
    material = look.material
    alpha = alpha_of(material, geometry, translucent=False)
    if look.for_shadows and not casts_shadows(material, alpha):
        return None
    if look.for_shadows and needs_only_positions(material, alpha):
        return ModelPart(draw_key(geometry, PLAIN, alpha))
    return ModelPart(draw_key(geometry, material, alpha, look.is_mirrored))
