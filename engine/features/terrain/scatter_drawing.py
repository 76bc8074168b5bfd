"""The source of draws for Scatters."""

from typing import NamedTuple

import numpy as np

from engine import Draws, EngineError, World
from engine.kernels import Q4, V3, Array, Flags, FloatRows, kernel, quat, vec
from engine.plugin import drawn_affine_of, resolve_model, service

from .drawing import drawn_heightfields
from .heading import with_heading
from .patches import Patch, Patches, updated_patches
from .placing import Copies, write_matrix
from .scatter import Scatter, scatter_error

_SHRINKING_SHARE = 0.1
"""Copies shrink away over this last share of the drawing distance, so that none pops into view."""


class _NearCopies(NamedTuple):
    """The patches of one Scatter that may be within its distance of the camera."""

    entity: int
    scatter: Scatter
    origin: V3
    heading: Q4
    patches: list[Patch]
    spheres: Array
    model_reach: float
    """How far the model reaches from its origin."""


class _Sight(NamedTuple):
    """What one camera or shadow sees. Its points are from the Terrain's origin."""

    planes: FloatRows
    eye: V3
    """What the planes are measured from."""
    camera: V3
    distance: float
    model_reach: float
    heading: Q4
    """The Terrain's."""


class _DrawnScatters:
    """A service that holds the Scatters as of the last camera. No tick reads it."""

    def __init__(self) -> None:
        self.near: list[_NearCopies] = []
        self.camera: V3 = vec.ZERO
        self._kept: dict[int, Patches] = {}
        self._room = np.empty((0, 16))

    def update(self, world: World, camera: V3) -> None:
        self.near = []
        self.camera = camera
        scatters = {entity: scatter for entity, (scatter,) in world.query(Scatter) if scatter.visible}
        shapes = drawn_heightfields(world)
        for entity, all_patches in updated_patches(world, self._kept, shapes, scatters, drawn_affine_of):
            scatter = scatters[entity]
            try:
                patches = all_patches.near(camera, scatter.distance)
                center, radius = resolve_model(scatter.model).bounding_sphere
            except EngineError as error:
                raise scatter_error(world, entity, error) from None
            if patches:
                spheres = np.array([patch.sphere for patch in patches])
                reach = vec.length(vec.of(center)) + radius
                origin = all_patches.origin
                heading = all_patches.heading
                self.near.append(_NearCopies(entity, scatter, origin, heading, patches, spheres, reach))

    def matrices_seen(self, near: _NearCopies, eye: V3, planes: Array) -> Array:
        """The world matrices of the copies that touch a volume. They last until the next call."""
        sight = _Sight(
            planes,
            vec.sub(eye, near.origin),
            vec.sub(self.camera, near.origin),
            near.scatter.distance,
            near.model_reach,
            near.heading,
        )
        is_seen = np.empty(len(near.patches), np.bool_)
        _find_seen_patches(near.spheres, sight, near.scatter.size[1], is_seen)
        seen = [near.patches[index].copies for index in is_seen.nonzero()[0].tolist()]
        most = sum(map(len, seen))
        if most > len(self._room):
            self._room = np.empty((2 * most, 16))
        count = 0
        for copies in seen:
            count = _add_seen_copies(copies, sight, near.origin, self._room, count)
        return self._room[:count].reshape(-1, 4, 4)


def draw_scatters(draws: Draws) -> None:
    scatters = service(draws.world, _DrawnScatters)
    eye = vec.of(draws.eye)
    for_shadows = draws.for_shadows
    if not for_shadows:  # A camera is asked before its shadows are.
        scatters.update(draws.world, eye)
    planes = draws.planes
    for near in scatters.near:
        scatter = near.scatter
        if (for_shadows and not scatter.shadows) or not draws.sees(scatter.layer):
            continue
        matrices = scatters.matrices_seen(near, eye, planes)
        if len(matrices):
            draws.mesh(
                scatter.model,
                matrices,
                scatter.color,
                scatter.material,
                entity=near.entity,
                layer=scatter.layer,
                shadows=scatter.shadows,
            )


@kernel
def _find_seen_patches(spheres: FloatRows, sight: _Sight, most_size: float, is_seen: Flags) -> None:
    for index in range(len(spheres)):
        center = with_heading((spheres[index, 0], spheres[index, 1], spheres[index, 2]), sight.heading)
        radius = spheres[index, 3]
        is_near = vec.distance(center, sight.camera) < sight.distance + radius
        is_seen[index] = is_near and _touches(sight, center, radius + sight.model_reach * most_size)


@kernel
def _add_seen_copies(copies: Copies, sight: _Sight, origin: V3, matrices: FloatRows, count: int) -> int:
    """Write a matrix for each copy that is seen, after the first `count`. Returns the new count."""
    for index in range(len(copies)):
        copy = copies[index]
        position = with_heading(vec.of(copy.position), sight.heading)
        nearness = 1 - vec.distance(position, sight.camera) / sight.distance
        if not (nearness > 0 and _touches(sight, position, sight.model_reach * copy.size)):
            continue
        size = copy.size * min(nearness / _SHRINKING_SHARE, 1.0)
        write_matrix(matrices, count, vec.add(position, origin), quat.of(copy.rotation), sight.heading, size)
        count += 1
    return count


def _touches(sight: _Sight, center: V3, radius: float) -> bool:
    planes = sight.planes
    offset = vec.sub(center, sight.eye)
    for index in range(len(planes)):
        normal = planes[index, 0], planes[index, 1], planes[index, 2]
        if vec.dot(normal, offset) + planes[index, 3] < -radius:
            return False
    return True
