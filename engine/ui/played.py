"""What menus need of an App, which lies above them."""

from typing import Protocol

from engine.core.clock import Clock
from engine.input.input import Input
from engine.replay.slots import Saves
from engine.transform.world import World
from engine.visuals.quality import Quality
from engine.window.display import Display


class Played(Protocol):
    world: World
    clock: Clock
    input: Input
    saves: Saves
    window: Display
    quality: str | Quality

    def quit(self) -> None: ...
