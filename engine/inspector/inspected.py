"""What the inspector needs of an App, which lies above it."""

from typing import Protocol

from engine.core.clock import Clock
from engine.core.files import PathLike
from engine.core.schedule import Schedule
from engine.input.input import Input
from engine.render.stats import Stats
from engine.transform.world import World


class Inspected(Protocol):
    world: World
    clock: Clock
    schedule: Schedule
    stats: Stats
    input: Input

    @property
    def tick(self) -> int: ...
    @property
    def history(self) -> range: ...
    def rewind(self, ticks: int) -> None: ...
    def save_scene(self, path: PathLike) -> None: ...
