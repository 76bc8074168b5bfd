"""A Material as a shader variant, uniform values and textures."""

import copy
import os
from dataclasses import replace
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from engine.assets.material import Material
from engine.assets.texture import Texture
from engine.maths.colors import to_linear

MAPS = {
    "texture": True,
    "metallic_roughness_map": False,
    "normal_map": False,
    "occlusion_map": False,
    "emissive_map": True,
}
"""Each map's field, and whether it holds a colour."""


class MaterialBinding:
    """What never changes about drawing one material."""

    def __init__(self, m: Material) -> None:
        self.maps = {name: getattr(m, name) for name in MAPS if getattr(m, name) is not None}
        self.wraps = m.wrap, m.wrap_v or m.wrap
        self.smooth = m.filter == "linear"
        matte = m.roughness == 1 and not m.metallic and not m.metallic_roughness_map
        switches = {
            "UNLIT": m.unlit,
            "DOUBLE_SIDED": m.double_sided,
            "BASE_COLOR": min(m.color) < 1,
            "EMISSIVE": any(m.emissive[:3]),
            "MATTE": matte,
            # A rough non-metal mirrors under 4% of its surroundings, as a haze that only dulls it.
            "REFLECTIVE": not matte
            and (m.metallic or m.roughness < 0.5 or m.metallic_roughness_map or m.shader),
            "TRIPLANAR": m.triplanar,
            "MIRROR_U": self.wraps[0] == "mirror",
            "MIRROR_V": self.wraps[1] == "mirror",
            **{name.upper(): True for name in self.maps},
        }
        self._switches: list[tuple[str, object]] = [(name, 1) for name, on in switches.items() if on]
        shaders = {"USER_FRAGMENT": m.shader, "USER_VERTEX": m.vertex_shader}
        self._shaders = [(name, path) for name, path in shaders.items() if path]
        self.needs_vertices = bool(self.maps or m.shader or m.vertex_shader)
        """Whether it reads more of a vertex than its position."""
        self.finish = m.metallic, m.roughness, m.normal_strength
        given: dict[str, Any] = dict(m.uniforms)
        self.samplers = {name: value for name, value in given.items() if isinstance(value, str | Texture)}
        self.uniforms: dict[str, Any] = {
            "base_color": tuple(to_linear(m.color)),
            "emissive_color": tuple(to_linear(m.emissive[:3]) * m.emissive_strength),
            "tiling": m.tiling,
            "alpha_cutoff": m.alpha_cutoff,
            **{name: value for name, value in given.items() if name not in self.samplers},
        }
        self.numbers: tuple[float, ...] = (
            *to_linear(m.color).tolist(),
            *self.finish,
            0,
            *to_linear(m.emissive[:3]) * m.emissive_strength,
            0,
            *m.tiling,
            0,
            0,
        )
        """What an instance carries in place of uniforms: a tint, `in_finish`, `in_glow`, `in_window`."""
        self._plain: dict[str, Any] = {
            "color": (1, 1, 1, 1 if m.color[3] == 1 else 0.999),
            "emissive_strength": 1,
            "normal_strength": 1,
        }
        self._plain |= {
            "emissive": (1, 1, 1) if switches["EMISSIVE"] else (0, 0, 0),
            "tiling": m.tiling if m.triplanar else (1, 1),
        }
        self._plain |= {"metallic": float(bool(switches["REFLECTIVE"])), "roughness": 1 if matte else 0.5}
        self._copy = copy.copy(m)  # the original must be free to go

    @property
    def defines(self) -> list[tuple[str, object]]:
        """Equal materials share a recipe, so a relative path is completed only when it is used."""
        if not self._shaders:
            return self._switches
        return self._switches + [(name, os.path.abspath(path)) for name, path in self._shaders]

    @cached_property
    def family(self) -> Material:
        """One material for all that differ from this in numbers alone, and have the same shader."""
        return replace(self._copy, **self._plain)


_recipes: WeakKeyDictionary[Material, MaterialBinding] = WeakKeyDictionary()


def recipe_of(material: Material) -> MaterialBinding:
    recipe = _recipes.get(material)
    if recipe is None:
        recipe = _recipes[material] = MaterialBinding(material)
    return recipe
