"""What one draw call shows, and how."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from engine.assets.geometry import Geometry, measures_of
from engine.assets.loading import resolve_texture
from engine.assets.material import PLAIN, Material
from engine.assets.model import Model
from engine.assets.skinned_mesh import skinned_mesh
from engine.assets.skinning import SkinnedPart
from engine.assets.texture import Texture, alpha_mode
from engine.graphics.render.sources.volumes import CAMERA
from engine.maths.vec import V3, Array

_serials = count(1)


@dataclass(frozen=True, eq=False)
class VertexSections:
    """For each vertex of a geometry, its section of the model. `assets/sections.py` explains those."""

    numbers: Array


@dataclass(eq=False)
class DrawKey:
    """All that the instances of one draw call have in common. Get one from `draw_key`, and never change it.

    There is only one of each, so what the GPU needs for it is prepared once, and kept while it lives.
    """

    geometry: Geometry
    material: Material
    alpha: str
    """One of "opaque", "mask", "decal", "blend" and "add"."""
    mirrored: bool
    """Whether the instances' matrices mirror, so that triangles wind the other way."""
    billboard: bool
    """Whether it turns to face the camera."""
    welded: bool
    """Whether triangles share their corners, and find their normals for each pixel."""
    skinned_part: SkinnedPart | None
    """The joints and morph targets of `geometry`, if it is posed."""
    defines: tuple[str, ...]
    """What it reads of the extra rows: VALUES, VARIED, WINDOWED, POSED, GLOWING, HIDING or LAYERED."""
    sections: VertexSections | None
    """Those of `geometry`, if it is HIDING."""
    serial: int = field(default_factory=_serials.__next__)
    """No other key ever has this number."""
    for_crowd: "DrawKey | None" = None
    """What stands in for it when it has many instances, once `crowds.py` has worked that out."""

    @cached_property
    def center(self) -> V3:
        """That of its geometry's bounding box."""
        center, _ = measures_of(self.geometry)
        return tuple(center.tolist())

    @cached_property
    def extent(self) -> float:
        """The length of that box's longest side."""
        return measures_of(self.geometry).extent

    @cached_property
    def vertex_count(self) -> int:
        return len(self.geometry.positions)

    @cached_property
    def may_change_by_itself(self) -> bool:
        """Whether it has a game's own shader, which may read the time, or a texture that can be updated."""
        texture = self.material.texture
        return "VALUES" in self.defines or (isinstance(texture, Texture) and texture.changing)


_keys: WeakValueDictionary[tuple[object, ...], DrawKey] = WeakValueDictionary()


def draw_key(
    geometry: Geometry,
    material: Material,
    alpha: str,
    mirrored: bool = False,
    *,
    billboard: bool = False,
    welded: bool = False,
    skinned_part: SkinnedPart | None = None,
    defines: tuple[str, ...] = (),
    sections: VertexSections | None = None,
) -> DrawKey:
    """The one key that has these fields."""
    fields = geometry, material, alpha, mirrored, billboard, welded, skinned_part, defines, sections
    key = _keys.get(fields)
    if key is None:
        key = DrawKey(*fields)
        _keys[fields] = key
    return key


def glowing_key(key: DrawKey) -> DrawKey:
    """A model's key, for instances that each carry a `Mesh.glow`."""
    return draw_key(
        key.geometry,
        key.material,
        key.alpha,
        key.mirrored,
        skinned_part=key.skinned_part,
        defines=(*key.defines, "GLOWING"),
        sections=key.sections,
    )


@dataclass(slots=True)
class Draw:
    """One draw call: a key, and a run of a DrawList's instances."""

    key: DrawKey
    start: int
    instance_count: int
    volume: int = CAMERA
    """The index of the volume that it is for. That of a viewer stands for all its volumes."""

    @property
    def run(self) -> slice:
        return slice(self.start, self.start + self.instance_count)


class ModelPart(NamedTuple):
    """One of the draw calls that a model takes."""

    key: DrawKey
    copies: Array | None = None
    """The `instances` of a Piece that its model shows many times."""
    copy_sections: Array | None = None
    """The section of each of those, if instances may hide some."""


class Look(NamedTuple):
    """What decides a model's keys, besides the model."""

    material: Material | None
    """It replaces the model's own materials."""
    is_mirrored: bool
    is_translucent: bool
    """This and `is_mirrored` are about the instances' tints and matrices."""
    is_varied: bool = False
    """Whether `material` stands for a family, so that each instance carries its own material's numbers."""


def model_parts(model: Model, look: Look, *, posed: bool) -> list[ModelPart]:
    """The parts that together draw a model."""
    if posed:
        parts = skinned_mesh(model).parts
        return [ModelPart(_key_of(part.geometry, part.material, look, part)) for part in parts]
    rigid_parts = []
    for geometry, material, copies in model.pieces:
        piece_look = look
        if copies is not None and np.linalg.det(copies[0]) < 0:
            piece_look = look._replace(is_mirrored=not look.is_mirrored)
        rigid_parts.append(ModelPart(_key_of(geometry, material, piece_look, None), copies))
    return rigid_parts


def _key_of(geometry: Geometry, own_material: Material, look: Look, part: SkinnedPart | None) -> DrawKey:
    material = look.material or own_material
    defines: tuple[str, ...] = ("VALUES",) if material.shader or material.vertex_shader else ()
    if part:
        defines += ("POSED",)
    if look.is_varied:
        defines += ("VARIED", "WINDOWED")
    alpha = alpha_of(material, geometry, look.is_translucent)
    return draw_key(geometry, material, alpha, look.is_mirrored, skinned_part=part, defines=defines)


def casting_parts(parts: list[ModelPart]) -> list[ModelPart]:
    """Those that cast shadows. Parts whose shadows don't depend on their materials all get the same one."""
    casting = []
    for part in parts:
        key = part.key
        if not casts_shadows(key.material, key.alpha):
            continue
        if needs_only_positions(key.material, key.alpha):
            defines = tuple([name for name in key.defines if name in ("POSED", "HIDING")])
            skin = key.skinned_part
            key = draw_key(
                key.geometry, PLAIN, "opaque", skinned_part=skin, defines=defines, sections=key.sections
            )
        casting.append(ModelPart(key, part.copies, part.copy_sections))
    return casting


def casts_shadows(material: Material, alpha: str) -> bool:
    return alpha in ("opaque", "mask") and not material.unlit


def needs_only_positions(material: Material, alpha: str) -> bool:
    """Whether the depths of a surface are just those of its triangles."""
    return alpha == "opaque" and not material.vertex_shader


def alpha_of(material: Material, geometry: Geometry | None, translucent: bool) -> str:
    """How a surface covers what is behind it. A material's "auto" is decided here."""
    if translucent and material.alpha != "add":
        return "blend"
    if material.alpha != "auto":
        return material.alpha
    if material.color[3] < 1:
        return "blend"
    if geometry is not None and geometry.colors is not None and geometry.colors[:, 3].min() < 1:
        return "blend"
    return alpha_mode(resolve_texture(material.texture)) if material.texture else "opaque"
