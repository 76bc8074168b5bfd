"""Putting joints where a plugin wants them, as a ragdoll does."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from engine import Mesh, Transform, World
from engine.kernels import Array, FloatRows, affine, kernel, quat, vec
from engine.plugin import Checked, require

from .layout import AFFINE_WIDTH, ROTATION

PLACE_WIDTH = 7
"""A joint's place is a position and then a rotation."""


def _no_places() -> Array:
    return np.zeros((0, PLACE_WIDTH))


@dataclass(eq=False)
class PoseOverride(Checked):
    """Puts some joints of the entity's Mesh where `set` says, on top of everything else that poses them.

    The joints below those keep their pose, and are carried along. It needs no Animator.
    """

    __requires__: ClassVar[tuple[type, ...]] = (Transform, Mesh)

    joints: tuple[str, ...] = ()
    """The joints' names."""
    weight: float = 1.0
    """How much it counts, from 0 to 1. Each joint is blended relative to its parent, so limbs stay whole."""
    lenient: bool = False
    """Whether it does nothing, rather than raise, while the model lacks one of `joints`, as after a swap."""
    _places: np.ndarray = field(default_factory=_no_places, init=False, repr=False)
    # These two are as the last tick found them. Frames blend from there.
    _places_before: np.ndarray = field(default_factory=_no_places, init=False, repr=False)
    _weight_before: float = field(default=0.0, init=False, repr=False)

    def set(self, matrices: ArrayLike) -> None:
        """Give each of `joints` a 4x4 matrix in the model's space. Its scale is ignored.

        Until this is called, or if `joints` has changed its length since, the component does nothing.
        """
        given = np.asarray(matrices, float)
        shape = (len(self.joints), 4, 4)
        require(given.shape == shape, f"PoseOverride.set needs an array of shape {shape}, not {given.shape}")
        require(np.isfinite(given).all(), "PoseOverride.set got a number that is not finite")
        places = np.empty((len(given), PLACE_WIDTH))
        _places_of(np.ascontiguousarray(given[..., :3]).reshape(-1, AFFINE_WIDTH), places)
        self._places = places


def remember_overrides(world: World, dt: float) -> None:
    """Keep what frames will blend from."""
    for _, (override,) in world.query(PoseOverride):
        override._places_before = override._places
        override._weight_before = override.weight


@kernel
def _places_of(matrices: FloatRows, places: FloatRows) -> None:
    for i in range(len(matrices)):
        matrix = affine.load(matrices, i)
        vec.store(places, i, matrix[3])
        for k, number in enumerate(quat.normalize(affine.rotation(matrix))):
            places[i, ROTATION + k] = number
