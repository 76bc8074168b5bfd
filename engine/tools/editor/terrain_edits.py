"""The edits to a Terrain: making one, its pictures, its paints and its scattering. Each is one undo step."""

import io
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from engine import Scatter, Terrain, TerrainPaint
from engine.assets.loading import load_model, resolve_texture
from engine.assets.paths import locate
from engine.assets.primitives import PRIMITIVES
from engine.ecs.reflect.kinds import file_path, relative_path
from engine.ecs.spatial.heightfield import Heightfield
from engine.errors import require
from engine.features.terrain import MASK_CHANNELS, MAX_PAINTS, MaskChannel, terrain_of, unscaled_heights
from engine.maths import affine, vec
from engine.maths.vec import Array
from engine.tools.editor.formatting import tidy_number
from engine.tools.editor.session import EditSession
from engine.tools.editor.tables import RawTable
from engine.tools.editor.transaction import Transaction

MASK_FIELDS = ("mask", "mask2")

_WHITE = 65535
_NEW_SIZE = 256
_NEW_SAMPLES = 513
_NEW_DEPTH = 16
"""A new Terrain's origin is so many metres under its ground, which leaves room to dig."""
_NEW_HEIGHT = 64
_HEADROOM = 8
"""When the ground passes black or white, its picture's range grows by this many metres more than it needs."""
_LEAST_SAMPLES = 129
"""An array of fewer heights a side is made finer before it is brushed."""
_MASK_PIXELS = 512
_CHANNELS_BY_PREFERENCE: tuple[MaskChannel, ...] = (
    *("red", "green", "blue", "red2", "green2", "blue2"),
    *("alpha", "alpha2"),  # These come last, since other programs show a mask that has them as see-through.
)
_NEW_PAINT_COLORS = ("#c9a972", "#7a5a3a", "#3f6b35", "#eef2f5", "#5c6066", "#b5623c", "#c8c050", "#8a9ba8")
_SCATTERED_HEIGHT = 4
"""A primitive is first scattered at about this many metres."""


def create_terrain(session: EditSession, spot: Array) -> None:
    """Add level, solid ground whose surface passes through a spot, and select it."""
    x, y, z = (tidy_number(round(float(coordinate), 3)) for coordinate in spot - (0, _NEW_DEPTH, 0))
    level = np.full((_NEW_SAMPLES, _NEW_SAMPLES), round(_WHITE * _NEW_DEPTH / _NEW_HEIGHT), np.uint16)
    with session.undo_step("Create", validate=True) as transaction:
        name = transaction.unused_name("terrain")
        path = _unused_path(session, name, "heights")
        transaction.pictures = {**transaction.pictures, path: _as_png(level)}
        transaction.entities[name] = {
            "Transform": {"position": [x, y, z]},
            "Terrain": {"heights": path.name, "size": [_NEW_SIZE, _NEW_SIZE], "height": _NEW_HEIGHT},
            "Collider": {},
        }
        session.selection = [name]


def add_scatter(session: EditSession, key: str, model: str) -> None:
    """Strew a primitive, or the model at a path, over a Terrain. Its entity is selected."""
    fields: RawTable = {"model": model, "flatter_than": "30deg"}
    low, high = load_model(model).bounds
    size = 1
    if model in PRIMITIVES:
        size = _SCATTERED_HEIGHT
        fields["size"] = [size - 1, size + 1]
    else:
        fields["model"] = relative_path(model, session.choices.folder)
    if low[1] < -(high[1] - low[1]) / 4:  # Its origin is not at its foot, nor just above its roots.
        fields["lift"] = tidy_number(round(-float(low[1]), 3))
    fields["spacing"] = tidy_number(round(size * float(max((high - low)[::2])), 1))
    fields["seed"] = max((scatter.seed or 0 for _, (scatter,) in session.world.query(Scatter)), default=0) + 1
    session.create(_plain_name(Path(model).stem), {"parent": key, "Scatter": fields})


# Heights


def heights_to_brush(terrain: Terrain) -> Array:
    """A copy of a Terrain's own heights, in metres."""
    heights = unscaled_heights(terrain) * terrain.height
    if isinstance(terrain.heights, np.ndarray) and min(heights.shape) < _LEAST_SAMPLES:
        # Each cell is cut evenly, so the ground keeps its shape.
        cuts = math.ceil((_LEAST_SAMPLES - 1) / (max(heights.shape) - 1))
        v, u = (np.linspace(0, 1, (samples - 1) * cuts + 1) for samples in heights.shape)
        heights = Heightfield(heights, terrain.size).heights_at(u, v[:, None])
    return np.array(heights, np.float32)


def set_heights(session: EditSession, key: str, label: str, heights: Array) -> None:
    """Heights that black to white can't hold get a wider range, and the ground stays where it is."""
    terrain = _terrain_of(session, key)
    lowest = float(heights.min())
    highest = float(heights.max())
    black = math.floor(lowest) - _HEADROOM if lowest < 0 else 0
    white = terrain.height
    if highest > white * (1 + 0.5 / _WHITE) or white <= 0:
        white = max(math.ceil(highest), 0) + _HEADROOM
    shades = np.rint((heights.astype(float) - black) / (white - black) * _WHITE).clip(0, _WHITE)
    with session.undo_step(label, validate=True) as transaction:
        _put_picture(session, transaction, key, "heights", shades.astype(np.uint16))
        if white - black != terrain.height:
            transaction.set_field(key, Terrain, "height", white - black)
        if black:
            _move_origin(transaction, key, black)


