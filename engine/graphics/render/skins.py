"""Skinned meshes on the GPU: their vertices, and the textures that hold poses and morph targets."""

import math
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from engine.assets.geometry import Geometry, is_flat
from engine.assets.skinning import SkinnedPart
from engine.errors import require
from engine.graphics.render.gpu import Gpu, GpuMesh
from engine.graphics.render.programs import UNITS
from engine.graphics.render.sources.draw_key import VertexSections
from engine.graphics.render.texture_ring import TextureRing
from engine.maths.vec import Array

WIDTH = 2048
"""The width of a ListTexture in texels. `item` in shaders/common.glsl has the same number."""
_GROWTH = 1.5


class ListTexture:
    """A list of vec4s that shaders read by index. It is a 2D texture, as moderngl has no buffer ones."""

    def __init__(self, gpu: Gpu) -> None:
        self._context = gpu.context
        self._commands = gpu.commands
        self._texels = np.empty((WIDTH, 4), np.float32)
        self._ring = TextureRing()
        self.texture: moderngl.Texture | None = None
        """The one that holds the list, unless that has always been empty."""

    def fill(self, arrays: Sequence[Array]) -> None:
        """Replace the list with the numbers of these arrays, each of which fills a whole number of texels.

        It may be filled once in a picture.
        """
        count = sum([array.size for array in arrays]) // 4
        if count > len(self._texels):
            self._grow(count)
        start = 0
        for array in arrays:
            end = start + array.size // 4
            self._texels[start:end].reshape(array.shape)[...] = array
            start = end
        if count:
            self._upload(width=min(count, WIDTH), rows=math.ceil(count / WIDTH))

    def bind(self, sampler: str) -> None:
        """Bind it to the texture unit of a sampler."""
        if self.texture:
            self._commands.bind_texture(UNITS[sampler], self.texture)

    def _grow(self, count: int) -> None:
        max_rows = self._context.info["GL_MAX_TEXTURE_SIZE"]
        message = f"this GPU can pose at most {max_rows * WIDTH // 3:,} joints in one picture"
        require(count <= max_rows * WIDTH, message)
        rows = min(math.ceil(count * _GROWTH / WIDTH), max_rows)
        self._texels = np.empty((rows * WIDTH, 4), np.float32)

    def _upload(self, width: int, rows: int) -> None:
        size = WIDTH, len(self._texels) // WIDTH
        self.texture = self._ring.take_turn(size)
        if not self.texture:
            self.texture = self._ring.add(self._context.texture(size, 4, dtype="f4"))
            self.texture.filter = moderngl.NEAREST, moderngl.NEAREST
        self._commands.write_texture(self.texture, self._texels[: width * rows], (0, 0, width, rows))


class GpuSkin:
    """A SkinnedPart on the GPU. A `faceted` one ignores its normals, and finds them for each pixel."""

    def __init__(self, gpu: Gpu, part: SkinnedPart, sections: VertexSections | None, faceted: bool) -> None:
        assert part.joints is not None and part.weights is not None
        vertex, target, delta = part.morph_deltas
        attributes = {"in_joints": part.joints, "in_weights": part.weights}
        influences = int((part.weights > 0).sum(axis=1).max())
        self.defines: list[tuple[str, object]] = [("INFLUENCES", influences)]
        if len(vertex) or sections:
            numbers = sections.numbers if sections else np.zeros(len(part.joints))
            attributes["in_lookups"] = np.column_stack([_morph_spans(part), numbers])
        if len(vertex):
            self.defines.append(("MORPHS", 1))
        if faceted:
            self.defines.append(("FACETED", 1))
        self.mesh = _welded_mesh(gpu.context, part.geometry, attributes, faceted)
        self.morph_deltas = ListTexture(gpu)
        """Two texels for each delta: what it adds to the position and to the normal, each with its target."""
        self.morph_deltas.fill([np.column_stack([delta[:, :3], target, delta[:, 3:], target])])


def gpu_skin(gpu: Gpu, part: SkinnedPart, sections: VertexSections | None, needs_normals: bool) -> GpuSkin:
    """The GPU's copy of a part. It is made once, and goes when the part does."""
    copies_by_part: WeakKeyDictionary[SkinnedPart, dict[bool, GpuSkin]] = gpu.made_from
    copies = copies_by_part.setdefault(part, {})
    faceted = not needs_normals and is_flat(part.geometry)
    if faceted not in copies:
        copies[faceted] = GpuSkin(gpu, part, sections, faceted)
    return copies[faceted]


def sectioned_mesh(gpu: Gpu, geometry: Geometry, sections: VertexSections) -> GpuMesh:
    """The GPU's copy of a rigid geometry whose vertices know their sections. It goes when those do."""
    copies: WeakKeyDictionary[VertexSections, GpuMesh] = gpu.made_from
    if sections not in copies:
        no_morphs = np.zeros((len(sections.numbers), 2))
        lookups = np.column_stack([no_morphs, sections.numbers])
        copies[sections] = GpuMesh(gpu.context, geometry, False, {"in_lookups": lookups})
    return copies[sections]


def _morph_spans(part: SkinnedPart) -> Array:
    """For each vertex, the index of its first morph delta and the count of them."""
    counts = np.bincount(part.morph_deltas.vertex, minlength=len(part.geometry.positions))
    # All vertices with no delta start at 0, so that they can be welded.
    starts = np.where(counts > 0, counts.cumsum() - counts, 0)
    return np.column_stack([starts, counts])


def _welded_mesh(
    context: moderngl.Context, geometry: Geometry, attributes: dict[str, Array], faceted: bool
) -> GpuMesh:
    """Merge the vertices that agree in all that is drawn, since each costs a dozen texture reads."""
    normals = None if faceted else geometry.normals
    columns = [geometry.positions, normals, geometry.uvs, geometry.colors, *attributes.values()]
    vertices = np.hstack([column for column in columns if column is not None], dtype=np.float32)
    vertices += np.float32(0)  # This turns -0.0 into 0.0, so that equal numbers have equal bytes.
    vertex_bytes = vertices.view(f"V{vertices[0].nbytes}").ravel()
    _, first_of_group, group_of_vertex = np.unique(vertex_bytes, return_index=True, return_inverse=True)

    survivors = np.sort(first_of_group)  # Their old order suits the vertex cache.
    new_indices = survivors.searchsorted(first_of_group[group_of_vertex])
    welded = Geometry(
        geometry.positions[survivors],
        new_indices[geometry.indices],
        geometry.normals[survivors],
        None if geometry.uvs is None else geometry.uvs[survivors],
        None if geometry.colors is None else geometry.colors[survivors],
    )
    return GpuMesh(context, welded, False, {name: values[survivors] for name, values in attributes.items()})
