"""The GPU's copies of geometry and textures. Each is made when first drawn, and freed with its original."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.texture import RenderTexture, Texture, TextureArray, alpha_mode
from engine.errors import require
from engine.graphics.render.commands import ALL_MIPMAPS, CommandList
from engine.graphics.render.context import is_software
from engine.graphics.render.instances import LOCATIONS
from engine.graphics.render.material_binding import MaterialBinding
from engine.graphics.render.programs import ShaderCache, ShaderProgram
from engine.graphics.render.texture_ring import TextureRing
from engine.maths.colors import to_linear
from engine.maths.vec import Array

GL_SRGB8_ALPHA8 = 0x8C43
"""moderngl has no name for it."""


class _VertexBuffer(NamedTuple):
    """One attribute of a mesh's vertices."""

    location: int
    buffer: moderngl.Buffer
    layout: str
    """In moderngl's notation, such as "3f"."""


class GpuMesh:
    """A Geometry's vertex buffers, at the locations that `instances.py` gives them.

    A `welded` one has only the distinct positions, so a cube has 8 vertices and not 24.
    `extra_attributes` are more values for each vertex, such as a skin's bones.
    """

    def __init__(
        self,
        context: moderngl.Context,
        geometry: Geometry,
        welded: bool,
        extra_attributes: Mapping[str, Array] = {},
    ) -> None:
        attributes: dict[str, Array | None]
        if welded:
            positions, new_indices = np.unique(geometry.positions, axis=0, return_inverse=True)
            attributes = {"in_position": positions}
            indices = new_indices.ravel()[geometry.indices]
        else:
            attributes = {
                "in_position": geometry.positions,
                "in_normal": geometry.normals,
                "in_uv": geometry.uvs,
                "in_color": None if geometry.colors is None else to_linear(geometry.colors),
                **extra_attributes,
            }
            indices = geometry.indices

        self._vertex_buffers: list[_VertexBuffer] = []
        for name, values in attributes.items():
            if values is not None:
                buffer = context.buffer(np.ascontiguousarray(values, "f4"))
                self._vertex_buffers.append(_VertexBuffer(LOCATIONS[name], buffer, f"{values.shape[1]}f"))
        self._indices = context.buffer(np.ascontiguousarray(indices, "i4"))
        self.index_count: int = indices.size

    def vertex_array(self, program: ShaderProgram) -> moderngl.VertexArray:
        """A new one that reads these vertices. It has yet to be pointed at any instances."""
        array = program.gl.ctx.vertex_array(program.gl, [], self._indices)
        for location, buffer, layout in self._vertex_buffers:
            array.bind(location, "f", buffer, layout)
        return array


class _UploadedTexture(NamedTuple):
    """A texture on the GPU, and the array that it was filled from. `Texture.update` replaces that array."""

    gl: moderngl.Texture
    pixels: Array
    ring: TextureRing
    """`gl`, and the textures that hold the last few updates."""


