"""Geometry and textures on the GPU. Each copy goes when its original does."""

from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.texture import Texture
from engine.errors import require
from engine.maths.colors import to_linear
from engine.maths.vec import Array
from engine.render.context import is_software
from engine.render.programs import Program, Programs

GL_SRGB8_ALPHA8 = 0x8C43
INSTANCE_BYTES = 64
_SKIN = {"bones": 8, "weights": 9, "morphs": 10, "pose": 11}


class GpuMesh:
    """Vertex buffers at the fixed locations of shaders/instance.glsl."""

    def __init__(
        self, context: moderngl.Context, geometry: Geometry, welded: bool, extra: Mapping[str, Array] = {}
    ) -> None:
        colors = None if geometry.colors is None else to_linear(geometry.colors)
        attributes = [geometry.positions, geometry.normals, geometry.uvs, colors]
        indices = geometry.indices
        if welded:  # positions alone, so a cube has 8 vertices and not 24
            positions, where = np.unique(geometry.positions, axis=0, return_inverse=True)
            attributes, indices = [positions], where.ravel()[indices]
        self._buffers = [
            (location, context.buffer(np.ascontiguousarray(values, "f4")), f"{values.shape[1]}f")
            for location, values in (*enumerate(attributes), *((_SKIN[name], v) for name, v in extra.items()))
            if values is not None
        ]
        self._indices = context.buffer(np.ascontiguousarray(indices, "i4"))
        self._arrays: WeakKeyDictionary[Program, moderngl.VertexArray] = WeakKeyDictionary()

    def draw(
        self,
        program: Program,
        instances: moderngl.Buffer,
        start: int,
        count: int,
        poses: moderngl.Buffer | None = None,
    ) -> None:
        array = self._arrays.get(program)
        if array is None:
            array = self._arrays[program] = instances.ctx.vertex_array(program.gl, [], self._indices)
            for location, buffer, layout in self._buffers:
                array.bind(location, "f", buffer, layout)
        for k in range(4):  # OpenGL 3.3 has no base instance, so the offset goes into the binding
            array.bind(
                4 + k,
                "f",
                instances,
                "4f",
                offset=start * INSTANCE_BYTES + 16 * k,
                stride=INSTANCE_BYTES,
                divisor=1,
            )
        if poses:
            array.bind(_SKIN["pose"], "i", poses, "2i", offset=8 * start, stride=8, divisor=1)
        array.render(vertices=self._indices.size // 4, instances=count)


class Gpu:
    """One context, with its programs and its copies of assets."""

    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self.software = is_software(context)
        self.programs = Programs(context)
        self.instances = context.buffer(reserve=INSTANCE_BYTES, dynamic=True)
        """For lines and the HUD, which are made anew each frame."""
        self.draw_calls = 0
        self._meshes: WeakKeyDictionary[Geometry, dict[bool, GpuMesh]] = WeakKeyDictionary()
        self._textures: WeakKeyDictionary[Texture, dict[bool, moderngl.Texture]] = WeakKeyDictionary()
        self.made_from: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
        """Other copies, each under its original."""
        self._samplers: dict[tuple[object, ...], moderngl.Sampler] = {}

    def mesh(self, geometry: Geometry, welded: bool = False) -> GpuMesh:
        copies = self._meshes.setdefault(geometry, {})
        if welded not in copies:
            copies[welded] = GpuMesh(self.context, geometry, welded)
        return copies[welded]

    def texture(self, texture: Texture, srgb: bool) -> moderngl.Texture:
        copies = self._textures.setdefault(texture, {})
        if srgb not in copies:
            size, most = texture.pixels.shape[1::-1], self.context.info["GL_MAX_TEXTURE_SIZE"]
            require(
                max(size) <= most,
                f"a texture is {size[0]}x{size[1]}, but this GPU takes {most} pixels a side",
            )
            copy = self.context.texture(
                size, 4, texture.pixels, internal_format=GL_SRGB8_ALPHA8 if srgb else None
            )
            copy.build_mipmaps()
            copy.repeat_x = copy.repeat_y = False
            copies[srgb] = copy
        return copies[srgb]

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
