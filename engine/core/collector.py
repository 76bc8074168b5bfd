"""Keeps Python's cycle collector from walking a large world, which would cost several frames."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

LARGE_WORLD = 20_000
SPAWNS_BETWEEN_FREEZES = 5_000


class Collector:
    """Moves long-lived objects out of the collector's sight as a large world spawns.

    Reference counting still frees them. Only a cycle that was alive at a freeze waits, until
    the world is cleared or closed, or another is made.
    """

    _frozen = False

    def __init__(self) -> None:
        self.spawns = 0
        self.thaw()

    def tend(self, population: int) -> None:
        if self.spawns >= SPAWNS_BETWEEN_FREEZES and population >= LARGE_WORLD:
            self.spawns = 0
            gc.collect(1)
            gc.freeze()
            Collector._frozen = True

    @staticmethod
    def thaw() -> None:
        if Collector._frozen:
            Collector._frozen = False
            gc.unfreeze()


@contextmanager
def collection_paused() -> Iterator[None]:
    """For building many objects that will all be kept, which the collector would walk again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
