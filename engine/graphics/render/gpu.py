"""The GPU's copies of geometry and textures. Each is made when first drawn, and freed with its original."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.loading import resolve_texture
from engine.assets.texture import RenderTexture, Texture, alpha_mode
from engine.errors import require
from engine.graphics.render.commands import CommandList
from engine.graphics.render.context import is_software
from engine.graphics.render.cutouts import coverage_mipmaps, without_fringe
from engine.graphics.render.instances import EXTRA, LOCATIONS, PLACED
from engine.graphics.render.material_binding import MAPS, MaterialBinding
from engine.graphics.render.programs import UNITS, ShaderCache, ShaderProgram
from engine.maths.colors import to_linear
from engine.maths.vec import Array

# moderngl has no names for these.
GL_SRGB8_ALPHA8 = 0x8C43
GL_DEPTH_CLAMP = 0x864F

_INDEX_BYTES = 4
_VEC4_BYTES = 16
_ALL_MIPMAPS = 1000
_FIRST_USER_UNIT = len(UNITS)
"""The textures of a game's own shader go on the units after the engine's."""
_USER_UNITS = 8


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
        self._vertex_arrays: WeakKeyDictionary[ShaderProgram, moderngl.VertexArray] = WeakKeyDictionary()

    def draw(
        self,
        program: ShaderProgram,
        placed: moderngl.Buffer,
        extra: moderngl.Buffer | None,
        first: int,
        count: int,
    ) -> None:
        """Draw `count` instances, from row `first` of the buffers on. `extra` is None if it isn't read."""
        array = self._vertex_arrays.get(program)
        if array is None:
            array = placed.ctx.vertex_array(program.gl, [], self._indices)
            for location, buffer, layout in self._vertex_buffers:
                array.bind(location, "f", buffer, layout)
            self._vertex_arrays[program] = array
        _bind_instances(array, placed, PLACED, first)
        if extra is not None:
            _bind_instances(array, extra, EXTRA, first)
        array.render(vertices=self._indices.size // _INDEX_BYTES, instances=count)


def _bind_instances(
    array: moderngl.VertexArray, buffer: moderngl.Buffer, names: tuple[str, ...], first: int
) -> None:
    """Bind rows of vec4s, from row `first` on. OpenGL 3.3 can't start a draw at an instance other than 0."""
    stride = _VEC4_BYTES * len(names)
    for index, name in enumerate(names):
        offset = first * stride + index * _VEC4_BYTES
        array.bind(LOCATIONS[name], "f", buffer, "4f", offset=offset, stride=stride, divisor=1)


class _UploadedTexture(NamedTuple):
    """A texture on the GPU, and the array that it was filled from. `Texture.update` replaces that array."""

    gl: moderngl.Texture
    pixels: Array


class Gpu:
    """One OpenGL context, with its shaders and its copies of assets."""

    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self.software = is_software(context)
        self.programs = ShaderCache(context)
        self.commands = CommandList(context)
        self.scratch_buffer = self.dynamic_buffer()
        """For the instances of lines and of the HUD, which are filled in just before each draw."""
        self.draw_calls = 0
        """The count so far in this picture."""
        self.made_from: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
        """Other modules keep their copies here, each under its original: skins, and the atlas of glyphs."""
        self._meshes: WeakKeyDictionary[Geometry, dict[bool, GpuMesh]] = WeakKeyDictionary()
        self._textures: WeakKeyDictionary[Texture, dict[tuple[bool, float | None], _UploadedTexture]]
        self._textures = WeakKeyDictionary()
        self._samplers: dict[tuple[bool, bool, bool, int], moderngl.Sampler] = {}

    def dynamic_buffer(self) -> moderngl.Buffer:
        """A new, empty buffer, for `refill`."""
        return self.context.buffer(reserve=4, dynamic=True)

    def state(self, framebuffer: moderngl.Framebuffer, flags: int, *, write_depth: bool) -> None:
        """Get ready to draw into a framebuffer with only these moderngl flags on, whatever was set before."""
        framebuffer.depth_mask = write_depth
        framebuffer.use()
        self.context.enable_only(flags)
        self.context.front_face = "ccw"
        self.context.depth_func = "<="
        self.context.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA  # for premultiplied alpha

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
        if uploaded is not None and uploaded.gl.size == (width, height):
            copy = uploaded.gl
        else:
            copy = self._empty_texture(width, height, srgb)
        copy.write(np.ascontiguousarray(pixels if cutoff is None else without_fringe(pixels)))
        copy.build_mipmaps(max_level=_ALL_MIPMAPS if texture.mipmaps else 0)
        if cutoff and texture.mipmaps:
            self._keep_coverage(copy, pixels[..., 3], cutoff)
        copies[srgb, cutoff] = _UploadedTexture(copy, pixels)
        return copy

    def _empty_texture(self, width: int, height: int, srgb: bool) -> moderngl.Texture:
        limit = self.context.info["GL_MAX_TEXTURE_SIZE"]
        require(
            max(width, height) <= limit,
            f"a texture is {width}x{height}, but this GPU takes {limit} pixels a side",
        )
        texture = self.context.texture((width, height), 4, internal_format=GL_SRGB8_ALPHA8 if srgb else None)
        clamp_to_edges(texture)
        return texture

    def _keep_coverage(self, texture: moderngl.Texture, alpha: Array, cutoff: float) -> None:
        """Replace the alpha of a mask's mipmaps, keeping the colours that the driver worked out."""
        self.context.finish()  # a busy driver may answer the read before it has built the mipmaps
        for level, level_alpha in enumerate(coverage_mipmaps(alpha, cutoff), start=1):
            mipmap = np.frombuffer(texture.read(level), np.uint8).reshape(*level_alpha.shape, 4)
            texture.write(np.dstack([mipmap[..., :3], level_alpha]), level=level)

    def bind_textures(
        self, binding: MaterialBinding, program: ShaderProgram, anisotropy: int, cutoff: float | None
    ) -> None:
        """Bind a material's maps, and its own shader's textures. `cutoff` is for its main texture."""
        if self.software and binding.samplers:
            # Where a game's shader makes coordinates leap, llvmpipe's anisotropic filter takes minutes.
            anisotropy = 1
        sampler = self._sampler(binding, anisotropy)

        # An upload goes through the last texture unit, which may be one of these, so all uploads come first.
        textures = {}
        for field, image in binding.maps.items():
            uniform, is_color = MAPS[field]
            map_cutoff = cutoff if field == "texture" else None
            textures[UNITS[uniform]] = self.texture(resolve_texture(image), is_color, map_cutoff)
        for unit, (uniform, image) in enumerate(binding.samplers.items(), _FIRST_USER_UNIT):
            textures[unit] = self.texture(resolve_texture(image), srgb=False)
            program.set({uniform: unit})
        for unit, texture in textures.items():
            texture.use(unit)
            sampler.use(unit)

    def unbind_samplers(self) -> None:
        """Undo `bind_textures`, so that the next textures on those units keep their own filtering."""
        self.context.clear_samplers(0, len(MAPS))
        self.context.clear_samplers(_FIRST_USER_UNIT, _FIRST_USER_UNIT + _USER_UNITS)

    def _sampler(self, binding: MaterialBinding, anisotropy: int) -> moderngl.Sampler:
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


def refill(buffer: moderngl.Buffer, data: Array) -> None:
    """Give a buffer new contents without waiting for draws that use the old ones."""
    buffer.orphan(max(data.nbytes, 4))
    buffer.write(data)
