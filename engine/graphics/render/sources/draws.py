"""Draws, through which a plugin says what to draw."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from engine.assets.geometry import Geometry
from engine.assets.loading import MODEL, ModelSource, resolve_model
from engine.assets.material import Material
from engine.assets.model import Model, Piece
from engine.assets.skinned_mesh import MeshPose
from engine.compiler.runtime.arrays import distinct
from engine.ecs.base_world import internals
from engine.ecs.reflect.kinds import Color, rgba
from engine.ecs.tables import row_of
from engine.ecs.world import World
from engine.errors import require
from engine.graphics.components.deformers import pose_arrays
from engine.graphics.render.sources.draw_key import model_keys, piece_key
from engine.graphics.render.sources.draw_list import DrawList, QueuedInstances
from engine.maths.colors import to_linear
from engine.maths.vec import Array

# Instances that differ in either of these flags can't share a draw call.
_TRANSLUCENT = 1
_MIRRORED = 2


class Draws:
    """What one camera, or one light's shadow, is to draw. `plugin.add_draws` gives it to a function."""

    def __init__(self, draw_list: DrawList) -> None:
        self._list = draw_list

    @property
    def world(self) -> World:
        """The world that is being drawn."""
        return self._list.world

    @property
    def eye(self) -> Array:
        """Where the camera or the lamp is."""
        return np.array(self._list.request.volume.eye)

    @property
    def planes(self) -> Array:
        """The six planes around what is seen, as rows of (unit normal, offset), for a source that culls.

        A point is inside one if `dot(normal, point - eye) + offset >= 0`.
        """
        return self._list.request.volume.planes.copy()

    @property
    def for_shadows(self) -> bool:
        """Whether only what casts shadows is wanted."""
        return self._list.request.for_shadows

    def sees(self, layer: int) -> bool:
        """Whether things on a layer are wanted."""
        return self._list.request.sees(layer)

    def mesh(
        self,
        model: ModelSource,
        matrices: ArrayLike,
        colors: Color | ArrayLike = "white",
        material: Material | None = None,
        *,
        values: ArrayLike = (0.0, 0.0, 0.0, 0.0),
        entity: int | None = None,
        layer: int = 0,
        pose: MeshPose | None = None,
    ) -> None:
        """A model at each of some 4x4 world matrices, culled, lit and shadowed as a Mesh is, with no `lods`.

        `colors` and the ShaderValues in `values` are one for all, or rows of four. A capture reports
        `entity`. `pose` has joint matrices for each matrix. Joints may carry a model anywhere, so one that is
        posed is never culled.
        """
        relative = np.array(matrices, float)
        require(
            relative.shape[-2:] == (4, 4), f"matrices must have the shape (N, 4, 4), not {relative.shape}"
        )
        relative = relative.reshape(-1, 4, 4)
        relative[:, 3, :3] -= self._list.request.volume.eye
        count = len(relative)
        loaded = resolve_model(MODEL.check(model))
        tints = np.asarray(colors, float) if np.ndim(colors) == 2 else np.array(rgba(colors))
        tints = _rows_of_four("colors", tints, count)
        shader_values = _rows_of_four("values", values, count)
        poses = pose_arrays(pose, loaded, count) if pose else None
        if not self.sees(layer):
            return

        is_seen = np.ones(count, bool) if poses else self._are_in_view(loaded, relative)
        flags = (np.linalg.det(relative) < 0) * _MIRRORED + (tints[:, 3] < 1) * _TRANSLUCENT
        for shared_flags in distinct(flags[is_seen]).tolist():
            chosen = is_seen & (flags == shared_flags)
            keys = model_keys(
                loaded,
                material,
                mirrored=bool(shared_flags & _MIRRORED),
                translucent=bool(shared_flags & _TRANSLUCENT),
                posed=poses is not None,
            )
            instances = QueuedInstances(
                keys,
                relative[chosen],
                to_linear(tints[chosen]),
                shader_values[chosen],
                self._row_of(entity),
                (poses[0][chosen], poses[1][chosen]) if poses else None,
            )
            self._list.queued.append(instances)

    def geometries(
        self,
        geometries: Iterable[Geometry],
        matrix: ArrayLike,
        material: Material,
        *,
        entity: int | None = None,
    ) -> None:
        """The chunks of one large thing at a 4x4 world matrix. For many, it is far quicker than `mesh`.

        Nothing is culled, so choose them with `planes` and `sees`. A capture reports `entity`.
        The material's shaders must not change the shape over time, since a lamp keeps its shadows.
        """
        relative = np.array(matrix, float)
        require(relative.shape == (4, 4), f"matrix must have the shape (4, 4), not {relative.shape}")
        relative[3, :3] -= self._list.request.volume.eye
        is_mirrored = bool(np.linalg.det(relative) < 0)
        keys = []
        for geometry in geometries:
            if len(geometry.indices):
                key = piece_key(Piece(geometry, material), None, is_mirrored, translucent=False)
                keys.append(key._replace(defines=()))  # With no ShaderValues, it needs no extra row.
        instance = QueuedInstances(keys, relative[None], np.ones(4), np.zeros(4), self._row_of(entity))
        self._list.queued.append(instance)

    def lines(self, segments: ArrayLike, color: Color = "white") -> None:
        """Thin, unlit lines, from an array of shape (N, 2, 3)."""
        array = np.asarray(segments, float)
        require(array.shape[1:] == (2, 3), f"segments must have the shape (N, 2, 3), not {array.shape}")
        self._list.lines.append((array, rgba(color)))

    def _row_of(self, entity: int | None) -> int:
        return row_of(self.world, int(entity)) if entity else 0

    def _are_in_view(self, model: Model, matrices: Array) -> Array:
        """For each matrix, whether the model's bounding sphere touches the volume."""
        center, radius = model.bounding_sphere
        planes = self._list.request.volume.planes
        axes = matrices[:, :3, :3]
        centers = center @ axes + matrices[:, 3, :3]
        depths = centers @ planes[:, :3].T + planes[:, 3]
        in_view: Array = depths.min(axis=1) >= -radius * np.linalg.norm(axes, axis=(1, 2))
        return in_view


def _rows_of_four(name: str, numbers: ArrayLike, count: int) -> Array:
    require(np.shape(numbers) in ((4,), (count, 4)), f"{name} needs four numbers, or four for each matrix")
    return np.broadcast_to(numbers, (count, 4))


def add_draws(world: World, source: Callable[[Draws], object], *, steady: bool = False) -> None:
    """Call `source(draws)` with a Draws whenever a camera or a shadow needs to know what there is to draw.

    A `steady` one is asked only if the view, a pose or a built-in component has changed since last time.
    """
    internals(world).draw_sources.append((source, steady))
