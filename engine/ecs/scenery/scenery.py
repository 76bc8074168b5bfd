"""The Scenery resource."""

import math
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from engine.ecs.world import World
from engine.maths.vec import Array, FloatOrArray

if TYPE_CHECKING:
    from engine.ecs.scenery.index import SceneryIndex
    from engine.ecs.scenery.questions import PackedScenery


class Scenery:
    """Every Terrain, and the solid colliders that no moving body carries.

    An `each` system takes it as a parameter, and sees it as it was when the system began. Plain code gets it
    from `world.resource(Scenery)`, sees it as it is now, and may pass arrays of points too.
    """

    __transient__ = True  # It is worked out from the components, so no snapshot holds it.

    def __init__(self, world: World) -> None:
        self._world = world
        self._index: SceneryIndex | None = None
        self._held: PackedScenery | None = None

    def height(self, point: ArrayLike) -> FloatOrArray:
        """The height of the highest ground at a point's x and z, or NaN if there is none.

        A point is (x, y, z), or (x, z).
        """
        return self._packed.height(point)

    def normal(self, point: ArrayLike) -> Array:
        """The unit normal of the highest ground at a point's x and z, or three NaNs if there is none."""
        return self._packed.normal(point)

    def raycast(
        self, origin: ArrayLike, direction: ArrayLike, distance: ArrayLike = math.inf
    ) -> FloatOrArray:
        """How many metres a ray goes before it hits, or infinity if it hits nothing within `distance`.

        It is 0 from inside a solid. The direction may have any length, and a ray with none hits nothing.
        """
        return self._packed.raycast(origin, direction, distance)

    def surface(
        self, origin: ArrayLike, direction: ArrayLike, distance: ArrayLike = math.inf
    ) -> tuple[FloatOrArray, Array]:
        """As `raycast`, with the unit normal there, which never points down. It is NaN for a miss.

        A compiled system can't call it.
        """
        return self._packed.surface(origin, direction, distance)

    def is_clear(self, a: ArrayLike, b: ArrayLike) -> FloatOrArray:
        """Whether nothing lies between two points. One that is on a Terrain sees over its small bumps."""
        return self._packed.is_clear(a, b)

    @property
    def _packed(self) -> "PackedScenery":
        """Asking for this looks for changes in the world."""
        if self._held is not None:
            return self._held
        if self._index is None:
            from engine.ecs.scenery.index import SceneryIndex

            self._index = SceneryIndex()
        return self._index.current(self._world)


def held_still(scenery: Scenery) -> Scenery:
    """A Scenery that looks for no more changes, for one run of an uncompiled `each` system."""
    held = Scenery(scenery._world)
    held._held = scenery._packed
    return held
