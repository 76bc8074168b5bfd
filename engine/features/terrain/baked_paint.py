"""A Terrain's paints as vertex colours, for a bake of light. They are laid as coats.glsl lays them."""

from collections.abc import Sequence

import numpy as np

from engine import Geometry, Material
from engine.kernels import Array, to_linear, to_srgb
from engine.plugin import Image, resolve_texture

from .terrain import HEIGHT_BLEND, MASK_CHANNELS, SLOPE_BLEND, Terrain, TerrainPaint

MATTE = Material(roughness=1, alpha="opaque")
_MOST_SPLIT_TRIANGLES = 20_000
"""A coarse ground's triangles are split, up to this many, so that they show where each paint lies."""
_ROWS_AVERAGED = 32
_CHANNELS_IN_MASK = 4
_QUARTERS = np.array([(0, 3, 5), (3, 1, 4), (5, 4, 2), (3, 4, 5)])
"""Of a triangle's three corners, and then the middles of its three edges."""

# The numbers of a vertex.
_POSITION = slice(0, 3)
_NORMAL = slice(3, 6)
_UV = slice(6, 8)


def with_paint_in_vertices(meshes: Sequence[Geometry], terrain: Terrain, matrix: Array) -> Geometry:
    """A Terrain's chunks as one geometry. `matrix` is its world matrix."""
    triangles = np.concatenate([_triangles_of(mesh) for mesh in meshes])
    while len(terrain.paints) > 1 and len(_QUARTERS) * len(triangles) <= _MOST_SPLIT_TRIANGLES:
        triangles = _split(triangles)
    vertices = triangles.reshape(-1, triangles.shape[2])
    colors = to_srgb(_colors_at(vertices, terrain, matrix))
    return Geometry(vertices[:, _POSITION], normals=vertices[:, _NORMAL], colors=colors)


def _triangles_of(mesh: Geometry) -> Array:
    assert mesh.uvs is not None
    triangles: Array = np.hstack([mesh.positions, mesh.normals, mesh.uvs])[mesh.indices]
    return triangles


def _split(triangles: Array) -> Array:
    middles = (triangles + np.roll(triangles, -1, axis=1)) / 2
    quarters: Array = np.concatenate([triangles, middles], axis=1)[:, _QUARTERS]
    return quarters.reshape(-1, *triangles.shape[1:])


def _colors_at(vertices: Array, terrain: Terrain, matrix: Array) -> Array:
    """They are linear. The first coat covers everything."""
    colors = np.zeros((len(vertices), 3))
    heights = np.dot(vertices[:, _POSITION], matrix[:3, 1]) + matrix[3, 1]
    normals = np.dot(vertices[:, _NORMAL], np.linalg.pinv(matrix[:3, :3]).T)
    slopes = np.arctan2(np.hypot(normals[:, 0], normals[:, 2]), normals[:, 1])
    for index, paint in enumerate(terrain.paints):
        cover = np.ones(len(vertices))
        if index > 0:
            cover *= to_linear(paint.color)[3]
            cover *= _faded_in(slopes, paint.steeper_than, SLOPE_BLEND)
            cover *= _faded_in(heights, paint.higher_than, HEIGHT_BLEND)
        if index > 0 and paint.channel:
            mask, channel = divmod(MASK_CHANNELS.index(paint.channel), _CHANNELS_IN_MASK)
            cover *= _mask_at((terrain.mask, terrain.mask2)[mask], channel, vertices[:, _UV])
        colors += (_average_color(paint) - colors) * cover[:, None]
    return colors


def _faded_in(values: Array, least: float | None, blend: float) -> Array | float:
    if least is None:
        return 1.0
    shares = (0.5 + 0.5 * (values - least) / blend).clip(0, 1)
    eased: Array = shares * shares * (3 - 2 * shares)
    return eased


def _mask_at(mask: Image | None, channel: int, uvs: Array) -> Array | float:
    """From 0 to 1, by the nearest pixel."""
    if mask is None:
        return 1.0
    pixels = resolve_texture(mask).pixels
    height, width, _ = pixels.shape
    rows = (uvs[:, 1] * height).astype(int).clip(0, height - 1)
    columns = (uvs[:, 0] * width).astype(int).clip(0, width - 1)
    shares: Array = pixels[rows, columns, channel] / 255
    return shares


def _average_color(paint: TerrainPaint) -> Array:
    color: Array = to_linear(paint.color[:3])
    if paint.texture:
        pixels = resolve_texture(paint.texture).pixels
        step = max(1, len(pixels) // _ROWS_AVERAGED)
        color = color * to_linear(pixels[::step, ::step, :3] / 255).mean(axis=(0, 1))
    return color
