"""What menus need of an App, which lies above them."""

from typing import Protocol

from engine.ecs.clock import Clock
from engine.ecs.input.input import Input
from engine.ecs.world import World
from engine.graphics.quality import Quality
from engine.persistence.replay.slots import Saves
from engine.platform.display import Display


class Played(Protocol):
    world: World
    clock: Clock
    input: Input
    saves: Saves
    window: Display
    quality: str | Quality

    def quit(self) -> None: ...
