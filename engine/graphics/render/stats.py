"""Figures about the last frame."""

from dataclasses import dataclass


@dataclass
class Stats:
    """What the last frame did. Times are wall-clock seconds: show them, but keep them out of ticks."""

    draw_calls: int = 0
    drawn: int = 0
    """Meshes and sprites in view, summed over the cameras."""
    culled: int = 0
    tick_seconds: float = 0.0
    frame_seconds: float = 0.0
    resolution: float = 1.0
    """The share of the window's width at which the scene was drawn: below 1 if frames were slow."""
    renderer: str = ""
    """OpenGL's name for the GPU, once something has been drawn."""
    software: bool = False
    """Whether that is a software renderer."""
