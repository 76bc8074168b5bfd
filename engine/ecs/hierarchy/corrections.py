"""Hiding a rollback's corrections in the picture."""

from collections.abc import Iterator
from contextlib import contextmanager

from engine.ecs.base_world import BaseWorld


@contextmanager
def smoothing_correction(world: BaseWorld) -> Iterator[None]:
    """The block is a whole rollback: the restore, and the ticks that bring the world back to the present."""
    yield
