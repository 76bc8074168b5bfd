"""What a source of draws is given, and asking every source."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from engine.assets.loading import MODEL, ModelSource, resolve_model
from engine.assets.material import Material
from engine.compiler.runtime.arrays import distinct
from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.reflect.kinds import Color, rgba
from engine.ecs.tables import rows_of
from engine.ecs.world import World
from engine.errors import require
from engine.graphics.render.instances import TINT, VALUES
from engine.graphics.render.sources.draw_key import Draw, Look, look_of
from engine.graphics.render.sources.draw_keys import Looks
from engine.graphics.render.sources.draw_list import DrawList, Request
from engine.maths.colors import to_linear
from engine.maths.vec import Array


class Draws:
    """What one camera, or one light's shadow, is to draw. `plugin.add_draws` gives it to a function."""

    world: World

    def __init__(self) -> None:
        self._list = DrawList()
        self._pending: list[Callable[[], None]] = []
        self._made_for: object = None

    @property
    def eye(self) -> Array:
        """Where the camera or the lamp is."""
        return np.array(self._list.request.volume.eye)

    @property
    def for_shadows(self) -> bool:
        """Whether only what casts shadows is wanted."""
        return self._list.request.back is None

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
    ) -> None:
        """A model at each of some 4x4 world matrices, culled, lit and shadowed as a Mesh is, with no `lods`.

        `colors` and the ShaderValues in `values` are one for all, or rows of four.
        A capture reports `entity`.
        """
        own = np.array(matrices, float)
        require(own.shape[-2:] == (4, 4), f"matrices must have the shape (N, 4, 4), not {own.shape}")
        own, loaded, request = own.reshape(-1, 4, 4), resolve_model(MODEL.check(model)), self._list.request
        own[:, 3, :3] -= request.volume.eye
        tints = np.asarray(colors, float) if np.ndim(colors) == 2 else np.array(rgba(colors))
        for name, given in (("colors", tints), ("values", values)):
            require(
                np.shape(given) in ((4,), (len(own), 4)),
                f"{name} needs four numbers, or four for each matrix",
            )
        (centre, radius), planes = loaded.bounding_sphere, request.volume.planes
        depths = (centre @ own[:, :3, :3] + own[:, 3, :3]) @ planes[:, :3].T + planes[:, 3]
        seen = (depths.min(axis=1) >= -radius * np.linalg.norm(own[:, :3, :3], axis=(1, 2))) & request.sees(
            layer
        )
        tints, numbers = (np.broadcast_to(each, (len(own), 4)) for each in (tints, values))
        kinds, row = (
            (np.linalg.det(own) < 0) * 2 + (tints[:, 3] < 1),
            rows_of(self.world, np.array([entity or 0])),
        )
        for kind in distinct(kinds[seen]).tolist():
            among, pieces = seen & (kinds == kind), loaded.pieces
            looks = [look_of(g, material or m, kind > 1, kind % 2 == 1, places) for g, m, places in pieces]
            self._pending.append(partial(self._add, looks, own[among], tints[among], numbers[among], row))

    def lines(self, segments: ArrayLike, color: Color = "white") -> None:
        """Thin, unlit lines, from an array of shape (N, 2, 3)."""
        array = np.asarray(segments, float)
        require(array.shape[1:] == (2, 3), f"segments must have the shape (N, 2, 3), not {array.shape}")
        self._list.lines.append((array, rgba(color)))

    def _add(self, looks: list[Look], matrices: Array, tints: Array, values: Array, row: Array) -> None:
        own = self._list
        run = slice(start := own.reserve(len(matrices)), own.used)
        own.placed[run, :TINT] = matrices[:, :, :3].swapaxes(1, 2).reshape(-1, TINT)
        own.placed[run, TINT:], own.extra[run, VALUES : VALUES + 4], own.rows[run] = (
            to_linear(tints),
            values,
            row,
        )
        for look in looks:
            own.add(Draw(look, start, len(matrices)))


def list_of(draws: Draws) -> DrawList:
    """For the built-in sources, which write their columns straight into it."""
    return draws._list


def add_pieces(draws: Draws, looks: list[Look], matrix: Array, entity: int) -> None:
    """For a built-in source that has culled the pieces of one thing itself. `matrix` counts from the eye."""
    row = rows_of(draws.world, np.array([entity]))
    draws._pending.append(partial(draws._add, looks, matrix[None], np.ones((1, 4)), np.zeros((1, 4)), row))


def gather(draws: Draws, world: World, request: Request) -> bool:
    """Returns false if nothing has changed but lines, so that the list stands as it was."""
    own, sources = draws._list, internals(world).draw_sources
    draws.world = own.world = world
    own.request, own.lines, draws._pending = request, [], []
    for source in [source for source, steady in sources if not steady]:
        source(draws)
    (eye, planes, zoom), is_lively = request.volume, bool(draws._pending)
    occasion = service(world, Looks).moment, eye, planes.tobytes(), zoom, request[1:]
    if occasion == draws._made_for and not is_lively:
        return False
    draws._made_for = None
    own.begin()
    for source in [source for source, steady in sources if steady]:
        source(draws)
    for add in draws._pending:
        add()
    own.arrange()
    draws._made_for = None if is_lively else occasion
    return True
