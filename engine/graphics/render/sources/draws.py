"""Draws, through which a plugin says what to draw."""

import math
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from engine.assets.geometry import Geometry
from engine.assets.loading import ModelSource
from engine.assets.material import Material
from engine.assets.skinned_mesh import MeshPose
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Bytes, FloatRows, FloatStacks
from engine.ecs.base_world import internals
from engine.ecs.reflect.kinds import Color, rgba
from engine.ecs.tables import row_of
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.graphics.components.deformers import pose_arrays
from engine.graphics.render.sources.draw_list import DrawList
from engine.graphics.render.sources.mesh_arguments import (
    MIRRORED,
    TRANSLUCENT,
    ShownModels,
    rows_of_four,
    tint_rows,
)
from engine.graphics.render.sources.queued import QueuedInstances
from engine.graphics.render.sources.volumes import (
    CAMERA,
    FIRST_CASCADE,
    FIRST_LAMP,
    LAMPS,
    SUN,
    VolumeRecords,
    eye_of,
)
from engine.maths import affine, vec
from engine.maths.vec import V3, Array

_UNSEEN = 4
"""The flags of an instance that is culled. It is above every mixture of MIRRORED and TRANSLUCENT."""
_ZEROS = (0.0, 0.0, 0.0, 0.0)
_NO_VALUES = np.zeros((1, 4))
_WHITE = np.ones((1, 4))


class Draws:
    """What one camera, or one light's shadow, is to draw. `plugin.add_draws` gives it to a function."""

    def __init__(
        self, draw_list: DrawList, queue: list[QueuedInstances], models: ShownModels, viewer: int, volume: int
    ) -> None:
        self._models = models
        self._list = draw_list
        self._queue = queue
        self._viewer = viewer
        self._volume = volume

    @property
    def world(self) -> World:
        """The world that is being drawn."""
        return self._list.world

    @property
    def eye(self) -> Array:
        """Where the camera or the lamp is."""
        eye: Array = self._list.volumes.records["eye"][self._volume].copy()
        return eye

    @property
    def planes(self) -> Array:
        """The six planes around what is seen, as rows of (unit normal, offset), for a source that culls.

        A point is inside one if `dot(normal, point - eye) + offset >= 0`.
        """
        planes: Array = self._list.volumes.records["planes"][self._volume].copy()
        return planes

    @property
    def for_shadows(self) -> bool:
        """Whether only what casts shadows is wanted."""
        return self._viewer != CAMERA

    @property
    def for_bake(self) -> bool:
        """Whether a bake of light is asking. It runs no shader, so it wants colours in the vertices."""
        return self._list.volumes.is_bake

    def sees(self, layer: int) -> bool:
        """Whether things on a layer are wanted."""
        if self._viewer == LAMPS:
            return True
        layers = self._list.volumes.sun_layers if self._viewer == SUN else self._list.volumes.layers
        return layers is None or layer in layers

    def mesh(
        self,
        model: ModelSource,
        matrices: ArrayLike,
        colors: Color | ArrayLike = "white",
        material: Material | None = None,
        *,
        values: ArrayLike = _ZEROS,
        entity: int | None = None,
        layer: int = 0,
        pose: MeshPose | None = None,
        shadows: bool = True,
    ) -> None:
        """A model at each of some 4x4 world matrices, culled, lit and shadowed as a Mesh is, with no `lods`.

        `colors` and the ShaderValues in `values` are one for all, or rows of four. A capture reports
        `entity`. `pose` has joint matrices for each matrix. Joints may carry a model anywhere, so one that is
        posed is never culled. Without `shadows` it casts none, in a picture or in a bake.
        """
        stack = np.asarray(matrices, float, order="C")
        if stack.shape[-2:] != (4, 4):
            raise EngineError(f"matrices must have the shape (N, 4, 4), not {stack.shape}")
        stack = stack.reshape(-1, 4, 4)
        count = len(stack)
        shown = self._models.find(model)
        tints = tint_rows(colors, count)
        shader_values = _NO_VALUES if values is _ZEROS else rows_of_four("values", values, count)
        poses = pose_arrays(pose, shown.model, count) if pose else None
        if not self.sees(layer) or (not shadows and self.for_shadows):
            return

        flags = np.empty(count, np.uint8)
        reach = math.inf if poses else shown.radius
        volumes = self._list.volumes.records
        are_used = _flag_instances(stack, tints, shown.center, reach, volumes, self._volume, flags)
        for shared_flags in range(_UNSEEN):
            if not are_used >> shared_flags & 1:
                continue
            (chosen,) = (flags == shared_flags).nonzero()
            instances = QueuedInstances(
                self._viewer,
                self._volume,
                shown.parts(material, shared_flags, poses is not None, self._viewer != CAMERA),
                stack.take(chosen, axis=0),
                tints.take(chosen, axis=0) if tints.shape[0] > 1 else tints,
                row_of(self._list.world, int(entity)) if entity else 0,
                shader_values.take(chosen, axis=0) if shader_values.shape[0] > 1 else shader_values,
                (poses[0][chosen], poses[1][chosen]) if poses else None,
                layer,
                shadows,
            )
            self._queue.append(instances)

    def geometries(
        self,
        geometries: Iterable[Geometry],
        matrix: ArrayLike,
        material: Material,
        *,
        entity: int | None = None,
        shadows: bool = True,
    ) -> None:
        """The chunks of one large thing at a 4x4 world matrix. For many, it is far quicker than `mesh`.

        Nothing is culled, so choose them with `planes` and `sees`. A capture reports `entity`.
        The material's shaders must not change the shape over time, since a lamp keeps its shadows.
        Without `shadows` it casts none, in a picture or in a bake.
        """
        placement = np.array(matrix, float, order="C")
        if placement.shape != (4, 4):
            raise EngineError(f"matrix must have the shape (4, 4), not {placement.shape}")
        if not shadows and self.for_shadows:
            return
        is_mirrored = affine.determinant(affine.of(placement)) < 0
        parts = self._list.chunk_parts.parts_of(geometries, material, is_mirrored, self._viewer != CAMERA)
        row = row_of(self._list.world, int(entity)) if entity else 0
        self._queue.append(
            QueuedInstances(self._viewer, self._volume, parts, placement[None], _WHITE, row, shadows=shadows)
        )

    def lines(self, segments: ArrayLike, color: Color = "white") -> None:
        """Thin, unlit lines, from an array of shape (N, 2, 3)."""
        array = np.asarray(segments, float)
        require(array.shape[1:] == (2, 3), f"segments must have the shape (N, 2, 3), not {array.shape}")
        line_color = rgba(color)
        if not self.for_shadows:
            self._list.lines.append((array, line_color))


