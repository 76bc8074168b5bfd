"""What the inspector needs of an App, which lies above it."""

from typing import Protocol

from engine.ecs.clock import Clock
from engine.ecs.files import PathLike
from engine.ecs.input.input import Input
from engine.ecs.schedule import Schedule
from engine.ecs.world import World
from engine.graphics.render.stats import Stats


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
