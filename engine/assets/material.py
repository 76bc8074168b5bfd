"""Materials, which say how a surface looks."""

import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np

from engine.assets.texture import RenderTexture, Texture
from engine.ecs.reflect.checks import check_fields
from engine.ecs.reflect.fields import fields_of
from engine.ecs.reflect.kinds import Color, File, Kind, Vec2, file_path
from engine.ecs.reflect.shapes import immutable
from engine.errors import EngineError, require

Image: TypeAlias = File | Texture | RenderTexture
"""A field that holds a picture: a file's path, a Texture or a RenderTexture."""
Wrap: TypeAlias = Literal["repeat", "clamp", "mirror"]
Uniform: TypeAlias = Any
"""The value of a shader's uniform: a number, anything that numpy makes an array of, a Texture or a path."""


def _checked_uniforms(uniforms: Mapping[str, Uniform]) -> tuple[tuple[str, Uniform], ...]:
    """The (name, value) pairs in order of name, so that a Material can be hashed and compared."""
    try:
        pairs = [(str(name), _checked_uniform(value)) for name, value in dict(uniforms).items()]
        return tuple(sorted(pairs))
    except (TypeError, ValueError):
        message = f"expected a table of numbers, vectors and textures by name, not {uniforms!r}"
        raise EngineError(message) from None


def _checked_uniform(value: Uniform) -> Uniform:
    """A hashable form of the value. A vector or a matrix becomes a flat tuple."""
    if isinstance(value, Texture):
        return value
    if isinstance(value, str | os.PathLike):
        return file_path(value)
    array = np.asarray(value) + 0  # The sum turns bools into ints, and raises for what is not a number.
    if array.ndim == 0:
        return array.item()
    return tuple(array.ravel().tolist())


Uniforms: TypeAlias = Annotated[
    Mapping[str, Uniform] | tuple[Uniform, ...],
    Kind("uniforms", _checked_uniforms, object, schema={"type": "object"}, written=dict),
]


@immutable
@dataclass(frozen=True)
class Material:
    """glTF's metallic-roughness model. Equal materials are drawn together.

    It never changes: use `dataclasses.replace` to make another.
    """

    color: Color = "white"
    """The base colour."""
    _: KW_ONLY
    texture: Image | None = None
    """A picture that multiplies the base colour."""
    metallic: float = 0.0
    """From 0 to 1. Metals reflect the background."""
    roughness: float = 0.55
    """From 0, which is polished, to 1, which is matt."""
    metallic_roughness_map: Image | None = None
    """A picture whose green multiplies `roughness`, and whose blue multiplies `metallic`."""
    normal_map: Image | None = None
    """A picture of normals, with green up as in glTF. It needs no tangents."""
    normal_strength: float = 1.0
    """Scales the slopes of `normal_map`."""
    occlusion_map: Image | None = None
    """A picture whose red dims the ambient light."""
    emissive: Color = "black"
    """The colour of the light that the surface gives off."""
    emissive_strength: float = 1.0
    """A number that multiplies `emissive`."""
    emissive_map: Image | None = None
    """A picture that multiplies `emissive`."""
    unlit: bool = False
    """Whether the colour comes out exactly as given. Such a surface casts no shadow."""
    double_sided: bool = False
    """Whether the back of each triangle is drawn too."""
    alpha: Literal["auto", "opaque", "mask", "blend", "add"] = "auto"
    """How alpha is used: "opaque", "mask", "blend" or "add". "auto" chooses from the colours and texture."""
    alpha_cutoff: float = 0.5
    """With "mask", the alpha below which nothing is drawn."""
    filter: Literal["linear", "nearest"] = "linear"
    """How its pictures are sampled: "linear", or "nearest" for sharp pixels."""
    wrap: Wrap = "repeat"
    """What its pictures do past their edges: "repeat", "clamp" or "mirror"."""
    wrap_v: Wrap | None = None
    """The same for the vertical direction, if that differs from `wrap`."""
    tiling: Vec2 = (1.0, 1.0)
    """How many times its pictures repeat, across and down."""
    shader: File | None = None
    """A file of your own GLSL, which runs for each pixel."""
    vertex_shader: File | None = None
    """A file of your own GLSL, which runs for each vertex."""
    uniforms: Uniforms = ()
    """The numbers, vectors and textures that those shaders read, by name."""
    triplanar: bool = False
    """Whether its pictures ignore the UVs, and repeat every metre of the world."""

    def __post_init__(self) -> None:
        check_fields(self)
        is_in_range = 0 <= self.metallic <= 1 and 0 <= self.roughness <= 1
        require(is_in_range, "metallic and roughness run from 0 to 1")

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        """Shows only the fields that differ from their defaults."""
        arguments = []
        for name in fields_of(Material):
            value = getattr(self, name)
            if value != getattr(PLAIN, name):
                arguments.append(f"{name}={value!r}")
        return f"Material({', '.join(arguments)})"

    @cached_property
    def _hash(self) -> int:
        return hash(tuple(getattr(self, name) for name in fields_of(Material)))


PLAIN = Material()
"""The material of a primitive or a Geometry whose Mesh gives none."""
