"""Reading the materials and images of a glTF file."""

import base64
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from engine.assets.formats.gltf_data import GltfData, GltfJson
from engine.assets.material import Image, Material, Wrap
from engine.assets.paths import locate_or_warn
from engine.assets.texture import decode_image
from engine.maths.colors import to_srgb

# Samplers are written with OpenGL's constants.
_GL_NEAREST = 9728
_GL_REPEAT = 10497
_GL_CLAMP_TO_EDGE = 33071
_GL_MIRRORED_REPEAT = 33648
_WRAPS: dict[int, Wrap] = {_GL_REPEAT: "repeat", _GL_CLAMP_TO_EDGE: "clamp", _GL_MIRRORED_REPEAT: "mirror"}


class GltfMaterial(NamedTuple):
    """A material, and the UVs that its maps need from a mesh."""

    material: Material
    uv_set: str = "TEXCOORD_0"
    """The name of the attribute."""
    uv_transform: GltfJson = None
    """The KHR_texture_transform to apply to it, if there is one."""


DEFAULT_MATERIAL = GltfMaterial(Material(metallic=1, roughness=1))
"""What glTF gives a primitive that names no material."""


class GltfMaterials:
    """Reads each material and each image once."""

    def __init__(self, data: GltfData) -> None:
        self._data = data
        self._document = data.document
        self._image = cache(self._read_image)
        self.material = cache(self._read_material)

    def _read_material(self, index: int) -> GltfMaterial:
        """A Material has one sampler and one set of UVs, so those of the first map serve for all."""
        entry = self._document["materials"][index]
        references = _texture_references(entry)
        textures = {name: self._document["textures"][each["index"]] for name, each in references.items()}
        first_reference: GltfJson = next(iter(references.values()), {})
        first_texture: GltfJson = next(iter(textures.values()), {})
        sampler = self._document["samplers"][first_texture["sampler"]] if "sampler" in first_texture else {}

        settings = _surface_settings(entry) | _sampler_settings(sampler)
        if settings["unlit"]:  # Its emissive is only a fallback for readers that lack the extension.
            settings["emissive"] = "black"
            textures.pop("emissive_map", None)
        for name, texture in textures.items():
            source = texture.get("extensions", {}).get("EXT_texture_webp", texture).get("source")
            settings[name] = None if source is None else self._image(source)

        transform = first_reference.get("extensions", {}).get("KHR_texture_transform", {})
        uv_index = transform.get("texCoord", first_reference.get("texCoord", 0))
        return GltfMaterial(Material(**settings), f"TEXCOORD_{uv_index}", transform)

    def _read_image(self, index: int) -> Image | None:
        """A Texture if the image is embedded, and otherwise its path. None if that file is missing."""
        entry = self._document["images"][index]
        if "bufferView" in entry:
            data = bytes(self._data.view(entry["bufferView"]))
        elif entry["uri"].startswith("data:"):
            data = base64.b64decode(entry["uri"].partition(",")[2])
        else:
            return locate_or_warn("texture", unquote(entry["uri"]), self._data.path)
        return decode_image(data, f"image {index}")


def _texture_references(entry: GltfJson) -> dict[str, GltfJson]:
    """The maps that a material has, by the names of Material's fields, the most important first."""
    pbr = entry.get("pbrMetallicRoughness", {})
    references = {
        "texture": pbr.get("baseColorTexture"),
        "normal_map": entry.get("normalTexture"),
        "metallic_roughness_map": pbr.get("metallicRoughnessTexture"),
        "emissive_map": entry.get("emissiveTexture"),
        "occlusion_map": entry.get("occlusionTexture"),
    }
    return {name: reference for name, reference in references.items() if reference}


def _surface_settings(entry: GltfJson) -> dict[str, GltfJson]:
    """The arguments for Material that have nothing to do with images."""
    pbr = entry.get("pbrMetallicRoughness", {})
    extensions = entry.get("extensions", {})
    emission = extensions.get("KHR_materials_emissive_strength", {})
    return {
        "color": to_srgb(pbr.get("baseColorFactor", (1, 1, 1, 1))),
        "metallic": pbr.get("metallicFactor", 1),
        "roughness": pbr.get("roughnessFactor", 1),
        "normal_strength": entry.get("normalTexture", {}).get("scale", 1),
        "emissive": to_srgb(entry.get("emissiveFactor", (0, 0, 0))),
        "emissive_strength": emission.get("emissiveStrength", 1),
        "unlit": "KHR_materials_unlit" in extensions,
        "double_sided": entry.get("doubleSided", False),
        "alpha": entry.get("alphaMode", "OPAQUE").lower(),
        "alpha_cutoff": entry.get("alphaCutoff", 0.5),
    }


def _sampler_settings(sampler: GltfJson) -> dict[str, GltfJson]:
    """The arguments for Material that say how its images are sampled."""
    return {
        "filter": "nearest" if sampler.get("magFilter") == _GL_NEAREST else "linear",
        "wrap": _WRAPS[sampler.get("wrapS", _GL_REPEAT)],
        "wrap_v": _WRAPS[sampler.get("wrapT", _GL_REPEAT)],
    }
