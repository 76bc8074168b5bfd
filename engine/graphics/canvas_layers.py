"""How a plugin draws in 2D. What it draws in a frame system, or in `after_frame`, shows for that frame.

From the bottom up, a picture has the HUD's components, the layer "hud", the veil, and the layer "menu".
"""

from typing import Literal

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.extensions import service
from engine.errors import require_choice
from engine.graphics.canvas import Canvas, Fonts, Rgba, font_paths
from engine.graphics.components.gizmos import ImmediateDrawings
from engine.graphics.view import PictureSize


def new_canvas(world: BaseWorld) -> Canvas:
    """An empty Canvas of the size of this frame's picture, which is the window's or a screenshot's."""
    size = service(world, PictureSize).size
    if size is None:
        devices = internals(world).input.devices
        width, height = devices.screen
        size = round(width * devices.density), round(height * devices.density)
    return Canvas(size)


def show_canvas(world: BaseWorld, canvas: Canvas, layer: Literal["hud", "menu"] = "hud") -> None:
    """Show a Canvas in this frame, over any others in its layer. A veil covers "hud", but not "menu"."""
    require_choice("layer", layer, ("hud", "menu"))
    sketch = service(world, ImmediateDrawings).frame
    canvases = sketch.hud_canvases if layer == "hud" else sketch.menu_canvases
    canvases.append(canvas)


def veil_picture(world: BaseWorld, color: Rgba) -> None:
    """Cover this frame's picture and its HUD with a colour, as a fade does. Its fourth number is opacity."""
    service(world, ImmediateDrawings).frame.veils.append(color)


def set_hud_font(world: BaseWorld, font: Fonts | None) -> None:
    """In this frame, every Text uses this font for whatever its own lacks, or if it has none."""
    service(world, ImmediateDrawings).frame.fonts = font_paths(font)
