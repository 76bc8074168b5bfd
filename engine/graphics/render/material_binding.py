"""Turning a Material into what a draw call needs: defines, uniforms and textures."""

import copy
import os
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from engine.assets.material import Image, Material
from engine.assets.texture import Texture
from engine.maths.colors import to_linear


class MaterialMap(NamedTuple):
    """How one of a Material's textures reaches the shader."""

    uniform: str
    is_color: bool
    """Colours are stored as sRGB. The other maps hold plain numbers."""


MAPS = {
    "texture": MaterialMap("texture_map", is_color=True),
    "metallic_roughness_map": MaterialMap("metallic_roughness_map", is_color=False),
    "normal_map": MaterialMap("normal_map", is_color=False),
    "occlusion_map": MaterialMap("occlusion_map", is_color=False),
    "emissive_map": MaterialMap("emissive_map", is_color=True),
}
"""Each field of a Material that holds a texture."""


class MaterialBinding:
    """All that is worked out once about drawing a material. It holds nothing of OpenGL's."""

    def __init__(self, material: Material) -> None:
        self._material = copy.copy(material)  # the original is a weak key, so this must not keep it alive
        self.maps: dict[str, Image] = {}
        """The textures that it has, by their fields' names."""
        for field in MAPS:
            if getattr(material, field) is not None:
                self.maps[field] = getattr(material, field)
        self.smooth = material.filter == "linear"
        self.repeats_u = material.wrap == "repeat"
        self.repeats_v = _wrap_v(material) == "repeat"
        self.needs_vertices = bool(self.maps or material.shader or material.vertex_shader)
        """Whether it reads more of a vertex than its position."""

        self._flags: list[tuple[str, object]] = [(name, 1) for name in _flags_of(material)]
        self._flags += [(field.upper(), 1) for field in self.maps]
        shaders = {"USER_FRAGMENT": material.shader, "USER_VERTEX": material.vertex_shader}
        self._shader_paths = {name: path for name, path in shaders.items() if path}

        base_color = to_linear(material.color)
        emissive_color = to_linear(material.emissive[:3]) * material.emissive_strength
        self.finish = material.metallic, material.roughness, material.normal_strength
        """The first three numbers of the uniform `finish`. The fourth depends on the draw."""
        self.uniforms: dict[str, object] = {
            "base_color": tuple(base_color),
            "emissive_color": tuple(emissive_color),
            "tiling": material.tiling,
            "alpha_cutoff": material.alpha_cutoff,
        }
        """Those of shaders/material.glsl, and the numbers that its own shaders take."""
        self.samplers: dict[str, Image] = {}
        """The textures that its own shaders take, by their uniforms' names."""
        for name, value in dict(material.uniforms).items():
            if isinstance(value, str | Texture):
                self.samplers[name] = value
            else:
                self.uniforms[name] = value

        in_finish = (*self.finish, base_color[3])
        in_glow = (*emissive_color, 0)
        in_window = (*material.tiling, 0, 0)
        self.numbers: tuple[float, ...] = (*base_color.tolist(), *in_finish, *in_glow, *in_window)
        """What an instance carries in place of uniforms, when it is drawn with its `family`: four vec4s."""

    @property
    def defines(self) -> list[tuple[str, object]]:
        """The defines that choose its shader's variant.

        Equal materials share a binding, whichever folder they are drawn in. So a shader's relative path is
        made absolute each time.
        """
        if not self._shader_paths:
            return self._flags
        return self._flags + [(name, os.path.abspath(path)) for name, path in self._shader_paths.items()]

    @cached_property
    def family(self) -> Material:
        """One material that stands for all that differ from this only in `numbers`, so they can share a draw.

        Its own numbers are neutral ones that lead to the same defines and the same kind of blending.
        """
        material = self._material
        is_opaque = material.color[3] == 1
        return replace(
            material,
            color=(1, 1, 1, 1 if is_opaque else 0.999),
            metallic=1.0 if _is_reflective(material) else 0.0,
            roughness=1 if _is_matte(material) else 0.5,
            normal_strength=1,
            emissive=(1, 1, 1) if _is_emissive(material) else (0, 0, 0),
            emissive_strength=1,
            tiling=material.tiling if material.triplanar else (1, 1),
        )


def _flags_of(material: Material) -> list[str]:
    """The names of the defines that its settings turn on."""
    flags = {
        "UNLIT": material.unlit,
        "DOUBLE_SIDED": material.double_sided,
        "BASE_COLOR": min(material.color) < 1,
        "EMISSIVE": _is_emissive(material),
        "MATTE": _is_matte(material),
        "REFLECTIVE": _is_reflective(material),
        "TRIPLANAR": material.triplanar,
        "MIRROR_U": material.wrap == "mirror",
        "MIRROR_V": _wrap_v(material) == "mirror",
    }
    return [name for name, is_on in flags.items() if is_on]


def _wrap_v(material: Material) -> str:
    return material.wrap_v or material.wrap


def _is_emissive(material: Material) -> bool:
    return any(material.emissive[:3])


def _is_matte(material: Material) -> bool:
    """Whether it is drawn with no highlights."""
    return material.roughness == 1 and not material.metallic and not material.metallic_roughness_map


def _is_reflective(material: Material) -> bool:
    """Whether it reflects the background. A rough non-metal would mirror under 4%, which only dulls it."""
    if _is_matte(material):
        return False
    may_vary = bool(material.metallic_roughness_map or material.shader)
    return bool(material.metallic) or material.roughness < 0.5 or may_vary


_bindings: WeakKeyDictionary[Material, MaterialBinding] = WeakKeyDictionary()


def binding_of(material: Material) -> MaterialBinding:
    """A material's binding, which is made on first use."""
    binding = _bindings.get(material)
    if binding is None:
        binding = MaterialBinding(material)
        _bindings[material] = binding
    return binding
