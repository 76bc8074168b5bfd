"""The one rule for what a tick may do outside its world when it is run again."""

from collections.abc import Callable
from typing import Protocol

from engine.ecs.base_world import BaseWorld, internals


class Effects(Protocol):
    """Whatever a tick does outside its world goes through here, since replays and rewinds run it again.

    | the tick runs | lasting effects: files, settings, quitting | passing effects: sounds, rumble |
    | --- | --- | --- |
    | for the first time | happen | happen |
    | in a replay | are skipped | happen, since someone is watching |
    | in a rewind | are skipped | are skipped |
    """

    def lasting(self, action: Callable[[], object]) -> None:
        """Do something that outlasts the run, unless the tick is a repeat."""

    def passing(self, action: Callable[[], object]) -> None:
        """Do something that the player sees or hears, unless a rewind is running the tick."""

    def protect(self, owner: Callable[[], object], *attributes: str) -> None:
        """Have a rewind leave these attributes of `owner()` as it found them.

        It is for what ticks may set but no snapshot holds, such as the volumes.
        """


def effects(world: BaseWorld) -> Effects:
    """The world's Effects."""
    return internals(world).effects
