"""Two savings for draws of many small, flat-shaded meshes, where vertices and triangles are the cost."""

import math
from dataclasses import replace

from engine.assets.geometry import Geometry, is_flat
from engine.assets.loading import resolve_model
from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import SingleRows
from engine.compiler.runtime.threads import in_parallel
from engine.graphics.render.instances import PLACED_WIDTH, matrix_row
from engine.graphics.render.material_binding import binding_of
from engine.graphics.render.sources.draw_key import Draw, DrawKey, draw_key
from engine.maths import vec
from engine.maths.vec import Array

MIN_CROWD = 64
"""A draw of fewer instances is left as it is."""
_CUBE = resolve_model("cube").pieces[0].geometry
_FACES_POSITIVE_AXIS = _CUBE.normals[_CUBE.indices[:, 0]].sum(axis=1) > 0
_HALF_CUBE = Geometry(_CUBE.positions, _CUBE.indices[_FACES_POSITIVE_AXIS])


def simplify_crowd(draw: Draw, placed: Array) -> Draw:
    """The cheapest draw that gives the same picture from a perspective camera. It may edit the instances.

    A flat-shaded mesh is welded: it shares its corners, and finds its normals for each pixel.
    A cube keeps three faces, mirrored onto the sides that the camera is on.
    """
    key = draw.key
    if key.for_crowd is None:
        if not _can_be_welded(key):
            return draw
        key.for_crowd = _welded(key)
    if key.for_crowd.geometry is _HALF_CUBE:
        in_parallel(_face_the_camera, draw.start, draw.start + draw.instance_count, placed)
    return Draw(key.for_crowd, draw.start, draw.instance_count)


def _welded(key: DrawKey) -> DrawKey:
    geometry = key.geometry
    material = key.material
    if geometry is _CUBE and not material.double_sided:
        geometry = _HALF_CUBE
        material = replace(material, double_sided=True)
    return draw_key(geometry, material, key.alpha, key.mirrored, welded=True, defines=key.defines)


def _can_be_welded(key: DrawKey) -> bool:
    if key.skinned_part or key.sections or key.billboard or key.geometry.colors is not None:
        return False
    return is_flat(key.geometry) and not binding_of(key.material).needs_vertices


@kernel
def _face_the_camera(first: int, end: int, placed: SingleRows) -> None:
    """Negate each axis of a cube that points away from the camera. From inside a cube, show nothing."""
    placed = with_width(placed, PLACED_WIDTH)
    for instance in range(first, end):
        x = matrix_row(placed, instance, 0)
        y = matrix_row(placed, instance, 1)
        z = matrix_row(placed, instance, 2)
        from_eye = matrix_row(placed, instance, 3)
        volume = vec.dot(x, vec.cross(y, z))
        # The camera's place in the cube's own space, times the volume, so that a flat cube needs no division.
        eye = (
            -vec.dot(from_eye, vec.cross(y, z)),
            -vec.dot(from_eye, vec.cross(z, x)),
            -vec.dot(from_eye, vec.cross(x, y)),
        )
        is_outside = max(abs(eye[0]), abs(eye[1]), abs(eye[2])) > 0.5 * abs(volume)
        size = 1.0 if is_outside else 0.0
        for axis in range(3):
            factor = math.copysign(size, eye[axis]) * math.copysign(1.0, volume)
            placed[instance, axis] *= factor
            placed[instance, 4 + axis] *= factor
            placed[instance, 8 + axis] *= factor
