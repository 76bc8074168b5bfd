"""Geometry and textures on the GPU. Each copy goes when its original does."""

from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.loading import resolve_texture
from engine.assets.texture import RenderTexture, Texture, alpha_mode
from engine.errors import require
from engine.graphics.render.context import is_software
from engine.graphics.render.cutouts import coverage_mipmaps, without_fringe
from engine.graphics.render.instances import EXTRA, LOCATIONS, PLACED
from engine.graphics.render.programs import UNITS, Program, Programs
from engine.graphics.render.recipes import MAPS, MaterialBinding
from engine.maths.colors import to_linear
from engine.maths.vec import Array

GL_SRGB8_ALPHA8 = 0x8C43


class GpuMesh:
    """Vertex buffers at the locations that `instances.py` gives them."""

    def __init__(
        self, context: moderngl.Context, geometry: Geometry, welded: bool, more: Mapping[str, Array] = {}
    ) -> None:
        colors = None if geometry.colors is None else to_linear(geometry.colors)
        attributes = {"in_position": geometry.positions, "in_normal": geometry.normals, "in_uv": geometry.uvs}
        attributes |= {"in_color": colors, **more}
        indices = geometry.indices
        if welded:  # positions alone, so a cube has 8 vertices and not 24
            positions, where = np.unique(geometry.positions, axis=0, return_inverse=True)
            attributes, indices = {"in_position": positions}, where.ravel()[indices]
        self._buffers = [
            (LOCATIONS[name], context.buffer(np.ascontiguousarray(values, "f4")), f"{values.shape[1]}f")
            for name, values in attributes.items()
            if values is not None
        ]
        self._indices = context.buffer(np.ascontiguousarray(indices, "i4"))
        self._arrays: WeakKeyDictionary[Program, moderngl.VertexArray] = WeakKeyDictionary()

    def draw(self, program: Program, buffers: Sequence[moderngl.Buffer], start: int, count: int) -> None:
        """`buffers` hold the instances' placed rows, and their extra ones if the program reads those."""
        array = self._arrays.get(program)
        if array is None:
            array = self._arrays[program] = buffers[0].ctx.vertex_array(program.gl, [], self._indices)
            for location, buffer, layout in self._buffers:
                array.bind(location, "f", buffer, layout)
        for buffer, names in zip(buffers, (PLACED, EXTRA), strict=False):
            stride = 16 * len(names)
            for k, name in enumerate(names):  # OpenGL 3.3 has no base instance, so the offset goes here
                array.bind(
                    LOCATIONS[name],
                    "f",
                    buffer,
                    "4f",
                    offset=start * stride + 16 * k,
                    stride=stride,
                    divisor=1,
                )
        array.render(vertices=self._indices.size // 4, instances=count)


class Gpu:
    """One context, with its programs and its copies of assets."""

    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self.software = is_software(context)
        self.programs = Programs(context)
        self.instances = context.buffer(reserve=4, dynamic=True)
        """For lines and the HUD, which are made anew each frame."""
        self.draw_calls = 0
        self._meshes: WeakKeyDictionary[Geometry, dict[bool, GpuMesh]] = WeakKeyDictionary()
        self._textures: WeakKeyDictionary[Texture, dict[Any, tuple[moderngl.Texture, Array]]] = (
            WeakKeyDictionary()
        )
        self.made_from: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
        """Other copies, each under its original."""
        self._samplers: dict[tuple[object, ...], moderngl.Sampler] = {}

    def mesh(self, geometry: Geometry, welded: bool = False) -> GpuMesh:
        copies = self._meshes.setdefault(geometry, {})
        if welded not in copies:
            copies[welded] = GpuMesh(self.context, geometry, welded)
        return copies[welded]

    def texture(self, texture: Texture, srgb: bool, cutoff: float | None = None) -> moderngl.Texture:
        """`cutoff` is None if its alpha is ignored, 0 if that blends, and otherwise a mask's."""
        copies, pixels, is_drawn = (
            self._textures.setdefault(texture, {}),
            texture.pixels,
            isinstance(texture, RenderTexture),
        )
        key = srgb, None if is_drawn or texture.changing or alpha_mode(texture) == "opaque" else cutoff
        copy, source = copies.get(key, (None, None))
        if copy is not None and (source is pixels or is_drawn):
            return copy
        size, most = pixels.shape[1::-1], self.context.info["GL_MAX_TEXTURE_SIZE"]
        require(
            max(size) <= most, f"a texture is {size[0]}x{size[1]}, but this GPU takes {most} pixels a side"
        )
        if copy is None or copy.size != size:
            copy = self.context.texture(size, 4, internal_format=GL_SRGB8_ALPHA8 if srgb else None)
            copy.repeat_x = copy.repeat_y = False
        copy.write(np.ascontiguousarray(pixels if key[1] is None else without_fringe(pixels)))
        copy.build_mipmaps(max_level=1000 if texture.mipmaps else 0)
        if key[1] and texture.mipmaps:
            self.context.finish()  # a busy driver may answer the read before it has built the mipmaps
            for level, alpha in enumerate(coverage_mipmaps(pixels[..., 3], key[1]), 1):
                smaller = np.frombuffer(copy.read(level), np.uint8).reshape(*alpha.shape, 4)
                copy.write(np.dstack([smaller[..., :3], alpha]), level=level)
        copies[key] = copy, pixels
        return copy

    def bind_maps(
        self, recipe: MaterialBinding, program: Program, anisotropy: int, cutoff: float | None
    ) -> None:
        if (
            self.software and recipe.samplers
        ):  # where a shader's own coordinates leap, llvmpipe's takes minutes
            anisotropy = 1
        sampler = self.sampler(
            recipe.smooth, recipe.wraps[0] == "repeat", recipe.wraps[1] == "repeat", anisotropy
        )
        # An upload goes through the last texture unit, which may be one of these, so all uploads come first.
        textures = {}
        for name, image in recipe.maps.items():
            unit = UNITS.get(name, UNITS["texture_map"])
            own_cutoff = cutoff if name == "texture" else None
            textures[unit] = self.texture(resolve_texture(image), MAPS[name], own_cutoff)
        for unit, (name, image) in enumerate(recipe.samplers.items(), len(UNITS)):
            textures[unit] = self.texture(resolve_texture(image), srgb=False)
            program.set({name: unit})
        for unit, texture in textures.items():
            texture.use(unit)
            sampler.use(unit)

    def state(self, framebuffer: moderngl.Framebuffer, flags: int, *, write_depth: bool) -> None:
        """Draw into a framebuffer with only these flags on, whatever came before."""
        framebuffer.depth_mask = write_depth
        framebuffer.use()
        self.context.enable_only(flags)
        self.context.front_face, self.context.depth_func = "ccw", "<="
        self.context.blend_func = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA

    def sampler(self, smooth: bool, repeat_x: bool, repeat_y: bool, anisotropy: int) -> moderngl.Sampler:
        key = (smooth, repeat_x, repeat_y, anisotropy)
        if key not in self._samplers:
            linear = moderngl.LINEAR_MIPMAP_LINEAR, moderngl.LINEAR
            nearest = moderngl.NEAREST_MIPMAP_LINEAR, moderngl.NEAREST
            self._samplers[key] = self.context.sampler(
                repeat_x,
                repeat_y,
                filter=linear if smooth else nearest,
                anisotropy=anisotropy if smooth else 1,
            )
        return self._samplers[key]


def refill(buffer: moderngl.Buffer, data: Array) -> None:
    """Give a buffer new contents without waiting for draws that use the old ones."""
    buffer.orphan(max(data.nbytes, 4))
    buffer.write(data)
