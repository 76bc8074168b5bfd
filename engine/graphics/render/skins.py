"""Skins on the GPU: their vertices, and the poses of the instances that are drawn."""

from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from engine.assets.geometry import Geometry, is_flat
from engine.assets.skinning import SkinnedPart
from engine.errors import require
from engine.graphics.render.gpu import Gpu, GpuMesh
from engine.graphics.render.programs import UNITS
from engine.maths.vec import Array

WIDTH = 2048
"""Of the textures that shaders read as lists, in texels."""


class Shelf:
    """A list of vec4s in a texture, since moderngl has no buffer textures."""

    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self._values, self._used = np.empty((WIDTH, 4), np.float32), 0
        self._texture: moderngl.Texture | None = None

    def fill(self, parts: list[Array]) -> None:
        self._used = 0
        for part in parts:
            self._add(part)
        self._upload()

    def _add(self, values: Array) -> None:
        start, self._used = self._used, self._used + values.size // 4
        if self._used > len(self._values):
            self._values = np.resize(self._values, (-(-self._used * 3 // (2 * WIDTH)) * WIDTH, 4))
        self._values[start : self._used] = values.reshape(-1, 4)

    def _upload(self) -> None:
        if rows := -(-self._used // WIDTH):
            most = self._context.info["GL_MAX_TEXTURE_SIZE"]
            require(rows <= most, f"this GPU can pose at most {most * WIDTH // 3:,} joints in one picture")
            if not self._texture or self._texture.height < rows:
                self._texture = self._context.texture(
                    (WIDTH, min(most, len(self._values) // WIDTH)), 4, dtype="f4"
                )
                self._texture.filter = moderngl.NEAREST, moderngl.NEAREST
            self._texture.write(self._values[: rows * WIDTH], (0, 0, WIDTH, rows))

    def use(self, sampler: str) -> None:
        if self._texture:
            self._texture.use(UNITS[sampler])


class GpuSkin:
    """Vertices that agree in all that is drawn are welded, since each costs a dozen texture reads.

    A `faceted` one drops its normals, and finds them for each pixel.
    """

    def __init__(self, context: moderngl.Context, skin: SkinnedPart, faceted: bool) -> None:
        g, (vertex, target, delta) = skin.geometry, skin.morph_deltas
        assert skin.joints is not None and skin.weights is not None
        counts = np.bincount(vertex, minlength=len(g.positions))
        spans = np.column_stack([(counts.cumsum() - counts) * (counts > 0), counts])
        extra = {"in_bones": skin.joints, "in_weights": skin.weights} | (
            {"in_morphs": spans} if len(vertex) else {}
        )
        drawn = [g.positions, None if faceted else g.normals, g.uvs, g.colors, *extra.values()]
        rows = np.hstack([each for each in drawn if each is not None], dtype=np.float32) + np.float32(0)
        _, first, where = np.unique(
            rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True, return_inverse=True
        )
        kept = np.sort(first)  # in their old order, which suits the vertex cache
        uvs, colors = (None if each is None else each[kept] for each in (g.uvs, g.colors))
        welded = Geometry(
            g.positions[kept], kept.searchsorted(first[where])[g.indices], g.normals[kept], uvs, colors
        )
        self.mesh = GpuMesh(context, welded, False, {name: each[kept] for name, each in extra.items()})
        self.defines: list[tuple[str, object]] = [("INFLUENCES", int((skin.weights > 0).sum(axis=1).max()))]
        self.defines += [("MORPHS", 1)] * bool(len(vertex)) + [("FACETED", 1)] * faceted
        self.offsets = Shelf(context)
        self.offsets.fill([np.column_stack([delta[:, :3], target, delta[:, 3:], target])])


def gpu_skin(gpu: Gpu, skin: SkinnedPart, needs_normals: bool) -> GpuSkin:
    made: WeakKeyDictionary[SkinnedPart, dict[bool, GpuSkin]] = gpu.made_from
    copies, faceted = made.setdefault(skin, {}), not needs_normals and is_flat(skin.geometry)
    if faceted not in copies:
        copies[faceted] = GpuSkin(gpu.context, skin, faceted)
    return copies[faceted]
