"""Sharing a blow among the limbs."""

import numpy as np

from engine import Collider, RigidBody, Transform, World
from engine.kernels import Array, Vector

from .surface import lengths_of

_SPREAD = 0.6
"""A limb takes half the speed of the nearest, if it is farther from the blow by this share of their mean."""


def strike(world: World, limbs: list[int], impulse: Vector, point: Vector | None) -> None:
    """The body gains just this momentum. A hand that took it all would be torn from its wrist."""
    bodies = [world.get(limb, RigidBody) for limb in limbs]
    shares = np.array([body.mass for body in bodies])
    if point is not None:
        centers = np.array([_center_of(world, limb) for limb in limbs])
        radius = lengths_of(centers - centers.mean(axis=0)).mean()
        if radius:
            distances = lengths_of(centers - point)
            farther = (distances - distances.min()) / (_SPREAD * radius)
            shares /= 1 + farther * farther
    for body, share in zip(bodies, (shares / shares.sum()).tolist(), strict=True):
        body.apply_impulse(np.multiply(impulse, share))


def _center_of(world: World, limb: int) -> Array:
    center: Array = world.get(limb, Transform).to_world(world.get(limb, Collider).center)
    return center
