"""Keeping framebuffers, shadow maps and the like from one picture to the next."""

from collections.abc import Callable, Hashable
from typing import TypeVar, cast
from weakref import WeakKeyDictionary

from engine.ecs.extensions import service
from engine.ecs.world import World

T = TypeVar("T")


class ResourceCache:
    """Keeps each thing for as long as every picture asks for it.

    So a pass never frees anything. It puts sizes and settings in the key, and what is out of date is dropped.
    """

    def __init__(self) -> None:
        self._from_last_picture: dict[Hashable, object] = {}
        self._in_use: dict[Hashable, object] = {}

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        """What is kept under `key`. If nothing is, `make` makes it."""
        kept = self._from_last_picture.get(key)
        if kept is None:
            kept = self._in_use[key] if key in self._in_use else make()
        self._in_use[key] = kept
        return cast("T", kept)

    def next_picture(self) -> None:
        """Drop whatever the last picture didn't ask for."""
        self._from_last_picture = self._in_use
        self._in_use = {}

    def of(self, world: World) -> "ResourceCache":
        """A cache for what refers to one world or to its assets. It goes when the world or this does."""
        caches = service(world, _WorldCaches)
        cache = caches.get(self)
        if cache is None:
            cache = ResourceCache()
            caches[self] = cache
        return cache


class _WorldCaches(WeakKeyDictionary[ResourceCache, ResourceCache]):
    """A service that holds a world's own caches, so that worlds can take turns with one renderer."""
