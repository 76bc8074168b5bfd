"""The geometry of tiles: pieces of scenery whose bounding boxes have faces in one plane."""

from typing import NamedTuple

from engine.kernels import V3, Flags, IntRows, Ints, Table, kernel, quat, vec

from ..records import SCENERY_BOX, SceneryBoxes, as_records
from .states import KernelRecord

FLUSH = 0.005
"""Faces that are within this many metres of one plane, and of each other, count as one."""
PARALLEL = 0.99999
"""Two normals are the same if their dot product is over this."""
_DEEPEST_LANDING = 0.2
"""How far below a face a body that has just landed may touch the tile's side."""
_SIDEWAYS = 0.1
"""A contact is with a face's side if the dot product of their normals is within this of 0."""
_FLOOR_NORMAL_Y = 0.3
"""A face is a floor if its normal's Y is over this, and a ceiling if it is under minus this."""
_FACE_COUNT = 6


class TileColumns(NamedTuple):
    """By the slots of Collider, which says what each of its scratch columns holds."""

    boxes: SceneryBoxes
    is_tile: Flags
    row_of: Ints


def tile_columns(table: Table) -> TileColumns:
    return TileColumns(as_records(table["scenery_box"], SCENERY_BOX), table["is_tile"], table.row_of)


@kernel
def find_flush_pairs(slot_pairs: IntRows, boxes: SceneryBoxes, are_flush: Flags) -> None:
    """Say for each pair of slots whether their boxes have a face in one plane."""
    for i in range(len(are_flush)):
        are_flush[i] = False
        if slot_pairs[i, 0] == slot_pairs[i, 1]:
            continue
        first = boxes[slot_pairs[i, 0]]
        second = boxes[slot_pairs[i, 1]]
        for face in range(_FACE_COUNT):
            normal, height = _face_plane(first, face)
            are_flush[i] |= _has_face_in(first, normal, height) and _has_face_in(second, normal, height)


@kernel
def smooth_normal(tiles: TileColumns, end: int, slot: int, point: V3, normal: V3) -> V3:
    """The normal that a contact with the tile in `slot` should have. No slot from `end` on is in use.

    It is that of a bare face, if `normal` leans from that face into another tile which continues it.
    """
    box = tiles.boxes[slot]
    best_normal = normal
    best_alignment = -_SIDEWAYS
    for face in range(_FACE_COUNT):
        face_normal, height = _face_plane(box, face)
        alignment = vec.dot(face_normal, normal)
        depth = height - vec.dot(point, face_normal)
        greatest_depth = _DEEPEST_LANDING if alignment < _SIDEWAYS else FLUSH
        is_candidate = best_alignment < alignment < PARALLEL and depth < greatest_depth
        if not (is_candidate and _has_face_in(box, face_normal, height)):
            continue
        lean = vec.normalize(vec.sub(normal, vec.scale(face_normal, alignment)))
        point_beside = vec.add(point, vec.scale(lean, 2 * FLUSH))
        point_above = vec.add(point, vec.scale(face_normal, depth + 2 * FLUSH))
        is_continued = False
        is_covered = False
        for other in range(end):
            if tiles.is_tile[other] and tiles.row_of[other] and other != slot:
                tile = tiles.boxes[other]
                is_continued |= _contains(tile, point_beside) and _has_face_in(tile, face_normal, height)
                is_covered |= _contains(tile, point_above)
        if is_continued and not is_covered:
            best_normal = face_normal
            best_alignment = alignment
    return best_normal


def _axis(box: KernelRecord, k: int) -> V3:
    """The box's X, Y or Z axis in the world, for a `k` of 0, 1 or 2."""
    x, y, z, w = box.rotation
    return quat.rotate((float(k == 0), float(k == 1), float(k == 2)), (x, y, z, w))


def _face_plane(box: KernelRecord, face: int) -> tuple[V3, float]:
    """A face's outward normal, and its plane's height along that. The faces go +X, -X, +Y, -Y, +Z, -Z."""
    k = face // 2
    sign = -1.0 if face % 2 else 1.0
    normal = vec.scale(_axis(box, k), sign)
    return normal, vec.dot(vec.of(box.center), normal) + box.half_size[k]


def _has_face_in(box: KernelRecord, normal: V3, height: float) -> bool:
    """Whether a floor or a broad side of the box lies in this plane. The rim of a slab is neither."""
    least_half_size = min(box.half_size[0], box.half_size[1], box.half_size[2])
    is_floor = normal[1] > _FLOOR_NORMAL_Y
    for k in range(3):
        is_broad = box.half_size[k] <= least_half_size * 1.001
        if abs(vec.dot(_axis(box, k), normal)) > PARALLEL and (is_floor or is_broad):
            gap: float = vec.dot(vec.of(box.center), normal) + box.half_size[k] - height
            return abs(gap) < FLUSH and normal[1] > -_FLOOR_NORMAL_Y
    return False


def _contains(box: KernelRecord, point: V3) -> bool:
    """Whether a point is in the box, or within FLUSH of it."""
    offset = vec.sub(point, vec.of(box.center))
    bound = box.half_size[0] + box.half_size[1] + box.half_size[2] + FLUSH
    if not vec.dot(offset, offset) < bound * bound:  # This quick test rules out most boxes.
        return False
    is_inside = True
    for k in range(3):
        is_inside &= abs(vec.dot(offset, _axis(box, k))) < box.half_size[k] + FLUSH
    return is_inside