@kernel
def _flag_instances(
    matrices: FloatStacks,
    tints: FloatRows,
    center: V3,
    radius: float,
    volumes: VolumeRecords,
    volume_index: int,
    flags: Bytes,
) -> int:
    """Mark those that are mirrored or translucent, and those whose bounding sphere is outside the volume.

    Returns a number that has bit `n` set if any instance's flags are `n`.
    """
    volume = volumes[volume_index]
    eye = eye_of(volume)
    are_used = 0
    for index in range(len(matrices)):
        x = matrices[index, 0, 0], matrices[index, 0, 1], matrices[index, 0, 2]
        y = matrices[index, 1, 0], matrices[index, 1, 1], matrices[index, 1, 2]
        z = matrices[index, 2, 0], matrices[index, 2, 1], matrices[index, 2, 2]
        origin = matrices[index, 3, 0], matrices[index, 3, 1], matrices[index, 3, 2]
        matrix = x, y, z, vec.sub(origin, eye)
        offset = affine.transform_point(matrix, center)
        reach = radius * math.sqrt(vec.dot(x, x) + vec.dot(y, y) + vec.dot(z, z))
        own_flags = MIRRORED if affine.determinant(matrix) < 0 else 0
        if tints[min(index, len(tints) - 1), 3] < 1:
            own_flags |= TRANSLUCENT
        for plane in range(6 if radius < math.inf else 0):
            normal = volume.planes[plane, 0], volume.planes[plane, 1], volume.planes[plane, 2]
            if not vec.dot(normal, offset) + volume.planes[plane, 3] >= -reach:
                own_flags = _UNSEEN
        flags[index] = own_flags
        are_used |= 1 << own_flags
    return are_used


def draws_for_each_volume(draw_list: DrawList, queue: list[QueuedInstances]) -> list[Draws]:
    """One for the camera, and one for each cascade and each lamp."""
    volumes = draw_list.volumes
    cascades = range(FIRST_CASCADE, FIRST_CASCADE + volumes.cascade_count)
    lamps = range(FIRST_LAMP, FIRST_LAMP + volumes.lamp_count)
    models = ShownModels()
    return [
        Draws(draw_list, queue, models, CAMERA, CAMERA),
        *[Draws(draw_list, queue, models, SUN, volume) for volume in cascades],
        *[Draws(draw_list, queue, models, LAMPS, volume) for volume in lamps],
    ]


def add_draws(world: World, source: Callable[[Draws], object], *, steady: bool = False) -> None:
    """Call `source(draws)` with a Draws whenever a camera or a shadow needs to know what there is to draw.

    A `steady` one is asked only if the view, a pose or a built-in component has changed since last time.
    """
    internals(world).draw_sources.append((source, steady))
