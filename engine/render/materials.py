"""A Material as a shader variant, uniform values and textures."""

import os
from typing import Any
from weakref import WeakKeyDictionary

from engine.assets.loading import resolve_texture
from engine.assets.material import Material
from engine.maths.colors import to_linear
from engine.render.gpu import Gpu
from engine.render.programs import UNITS

# Each map's field, and whether it holds a colour.
_MAPS = {
    "texture": True,
    "metallic_roughness_map": False,
    "normal_map": False,
    "occlusion_map": False,
    "emissive_map": True,
}


class Recipe:
    """What never changes about drawing one material."""

    def __init__(self, m: Material) -> None:
        self.maps = {name: getattr(m, name) for name in _MAPS if getattr(m, name) is not None}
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
            "MIRROR_U": self.wraps[0] == "mirror",
            "MIRROR_V": self.wraps[1] == "mirror",
            **{name.upper(): True for name in self.maps},
        }
        self.defines: list[tuple[str, object]] = [(name, 1) for name, on in switches.items() if on]
        for name, path in (("USER_FRAGMENT", m.shader), ("USER_VERTEX", m.vertex_shader)):
            self.defines += [(name, os.path.abspath(path))] if path else []
        self.needs_vertices = bool(self.maps or m.shader or m.vertex_shader)
        """Whether it reads more of a vertex than its position."""
        self.finish = m.metallic, m.roughness, m.normal_strength
        self.uniforms: dict[str, Any] = {
            "base_color": tuple(to_linear(m.color)),
            "emissive_color": tuple(to_linear(m.emissive[:3]) * m.emissive_strength),
            "tiling": m.tiling,
            "alpha_cutoff": m.alpha_cutoff,
            **dict(m.uniforms),
        }

    def bind_maps(self, gpu: Gpu, anisotropy: int) -> None:
        for name, image in self.maps.items():
            unit = UNITS.get(name, UNITS["texture_map"])
            gpu.texture(resolve_texture(image), _MAPS[name]).use(unit)
            gpu.sampler(self.smooth, self.wraps[0] == "repeat", self.wraps[1] == "repeat", anisotropy).use(
                unit
            )


_recipes: WeakKeyDictionary[Material, Recipe] = WeakKeyDictionary()


def recipe_of(material: Material) -> Recipe:
    recipe = _recipes.get(material)
    if recipe is None:
        recipe = _recipes[material] = Recipe(material)
    return recipe
