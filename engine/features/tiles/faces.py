"""The outer faces of some boxes that touch and overlap, as few and large rectangles.

Coordinates are whole numbers, so that faces which meet do so exactly.
"""

from typing import Annotated, TypeAlias

import numpy as np

from engine.kernels import Array, ArrayType, IntRows, distinct, kernel

_ByteStacks: TypeAlias = Annotated[Array, ArrayType(np.uint8, 3)]
_PLANE, _FIRST_U, _END_U, _FIRST_V, _END_V = range(5)
"""The columns of a rectangle in a grid."""


def outer_faces(boxes: Array, region: Array) -> Array:
    """The four corners of each face within a region, anticlockwise as seen from outside.

    The region and each box are a lowest and a highest corner. A face on the region's border belongs to it if
    the solid behind that face does.
    """
    with_margin = np.array([region[0] - 1, region[1] + 1])
    clipped = boxes.clip(with_margin[0], with_margin[1])
    lines = [distinct(np.vstack([*clipped.swapaxes(0, 1), region, with_margin])[:, k]) for k in range(3)]
    spans = np.column_stack([lines[k].searchsorted(clipped[..., k]) for k in range(3)]).astype(np.int32)
    is_solid = np.zeros([len(each) - 1 for each in lines], np.uint8)
    _fill(spans, is_solid)

    faces = []
    for axis in range(3):
        order = axis, (axis + 1) % 3, (axis + 2) % 3
        layers = is_solid.transpose(order)[:, 1:-1, 1:-1]
        planes, us, vs = (lines[k][1:] for k in order)
        for is_far_side, beside in ((False, layers[:-2]), (True, layers[2:])):
            found = _rectangles(np.ascontiguousarray(layers[1:-1] > beside).view(np.uint8))
            corners = np.empty((len(found), 4, 3), np.int64)
            corners[..., order[0]] = planes[found[:, _PLANE, None] + is_far_side]
            corners[..., order[1]] = us[found[:, [_FIRST_U, _END_U, _END_U, _FIRST_U]]]
            corners[..., order[2]] = vs[found[:, [_FIRST_V, _FIRST_V, _END_V, _END_V]]]
            faces.append(corners if is_far_side else corners[:, ::-1])
    return np.concatenate(faces)


def _rectangles(is_face: Array) -> Array:
    found = np.empty((np.count_nonzero(is_face), 5), np.int32)
    return found[: _merge(is_face, found)] if len(found) else found


@kernel
def _fill(spans: IntRows, is_solid: _ByteStacks) -> None:
    """Each span has where a box starts and ends along X, then Y, then Z."""
    for box in range(len(spans)):
        for x in range(spans[box, 0], spans[box, 1]):
            for y in range(spans[box, 2], spans[box, 3]):
                for z in range(spans[box, 4], spans[box, 5]):
                    is_solid[x, y, z] = 1


@kernel
def _merge(is_face: _ByteStacks, found: IntRows) -> int:
    """Cover each plane's faces with rectangles, each grown as far as it can. It clears `is_face`."""
    count = 0
    for plane in range(is_face.shape[0]):
        for u in range(is_face.shape[1]):
            for v in range(is_face.shape[2]):
                if not is_face[plane, u, v]:
                    continue
                end_v = v + 1
                while end_v < is_face.shape[2] and is_face[plane, u, end_v]:
                    end_v += 1
                end_u = u
                while end_u < is_face.shape[1] and _take_row(is_face, plane, end_u, v, end_v):
                    end_u += 1
                found[count, _PLANE] = plane
                found[count, _FIRST_U] = u
                found[count, _END_U] = end_u
                found[count, _FIRST_V] = v
                found[count, _END_V] = end_v
                count += 1
    return count


def _take_row(is_face: Array, plane: int, u: int, first_v: int, end_v: int) -> bool:
    """If part of a row is all faces, clear it and return true."""
    for v in range(first_v, end_v):
        if not is_face[plane, u, v]:
            return False
    for v in range(first_v, end_v):
        is_face[plane, u, v] = 0
    return True
