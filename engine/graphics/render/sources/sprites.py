"""The sources of draws for sprites, particles and decals. Each is a picture on a simple shape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from weakref import WeakValueDictionary

import numpy as np

from engine.assets.loading import resolve_model, resolve_texture
from engine.assets.material import Image, Material
from engine.assets.texture import Texture
from engine.ecs.base_world import column_table
from engine.ecs.extensions import timing
from engine.ecs.storage.column_table import ColumnTable
from engine.graphics.components.mesh import DECAL_LAYERS, MAX_LODS, Decal, Sprite
from engine.graphics.components.particles import STYLE, particles_of
from engine.graphics.render.instances import BITS_PER_NUMBER, SPRITE_ROLL, UV_WINDOW
from engine.graphics.render.sources.culling import Candidates, KeyColumns, ModelBounds, unpack_sort_key
from engine.graphics.render.sources.draw_key import Draw, DrawKey, draw_key
from engine.graphics.render.sources.draw_list import Components, DrawList
from engine.graphics.render.sources.packing import SRGB_TO_LINEAR, pack_particles
from engine.graphics.render.sources.volumes import CAMERA
from engine.maths.vec import Array

# The radii of the spheres around a 1 m square and a 1 m cube.
_QUAD_RADIUS = 0.71
_CUBE_RADIUS = 0.87
_SPOT_SIDE = 64
_NO_LAYERS = np.zeros(0, np.int64)
_billboard_materials: WeakValueDictionary[Image, Material] = WeakValueDictionary()


@dataclass(eq=False)
class _PictureGroup:
    """Sprites or decals that share a draw call."""

    texture: Image
    key: DrawKey
    is_varied = False
    reads_extra = False


def draw_sprites(draw_list: DrawList) -> None:
    sprites = column_table(draw_list.world, Sprite)
    if not sprites.count:
        return
    for group, start, count in _pack_pictures(draw_list, sprites, "alpha", _QUAD_RADIUS, _sprite_group):
        key = group.key
        run = slice(start, start + count)
        slots = sprites.slots(draw_list.rows[run])
        rolls = sprites["roll"][slots]
        sheets = sprites["sheet"][slots]
        if rolls.any() or (sheets.round() > 1).any():
            grids = np.nan_to_num(sheets).round().clip(1)
            draw_list.extra[run, UV_WINDOW] = _frame_windows(group.texture, grids, sprites["frame"][slots])
            draw_list.extra[run, SPRITE_ROLL] = rolls
            key = billboard_key(group.texture, key.alpha, is_windowed=True)
        draw_list.draws[CAMERA].append(Draw(key, start, count))


def _sprite_group(sprites: ColumnTable, packed_key: int) -> _PictureGroup:
    sort_key = unpack_sort_key(packed_key)
    texture = sprites.pools["texture"].values[sort_key.material] or _soft_spot()
    return _PictureGroup(texture, billboard_key(texture, sprites.pools["alpha"].values[sort_key.lods]))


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
    particles = particles_of(draw_list.world)
    if not particles or not draw_list.volumes.camera_sees(0):
        return
    styles = particles.rows[:, STYLE].astype(np.int32)
    lag = particles.dt * (1 - timing(draw_list.world).alpha)
    eye = draw_list.volumes.eye
    for style, (texture, alpha) in enumerate(particles.styles):
        (chosen,) = (styles == style).nonzero()
        if len(chosen):
            run = draw_list.reserve(len(chosen))
            draw_list.rows[run] = 0
            pack_particles(particles.rows, chosen, lag, eye, SRGB_TO_LINEAR, draw_list.placed[run])
            key = billboard_key(texture or _soft_spot(), alpha)
            draw_list.draws[CAMERA].append(Draw(key, run.start, len(chosen)))


def draw_decals(draw_list: DrawList) -> None:
    decals = column_table(draw_list.world, Decal)
    if not decals.count or not draw_list.volumes.camera_sees(0):
        return
    layer_lists = decals.pools["layers"].values
    are_any_limited = any(layers is not None for layers in layer_lists)
    for group, start, count in _pack_pictures(draw_list, decals, "material", _CUBE_RADIUS, _decal_group):
        key = group.key
        if are_any_limited:
            run = slice(start, start + count)
            indices = decals["layers"][decals.slots(draw_list.rows[run])]
            bits = np.array([_layer_bits(layers) for layers in layer_lists])[indices]
            if bits.max() >= 0:
                draw_list.extra[run, UV_WINDOW] = bits
                key = draw_key(key.geometry, key.material, "decal", key.mirrored, defines=("LAYERED",))
        draw_list.draws[CAMERA].append(Draw(key, start, count))


def _layer_bits(layers: Sequence[int] | None) -> list[int]:
    """A bit for each layer, as shaders/surface.frag reads them. Negative numbers stand for every layer."""
    if layers is None:
        return [-1] * (DECAL_LAYERS // BITS_PER_NUMBER)
    numbers = [0] * (DECAL_LAYERS // BITS_PER_NUMBER)
    for layer in layers:
        numbers[layer // BITS_PER_NUMBER] |= 1 << layer % BITS_PER_NUMBER
    return numbers


def _decal_group(decals: ColumnTable, packed_key: int) -> _PictureGroup:
    sort_key = unpack_sort_key(packed_key)
    material = decals.pools["material"].values[sort_key.lods] or Material(roughness=1)
    texture = decals.pools["texture"].values[sort_key.material] or material.texture or _soft_spot()
    material = replace(material, texture=texture, wrap="clamp", vertex_shader=None, double_sided=False)
    cube = resolve_model("cube").pieces[0].geometry
    return _PictureGroup(texture, draw_key(cube, material, "decal", sort_key.mirrored))


def _pack_pictures(
    draw_list: DrawList,
    table: ColumnTable,
    second_field: str,
    radius: float,
    group_of: Callable[[ColumnTable, int], _PictureGroup],
) -> list[tuple[_PictureGroup, int, int]]:
    """Cull and pack components that all have one shape, grouped by their texture and by one more field.

    A SortKey's `material` is then the texture's index in its pool, and its `lods` is the other field's.
    """
    layers = table["layer"] if "layer" in table.columns else _NO_LAYERS
    is_visible = table["visible"]
    components = Components(
        table.end,
        Candidates(table.row_of, is_visible, is_visible, layers, table["color"]),
        KeyColumns(np.zeros(table.end, np.int32), table["texture"], table[second_field]),
        _one_shape(radius, len(table.pools[second_field].values)),
    )
    return draw_list.pack_visible(table.cls, components, partial(group_of, table))


@lru_cache(maxsize=8)
def _one_shape(radius: float, lods_count: int) -> ModelBounds:
    radii = np.array([radius])
    no_lods = np.zeros((1 + lods_count, MAX_LODS + 1))
    none = np.zeros(0, np.int32)
    return ModelBounds(np.zeros((1, 3)), radii, radii, no_lods, np.zeros(0, bool), none, none)


def billboard_key(texture: Image, alpha: str, *, is_windowed: bool = False) -> DrawKey:
    """The key of a picture that faces the camera. A windowed one shows a part of it, and may roll."""
    material = _billboard_materials.get(texture)
    if material is None:
        material = Material(texture=texture, unlit=True, wrap="clamp")
        _billboard_materials[texture] = material
    quad = resolve_model("quad").pieces[0].geometry
    return draw_key(quad, material, alpha, billboard=True, defines=("WINDOWED",) if is_windowed else ())


@cache
def _soft_spot() -> Texture:
    """The picture of whatever has no texture: white, fading out toward a circle."""
    across = np.linspace(-1, 1, _SPOT_SIDE)
    x, y = np.meshgrid(across, across)
    alpha = (1 - x * x - y * y).clip(0) ** 2
    pixels = np.full((_SPOT_SIDE, _SPOT_SIDE, 4), 255, np.uint8)
    pixels[..., 3] = (alpha * 255).round()
    return Texture(pixels)
