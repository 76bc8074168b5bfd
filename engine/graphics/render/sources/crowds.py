"""Two savings for draws of many small, flat-shaded meshes, where vertices and triangles are the cost."""

import math
from dataclasses import replace

from engine.assets.geometry import Geometry, is_flat
from engine.assets.loading import resolve_model
from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import SingleRows
from engine.graphics.render.instances import PLACED_WIDTH
from engine.graphics.render.recipes import recipe_of
from engine.graphics.render.sources.draw_key import Look
from engine.maths import vec
from engine.maths.vec import Array

CROWD = 64
_CUBE = resolve_model("cube").parts[0][0]
_THREE_FACES = Geometry(_CUBE.positions, _CUBE.indices[_CUBE.normals[_CUBE.indices[:, 0]].sum(axis=1) > 0])


def thin_out(look: Look, instances: Array) -> Look:
    """The cheapest look that gives the same picture from a perspective camera. It may edit the instances.

    A flat-shaded mesh is welded: it shares its corners, and finds its normals for each pixel.
    A cube keeps three faces, mirrored onto the sides that the camera is on.
    """
    geometry, material = look.geometry, look.material
    if (
        len(instances) < CROWD
        or look.skin
        or look.billboard
        or recipe_of(material).needs_vertices
        or geometry.colors is not None
        or not is_flat(geometry)
    ):
        return look
    if geometry is not _CUBE or material.double_sided:
        return look._replace(welded=True)
    _face_the_camera(instances)
    return look._replace(geometry=_THREE_FACES, material=replace(material, double_sided=True), welded=True)


@kernel
def _face_the_camera(instances: SingleRows) -> None:
    """Negate each axis that points away from the camera, at the origin. From inside, show nothing."""
    rows = with_width(instances, PLACED_WIDTH)
    for i in range(len(rows)):
        x, y, z = (
            (rows[i, 0], rows[i, 4], rows[i, 8]),
            (rows[i, 1], rows[i, 5], rows[i, 9]),
            (rows[i, 2], rows[i, 6], rows[i, 10]),
        )
        away, volume = (rows[i, 3], rows[i, 7], rows[i, 11]), vec.dot(x, vec.cross(y, z))
        # The camera's place in the cube's own space, times the volume, so that a flat cube needs no division.
        eye = (
            -vec.dot(away, vec.cross(y, z)),
            -vec.dot(away, vec.cross(z, x)),
            -vec.dot(away, vec.cross(x, y)),
        )
        outside = max(abs(eye[0]), abs(eye[1]), abs(eye[2])) > 0.5 * abs(volume)
        for k in range(3):
            sign = math.copysign(1.0 * outside, eye[k]) * math.copysign(1.0, volume)
            rows[i, k], rows[i, 4 + k], rows[i, 8 + k] = (
                rows[i, k] * sign,
                rows[i, 4 + k] * sign,
                rows[i, 8 + k] * sign,
            )