def _move_origin(transaction: Transaction, key: str, rise: float) -> None:
    """Move an entity along its own Y, and leave its children where they are."""
    pose = transaction.transform_of(key)
    matrix = affine.compose(vec.of(pose.position), tuple(pose.rotation), vec.of(pose.scale))
    transaction.set_pose(key, (affine.transform_point(matrix, (0.0, rise, 0.0)), pose.rotation, pose.scale))
    preview = transaction.preview
    for child in preview.with_descendants([key]):
        is_placed = transaction.has_transform(child) and not transaction.world.has(
            preview.ids[child], Scatter
        )
        if preview.parent_of(child) == key and is_placed:
            pose = transaction.transform_of(child)
            transaction.set_pose(child, (pose.position - (0, rise, 0), pose.rotation, pose.scale))


# Paints


def place_of_channel(channel: MaskChannel) -> tuple[str, int]:
    """The field of the mask that has a channel, and which of its four it is."""
    mask, index = divmod(MASK_CHANNELS.index(channel), 4)
    return MASK_FIELDS[mask], index


def mask_to_brush(terrain: Terrain, field: str) -> Array:
    """A copy of a mask's pixels. Where a Terrain has none, the paints that would use it are everywhere."""
    if image := getattr(terrain, field):
        return np.array(resolve_texture(image).pixels)
    pixels = np.full((_MASK_PIXELS, _MASK_PIXELS, 4), (0, 0, 0, 255), np.uint8)
    for paint in terrain.paints:
        if paint.channel and place_of_channel(paint.channel)[0] == field:
            pixels[..., place_of_channel(paint.channel)[1]] = 255
    return pixels


def set_masks(session: EditSession, key: str, masks: Mapping[str, Array]) -> None:
    with session.undo_step("Paint", validate=True) as transaction:
        for field, pixels in masks.items():
            _put_picture(session, transaction, key, field, pixels)


def add_paint(session: EditSession, key: str) -> None:
    """It gets a channel of its own, and shows nowhere until it is brushed on."""
    terrain = _terrain_of(session, key)
    require(len(terrain.paints) < MAX_PAINTS, f"a Terrain has at most {MAX_PAINTS} paints")
    used = {paint.channel for paint in terrain.paints}
    channel = next(channel for channel in _CHANNELS_BY_PREFERENCE if channel not in used)
    field, index = place_of_channel(channel)
    pixels = mask_to_brush(terrain, field)
    pixels[..., index] = 0
    paint = TerrainPaint(_NEW_PAINT_COLORS[_CHANNELS_BY_PREFERENCE.index(channel)], channel=channel)
    with session.undo_step("Add a paint", validate=True) as transaction:
        _put_picture(session, transaction, key, field, pixels)
        transaction.set_field(key, Terrain, "paints", (*terrain.paints, paint))


def change_paint(session: EditSession, key: str, number: int, values: Mapping[str, object]) -> None:
    paints = list(_terrain_of(session, key).paints)
    paints[number] = replace(paints[number], **values)  # type: ignore[arg-type]
    with session.undo_step("Change a paint", validate=True) as transaction:
        transaction.set_field(key, Terrain, "paints", tuple(paints))


def remove_paint(session: EditSession, key: str, number: int) -> None:
    """The Scatters that name later paints go on naming the same ones."""
    paints = list(_terrain_of(session, key).paints)
    require(len(paints) > 1, "a Terrain needs at least one paint")
    del paints[number]
    with session.undo_step("Remove a paint", validate=True) as transaction:
        transaction.set_field(key, Terrain, "paints", tuple(paints))
        for other, scatter in _scatters_on(session, key).items():
            require(
                tuple(scatter.paints) != (number,), f"{other} stands only on this paint, so change it first"
            )
            numbers = tuple(each - (each > number) for each in scatter.paints if each != number)
            transaction.set_field(other, Scatter, "paints", numbers)


def _scatters_on(session: EditSession, key: str) -> dict[str, Scatter]:
    preview = session.preview
    return {
        preview.keys[entity]: scatter
        for entity, (scatter,) in session.world.query(Scatter)
        if entity in preview.keys and terrain_of(session.world, entity, scatter) == preview.ids[key]
    }


# Files


def _terrain_of(session: EditSession, key: str) -> Terrain:
    return session.world.get(session.preview.ids[key], Terrain)


def _put_picture(session: EditSession, transaction: Transaction, key: str, field: str, pixels: Array) -> None:
    """It goes into the field's file, if that is a PNG that nothing else uses, or else into a new one."""
    image = getattr(_terrain_of(session, key), field)
    path = locate(image) if isinstance(image, str) else None
    if path is None or path.suffix.lower() != ".png" or _count_uses(session, path) > 1:
        path = _unused_path(session, key, field)
        transaction.set_field(key, Terrain, field, file_path(path))
    transaction.pictures = {**transaction.pictures, path: _as_png(pixels)}


def _count_uses(session: EditSession, path: Path) -> int:
    images: list[object] = []
    for _, (terrain,) in session.world.query(Terrain):
        images += [terrain.heights, terrain.mask, terrain.mask2]
        for paint in terrain.paints:
            images += [paint.texture, paint.normal_map]
    return sum(isinstance(image, str) and locate(image) == path for image in images)


def _unused_path(session: EditSession, key: str, field: str) -> Path:
    """Beside the scene, such as "island_terrain_heights.png"."""
    scene = session.document.path
    stem = _plain_name(f"{scene.stem}_{key}_{field}")
    paths = (
        locate(f"{stem}_{number}.png" if number > 1 else f"{stem}.png", scene.parent) for number in count(1)
    )
    return next(path for path in paths if not session.document.pictures.is_taken(path))


def _plain_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text)


def _as_png(pixels: Array) -> bytes:
    """From 16-bit grey or RGBA. It is packed lightly, so that the end of a stroke is quick."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    return file.getvalue()
