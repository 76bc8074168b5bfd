"""What one draw call shows, and how."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.loading import resolve_texture
from engine.assets.material import Material
from engine.assets.model import Model, Piece
from engine.assets.skinned_mesh import skinned_mesh
from engine.assets.skinning import SkinnedPart
from engine.assets.texture import alpha_mode
from engine.maths.vec import Array


class DrawKey(NamedTuple):
    """All that the instances of one draw call have in common."""

    geometry: Geometry
    material: Material
    alpha: str
    """One of "opaque", "mask", "decal", "blend" and "add"."""
    mirrored: bool = False
    """Whether the instances' matrices mirror, so that triangles wind the other way."""
    billboard: bool = False
    """Whether it turns to face the camera."""
    welded: bool = False
    """Whether triangles share their corners, and find their normals for each pixel."""
    skinned_part: SkinnedPart | None = None
    """The joints and morph targets of `geometry`, if it is posed."""
    piece_instances: Array | None = None
    """The `instances` of a Piece that its model shows many times."""
    defines: tuple[str, ...] = ()
    """What it reads of the instances' extra rows: some of VALUES, VARIED, WINDOWED and POSED."""


class Draw(NamedTuple):
    """One draw call: a key, and a run of a DrawList's instances."""

    key: DrawKey
    start: int
    instance_count: int

    @property
    def run(self) -> slice:
        return slice(self.start, self.start + self.instance_count)


def piece_key(piece: Piece, material: Material | None, mirrored: bool, translucent: bool) -> DrawKey:
    """The key for a piece, drawn with `material` or else its own.

    `mirrored` and `translucent` are about the instances' matrices and tints.
    """
    material = material or piece.material
    if piece.instances is not None and np.linalg.det(piece.instances[0]) < 0:
        mirrored = not mirrored
    alpha = _alpha_of(material, piece.geometry, translucent)
    defines = ("VALUES",) if material.shader or material.vertex_shader else ()
    return DrawKey(
        piece.geometry, material, alpha, mirrored, piece_instances=piece.instances, defines=defines
    )


def model_keys(
    model: Model, material: Material | None, *, mirrored: bool, translucent: bool, posed: bool
) -> list[DrawKey]:
    """The keys that together draw a model."""
    if not posed:
        return [piece_key(piece, material, mirrored, translucent) for piece in model.pieces]
    keys = []
    for part in skinned_mesh(model).parts:
        key = piece_key(Piece(part.geometry, part.material), material, mirrored, translucent)
        keys.append(key._replace(skinned_part=part))
    return with_defines(keys, "POSED")


def with_defines(keys: Iterable[DrawKey], *defines: str) -> list[DrawKey]:
    return [key._replace(defines=key.defines + defines) for key in keys]


def _alpha_of(material: Material, geometry: Geometry, translucent: bool) -> str:
    """How a surface covers what is behind it. A material's "auto" is decided here."""
    if translucent and material.alpha != "add":
        return "blend"
    if material.alpha != "auto":
        return material.alpha
    if material.color[3] < 1:
        return "blend"
    if geometry.colors is not None and geometry.colors[:, 3].min() < 1:
        return "blend"
    return alpha_mode(resolve_texture(material.texture)) if material.texture else "opaque"
