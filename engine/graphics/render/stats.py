"""Figures about the last frame."""

from dataclasses import dataclass


@dataclass
class Stats:
    """What the last frame did. Times are wall-clock seconds: show them, but keep them out of ticks."""

    draw_calls: int = 0
    """The OpenGL draw calls that the engine made, with those for shadows and the HUD."""
    drawn: int = 0
    """Meshes and sprites in view, summed over the cameras."""
    culled: int = 0
    """Meshes and sprites that were left out as out of view, summed over the cameras."""
    tick_seconds: float = 0.0
    """How long a tick took, as the mean over the last frame that ran any."""
    frame_seconds: float = 0.0
    """The time from the frame before to this one."""
    resolution: float = 1.0
    """The share of the window's width at which the scene was drawn: below 1 if frames were slow."""
    renderer: str = ""
    """OpenGL's name for the GPU, once something has been drawn."""
    software: bool = False
    """Whether that is a software renderer."""
