"""The sources of draws for sprites, particles and decals. Each is a picture on a simple shape."""

from dataclasses import replace
from functools import cache

import numpy as np

from engine.assets.loading import resolve_model, resolve_texture
from engine.assets.material import Image, Material
from engine.assets.texture import Texture
from engine.ecs.base_world import column_table
from engine.ecs.extensions import timing
from engine.ecs.storage.column_table import ColumnTable
from engine.graphics.components.mesh import MAX_LODS, Decal, Sprite
from engine.graphics.components.particles import STYLE, particles_of
from engine.graphics.render.instances import SPRITE_ROLL, UV_WINDOW
from engine.graphics.render.sources.culling import (
    SRGB_TO_LINEAR,
    KeyColumns,
    ModelBounds,
    SortKey,
    pack_particles,
    unpack_sort_key,
)
from engine.graphics.render.sources.draw_key import DrawKey
from engine.graphics.render.sources.draw_list import DrawList
from engine.maths.vec import Array

# The radii of the spheres around a 1 m square and a 1 m cube.
_QUAD_RADIUS = 0.71
_CUBE_RADIUS = 0.87
_SPOT_SIDE = 64


def draw_sprites(draw_list: DrawList) -> None:
    sprites = column_table(draw_list.world, Sprite)
    if draw_list.request.for_shadows or not sprites.count:
        return
    for sort_key, run in _pack_pictures(draw_list, sprites, "alpha", _QUAD_RADIUS):
        texture = sprites.pools["texture"].values[sort_key.material] or _soft_spot()
        key = _billboard_key(texture, sprites.pools["alpha"].values[sort_key.lods])
        slots = sprites.slots(draw_list.rows[run])
        rolls = sprites["roll"][slots]
        grids = np.nan_to_num(sprites["sheet"][slots]).round().clip(1)
        if rolls.any() or (grids > 1).any():
            draw_list.extra[run, UV_WINDOW] = _frame_windows(texture, grids, sprites["frame"][slots])
            draw_list.extra[run, SPRITE_ROLL] = rolls
            key = key._replace(defines=("WINDOWED",))
        draw_list.add(key, run)


def _frame_windows(texture: Image, grids: Array, frames: Array) -> Array:
    """The scale and offset of the UVs that show each sprite's frame. A grid is (columns, rows)."""
    frames = np.floor(frames + 1e-9) % grids.prod(axis=1)
    columns = grids[:, 0]
    cells = np.column_stack([frames % columns, frames // columns])
    # Staying half a texel inside a frame keeps its neighbours from bleeding into it.
    height, width = resolve_texture(texture).pixels.shape[:2]
    inset = np.where(grids > 1, (0.5 / width, 0.5 / height), 0.0)
    return np.hstack([1 / grids - 2 * inset, cells / grids + inset])


def draw_particles(draw_list: DrawList) -> None:
    request = draw_list.request
    particles = particles_of(draw_list.world)
    if request.for_shadows or not particles or not request.sees(0):
        return
    styles = particles.rows[:, STYLE].astype(np.int32)
    lag = particles.dt * (1 - timing(draw_list.world).alpha)
    for style, (texture, alpha) in enumerate(particles.styles):
        chosen = np.flatnonzero(styles == style)
        if len(chosen):
            run = draw_list.reserve(len(chosen))
            pack_particles(
                particles.rows, chosen, lag, request.volume.eye, SRGB_TO_LINEAR, draw_list.placed[run]
            )
            draw_list.add(_billboard_key(texture or _soft_spot(), alpha), run)


def draw_decals(draw_list: DrawList) -> None:
    decals = column_table(draw_list.world, Decal)
    if draw_list.request.for_shadows or not decals.count or not draw_list.request.sees(0):
        return
    cube = resolve_model("cube").pieces[0].geometry
    for sort_key, run in _pack_pictures(draw_list, decals, "material", _CUBE_RADIUS):
        material = decals.pools["material"].values[sort_key.lods] or Material(roughness=1)
        texture = decals.pools["texture"].values[sort_key.material] or material.texture or _soft_spot()
        material = replace(material, texture=texture, wrap="clamp", vertex_shader=None, double_sided=False)
        draw_list.add(DrawKey(cube, material, "decal", sort_key.mirrored), run)


def _pack_pictures(
    draw_list: DrawList, table: ColumnTable, second_field: str, radius: float
) -> list[tuple[SortKey, slice]]:
    """Cull and pack components that all have one shape, grouped by their texture and by one more field.

    A SortKey's `material` is then the texture's index in its pool, and its `lods` is the other field's.
    """
    radii = np.array([radius])
    no_lods = np.zeros((1 + len(table.pools[second_field].values), MAX_LODS + 1))
    bounds = ModelBounds(np.zeros((1, 3)), radii, radii, no_lods, has_vertex_shader=np.zeros(0, bool))
    columns = KeyColumns(np.zeros(table.end, np.int32), table["texture"], table[second_field])
    return [(unpack_sort_key(key), run) for key, run in draw_list.pack_visible(table, columns, bounds)]


def _billboard_key(texture: Image, alpha: str) -> DrawKey:
    material = Material(texture=texture, unlit=True, wrap="clamp")
    return DrawKey(resolve_model("quad").pieces[0].geometry, material, alpha, billboard=True)


@cache
def _soft_spot() -> Texture:
    """The picture of whatever has no texture: white, fading out toward a circle."""
    across = np.linspace(-1, 1, _SPOT_SIDE)
    x, y = np.meshgrid(across, across)
    alpha = (1 - x * x - y * y).clip(0) ** 2
    pixels = np.full((_SPOT_SIDE, _SPOT_SIDE, 4), 255, np.uint8)
    pixels[..., 3] = (alpha * 255).round()
    return Texture(pixels)