class Gpu:
    """One OpenGL context, with its shaders and its copies of assets."""

    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self.software = is_software(context)
        self.name: str = context.info["GL_RENDERER"]
        self.programs = ShaderCache(context)
        self.commands = CommandList(context)
        self.made_from: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
        """Other modules keep their copies here, each under its original: skins, and the atlas of glyphs."""
        self._meshes: WeakKeyDictionary[Geometry, dict[bool, GpuMesh]] = WeakKeyDictionary()
        self._textures: WeakKeyDictionary[Texture, dict[tuple[bool, float | None], _UploadedTexture]]
        self._textures = WeakKeyDictionary()
        self._texture_arrays: WeakKeyDictionary[TextureArray, moderngl.TextureArray] = WeakKeyDictionary()
        self._samplers: dict[tuple[bool, bool, bool, int], moderngl.Sampler] = {}

    def dynamic_buffer(self) -> moderngl.Buffer:
        """A new, empty buffer, for `CommandList.fill_buffer`."""
        return self.context.buffer(reserve=4, dynamic=True)

    def mesh(self, geometry: Geometry, welded: bool = False) -> GpuMesh:
        """The GPU's copy of a geometry."""
        copies = self._meshes.setdefault(geometry, {})
        if welded not in copies:
            copies[welded] = GpuMesh(self.context, geometry, welded)
        return copies[welded]

    def texture(self, texture: Texture, srgb: bool, cutoff: float | None = None) -> moderngl.Texture:
        """The GPU's copy of a texture, brought up to date. With `srgb`, shaders read it as linear light.

        `cutoff` is None if its alpha is ignored, 0 if it is blended, and otherwise that of an alpha mask.
        """
        pixels = texture.pixels
        is_drawn_by_camera = isinstance(texture, RenderTexture)
        if is_drawn_by_camera or texture.changing or alpha_mode(texture) == "opaque":
            cutoff = None
        copies = self._textures.setdefault(texture, {})
        uploaded = copies.get((srgb, cutoff))
        if uploaded is not None and (uploaded.pixels is pixels or is_drawn_by_camera):
            return uploaded.gl

        height, width, _ = pixels.shape
        ring = uploaded.ring if uploaded else TextureRing()
        last_level = ALL_MIPMAPS if texture.mipmaps else 0
        copy = ring.take_turn((width, height))
        if copy:  # only one that is `changing` gets here
            self.commands.write_texture(copy, np.ascontiguousarray(pixels))
            self.commands.build_mipmaps(copy, last_level)
        else:
            from engine.graphics.render.cutouts import mask_mipmaps, without_fringe

            copy = ring.add(self._empty_texture(width, height, srgb))
            largest = np.ascontiguousarray(pixels if cutoff is None else without_fringe(pixels))
            copy.write(largest)
            copy.build_mipmaps(max_level=last_level)
            if cutoff and texture.mipmaps:
                for level, mipmap in enumerate(mask_mipmaps(largest, cutoff, srgb), start=1):
                    copy.write(mipmap, level=level)
        copies[srgb, cutoff] = _UploadedTexture(copy, pixels, ring)
        return copy

    def texture_array(self, array: TextureArray) -> moderngl.TextureArray:
        """The GPU's copy of a TextureArray."""
        if array not in self._texture_arrays:
            rows, width, channels = array.pixels.shape
            size = width, rows // array.layer_count, array.layer_count
            self._texture_arrays[array] = self.context.texture_array(size, channels, array.pixels)
            self._texture_arrays[array].build_mipmaps()
        return self._texture_arrays[array]

    def _empty_texture(self, width: int, height: int, srgb: bool) -> moderngl.Texture:
        limit = self.context.info["GL_MAX_TEXTURE_SIZE"]
        require(
            max(width, height) <= limit,
            f"a texture is {width}x{height}, but this GPU takes {limit} pixels a side",
        )
        texture = self.context.texture((width, height), 4, internal_format=GL_SRGB8_ALPHA8 if srgb else None)
        clamp_to_edges(texture)
        return texture

    def sampler(self, binding: MaterialBinding, anisotropy: int) -> moderngl.Sampler:
        """How a material's textures are filtered and wrapped."""
        if self.software and binding.samplers:
            # Where a game's shader makes coordinates leap, llvmpipe's anisotropic filter takes minutes.
            anisotropy = 1
        key = binding.smooth, binding.repeats_u, binding.repeats_v, anisotropy
        if key not in self._samplers:
            if binding.smooth:
                filters = moderngl.LINEAR_MIPMAP_LINEAR, moderngl.LINEAR
            else:
                filters = moderngl.NEAREST_MIPMAP_LINEAR, moderngl.NEAREST
                anisotropy = 1
            self._samplers[key] = self.context.sampler(
                binding.repeats_u, binding.repeats_v, filter=filters, anisotropy=anisotropy
            )
        return self._samplers[key]


def clamp_to_edges(texture: moderngl.Texture) -> None:
    """Stop a texture from repeating, as moderngl's do at first."""
    texture.repeat_x = False
    texture.repeat_y = False
