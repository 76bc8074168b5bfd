"""How a surface looks."""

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
Wrap: TypeAlias = Literal["repeat", "clamp", "mirror"]


def _uniforms(given: Any) -> tuple[tuple[str, Any], ...]:
    try:
        return tuple(sorted((str(name), _uniform(value)) for name, value in dict(given).items()))
    except (TypeError, ValueError):
        raise EngineError(
            f"expected a table of numbers, vectors and textures by name, not {given!r}"
        ) from None


def _uniform(value: Any) -> Any:
    if isinstance(value, Texture | str | os.PathLike):
        return value if isinstance(value, Texture) else file_path(value)
    array = np.asarray(value) + 0
    return tuple(array.ravel().tolist()) if array.ndim else array.item()


Uniforms: TypeAlias = Annotated[
    Mapping[str, Any] | tuple[Any, ...],
    Kind("uniforms", _uniforms, object, schema={"type": "object"}, written=dict),
]


@immutable
@dataclass(frozen=True)
class Material:
    """glTF's metallic-roughness model. Equal materials are drawn together.

    It never changes: use `dataclasses.replace` to make another. docs/rendering.md lists the fields.
    """

    color: Color = "white"
    _: KW_ONLY
    texture: Image | None = None
    metallic: float = 0.0
    roughness: float = 0.55
    metallic_roughness_map: Image | None = None
    normal_map: Image | None = None
    normal_strength: float = 1.0
    occlusion_map: Image | None = None
    emissive: Color = "black"
    emissive_strength: float = 1.0
    emissive_map: Image | None = None
    unlit: bool = False
    double_sided: bool = False
    alpha: Literal["auto", "opaque", "mask", "blend", "add"] = "auto"
    alpha_cutoff: float = 0.5
    filter: Literal["linear", "nearest"] = "linear"
    wrap: Wrap = "repeat"
    wrap_v: Wrap | None = None
    tiling: Vec2 = (1.0, 1.0)
    shader: File | None = None
    vertex_shader: File | None = None
    uniforms: Uniforms = ()
    triplanar: bool = False

    def __post_init__(self) -> None:
        check_fields(self)
        require(
            0 <= self.metallic <= 1 and 0 <= self.roughness <= 1, "metallic and roughness run from 0 to 1"
        )

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        own = (name for name in fields_of(Material) if getattr(self, name) != getattr(PLAIN, name))
        return f"Material({', '.join(f'{name}={getattr(self, name)!r}' for name in own)})"

    @cached_property
    def _hash(self) -> int:
        return hash(tuple(getattr(self, name) for name in fields_of(Material)))


PLAIN = Material()
