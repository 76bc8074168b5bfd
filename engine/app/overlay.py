"""What the window's loop knows of the inspector, which is a tool, and so lies in a higher layer."""

import importlib
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from engine.graphics.view import View

if TYPE_CHECKING:
    from engine.app.app import App
    from engine.graphics.render.gpu import Gpu

WindowEvent: TypeAlias = Any
"""One of pygame's events. Only the loop, the platform and the tools may import pygame."""

_INSPECTOR_MODULE = "engine.tools.inspector"


class Overlay(Protocol):
    """A tool that draws over the game's picture with OpenGL, and sees the window's events first."""

    @property
    def is_open(self) -> bool:
        """While it is, the game can't capture the mouse."""

    def toggle(self) -> None:
        """Show it, or hide it."""

    def takes(self, event: WindowEvent) -> bool:
        """Whether to keep an event from the game."""

    def update(self, size: tuple[int, int], drawable: tuple[int, int], /) -> None:
        """Called before the game is drawn, with the window's size in its own pixels and in real ones."""

    def view(self, size: tuple[int, int]) -> View | None:
        """A view to show in place of the game's cameras, or None."""

    def draw(self, size: tuple[int, int]) -> None:
        """Called after the game is drawn."""

    def close(self) -> None:
        """Free what it holds. The window's OpenGL context is still there."""


def load_inspector(app: "App", gpu: "Gpu") -> Overlay:
    """Import the inspector by its name, so that a game in which nobody presses F3 never loads it."""
    inspector: Overlay = importlib.import_module(_INSPECTOR_MODULE).Inspector(app, app.runtime.timeline, gpu)
    return inspector
